#include "network/projection.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "analysis/training.h"
#include "base/containers.h"
#include "network/layer_names.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"

#include <fmt/core.h>

#include <algorithm>

namespace gm {
namespace {

using Kind = NetworkBox::Kind;
using Role = Dataflow::Role;
using RegionKind = Dataflow::Region::Kind;

/// An edit of more nodes would bury the model under them.
constexpr std::size_t kMostEditedDrawn = 60;

/// Those among the nodes that steer a loop, sorted.
std::vector<NodeRef> plumbingAmong(const Analysis& analysis, std::vector<NodeRef> nodes)
{
    std::erase_if(nodes, [&](NodeRef at) {
        const GraphAnalysis& graph = analysis.graph(at.graph);
        return graph.frames.of(at.node) == kRootFrame || familyOf(graph.index.op(at.node)) != Family::Control;
    });
    std::ranges::sort(nodes);
    return nodes;
}

/// An optimizer, or a moving average, adds to its variable instead.
bool storesState(std::string_view op)
{
    return op == "Assign" || op == "AssignVariableOp";
}

class Projector {
public:
    Projector(std::shared_ptr<const Analysis> analysis, const NetworkOptions& options)
        : m_analysis(*analysis),
          m_ends(findNetworkEnds(options.result ? *options.result : m_analysis, options.signature)),
          m_isNeeded(
              upstreamOf(m_analysis.main().index, nodesOf(mapped(m_ends.outputs, &ModelInterface::Entry::port)))),
          m_faulty(plumbingAmong(m_analysis, options.faulty)), m_layers(options.layers),
          m_flow(m_analysis, m_isNeeded, m_faulty, m_layers.all), m_pathEnds(choosePathEnds(options)),
          m_path(m_flow, m_pathEnds), m_network{std::move(analysis), m_ends.name, {{.kind = Kind::Group}}}
    {
        m_placement.boxOfInstance.resize(m_flow.size(), kNoBox);
    }

    Network run()
    {
        const std::vector<Stack> stacks = findStacks(m_flow, m_path);
        chooseRegions(stacks);
        m_network.boxes.reserve(stacks.size() + m_ends.outputs.size() + m_flow.regions().size() + 2);
        for (const InstanceId flag : m_pathEnds.flags)
            m_placement.boxOfInstance[flag] = add(inputBox(flag), 0);
        for (const Stack& stack : stacks)
            addStack(stack);
        addLinks();
        addOutputs();
        shortenNames(m_network);
        sortMembers(m_network);
        for (std::size_t region = 1; region < m_hasBox.size(); ++region) {
            if (!m_hasBox[region])
                m_placement.boxOfRegion[region] = m_placement.boxOfRegion[m_flow.regions()[region].parent];
        }
        assignNodes(m_network, m_flow, m_placement);
        describeRegions();
        tellProblems();
        groupRepeatedBlocks(m_network);
        groupCrowdedBoxes(m_network);
        sumCosts();
        return std::move(m_network);
    }

private:
    PathEnds choosePathEnds(const NetworkOptions& options)
    {
        const GraphIndex& index = m_analysis.main().index;
        PathEnds ends;
        const std::map<NodeId, double> flags = m_ends.inputs.size() > 1 || !m_ends.name.empty()
                                                   ? findTrainingFlags(m_analysis)
                                                   : std::map<NodeId, double>();
        for (const ModelInterface::Entry& input : m_ends.inputs) {
            if (!m_inputNames.emplace(input.port.node, input.key).second)
                continue;
            m_flow.keep(input.port.node, true);
            if (!flags.contains(input.port.node))
                ends.inputs.push_back(input.port.node);
        }
        for (const auto& [flag, value] : flags) {
            if (m_isNeeded[flag] || m_inputNames.contains(flag))
                ends.flags.push_back(flag);
        }
        for (const ModelInterface::Entry& output : m_ends.outputs)
            ends.outputs.push_back({output.port.node, output.port.index});
        // Without control edges, nothing leads from an output to the write of a state.
        if (!m_analysis.dialect().hasControlFlow)
            ends.sinks = index.withKind(OpKind::VariableWrite);
        const std::set<NodeRef> edited(options.edited.begin(), options.edited.end());
        for (InstanceId id = 0; id < m_flow.size(); ++id) {
            const NodeRef at = m_flow[id].at;
            if (std::ranges::binary_search(m_faulty, at) && (at.graph != kMainGraph || m_isNeeded[at.node])) {
                ends.pinned.push_back(id);
            } else if (edited.size() <= kMostEditedDrawn && edited.contains(at) && m_flow[id].role != Role::State &&
                       !m_flow.opensRegion(id)) {
                m_flow.keep(id, false);
                ends.sinks.push_back(id);
            } else if (at.exists() && storesState(m_flow.op(id)) && (at.graph != kMainGraph || m_isNeeded[at.node])) {
                ends.sinks.push_back(id);
            }
        }
        return ends;
    }

    bool isInput(InstanceId id) const
    {
        return m_inputNames.contains(id) || (m_flow.is(id, OpKind::Fed) && m_flow[id].role == Role::Op &&
                                             m_flow.controlRegionOf(id) == 0 && m_path.feeds(id).empty());
    }

    /// A call gets no box if it wraps one layer, or all layers around it.
    void chooseRegions(const std::vector<Stack>& stacks)
    {
        const std::vector<Dataflow::Region>& regions = m_flow.regions();
        std::vector<int> members(regions.size());
        for (const Stack& stack : stacks)
            members[m_flow[stack.front().head].region] += isInput(stack.front().head) ? 0 : 1;
        m_hasBox.resize(regions.size());
        for (std::size_t region = regions.size() - 1; region > 0; --region) {
            m_hasBox[region] = members[region] > (regions[region].kind == RegionKind::Call ? 1 : 0);
            members[regions[region].parent] += members[region] > 0 ? 1 : 0;
        }
        // A region with one member passes the question on to those around it.
        std::vector<bool> hasCompany(regions.size());
        for (std::size_t region = 1; region < regions.size(); ++region) {
            const int parent = regions[region].parent;
            hasCompany[region] = members[parent] > 1 || (!m_hasBox[parent] && hasCompany[parent]);
            if (regions[region].kind == RegionKind::Call && !hasCompany[region])
                m_hasBox[region] = false;
        }
        m_placement.boxOfRegion.resize(regions.size(), kNoBox);
        m_placement.boxOfRegion[0] = kWholeNetwork;
    }

    /// The regions are no deeper than calls and frames may be.
    BoxId boxOfRegion(int id)
    {
        const Dataflow::Region& region = m_flow.regions()[id];
        if (m_placement.boxOfRegion[id] != kNoBox)
            return m_placement.boxOfRegion[id];
        if (!m_hasBox[id])
            return boxOfRegion(region.parent);
        if (region.layer != nullptr)
            return m_placement.boxOfRegion[id] = add(boxOfLayer(region), region.parent);
        constexpr std::array kKinds{Kind::Group, Kind::Call, Kind::Loop, Kind::Branches};
        const std::string& op = m_flow.op(region.instance);
        NetworkBox box{.kind = kKinds.at(static_cast<std::size_t>(region.kind)),
                       .family = Family::Control,
                       .key = m_network[boxOfRegion(region.parent)].key + "\n" + m_flow.node(region.instance).name,
                       .title = region.kind == RegionKind::Loop && op != "TensorIterator" ? "Loop" : op,
                       .name = m_flow.node(region.instance).name,
                       .head = m_flow[region.instance].at,
                       .tail = m_flow[region.instance].at};
        if (const FunctionRef* callee = m_flow.node(region.instance).attrs["f"].function())
            box.title = readableFunctionName(callee->name);
        if (region.kind == RegionKind::Loop)
            box.details = region.trips ? counted(*region.trips, "step") : "steps not known";
        return m_placement.boxOfRegion[id] = add(std::move(box), region.parent);
    }

    NetworkBox boxOfLayer(const Dataflow::Region& region)
    {
        const RecognisedLayer& layer = *region.layer;
        const NodeRef last{layer.graph, layer.last};
        const GraphIndex& index = m_analysis.graph(layer.graph).index;
        const std::string& name = index[layer.last].name;
        NetworkBox box{
            .kind = Kind::Recognised,
            .family = layer.family,
            .key = m_network[boxOfRegion(region.parent)].key + "\n" + layer.title + " " + index[layer.head].name,
            .title = layer.title,
            .details = layer.details,
            .name = name.substr(0, sharedScopeOf(name, index[layer.head].name)),
            .rows = mapped(layer.notes, [&](const std::string& note) { return NetworkBox::Row{last, note}; }),
            .head = last,
            .tail = last,
            .ops = mapped(layer.nodes, [&](NodeId node) { return NodeRef{layer.graph, node}; })};
        // Keras 2 has a function for each recurrent layer, and only its call has the layer's name.
        const Dataflow::Region& around = m_flow.regions()[region.parent];
        if (box.name.empty() && around.kind == RegionKind::Call)
            box.name = m_flow.node(around.instance).name;
        // A function that is called twice may have no box around either of its layers.
        if (const int earlier = m_keyCounts[box.key]++; earlier > 0)
            box.key += fmt::format(" {}", earlier);
        return box;
    }

    void tellProblems()
    {
        if (m_layers.problems.empty())
            return;
        BoxId side = indexOf(m_network.boxes, Kind::Side, &NetworkBox::kind);
        if (side < 0)
            side = add({.kind = Kind::Side, .title = "Layers were not recognised"}, 0);
        for (const std::string& problem : m_layers.problems)
            m_network.boxes[side].rows.push_back({.text = problem});
    }

    BoxId add(NetworkBox box, int region)
    {
        box.parent = boxOfRegion(region);
        const auto id = static_cast<BoxId>(m_network.boxes.size());
        m_network.boxes[box.parent].members.push_back(id);
        m_network.boxes.push_back(std::move(box));
        return id;
    }

    NetworkBox pill(Kind kind, InstanceId id, std::string title, std::string name) const
    {
        return {.kind = kind,
                .family = kind == Kind::LoopInput ? Family::Control : Family::Endpoint,
                .title = std::move(title),
                .name = std::move(name),
                .head = m_flow[id].at,
                .tail = m_flow[id].at,
                .ops = {m_flow[id].at}};
    }

    NetworkBox inputBox(InstanceId id) const
    {
        const auto named = m_inputNames.find(id);
        return pill(Kind::Input, id, named != m_inputNames.end() ? named->second : m_flow.node(id).name,
                    (isPipelineRead(m_flow.op(id)) ? m_flow.op(id) : "input") + " " + toString(m_flow.facts({id, 0})));
    }

    void addStack(const Stack& stack)
    {
        const InstanceId head = stack.front().head;
        const Dataflow::Instance& instance = m_flow[head];
        const int loop = m_flow.controlRegionOf(head);
        BoxId id = kNoBox;
        if (isInput(head)) {
            id = add(inputBox(head), 0);
        } else if (instance.role != Role::Op && m_flow.regions()[loop].kind == RegionKind::Loop) {
            const bool isState = instance.role == Role::State;
            if (isState)
                m_stateShapes[loop].push_back(toString(m_flow.facts({head, 0}).shape));
            const std::string title = isState ? fmt::format("state {}", m_stateShapes[loop].size()) : "item";
            id = add(pill(Kind::LoopInput, head, title, toString(m_flow.facts({head, 0}))), instance.region);
        } else {
            NetworkBox box = boxOfStack(m_flow, m_path, stack);
            if (storesState(box.title)) {
                box.title = "State";
                box.details = "kept for the next run";
            }
            countSteps(box.cost, instance.region);
            id = add(std::move(box), instance.region);
        }
        for (const Stage& stage : stack) {
            for (const InstanceId member : stage.instances)
                m_placement.boxOfInstance[member] = id;
        }
    }

    void countSteps(Cost& cost, int region) const
    {
        for (; region != 0; region = m_flow.regions()[region].parent) {
            if (const Dataflow::Region& around = m_flow.regions()[region]; around.kind == RegionKind::Loop) {
                cost.multiplyAdds *= static_cast<double>(around.trips.value_or(1));
                cost.elementwiseOps *= static_cast<double>(around.trips.value_or(1));
                cost.isPartial = cost.isPartial || (!around.trips && cost.multiplyAdds > 0);
            }
        }
    }

    /// What the consumer's own graph says of an operand. A list says less than what went into it.
    const TensorFacts& received(Value operand, Value source) const
    {
        const TensorFacts& facts = m_flow.facts(operand);
        return facts.contents || !facts.shape.hasRank() ? m_flow.facts(source) : facts;
    }

    void addLinks()
    {
        for (const InstanceId id : m_path.order()) {
            for (const auto& [source, slot] : m_path.feeds(id)) {
                const BoxId from = m_placement.boxOfInstance[source.instance];
                const bool isBack = m_flow[id].role == Role::State && slot == 1;
                const TensorFacts& taken =
                    m_flow[id].role == Role::Item ? m_flow.facts(source) : received(m_flow.operands(id)[slot], source);
                const TensorFacts& sent = m_flow.facts(source).shape.hasRank() ? m_flow.facts(source) : taken;
                // Where a loop or a call has been put in its place, the operands are not those of the node.
                const bool isAsInFile = m_flow[id].role == Role::Op && !m_flow.opensRegion(id);
                if (from != m_placement.boxOfInstance[id] || isBack)
                    m_network.links.push_back({from, m_placement.boxOfInstance[id], source.port,
                                               isAsInFile ? m_flow[id].at : NodeRef(), slot, &sent, &taken, isBack});
            }
        }
    }

    void addOutputs()
    {
        for (const ModelInterface::Entry& output : m_ends.outputs) {
            const Value operand{output.port.node, output.port.index};
            const Value source = m_flow.resolve(operand);
            const bool isResult = m_flow.is(operand.instance, OpKind::Result);
            const TensorFacts& facts = received(isResult ? m_flow.operands(operand.instance)[0] : operand, source);
            NetworkBox box = pill(Kind::Output, operand.instance, output.key, "output " + toString(facts));
            const bool isReached = m_path.carriesData(source);
            if (!isReached)
                box.rows.push_back(rowOfOperand(m_flow, operand, "value"));
            const BoxId id = add(std::move(box), 0);
            m_placement.outputs.emplace_back(id, operand.instance);
            if (isReached)
                m_network.links.push_back(
                    {m_placement.boxOfInstance[source.instance], id, source.port,
                     isResult || isIdentity(m_flow.op(operand.instance)) ? m_flow[operand.instance].at : NodeRef(), 0,
                     &m_flow.facts(source), &facts});
        }
    }

    void describeRegions()
    {
        for (int region = 1; region < std::ssize(m_hasBox); ++region) {
            if (!m_hasBox[region] || m_placement.boxOfRegion[region] == kNoBox ||
                m_flow.regions()[region].layer != nullptr)
                continue;
            NetworkBox& box = m_network.boxes[m_placement.boxOfRegion[region]];
            if (const auto shapes = m_stateShapes.find(region); shapes != m_stateShapes.end())
                box.rows.push_back({box.head, "state " + joinFirst(shapes->second)});
            if (std::string layers = summarizeLayers(m_network, m_network.leavesOf(m_placement.boxOfRegion[region]), 3);
                !layers.empty())
                box.rows.push_back({box.head, std::move(layers), true});
        }
    }

    void sumCosts()
    {
        std::vector<BoxId> order{kWholeNetwork};
        for (std::size_t next = 0; next < order.size(); ++next)
            append(order, m_network[order[next]].members);
        for (std::size_t next = order.size() - 1; next > 0; --next)
            m_network.boxes[m_network[order[next]].parent].cost += m_network[order[next]].cost;
    }

    const Analysis& m_analysis;
    NetworkEnds m_ends;
    std::vector<bool> m_isNeeded;
    std::vector<NodeRef> m_faulty;
    const RecognisedLayers& m_layers;
    Dataflow m_flow;
    std::map<InstanceId, std::string> m_inputNames;
    PathEnds m_pathEnds;
    DataPath m_path;
    Network m_network;
    Placement m_placement;
    /// By region.
    std::vector<bool> m_hasBox;
    std::map<int, std::vector<std::string>> m_stateShapes;
    std::map<std::string, int> m_keyCounts;
};

} // namespace

Network projectNetwork(std::shared_ptr<const Analysis> analysis, const NetworkOptions& options)
{
    return Projector(std::move(analysis), options).run();
}

} // namespace gm
