#include "network/projection.h"

#include "base/containers.h"
#include "base/text.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace gm {
namespace {

bool isSum(std::string_view op)
{
    return opIs(op, OpKind::Add | OpKind::BiasAdd);
}

bool isScaling(std::string_view op)
{
    return opIs(op, OpKind::Multiply | OpKind::Divide);
}

/// A guess at the function that these layers of IR, taking one tensor and giving one, spell. Empty if there is none.
std::string_view nameOfFormula(const std::multiset<std::string_view>& ops)
{
    const auto has = [&](std::initializer_list<std::string_view> choices) {
        return std::ranges::any_of(choices, [&](std::string_view op) { return ops.contains(op); });
    };
    const auto products = static_cast<std::size_t>(std::ranges::count_if(ops, isScaling));
    if (has({"Rsqrt", "Sqrt"}) && (has({"Mean", "ReduceMean"}) || (has({"Sum"}) && has({"SquaredDifference"}))))
        return "Normalize";
    if (has({"Rsqrt", "Sqrt"}) && has({"Sum", "ReduceSum"}) && has({"Square"}))
        return "L2Normalize";
    if (has({"Mean", "ReduceMean", "Sum", "ReduceSum"}) || products == 0)
        return {};
    if (has({"Erf", "Erfc"}) || (ops.count("Tanh") == 1 && has({"Pow", "Power"}) && products >= 3))
        return "Gelu";
    if (ops.size() == 3 && has({"Tanh"}) && has({"Softplus", "SoftPlus"}))
        return "Mish";
    if (ops.size() == products + 1 && has({"Sigmoid"}))
        return "Swish";
    if (ops.size() == products + 2 && has({"Relu6", "Clamp"}) && has({"Add", "AddV2"}))
        return "HardSwish";
    if (ops.size() == 5 && ops.count("Relu") == 2 && has({"Neg"}) && has({"Add", "AddV2"}))
        return "PRelu";
    return ops.size() == 2 && has({"Maximum"}) ? "LeakyRelu" : "";
}

Stage::Kind kindOfStage(Family family)
{
    if (family == Family::Activation || family == Family::Normalization)
        return family == Family::Activation ? Stage::Kind::Activation : Stage::Kind::Norm;
    return family == Family::Convolution || family == Family::Dense ? Stage::Kind::Product : Stage::Kind::Other;
}

class Stacker {
public:
    Stacker(const Dataflow& flow, const DataPath& path) : m_flow(flow), m_path(path), m_stageOf(flow.size(), -1) {}

    std::vector<Stack> run()
    {
        // From the end, since a formula is known by its last op.
        for (const InstanceId last : std::views::reverse(m_path.order())) {
            if (m_stageOf[last] >= 0)
                continue;
            for (const InstanceId id : m_stages.emplace_back(stageEndingAt(last)).instances)
                m_stageOf[id] = static_cast<int>(m_stages.size()) - 1;
        }
        std::vector<Stack> stacks;
        std::vector<int> stackOf(m_stages.size(), -1);
        for (int stage = static_cast<int>(m_stages.size()) - 1; stage >= 0; --stage) {
            const InstanceId before = onlySourceOf(m_stages[stage]);
            const int earlier = before == kNoInstance ? -1 : stackOf[m_stageOf[before]];
            const bool joins = earlier >= 0 && takes(stacks[earlier], m_stages[stage]);
            stackOf[stage] = joins ? earlier : static_cast<int>(stacks.size());
            (joins ? stacks[earlier] : stacks.emplace_back()).push_back(std::move(m_stages[stage]));
        }
        return stacks;
    }

private:
    static bool takes(const Stack& stack, const Stage& stage)
    {
        using enum Stage::Kind;
        constexpr std::size_t kMostStages = 8;
        const Stage::Kind head = stack.front().kind;
        if (stack.size() >= kMostStages)
            return false;
        if (stage.kind == Activation)
            return head != Other && !contains(stack, Activation, &Stage::kind);
        if (stage.kind == Affine && head == Sum)
            return stack.size() == 1 && isSum(stage.name);
        if (stage.kind == Affine)
            return head == Product || head == Affine || head == Norm;
        return stage.kind == Quantize || (stage.kind == Norm && head == Product);
    }

    /// The instance that feeds the stage and nothing else, in the same loop or branch.
    InstanceId onlySourceOf(const Stage& stage) const
    {
        std::optional<Value> source;
        int uses = 0;
        for (const InstanceId id : stage.instances) {
            for (const DataPath::Feed& feed : m_path.feeds(id)) {
                if (m_stageOf[feed.source.instance] == m_stageOf[id])
                    continue;
                if (source && source->instance != feed.source.instance)
                    return kNoInstance;
                source = feed.source;
                ++uses;
            }
        }
        return source && m_path.useCount(source->instance) == uses && isPlainBeside(source->instance, stage.head)
                   ? source->instance
                   : kNoInstance;
    }

    /// Whether it is an op with data of its own, in the same loop, branch or layer as the other.
    bool isPlainBeside(InstanceId id, InstanceId other) const
    {
        return m_flow[id].role == Dataflow::Role::Op && !m_path.feeds(id).empty() &&
               m_flow.controlRegionOf(id, true) == m_flow.controlRegionOf(other, true) && !m_flow.opensRegion(id);
    }

    /// Nothing if the path takes a value from inside the layer.
    std::optional<Stage> recognisedStageEndingAt(InstanceId last) const
    {
        const RecognisedLayer* layer = m_flow.layerEndingAt(last);
        if (layer == nullptr)
            return std::nullopt;
        const InstanceId base = m_flow[last].base;
        std::vector<InstanceId> instances = filtered(mapped(layer->nodes, [&](NodeId node) { return base + node; }),
                                                     [&](InstanceId id) { return m_path.positionOf(id) >= 0; });
        std::ranges::sort(instances, {}, [&](InstanceId id) { return m_path.positionOf(id); });
        std::map<InstanceId, int> uses{{last, m_path.useCount(last)}};
        for (const InstanceId id : instances) {
            for (const DataPath::Feed& feed : m_path.feeds(id))
                ++uses[feed.source.instance];
        }
        const auto isInside = [&](InstanceId id) {
            return m_stageOf[id] < 0 && uses[id] == m_path.useCount(id) && isPlainBeside(id, last);
        };
        if (!contains(instances, base + layer->head) || instances.back() != last ||
            !std::ranges::all_of(instances, isInside))
            return std::nullopt;
        return Stage{kindOfStage(layer->family), layer->title, layer->family, base + layer->head, instances, layer};
    }

    Stage stageEndingAt(InstanceId last) const
    {
        if (std::optional<Stage> layer = recognisedStageEndingAt(last))
            return *std::move(layer);
        if (std::optional<Stage> formula = m_path.feeds(last).size() > 1 ? formulaEndingAt(last) : std::nullopt)
            return *std::move(formula);
        const std::vector<InstanceId> instances = wrappedLayerEndingAt(last);
        const InstanceId head = instances[instances.size() / 2];
        const std::string& op = m_flow.op(head);
        Stage stage{Stage::Kind::Other, op, familyOf(op), head, instances};
        const std::size_t feeds = m_path.feeds(head).size();
        if (feeds == 0 || m_flow[head].role != Dataflow::Role::Op)
            return stage;
        if (op == "Tile" && instances.size() > 1)
            stage.name = "Repeat";
        else if (op.starts_with("FakeQuant") || isOneOf(op, {"Dequantize", "QuantizeV2", "Requantize"}))
            stage.kind = Stage::Kind::Quantize;
        else if (op.starts_with("QuantizedRelu") || (feeds <= 1 && stage.family == Family::Activation))
            stage.kind = Stage::Kind::Activation;
        else if (stage.family == Family::Convolution || stage.family == Family::Dense)
            stage.kind = Stage::Kind::Product;
        else if (feeds > 1)
            stage.kind = isSum(op) || op == "Eltwise" || op == "AddN" ? Stage::Kind::Sum : Stage::Kind::Other;
        else if (isScaling(op) && dividesByDeviation(head))
            stage = {Stage::Kind::Norm, "BatchNorm", Family::Normalization, head, instances};
        else if (isSum(op) || isScaling(op) || opIs(op, OpKind::Subtract) || op == "ScaleShift")
            stage.kind = Stage::Kind::Affine;
        else if (stage.family == Family::Normalization)
            stage.kind = Stage::Kind::Norm;
        return stage;
    }

    /// Keras 3, and tf.nn.batch_normalization, multiply by gamma * rsqrt(variance + epsilon).
    bool dividesByDeviation(InstanceId id) const
    {
        const InstanceId factor = m_flow.source(id, m_path.feeds(id).front().slot == 0 ? 1 : 0).instance;
        const auto is = [&](InstanceId one, std::string_view op) { return one != kNoInstance && m_flow.op(one) == op; };
        return is(factor, "Rsqrt") || (is(factor, "Mul") && (is(m_flow.source(factor, 0).instance, "Rsqrt") ||
                                                             is(m_flow.source(factor, 1).instance, "Rsqrt")));
    }

    /// Walks back over elementwise ops until all that they take is one tensor.
    std::optional<Stage> formulaEndingAt(InstanceId last) const
    {
        constexpr std::size_t kMostOps = 20;
        // Those two measure the range of their input first.
        const bool quantizes = isOneOf(m_flow.op(last), {"QuantizeV2", "Requantize"});
        const auto belongs = [&](InstanceId id) {
            return quantizes ? id == last || isOneOf(m_flow.op(id), {"Reshape", "Min", "Max", "RequantizationRange"})
                             : m_flow.isIr() && isPartOfFormulas(m_flow.op(id));
        };
        std::vector<InstanceId> instances;
        std::multiset<std::string_view> ops;
        // By position in the path: how often the formula takes that instance.
        std::map<int, int> taken{{m_path.positionOf(last), m_path.useCount(last)}};
        while (instances.empty() || taken.size() > 1) {
            const auto [position, uses] = *taken.rbegin();
            const InstanceId id = m_path.order()[position];
            if (instances.size() == kMostOps || uses != m_path.useCount(id) || m_stageOf[id] >= 0 ||
                !isPlainBeside(id, last) || !belongs(id))
                return std::nullopt;
            taken.erase(position);
            instances.insert(instances.begin(), id);
            ops.insert(m_flow.op(id));
            for (const DataPath::Feed& feed : m_path.feeds(id))
                ++taken[m_path.positionOf(feed.source.instance)];
        }
        if (quantizes)
            return Stage{Stage::Kind::Quantize, m_flow.op(last), Family::Other, last, instances};
        const std::string name(nameOfFormula(ops));
        if (name.empty())
            return std::nullopt;
        if (name.ends_with("Normalize"))
            return Stage{Stage::Kind::Norm, name == "Normalize" ? nameOfNorm(instances) : name, Family::Normalization,
                         last, instances};
        return Stage{Stage::Kind::Activation, name, Family::Activation, last, instances};
    }

    static bool isPartOfFormulas(std::string_view op)
    {
        const Family family = familyOf(op);
        return family == Family::Arithmetic || family == Family::Activation ||
               isOneOf(op,
                       {"Erf", "Erfc", "Mean", "ReduceMean", "Sum", "ReduceSum", "SquaredDifference", "Reciprocal"});
    }

    std::string nameOfNorm(const std::vector<InstanceId>& instances) const
    {
        const InstanceId mean =
            *std::ranges::find_if(instances, [&](InstanceId id) { return familyOf(m_flow.op(id)) == Family::Pooling; });
        const std::optional<double> axis = m_flow.facts(m_flow.source(mean, 1)).singleValue();
        const int rank = m_flow.facts(m_flow.source(mean, 0)).shape.rank();
        return axis && (*axis == -1 || *axis == rank - 1) ? "LayerNorm" : "Normalize";
    }

    /// A layer between an op that reshapes its input and one that undoes it, as for a Dense on three axes, a pooling
    /// along one, or tf.repeat.
    std::vector<InstanceId> wrappedLayerEndingAt(InstanceId last) const
    {
        const auto before = [&](InstanceId id) {
            const InstanceId source =
                id != kNoInstance && m_path.feeds(id).size() == 1 ? m_path.feeds(id)[0].source.instance : kNoInstance;
            return source != kNoInstance && m_path.useCount(source) == 1 && m_stageOf[source] < 0 &&
                           isPlainBeside(source, last)
                       ? source
                       : kNoInstance;
        };
        const std::string& op = m_flow.op(last);
        const InstanceId layer = isOneOf(op, {"Squeeze", "Reshape"}) ? before(last) : kNoInstance;
        const InstanceId first = before(layer);
        if (first == kNoInstance)
            return {last};
        const Family family = familyOf(m_flow.op(layer));
        const std::string& opening = m_flow.op(first);
        const bool repeats = op == "Reshape" && m_flow.op(layer) == "Tile" && opening == "ExpandDims";
        const bool undoes = op == "Squeeze" ? isOneOf(opening, {"ExpandDims", "Unsqueeze"}) : opening == "Reshape";
        const bool keepsRank =
            m_flow.facts(m_path.feeds(first)[0].source).shape.rank() == m_flow.facts({last, 0}).shape.rank();
        const bool isLayer = family == Family::Convolution || family == Family::Dense || family == Family::Pooling;
        return repeats || (undoes && keepsRank && isLayer) ? std::vector{first, layer, last} : std::vector{last};
    }

    const Dataflow& m_flow;
    const DataPath& m_path;
    std::vector<Stage> m_stages;
    std::vector<int> m_stageOf;
};

} // namespace

std::vector<Stack> findStacks(const Dataflow& flow, const DataPath& path)
{
    return Stacker(flow, path).run();
}

} // namespace gm
