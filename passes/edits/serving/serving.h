#pragma once

#include "edits/rewriter.h"

namespace gm {

// What a loader asks of a SavedModel. Each does nothing where that is there already.

void setServingTag(Rewriter& rewriter);
/// Repeats the chosen signature, or the only one, as serving_default. Without any, the inputs and outputs make one.
void setDefaultSignature(Rewriter& rewriter, const std::string& chosen);
/// Adds a state to each signature whose outputs depend on it.
void addStateToSignatures(Rewriter& rewriter, NodeId input, NodeId output);
/// Has the main op fill the tables. Where a table has several initializers, one must be among `chosen` or run by them.
void registerTableInitializers(Rewriter& rewriter, const std::vector<NodeId>& chosen);

/// Where the main op assigns a fixed value to a variable that no run changes, the outputs take that value, and the main
/// op no longer sets the variable. Nor does it set those that no output reads.
/// `alsoServed` count as outputs too.
void inlineInitialValues(Rewriter& rewriter, const std::vector<Port>& alsoServed = {});

// Hand edits of the names by which hosts find a graph and its tensors.

void setTags(Rewriter& rewriter, const std::vector<std::string>& tags);
void renameSignature(Rewriter& rewriter, const std::string& from, const std::string& to);
/// `side` is Input or Output.
void renameSignatureKey(Rewriter& rewriter, const std::string& signature, Root::Kind side, const std::string& from,
                        const std::string& to);

// Keeping the signatures in step with edits that move the ends of the graph.

/// Metadata goes by the names in the file, so a new entry needs such a name too.
SignatureTensor withNameInFile(const Snapshot& snapshot, SignatureTensor entry);
/// Adds the signature with its roots, in place of one of that name.
void putSignature(Metadata& metadata, ServingSignature signature);
void removeSignature(Metadata& metadata, const std::string& name);
/// For a graph that has just been pruned to `outputs`. Each goes to the signatures that computed it.
void endSignaturesAt(Rewriter& rewriter, const std::vector<Port>& outputs);
/// After any pass. A signature gains the new placeholders that it needs, and loses the entries whose nodes are gone.
/// Where an output was cut off, it ends at what is left of the way there.
void followCutsInSignatures(Rewriter& rewriter);

// What a SavedModel holds for training, and a loader nonetheless reads.

/// Keeps only what the outputs and a loader need. Saving and the object graph go too if they are too new for the
/// target.
void pruneForTarget(Rewriter& rewriter, const std::vector<Port>& asked);

} // namespace gm
