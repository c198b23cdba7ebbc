#pragma once

#include "model/snapshot.h"
#include "network/node_ref.h"

namespace gm {

class Analysis;

/// A consumer's error message, with whatever surrounds it.
class ErrorText {
public:
    explicit ErrorText(std::string_view text);

    bool contains(std::string_view phrase) const { return m_text.find(phrase) != std::string::npos; }
    /// The nodes that it names, the one it blames first. Scopes that an importer put before a name do not count.
    std::vector<NodeRef> namedNodes(const Analysis& analysis) const;

private:
    std::string m_text;
};

} // namespace gm
