#include "edits/cleanup/folding.h"

#include "analysis/calls.h"
#include "analysis/roots.h"
#include "edits/primitive.h"
#include "ops/op_table.h"

namespace gm {
namespace {

/// What a GraphDef can hold.
constexpr Dim kMostBytesHeld = INT32_MAX;
constexpr Dim kFewElements = FoldLimits().mostNewElements;
constexpr std::size_t kMostAnchors = 8;

/// Goes through a graph once, and holds each result until its last reader has had it.
class Folder : Primitive {
public:
    Folder(Rewriter& rewriter, const Analysis& analysis, GraphId graph, const FoldLimits& limits)
        : Primitive(rewriter, analysis.graph(graph)), m_analysis(analysis), m_limits(limits),
          m_states(m_index.idLimit()), m_anchors(m_index.idLimit())
    {
        if (graph == kMainGraph)
            m_fed = rootsOf(analysis.snapshot(), m_index, Root::Kind::Input);
    }

    void run()
    {
        for (const NodeId id : m_index.order())
            visit(id);
        for (const NodeId id : m_index.order()) {
            if (m_states[id] == State::Replaced)
                replace(id);
            else if (m_states[id] == State::Unknown && m_index.op(id) == "Reshape" && m_limits.usesInference)
                foldTargetShape(id);
        }
        sweep(std::move(m_loosened));
    }

    bool hasFolded = false;
    /// It has made a constant that inference did not know, and from which that may learn more.
    bool hasNews = false;

private:
    enum class State : std::uint8_t {
        Unknown,
        /// Its values are known, but it stays: it is a Const or hands one on, or its result would be too large.
        Kept,
        /// It goes with its readers, unless one of them stays.
        Known,
        Replaced,
    };

    using Outputs = std::vector<std::optional<Tensor>>;

    struct Held {
        Outputs outputs;
        std::size_t readers = 0;
        bool isInferred = false;
        Dim bytes = 0;
    };

    void visit(NodeId id)
    {
        m_anchors[id] = anchorsOf(id);
        m_states[id] = m_index.is(id, OpKind::Constant) ? State::Kept : compute(id);
        if (m_states[id] == State::Unknown) {
            for (const Port& source : m_index.inputs(id))
                keep(source.node);
        } else if (m_rewriter.isPublic(m_graph.id(), id) || std::ranges::any_of(m_index.uses(id), &Use::isControl)) {
            keep(id);
        }
        if (m_states[id] != State::Kept || !m_held.contains(id))
            release(id);
    }

    /// Something that stays takes the node, so its values have to be in the graph.
    void keep(NodeId wanted)
    {
        for (std::vector<NodeId> open{wanted}; !open.empty();) {
            const NodeId id = takeLast(open);
            if (id == kNoNode)
                continue;
            if (m_states[id] == State::Known)
                m_states[id] = State::Replaced;
            else if (m_states[id] == State::Kept && m_staying.insert(id).second)
                append(open, nodesOf(m_index.inputs(id)));
        }
    }

    /// The node no longer needs its inputs. One that is Kept needs them for as long as it is held, since they may yet
    /// have to be replaced.
    void release(NodeId reader)
    {
        for (std::vector<NodeId> open{reader}; !open.empty();) {
            for (const Port& source : m_index.inputs(takeLast(open))) {
                const auto held = m_held.find(source.node);
                if (held == m_held.end() || --held->second.readers > 0 || m_states[source.node] == State::Replaced)
                    continue;
                m_bytesHeld -= held->second.bytes;
                m_held.erase(held);
                if (m_states[source.node] == State::Kept)
                    open.push_back(source.node);
            }
        }
    }

    bool mayFold(NodeId id) const
    {
        const Node& node = m_index[id];
        // Folding these would take a loop or a branch its pivot.
        const bool steersControlFlow = m_index.row(id).family == Family::Control || node.op == "RefIdentity";
        const bool forwardsUnknown = node.op == "Identity" && stateOf(m_index.input(id, 0)) == State::Unknown;
        return node.role == NodeRole::Operation && !steersControlFlow && !forwardsUnknown &&
               !m_index.is(id, OpKind::Fed) && !m_index.outputTypes(id).empty() &&
               m_anchors[id].size() <= kMostAnchors && !contains(m_fed, id) && effectsOf(id).isPure() &&
               !callOf(node, m_analysis.ops());
    }

    State compute(NodeId id)
    {
        if (!mayFold(id))
            return State::Unknown;
        const Port first = m_index.input(id, 0);
        // To fold an Identity would copy what is behind it. That is worth it only to end a chain of them, at a small
        // Const.
        const bool endsChain = stateOf(first) == State::Kept && m_index.op(first.node) == "Identity" &&
                               m_limits.usesInference && !m_held.contains(first.node) &&
                               sizeOf(first) <= FoldLimits().mostElements;
        const bool onlyRenames = m_index.op(id) == "Identity" && stateOf(first) == State::Kept && !endsChain;
        if (onlyRenames && !m_held.contains(first.node))
            return State::Kept;
        Outputs outputs = inferredOutputs(id);
        Dim given = 0;
        for (const Port& source : m_index.inputs(id))
            given += sizeOf(source);
        const bool isInferred = !outputs.empty();
        if (!isInferred)
            outputs = evaluatedOutputs(id, given);
        const auto isMissing = [&](const Use& use) {
            return !use.isControl() && (use.port >= std::ssize(outputs) || !outputs[use.port]);
        };
        if (outputs.empty() || !outputs.front() || std::ranges::any_of(m_index.uses(id), isMissing))
            return State::Unknown;
        Held& held = m_held[id] = {std::move(outputs), m_index.uses(id).size(), isInferred};
        bool isTooLarge = false;
        for (const std::optional<Tensor>& output : held.outputs) {
            held.bytes += output ? std::ssize(output->data.view()) : 0;
            isTooLarge =
                isTooLarge || (output && output->shape.elementCount() > std::max(given, m_limits.mostNewElements));
        }
        m_bytesHeld += held.bytes;
        if (m_bytesHeld > kMostBytesHeld)
            decline("the folded weights would take more than 2 GiB at {}", m_index[id].name);
        return onlyRenames || isTooLarge ? State::Kept : State::Known;
    }

    /// Empty unless inference has every element of each.
    Outputs inferredOutputs(NodeId id) const
    {
        Outputs outputs;
        for (int output = 0; output < std::ssize(m_index.outputTypes(id)); ++output) {
            const TensorFacts& facts = m_facts.facts({id, output});
            if (!m_limits.usesInference || !isExact(facts))
                return {};
            outputs.emplace_back(makeTensor(facts.dtype, facts.shape, *facts.values));
        }
        return outputs;
    }

    Outputs evaluatedOutputs(NodeId id, Dim given) const
    {
        const std::span<const Port> sources = m_index.inputs(id);
        const bool losesQuantization = m_index.is(id, OpKind::Quantization) && !m_limits.expandsWeights;
        if (!m_index.is(id, OpKind::Foldable) || losesQuantization || m_index.expectedTypes(id).empty() ||
            !std::ranges::all_of(sources, [&](Port source) {
                return sizeOf(source) > 0 || m_facts.facts(source).shape.elementCount() == 0;
            }))
            return {};
        Evaluation evaluation{.node = m_index[id],
                              .signature = m_index.signature(id),
                              .outputTypes = m_index.outputTypes(id),
                              .mostElements =
                                  std::min(std::max(given, kWithWeights.mostNewElements), m_limits.mostElements)};
        for (const Port& source : sources) {
            std::optional<Tensor> value = valueOf(source);
            if (!value || value->dtype != m_index.expectedTypes(id)[evaluation.inputs.size()])
                return {};
            const bool isCompressed = elementSize(value->dtype) < 4 && value->dtype != DType::Bool;
            if (isCompressed && !m_limits.expandsWeights && value->shape.elementCount() > kFewElements)
                return {};
            evaluation.inputs.push_back(*std::move(value));
        }
        return evaluate(m_index.row(id), evaluation);
    }

    static bool isExact(const TensorFacts& facts)
    {
        return facts.values && std::ranges::all_of(*facts.values, isHeldExactly);
    }

    State stateOf(Port port) const { return port.exists() ? m_states[port.node] : State::Unknown; }

    const Tensor* heldValueOf(Port port) const
    {
        const auto held = m_held.find(port.node);
        if (held == m_held.end() || port.index >= std::ssize(held->second.outputs))
            return nullptr;
        const std::optional<Tensor>& value = held->second.outputs[port.index];
        return value ? &*value : nullptr;
    }

    /// The number of elements that are at hand.
    Dim sizeOf(Port port) const
    {
        if (const Tensor* value = heldValueOf(port))
            return value->shape.elementCount();
        const TensorFacts& facts = m_facts.facts(port);
        // What reaches into a loop or a function stays outside it too, so a large one would be there twice.
        const Dim most = stateOf(port) != State::Unknown ? m_limits.mostElements
                                                         : (m_limits.usesInference ? FoldLimits().mostElements : 0);
        const Dim count = facts.shape.elementCount();
        return count > 0 && count <= most && (facts.constant != nullptr || facts.values) ? count : 0;
    }

    /// With all its elements stored.
    std::optional<Tensor> valueOf(Port port) const
    {
        if (const Tensor* value = heldValueOf(port))
            return *value;
        const TensorFacts& facts = m_facts.facts(port);
        if (stateOf(port) == State::Unknown && !m_limits.usesInference)
            return std::nullopt;
        if (facts.constant == nullptr)
            return isExact(facts) ? std::optional(makeTensor(facts.dtype, facts.shape, *facts.values)) : std::nullopt;
        std::optional<Bytes> data = denseData(*facts.constant);
        if (!data || facts.constant->dtype != facts.dtype)
            return std::nullopt;
        return Tensor{.dtype = facts.dtype, .shape = facts.constant->shape, .data = *std::move(data)};
    }

    /// What a constant in the node's place has to wait for, to run when and where the node did.
    std::set<Port> anchorsOf(NodeId id)
    {
        std::set<Port> anchors;
        for (const NodeId source : m_index.controls(id))
            anchors.insert({source, kControlPort});
        for (const Port& port : m_index.inputs(id)) {
            if (stateOf(port) != State::Unknown)
                anchors.insert(m_anchors[port.node].begin(), m_anchors[port.node].end());
            else if (port.exists() && (isGuarded(port.node) || order().mustWait(id, port.node)))
                anchors.insert(port);
        }
        return anchors;
    }

    /// The constant stands for an output of that node.
    void settle(NodeId constant, NodeId folded)
    {
        for (const Port& port : m_anchors[folded])
            m_graph.addAnchor(constant, port);
        hasFolded = true;
        hasNews = hasNews || !m_held.at(folded).isInferred;
    }

    bool mayShare(NodeId folded, const Tensor& value) const
    {
        return m_limits.expandsWeights && value.shape.elementCount() > kFewElements && m_anchors[folded].empty() &&
               m_index[folded].device.empty() && !m_rewriter.isPublic(m_graph.id(), folded) &&
               std::ranges::none_of(m_index.uses(folded), &Use::isControl);
    }

    static auto keyOf(const Tensor& value) { return std::tuple(value.dtype, value.shape.dims(), value.data.view()); }

    void keepForSharing(NodeId constant, NodeId folded, const Tensor& value)
    {
        if (mayShare(folded, value))
            m_results.emplace(keyOf(value), constant);
    }

    /// Each step of an unrolled loop may compute the same from its weights.
    bool shareWithEqual(Port result, const Tensor& value)
    {
        const NodeId folded = result.node;
        const NodeId* equal = mayShare(folded, value) ? findIn(m_results, keyOf(value)) : nullptr;
        if (equal != nullptr) {
            m_graph.redirect(result, {*equal, 0});
            m_loosened.push_back(folded);
            hasFolded = true;
        }
        return equal != nullptr;
    }

    void replace(NodeId id)
    {
        const Held& held = m_held.at(id);
        loosenInputsOf(id);
        if (const std::optional<Tensor>& value = held.outputs.front(); value && held.outputs.size() == 1) {
            if (!shareWithEqual({id, 0}, *value)) {
                m_graph.becomeConstant(id, *value);
                keepForSharing(id, id, *value);
            }
            return settle(id, id);
        }
        for (int output = 0; output < std::ssize(held.outputs); ++output) {
            const std::optional<Tensor>& value = held.outputs[output];
            if (!value || m_graph.uses(Port{id, output}).empty() || shareWithEqual({id, output}, *value))
                continue;
            const NodeId constant = m_graph.addConstant(fmt::format("{}/folded_{}", m_index[id].name, output), *value,
                                                        m_graph.asSource(id));
            settle(constant, id);
            keepForSharing(constant, id, *value);
            m_graph.redirect({id, output}, {constant, 0});
            m_loosened.push_back(constant);
        }
        m_loosened.push_back(id);
    }

    /// A Reshape works out one open size by itself, so the arithmetic that computes the batch size can go.
    void foldTargetShape(NodeId id)
    {
        const Port target = m_index.input(id, 1);
        const Dims& dims = m_facts.outputShape(id).dims();
        if (!target.exists() || !m_index.input(id, 0).exists() || stateOf(target) != State::Unknown || dims.empty() ||
            std::ranges::count(dims, kUnknownDim) > 1 || std::ranges::count(dims, 0) > 0 ||
            std::ranges::max(dims) > INT32_MAX)
            return;
        if (guardDepth(target.node) > guardDepth(m_index.producer(id, 0)))
            return;
        keepWaiting(id, m_graph.input(id, 1));
        const Numbers sizes(dims.begin(), dims.end());
        const NodeId constant = m_graph.addConstant(
            m_index[id].name + "/sizes", makeTensor(m_facts.facts(target).dtype, Shape::of({std::ssize(dims)}), sizes),
            m_graph.asSource(id));
        if (isGuarded(id))
            m_graph.addAnchor(constant, m_graph.input(id, 0));
        m_loosened.push_back(m_graph.input(id, 1).node);
        m_graph.setInput(id, 1, {constant, 0});
    }

    const Analysis& m_analysis;
    FoldLimits m_limits;
    std::vector<NodeId> m_fed;
    std::vector<State> m_states;
    std::vector<std::set<Port>> m_anchors;
    std::unordered_map<NodeId, Held> m_held;
    Dim m_bytesHeld = 0;
    /// Those that are Kept, and whose inputs have been kept in turn.
    std::set<NodeId> m_staying;
    /// The constants that others may share, by their values.
    std::map<std::tuple<DType, Dims, std::string_view>, NodeId> m_results;
};

} // namespace

bool foldConstants(Rewriter& rewriter, const FoldLimits& limits)
{
    bool hasFolded = false;
    for (bool hasNews = true; hasNews;) {
        rewriter.refresh();
        const auto analysis = rewriter.analyseStrictly(
            [&](AnalysisOptions& options) { options.tracksLargeValues = limits.usesInference; });
        const std::vector<GraphId> trusted = rewriter.graphsWithKnownCallers();
        hasNews = false;
        for (const GraphId graph : rewriter.graphIds()) {
            FoldLimits own = limits;
            own.usesInference = limits.usesInference && std::ranges::binary_search(trusted, graph);
            // To edit a function of an object graph costs a new one on saving, which only weights are worth.
            if (!own.usesInference && !limits.expandsWeights)
                continue;
            Folder folder(rewriter, *analysis, graph, own);
            folder.run();
            hasFolded = hasFolded || folder.hasFolded;
            hasNews = hasNews || (folder.hasNews && limits.usesInference);
        }
    }
    return hasFolded;
}

} // namespace gm
