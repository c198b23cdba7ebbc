// The part of interface.h that tells outputs from what building and training a graph leave lying about.

#include "analysis/interface.h"

#include "analysis/calls.h"
#include "analysis/dependence.h"
#include "analysis/liveness.h"
#include "analysis/training.h"
#include "ops/op_table.h"

#include <set>

namespace gm {
namespace {

bool isHousekeeping(std::string_view op)
{
    using enum OpKind;
    return opIs(op, Summary | Save | Restore | SaverPart | InitializationTest) || op.starts_with("QueueSize") ||
           op == "IteratorToStringHandle";
}

bool isSavePoint(const GraphIndex& index, NodeId id)
{
    return std::ranges::any_of(index.controls(id),
                               [&](NodeId source) { return index.is(source, OpKind::Save | OpKind::SaverPart); });
}

bool onlyReadsWeights(const GraphIndex& index, NodeId id)
{
    return (index.is(id, OpKind::Identity) || index.op(id) == "ReadVariableOp") &&
           index.is(index.producer(id, 0), OpKind::Variable);
}

/// TensorFlow 2 puts an Identity behind each result of a While: its counters and lists, and what its body only reads.
std::set<Port> leftoversOfWhileLoops(const Analysis& model)
{
    const GraphAnalysis& graph = model.main();
    const auto leadsOn = [&](const Use& use) { return !graph.index.uses(use.node).empty(); };
    std::set<Port> leftovers;
    for (const NodeId id : graph.index.withOp(isWhile)) {
        if (std::ranges::none_of(graph.index.uses(id), leadsOn))
            continue;
        for (int at = 0; at < std::ssize(graph.index.outputTypes(id)); ++at) {
            const TensorFacts& facts = graph.facts({id, at});
            if (facts.dtype == DType::Variant || (isInteger(facts.dtype) && facts.shape.rank() == 0))
                leftovers.insert({id, at});
        }
        const std::optional<Call> call = callOf(graph.index[id], model.ops());
        if (!call || call->functions.front() == kNoGraph)
            continue;
        const GraphIndex& body = model.graph(call->functions.front()).index;
        const std::vector<NodeId> arguments = nodesWithRole(body.graph(), NodeRole::Argument);
        const std::vector<NodeId> results = nodesWithRole(body.graph(), NodeRole::Result);
        for (int at = 0; at < std::ssize(results) && at < std::ssize(arguments); ++at) {
            if (forwardedFrom(body, body.input(results[at], 0)) == arguments[at])
                leftovers.insert({id, at});
        }
    }
    return leftovers;
}

/// Whether the node only serves a loop or a conditional, whose result others take.
bool isPlumbing(const GraphAnalysis& graph, NodeId id, const std::vector<bool>& frameHasUsedExit,
                const std::set<Port>& loopLeftovers)
{
    const GraphIndex& index = graph.index;
    if (graph.frames.ofOutputs(id) != kRootFrame || isSwitch(index.op(id)))
        return true;
    if (isExit(index.op(id)))
        return frameHasUsedExit[graph.frames.of(id)];
    const Port source = index.input(id, 0);
    return isIdentity(index.op(id)) && (loopLeftovers.contains(source) ||
                                        (graph.facts(source).dtype == DType::Bool && isSwitch(index.op(source.node))));
}

/// In a graph that was exported with its gradients, they take every result.
std::vector<Port> resultsBeforeTraining(const GraphAnalysis& graph, const std::vector<bool>& dependsOnInput,
                                        const std::vector<bool>& isForTraining)
{
    const GraphIndex& index = graph.index;
    const auto leadsOn = [&](const Use& use) {
        return !isForTraining[use.node] && isFloat(graph.facts({use.node, 0}).dtype);
    };
    return firstOutputsOf(filtered(index.ids(), [&](NodeId id) {
        return dependsOnInput[id] && !isForTraining[id] && !index.inputs(id).empty() &&
               !index.is(forwardedFrom(index, {id, 0}), OpKind::Placeholder) && isFloat(graph.facts({id, 0}).dtype) &&
               graph.frames.ofOutputs(id) == kRootFrame && std::ranges::none_of(index.uses(id), leadsOn) &&
               std::ranges::any_of(index.uses(id), [&](const Use& use) { return isForTraining[use.node]; });
    }));
}

/// Tells outputs that depend on no input, such as anchors and labels, from what building a graph leaves lying about.
class ConstantResults {
public:
    ConstantResults(const GraphAnalysis& graph, const std::vector<bool>& dependsOnInput)
        : m_graph(graph), m_dependsOnInput(dependsOnInput)
    {
        for (const NodeId id : markedNodes(graph.index, dependsOnInput))
            m_lastFedNode = std::max(m_lastFedNode, id);
        for (const NodeId id : graph.index.withOp(isPlaceholder))
            m_inputTypes.insert(typeOf(id));
    }

    bool isOutput(Port port)
    {
        const GraphIndex& index = m_graph.index;
        const std::string& op = index.op(port.node);
        const TensorFacts& facts = m_graph.facts(port);
        if (facts.dtype == DType::Resource || facts.dtype == DType::Variant || isRef(facts.dtype))
            return false;
        // Users name an output with an Identity. The one that reads a frozen variable is colocated with it.
        if (op == "Identity")
            return index[port.node].attrs.find(kColocation) == nullptr && !isPredicate(facts);
        const Dim count = facts.shape.elementCount();
        if (count == 0 || isVariable(op) || (isConstant(op) && isSlotOrFirstState(facts)))
            return false;
        const bool isSmall =
            count == 1 || (facts.dtype == DType::Int32 && facts.shape.rank() <= 2 && count <= kMostSizes);
        if (!isSmall && op != "Fill")
            return true;
        // A flag, a keep probability or a drop rate that was fixed for inference leaves a 1 or a 0.
        const bool isNeutral = !isInteger(facts.dtype) && (facts.singleValue() == 0 || facts.singleValue() == 1);
        if (isLeftByBuilder(port.node) || (isSmall && isNeutral))
            return false;
        // Users add constants such as a version to the finished model, and nothing is left over there. Before it, a
        // string is the message of an Assert.
        return (isConstant(op) && port.node > m_lastFedNode && !hasSlots()) ||
               (facts.dtype != DType::String && isPruned());
    }

private:
    static constexpr Dim kMostSizes = 8;

    static bool isPredicate(const TensorFacts& facts) { return facts.dtype == DType::Bool && facts.shape.rank() <= 0; }

    /// What TensorFlow's Python makes for an op and then does not use: a test, or sizes. As a Const those stand just
    /// before that op, and are its rank, its sizes, its number of outputs or its dilations.
    bool isLeftByBuilder(NodeId id) const
    {
        const GraphIndex& index = m_graph.index;
        const TensorFacts& facts = m_graph.facts({id, 0});
        if (!isConstant(index.op(id)) || isPredicate(facts))
            return isPredicate(facts) || (isInteger(facts.dtype) && facts.shape.elementCount() <= kMostSizes);
        const auto exists = [&](NodeId node) { return index.graph().nodes.find(node) != nullptr; };
        NodeId next = id;
        while (next - id < kMostSizes && (!exists(next) || isConstant(index.op(next))))
            ++next;
        if (!exists(next) || isPlaceholder(index.op(next)))
            return false;
        if (index.outputTypes(next).empty() || index.op(next).starts_with("SpaceToBatch"))
            return true;
        std::set<double> sizes{-1, 0, 1, static_cast<double>(index.outputTypes(next).size())};
        for (const TensorFacts* tensor : {&m_graph.inputFacts(next, 0), &m_graph.facts({next, 0})}) {
            sizes.insert(tensor->shape.rank());
            sizes.insert(tensor->shape.dims().begin(), tensor->shape.dims().end());
        }
        return facts.dtype == DType::Int32 && facts.values &&
               std::ranges::all_of(*facts.values, [&](double value) { return sizes.contains(value); });
    }

    /// A freezer keeps only what the named outputs need. Any other graph has loose ends that cannot be outputs:
    /// variables, groups, sizes, or the slots of an optimizer.
    bool isPruned()
    {
        const GraphIndex& index = m_graph.index;
        if (!m_isPruned) {
            m_isPruned = index.withOp(isVariable).empty() && index.withOp(isGradientOnly).empty() && !hasSlots() &&
                         std::ranges::none_of(index.ids(), [&](NodeId id) {
                             return index.uses(id).empty() &&
                                    (index.outputTypes(id).empty() || (!m_dependsOnInput[id] && isLeftByBuilder(id)));
                         });
        }
        return *m_isPruned;
    }

    using Type = std::pair<DType, Dims>;

    Type typeOf(NodeId id) const { return {m_graph.facts({id, 0}).dtype, m_graph.outputShape(id).dims()}; }

    /// A freezer that is given all variables keeps the slots of the optimizer, which have the shapes of the weights.
    bool hasSlots()
    {
        const GraphIndex& index = m_graph.index;
        const auto isRead = [&](const Use& use) {
            return isIdentity(index.op(use.node)) && !index.uses(use.node).empty();
        };
        if (!m_slots) {
            std::set<Type> weights;
            m_slots.emplace();
            for (const NodeId id : index.withOp(isConstant)) {
                if (std::ranges::any_of(index.uses(id), isRead))
                    weights.insert(typeOf(id));
            }
            for (const NodeId id : index.withOp(isConstant)) {
                if (index.uses(id).empty() && weights.contains(typeOf(id)))
                    m_slots->insert(typeOf(id));
            }
        }
        return m_slots->size() > 1;
    }

    /// expose-state keeps the first value of each state that it makes an input.
    bool isSlotOrFirstState(const TensorFacts& facts)
    {
        const Type type{facts.dtype, facts.shape.dims()};
        return (hasSlots() && m_slots->contains(type)) || (facts.shape.rank() > 0 && m_inputTypes.contains(type));
    }

    const GraphAnalysis& m_graph;
    const std::vector<bool>& m_dependsOnInput;
    NodeId m_lastFedNode = kNoNode;
    std::set<Type> m_inputTypes;
    std::optional<bool> m_isPruned;
    std::optional<std::multiset<Type>> m_slots;
};

/// By node: whether it serves savers, summaries or, if so asked, gradients. What follows a write can be part of a
/// result.
std::vector<bool> nodesForTraining(const GraphIndex& index, bool withGradients)
{
    const auto starts = [&](std::string_view op) {
        return isHousekeeping(op) || (withGradients && isGradientOnly(op));
    };
    return downstreamOf(index, index.withOp(starts), Along::DataEdges);
}

/// Sorts the nodes whose values nothing takes.
class LooseEnds {
public:
    explicit LooseEnds(const Analysis& model)
        : m_graph(model.main()), m_index(m_graph.index), m_loopLeftovers(leftoversOfWhileLoops(model)),
          m_frameHasUsedExit(m_graph.frames.all().size()), m_dependsOnInput(dependsOnInputs(m_index, Taking::Anything)),
          m_followsGradient(downstreamOf(m_index, m_index.withOp(isGradientOnly))),
          m_trains(
              std::ranges::any_of(m_index.withOp(isVariableWrite),
                                  [&](NodeId id) { return isOptimizerStep(m_index.op(id)) || m_followsGradient[id]; })),
          m_isForTraining(nodesForTraining(m_index, m_trains))
    {
        for (const NodeId id : m_index.withOp(isExit)) {
            if (!m_index.uses(id).empty())
                m_frameHasUsedExit[m_graph.frames.of(id)] = true;
        }
    }

    std::vector<Port> outputs()
    {
        ConstantResults constants(m_graph, m_dependsOnInput);
        std::vector<Port> results;
        std::vector<Port> leftovers;
        bool hasFedResult = false;
        bool hasGradientResult = false;
        for (const NodeId id : ends()) {
            const std::string& op = m_index.op(id);
            const bool isFed = m_dependsOnInput[id] && !isConstant(op);
            hasFedResult = hasFedResult || (isFed && !m_followsGradient[id]);
            hasGradientResult = hasGradientResult || (isFed && m_followsGradient[id]);
            const bool hasOneResult = isMerge(op) || isFusedBatchNorm(op);
            for (int output = 0; output < (hasOneResult ? 1 : std::ssize(m_index.outputTypes(id))); ++output) {
                if (isFed || constants.isOutput({id, output}))
                    results.push_back({id, output});
                else if (!isConstant(op))
                    leftovers.push_back({id, output});
            }
        }
        if (hasFedResult)
            return results;
        const std::vector<Port> predictions =
            resultsBeforeTraining(m_graph, m_dependsOnInput, nodesForTraining(m_index, true));
        append(results, predictions.empty() && !hasGradientResult ? leftovers : predictions);
        // Constants alone are the weights of a model that was frozen with the wrong outputs.
        if (std::ranges::all_of(results, [&](Port port) { return isConstant(m_index.op(port.node)); }))
            return {};
        std::ranges::sort(results);
        results.erase(std::ranges::unique(results).begin(), results.end());
        return results;
    }

private:
    /// In the order of the file.
    std::vector<NodeId> ends() const
    {
        std::vector<NodeId> unused;
        std::vector<NodeId> watched;
        for (const NodeId id : m_index.ids()) {
            const std::span<const Use> uses = m_index.uses(id);
            const auto onlyWatches = [&](const Use& use) { return use.isControl() || isSummary(m_index.op(use.node)); };
            if (std::ranges::all_of(uses, onlyWatches) && mayBeResult(id))
                (uses.empty() ? unused : watched).push_back(id);
        }
        if (watched.empty())
            return unused;
        // Updates of state wait for an output, and summaries record one. In training, they record every statistic.
        const std::vector<bool> isOnWay = upstreamOf(m_index, unused);
        const std::vector<bool> isConditional = conditionalNodes(m_index);
        // A single value is a result of its own if layers of its own lead to it, and else a statistic of another.
        const std::vector<bool> hasOwnLayers = varyingNodes(m_index, [&](NodeId id) {
            const Family family = m_index.row(id).family;
            return !isOnWay[id] && (family == Family::Convolution || family == Family::Dense);
        });
        std::ranges::copy_if(watched, std::back_inserter(unused), [&](NodeId id) {
            const TensorFacts& facts = m_graph.facts({id, 0});
            const bool isStatistic = facts.shape.rank() == 0 && !hasOwnLayers[id];
            return !isOnWay[id] && !isStatistic && !isConditional[id] && m_dependsOnInput[id] &&
                   !isConstant(m_index.op(id)) && !m_followsGradient[id] &&
                   !(m_trains && (facts.shape.rank() == 0 || waitsForGroup(id) || feedsGroupOfGradients(id)));
        });
        std::ranges::sort(unused);
        return unused;
    }

    bool mayBeResult(NodeId id) const
    {
        const std::string& op = m_index.op(id);
        return !m_index.outputTypes(id).empty() && (!m_index.inputs(id).empty() || isConstant(op)) &&
               !isPlaceholder(op) && !isVariableWrite(op) && !isLeftOverFromTraining(id) && !isSavePoint(m_index, id) &&
               !onlyReadsWeights(m_index, id) && !isPlumbing(m_graph, id, m_frameHasUsedExit, m_loopLeftovers);
    }

    bool waitsForGroup(NodeId id) const
    {
        return std::ranges::any_of(m_index.controls(id), [&](NodeId source) { return m_index.op(source) == "NoOp"; });
    }

    bool feedsGroupOfGradients(NodeId id) const
    {
        return std::ranges::any_of(m_index.uses(id), [&](const Use& use) {
            return use.isControl() && std::ranges::any_of(m_index.uses(use.node), [&](const Use& next) {
                       return isIdentity(m_index.op(next.node));
                   });
        });
    }

    bool isLeftOverFromTraining(NodeId id) const
    {
        const std::string& op = m_index.op(id);
        // The gradient of a conditional takes both sides of each Switch, and unused outputs get gradients of zero.
        if (m_trains && op == "ZerosLike")
            return true;
        if (m_trains && op == "Identity" && m_index.is(m_index.producer(id, 0), OpKind::Switch))
            return true;
        // An optimizer puts an Identity behind each gradient, which waits for a group. Any other is the user's.
        if (m_trains && op == "Identity" && (m_followsGradient[id] || waitsForGroup(id)))
            return !m_index.controls(id).empty();
        // A batch norm under a flag chooses whether to update its averages.
        if (isMerge(op) && std::ranges::any_of(m_index.inputs(id), [&](Port port) { return isResultOfWrite(port); }))
            return true;
        return m_isForTraining[id] || (m_followsGradient[id] && isGradientOfWeight(id));
    }

    bool isResultOfWrite(Port port) const
    {
        const std::string& op = m_index.op(port.node);
        return isVariableWrite(op) || (op == "ReadVariableOp" && !m_index.controls(port.node).empty());
    }

    /// tf.gradients makes these even where only the gradient of an input is wanted, as in a saliency map.
    bool isGradientOfWeight(NodeId id) const
    {
        const std::string& op = m_index.op(id);
        return op == "BiasAddGrad" || contains(op, "BackpropFilter") ||
               (op == "MatMul" && m_index.attr(id, "transpose_a") == Attr::ofBool(true)) ||
               (op == "Reshape" && m_index.hasOp(m_index.producer(id, 0), {"Sum", "Neg"}));
    }

    const GraphAnalysis& m_graph;
    const GraphIndex& m_index;
    std::set<Port> m_loopLeftovers;
    std::vector<bool> m_frameHasUsedExit;
    std::vector<bool> m_dependsOnInput;
    std::vector<bool> m_followsGradient;
    bool m_trains;
    std::vector<bool> m_isForTraining;
};

} // namespace

std::vector<Port> unconsumedResults(const Analysis& model)
{
    return LooseEnds(model).outputs();
}

std::vector<bool> nonInferenceNodesOf(const GraphIndex& index)
{
    const auto onlyKeepsVariables = [&](NodeId id) {
        const std::string& op = index.op(id);
        return isHousekeeping(op) || isVariableWrite(op) || isGradientOnly(op) || op == "NoOp" ||
               onlyReadsWeights(index, id) || isSavePoint(index, id);
    };
    const auto isResult = [&](NodeId id) { return index.uses(id).empty() && !onlyKeepsVariables(id); };
    std::vector<bool> others = upstreamOf(index, filtered(index.ids(), isResult), Follow::Data);
    others.flip();
    return others;
}

} // namespace gm
