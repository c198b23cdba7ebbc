#include "network/ownership.h"

#include "model/op_kinds.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

using Role = Dataflow::Role;

class Assigner {
public:
    Assigner(Network& network, const Dataflow& flow, Placement placement)
        : m_network(network), m_analysis(*network.analysis), m_flow(flow), m_placement(std::move(placement)),
          m_boxOfSite(m_placement.boxOfSite)
    {
        for (const auto& graph : m_analysis.snapshot().graphs)
            network.owners.emplace_back(graph ? graph->nodes.idLimit() : 0, kNoBox);
    }

    void run()
    {
        for (SiteId id = 0; id < m_flow.size(); ++id) {
            if (m_boxOfSite[id] != kNoBox) {
                give(m_flow[id].at, m_boxOfSite[id]);
                m_owned.push_back(id);
            }
        }
        std::ranges::sort(m_owned, {}, [&](SiteId id) { return m_boxOfSite[id]; });
        // Operands first, since control edges lead from any layer to the weights of all.
        for (const SiteId site : std::vector(m_owned))
            claimOperandsOf(site);
        for (const auto& [box, site] : m_placement.outputs) {
            if (claim(site, box))
                claimOperandsOf(site);
        }
        for (std::size_t nth = 0; nth < m_owned.size(); ++nth) // NOLINT(modernize-loop-convert): it grows.
            claimOthersBefore(m_owned[nth]);
        claimRestOfLoops();
        addSideEntry();
    }

private:
    void give(NodeRef node, BoxId id)
    {
        if (BoxId& owner = m_network.owners[node.graph][node.node]; owner == kNoBox) {
            owner = id;
            NetworkBox& box = m_network.boxes[id];
            box.nodes.push_back(node);
            const Cost size = sizeOf(m_analysis.graph(node.graph), node.node);
            box.cost += size;
            if (size.parameters > 0)
                box.weights.push_back(node);
        }
    }

    /// What steers a loop or a branch belongs to that, whichever layer comes upon it.
    bool claim(SiteId id, BoxId claimant)
    {
        if (id == kNoSite || m_boxOfSite[id] != kNoBox)
            return false;
        const BoxId around = m_placement.boxOfRegion[m_flow[id].region];
        const bool isPlumbing = around != kWholeNetwork &&
                                (familyOf(m_flow.op(id)) == Family::Control || !m_network.holds(around, claimant));
        m_boxOfSite[id] = claimant;
        m_owned.push_back(id);
        give(m_flow[id].at, isPlumbing ? around : claimant);
        return true;
    }

    void claimOperandsOf(SiteId start)
    {
        const BoxId claimant = m_boxOfSite[start];
        std::vector<Tap> open;
        const auto enter = [&](Tap tap) {
            const Dataflow::Site& site = m_flow[tap.site];
            const std::span<const Tap> operands = m_flow.operands(tap.site);
            const int slot = site.role == Role::ForwardEach ? tap.port : site.slot;
            if (site.role == Role::Op)
                open.insert(open.end(), operands.begin(), operands.end());
            else if (slot >= 0 && slot < site.operandCount)
                open.push_back(operands[slot]);
        };
        for (enter({start, 0}); !open.empty();) {
            const Tap tap = open.back();
            open.pop_back();
            // A call has many results, which different layers take.
            if (claim(tap.site, claimant) ||
                (tap.exists() && m_flow[tap.site].role == Role::ForwardEach && m_passed.insert(tap).second))
                enter(tap);
        }
    }

    void claimOthersBefore(SiteId id)
    {
        for (const Tap& operand : m_flow.operands(id))
            claim(operand.site, m_boxOfSite[id]);
        for (const NodeId source : m_flow.graphOf(id).index.controls(m_flow[id].at.node))
            claim(source == kNoNode ? kNoSite : m_flow[id].base + source, m_boxOfSite[id]);
    }

    void claimRestOfLoops()
    {
        for (SiteId id = 0; id < m_flow.size() && m_flow.regions().size() > 1; ++id) {
            if (const BoxId around = m_placement.boxOfRegion[m_flow[id].region]; around != kWholeNetwork)
                give(m_flow[id].at, around);
        }
        for (std::size_t region = 0; region < m_flow.regions().size(); ++region) {
            const GraphId condition = m_flow.regions()[region].condition;
            if (condition == kNoGraph || m_placement.boxOfRegion[region] == kWholeNetwork)
                continue;
            for (const NodeId node : m_analysis.graph(condition).index.ids())
                give({condition, node}, m_placement.boxOfRegion[region]);
        }
    }

    void addSideEntry()
    {
        NetworkBox side{.kind = NetworkBox::Kind::Side, .title = "Not on the path", .parent = kWholeNetwork};
        const auto id = static_cast<BoxId>(m_network.boxes.size());
        std::set<std::string> kinds;
        std::size_t functions = 0;
        for (const GraphId graph : m_analysis.snapshot().graphIds()) {
            const GraphIndex& index = m_analysis.graph(graph).index;
            const std::size_t before = side.nodes.size();
            for (const NodeId node : index.ids()) {
                if (BoxId& owner = m_network.owners[graph][node]; owner == kNoBox) {
                    owner = id;
                    side.nodes.push_back({graph, node});
                    kinds.emplace(purposeOf(index.op(node)));
                }
            }
            functions += graph != kMainGraph && side.nodes.size() - before == index.ids().size() ? 1 : 0;
        }
        if (side.nodes.empty())
            return;
        kinds.erase("");
        for (const std::string& kind : kinds)
            side.rows.push_back({.text = kind});
        side.name = counted(side.nodes.size(), "node") + (functions > 0 ? ", " + counted(functions, "function") : "");
        m_network.boxes.push_back(std::move(side));
        m_network.boxes[kWholeNetwork].members.push_back(id);
    }

    static std::string_view purposeOf(std::string_view op)
    {
        if (isOptimizerStep(op))
            return "optimizer";
        if (op.starts_with("Save") || op.starts_with("Restore"))
            return "saver";
        if (op.ends_with("Grad") || op == "BroadcastGradientArgs")
            return "gradients";
        if (isSummary(op))
            return "summaries";
        return isVariableWrite(op) || isTableFill(op) ? "initializers" : "";
    }

    Network& m_network;
    const Analysis& m_analysis;
    const Dataflow& m_flow;
    Placement m_placement;
    std::vector<BoxId>& m_boxOfSite;
    std::vector<SiteId> m_owned;
    std::set<Tap> m_passed;
};

} // namespace

void assignNodes(Network& network, const Dataflow& flow, Placement placement)
{
    Assigner(network, flow, std::move(placement)).run();
}

} // namespace gm
