#pragma once

#include "analysis/analysis.h"
#include "network/node_ref.h"

namespace gm {

/// A node in one call of its graph.
using SiteId = int;
constexpr SiteId kNoSite = -1;

/// An output of a site.
struct Tap {
    SiteId site = kNoSite;
    int port = 0;

    bool exists() const { return site != kNoSite; }
    friend auto operator<=>(const Tap&, const Tap&) = default;
};

/// The main graph with every call, loop body and branch put in its place, and with the three ways to write a loop
/// brought to one. The sites of the main graph have the ids of its nodes.
class Dataflow {
public:
    enum class Role : std::uint8_t {
        Op,
        /// Every output is the operand in `slot`.
        Forward,
        /// Each output is the operand of its number.
        ForwardEach,
        /// Its operands are the first value, and the value for the next step.
        State,
        /// One element of the sequence in `slot`.
        Item,
    };

    struct Site {
        NodeRef at;
        int region = 0;
        Role role = Role::Op;
        int slot = 0;
        /// Where the sites of its call begin.
        SiteId base = 0;
        int firstOperand = 0;
        int operandCount = 0;
    };

    struct Region {
        enum class Kind : std::uint8_t { Whole, Call, Loop, Branches };

        Kind kind = Kind::Whole;
        int parent = 0;
        /// The call, or the LoopCond of a frame.
        SiteId site = kNoSite;
        std::optional<std::int64_t> trips;
        /// The function that decides whether a loop goes on.
        GraphId condition = kNoGraph;
    };

    /// By node of the main graph, `isNeeded` tells which calls to follow. `kept` are not looked through.
    Dataflow(const Analysis& analysis, const std::vector<bool>& isNeeded, const std::vector<NodeRef>& kept);

    int size() const { return static_cast<int>(m_sites.size()); }
    const Site& operator[](SiteId id) const { return m_sites[id]; }
    const std::vector<Region>& regions() const { return m_regions; }
    const GraphAnalysis& graphOf(SiteId id) const { return m_analysis.graph(m_sites[id].at.graph); }
    const std::string& op(SiteId id) const { return graphOf(id).index.op(m_sites[id].at.node); }
    const Node& node(SiteId id) const { return graphOf(id).index[m_sites[id].at.node]; }
    const TensorFacts& facts(Tap tap) const;
    /// The innermost loop or branch around the site, or the whole.
    int controlRegionOf(SiteId id) const;

    std::span<const Tap> operands(SiteId id) const;
    /// Where the operand in `slot` really comes from, behind all that only hands it on.
    Tap source(SiteId id, int slot) const;
    Tap resolve(Tap tap) const;
    bool handsOn(SiteId id) const { return m_sites[id].role == Role::Forward || m_sites[id].role == Role::ForwardEach; }

    /// Makes the site a plain op. With `isFed`, it takes nothing.
    void keep(SiteId id, bool isFed);

private:
    friend class DataflowBuilder;

    void setOperands(SiteId id, Role role, std::span<const Tap> operands, int slot = 0);

    const Analysis& m_analysis;
    std::vector<Site> m_sites;
    std::vector<Tap> m_operands;
    std::vector<Region> m_regions{1};
    /// By site that forwards: what `resolve` has found.
    mutable std::vector<std::optional<Tap>> m_resolved;
};

} // namespace gm
