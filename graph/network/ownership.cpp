#include "network/projection.h"

#include "base/containers.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

using Role = Dataflow::Role;

class Assigner {
public:
    Assigner(Network& network, const Dataflow& flow, Placement placement)
        : m_network(network), m_analysis(*network.analysis), m_flow(flow), m_placement(std::move(placement)),
          m_boxOfInstance(m_placement.boxOfInstance)
    {
        for (const auto& graph : m_analysis.snapshot().graphs)
            network.owners.emplace_back(graph ? graph->nodes.idLimit() : 0, kNoBox);
    }

    void run()
    {
        for (InstanceId id = 0; id < m_flow.size(); ++id) {
            if (m_boxOfInstance[id] != kNoBox) {
                give(m_flow[id].at, m_boxOfInstance[id]);
                m_owned.push_back(id);
            }
        }
        std::ranges::sort(m_owned, {}, [&](InstanceId id) { return m_boxOfInstance[id]; });
        // Operands first, since control edges lead from any layer to the weights of all.
        for (const InstanceId instance : std::vector(m_owned))
            claimOperandsOf(instance);
        for (const auto& [box, instance] : m_placement.outputs) {
            if (claim(instance, box))
                claimOperandsOf(instance);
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
    bool claim(InstanceId id, BoxId claimant)
    {
        if (id == kNoInstance || m_boxOfInstance[id] != kNoBox)
            return false;
        const BoxId around = m_placement.boxOfRegion[m_flow[id].region];
        const bool isPlumbing = around != kWholeNetwork &&
                                (familyOf(m_flow.op(id)) == Family::Control || !m_network.holds(around, claimant));
        m_boxOfInstance[id] = claimant;
        m_owned.push_back(id);
        give(m_flow[id].at, isPlumbing ? around : claimant);
        return true;
    }

    void claimOperandsOf(InstanceId start)
    {
        const BoxId claimant = m_boxOfInstance[start];
        std::vector<Value> open;
        const auto enter = [&](Value value) {
            const Dataflow::Instance& instance = m_flow[value.instance];
            const std::span<const Value> operands = m_flow.operands(value.instance);
            const int slot = instance.role == Role::ForwardEach ? value.port : instance.slot;
            if (instance.role == Role::Op)
                append(open, operands);
            else if (slot >= 0 && slot < instance.operandCount)
                open.push_back(operands[slot]);
        };
        for (enter({start, 0}); !open.empty();) {
            const Value value = takeLast(open);
            // A call has many results, which different layers take.
            if (claim(value.instance, claimant) ||
                (value.exists() && m_flow[value.instance].role == Role::ForwardEach && m_passed.insert(value).second))
                enter(value);
        }
    }

    void claimOthersBefore(InstanceId id)
    {
        for (const Value& operand : m_flow.operands(id))
            claim(operand.instance, m_boxOfInstance[id]);
        for (const NodeId source : m_flow.graphOf(id).index.controls(m_flow[id].at.node))
            claim(source == kNoNode ? kNoInstance : m_flow[id].base + source, m_boxOfInstance[id]);
    }

    void claimRestOfLoops()
    {
        for (InstanceId id = 0; id < m_flow.size(); ++id) {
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
                    kinds.emplace(purposeOf(index, node));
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

    static std::string_view purposeOf(const GraphIndex& index, NodeId node)
    {
        const std::string& op = index.op(node);
        if (index.is(node, OpKind::OptimizerStep))
            return "optimizer";
        if (index.is(node, OpKind::Save | OpKind::Restore))
            return "saver";
        if (op.ends_with("Grad") || op == "BroadcastGradientArgs")
            return "gradients";
        if (index.is(node, OpKind::Summary))
            return "summaries";
        return index.is(node, OpKind::VariableWrite | OpKind::TableFill) ? "initializers" : "";
    }

    Network& m_network;
    const Analysis& m_analysis;
    const Dataflow& m_flow;
    Placement m_placement;
    std::vector<BoxId>& m_boxOfInstance;
    std::vector<InstanceId> m_owned;
    std::set<Value> m_passed;
};

} // namespace

void assignNodes(Network& network, const Dataflow& flow, Placement placement)
{
    Assigner(network, flow, std::move(placement)).run();
}

} // namespace gm
