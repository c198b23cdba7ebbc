#pragma once

#include "model/snapshot.h"

namespace gm {

class Analysis;

struct NodeRef {
    GraphId graph = kMainGraph;
    NodeId node = kNoNode;
    friend bool operator==(const NodeRef&, const NodeRef&) = default;
};

/// A family of messages that consumers print.
struct ErrorKind {
    std::vector<std::string_view> phrases;
    /// The checks whose findings can cause it.
    std::vector<std::string_view> checks;
    std::string_view advice;
    /// The consumer gave up on sizes that the model leaves open.
    bool isAboutOpenSizes = false;
};

/// A consumer's error message, with whatever surrounds it.
class ErrorText {
public:
    explicit ErrorText(std::string_view text);

    bool contains(std::string_view phrase) const { return m_text.find(phrase) != std::string::npos; }
    /// Null for a message of no known kind.
    const ErrorKind* kind() const;
    /// The nodes that it names, the one it blames first. Scopes that an importer put before a name do not count.
    std::vector<NodeRef> namedNodes(const Analysis& analysis) const;

private:
    std::string m_text;
};

} // namespace gm
