#pragma once

// Hand edits of the names by which hosts find a graph and its tensors.

#include "edits/rewriter.h"

namespace gm {

/// Declines for a text model, whose object graph is not read.
void requireEditableObjectGraph(const Snapshot& snapshot);
void setTags(Rewriter& rewriter, const std::vector<std::string>& tags);
void renameSignature(Rewriter& rewriter, const std::string& from, const std::string& to);
/// `side` is Input or Output.
void renameSignatureKey(Rewriter& rewriter, const std::string& signature, Root::Kind side, const std::string& from,
                        const std::string& to);

} // namespace gm
