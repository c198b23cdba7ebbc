#pragma once

#include "script/loaded_script.h"

namespace gm {

class Library;

struct RewriteOffer {
    /// Null if nothing suits.
    const Pass* pass = nullptr;
    /// Null for a pass that lists the op under `replaces`.
    const Rule* rule = nullptr;
};

/// Finds the rewrite whose result the target takes, or can be brought to take by further rewrites. It tries each on the
/// first node of an op and dtype, and takes the edits back.
class RewriteChooser {
public:
    RewriteChooser(const std::shared_ptr<const Analysis>& analysis, const Library& library);

    RewriteOffer choose(GraphId graph, NodeId node);

private:
    /// A rule that declines a node is still offered if no other fits, so that the user learns the reason.
    enum class Fit : std::uint8_t { Fits, Declines, Unsuitable };

    std::vector<RewriteOffer> candidatesFor(std::string_view op) const;
    RewriteOffer bestFor(GraphId graph, NodeId node);
    Fit tryOut(const RewriteOffer& offer, GraphId graph, NodeId node);
    bool canTakeEditsSince(GraphId graph, std::size_t mark);

    const Library& m_library;
    Rewriter m_rewriter;
    PassReport m_unread;
    std::map<const Pass*, LoadedScript> m_scripts;
    std::map<std::pair<std::string, DType>, RewriteOffer> m_chosen;
    /// A rule with a pattern has been tried, so the choice does not hold for other nodes.
    bool m_dependsOnNode = false;
    /// The ops that are being rewritten, to which a result must not lead back.
    std::vector<std::string> m_chain;
};

} // namespace gm
