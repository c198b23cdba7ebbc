#include "deploy/verify/input_roles.h"

#include "base/containers.h"
#include "checkpoint/checkpoint.h"
#include "deploy/verify/influences.h"

#include <algorithm>
#include <cmath>
#include <deque>

namespace gm {
namespace {

/// It takes any integer, and what it gives does not grow with it.
bool boundsValues(std::string_view op, int slot)
{
    using enum OpKind;
    return opIs(op, TableRead | Remainder | Result | ReadsOnlyShape | VariableWrite) ||
           isOneOf(op, {"AsString", "Bucketize", "Assert", "Where", "Bitcast"}) ||
           (slot == 0 && (opIs(op, ArgExtreme | TopK | Resize) || op.starts_with("Decode") || op == "CropAndResize" ||
                          op == "Dequantize"));
}

Dim singleInteger(const TensorFacts& facts, Dim otherwise)
{
    const std::optional<double> value = facts.singleValue();
    return value && std::isfinite(*value) ? toInteger(*value) : otherwise;
}

/// How many values the operand may have, if it is an index. That may be unknown.
std::optional<Dim> rowsIndexedBy(const GraphAnalysis& graph, NodeId id, int slot)
{
    const std::string& op = graph.index.op(id);
    const TensorFacts& first = graph.inputFacts(id, 0);
    const Shape table = first.contents ? first.contents->elementShape() : first.shape;
    if (op == "OneHot" && slot == 0)
        return singleInteger(graph.inputFacts(id, 1), kUnknownDim);
    if (isCase(op) && slot == 0)
        return std::ssize(graph.index.attr(id, "branches").items());
    if (slot != 1)
        return std::nullopt;
    if (opIs(op, OpKind::Gather))
        return table.dim(singleInteger(graph.inputFacts(id, 2), 0));
    if (op == "ResourceGather" || op.starts_with("SparseSegment") || op.starts_with("Embedding"))
        return table.dim(0);
    if (opIs(op, OpKind::GatherNd) || op == "ResourceGatherNd") {
        const Shape indexed = table.slice(0, std::max<Dim>(graph.inputShape(id, 1).dim(-1), 1));
        return indexed.rank() > 0 ? std::ranges::min(indexed.dims()) : kUnknownDim;
    }
    if (op == "SparseSoftmaxCrossEntropyWithLogits")
        return table.dim(-1);
    if (op.starts_with("UnsortedSegment"))
        return singleInteger(graph.inputFacts(id, 2), kUnknownDim);
    return std::nullopt;
}

class RoleFinder {
public:
    explicit RoleFinder(const ValueFlow& flow) : m_flow(flow) {}

    InputRole find(GraphPort input)
    {
        m_isOfFloats = isFloat(m_flow.model().graph(input.graph).facts(input.port).dtype);
        m_flow.carry<Trace>({{input, Trace()}}, std::bind_front(&RoleFinder::read, this));
        return m_role;
    }

private:
    /// How a tensor comes from the input.
    struct Trace {
        /// It holds the input's elements, with `shift` added.
        bool isCopy = true;
        double shift = 0;
        /// An op on the way may have replaced some of them.
        bool isGuarded = false;
        /// It holds only the largest or smallest.
        bool isReduced = false;

        /// The nearest way counts.
        static bool add(const Trace& /*other*/) { return false; }
    };

    std::optional<Trace> read(const GraphAnalysis& graph, NodeId id, int slot, Trace trace)
    {
        const std::string& op = graph.index.op(id);
        if (slot == kConditionSlot || op == "LoopCond") {
            m_role.steersLoop = true;
            takeAsCount(0);
            return std::nullopt;
        }
        const DType type = graph.inputFacts(id, slot).dtype;
        trace.isGuarded = trace.isGuarded || opIs(op, OpKind::Select | OpKind::Clamp) || op == "Abs";
        trace.isReduced = trace.isReduced || opIs(op, OpKind::Extremum);
        if (m_isOfFloats && trace.isCopy && !trace.isReduced)
            noteTestOfFloats(graph, id);
        if (const std::optional<Dim> rows = rowsIndexedBy(graph, id, slot)) {
            takeAsIds(*rows, trace);
            addTable(graph, id, *rows, trace);
        } else if (opIs(op, OpKind::Cast) || movesElements(graph.index, id, slot)) {
            trace.isCopy = trace.isCopy && graph.facts({id, 0}).dtype != DType::Bool;
            return trace;
        } else if (opIs(op, OpKind::Comparison) || computesOnValues(op, slot)) {
            m_role.isExact = m_role.isExact || isInteger(type) || opIs(op, OpKind::Comparison);
            return trace.isCopy ? afterArithmetic(graph, id, slot, trace) : trace;
        } else if (isInteger(type) && boundsValues(op, slot)) {
            m_role.isExact = true;
            addKeysOfTables(op);
        } else if (isInteger(type)) {
            const std::int64_t* axis = op == "ReverseSequence" ? graph.index.attr(id, "seq_dim").integer() : nullptr;
            takeAsCount(axis != nullptr ? graph.inputShape(id, 0).dim(*axis) : 0);
        }
        return std::nullopt;
    }

    void noteTestOfFloats(const GraphAnalysis& graph, NodeId id)
    {
        const std::string& op = graph.index.op(id);
        const bool comparesWithItself = op.ends_with("Equal") && graph.index.input(id, 0) == graph.index.input(id, 1);
        m_role.expectsNaN = m_role.expectsNaN || comparesWithItself || isOneOf(op, {"IsNan", "IsNaN", "IsFinite"});
        m_role.expectsInfinity = m_role.expectsInfinity || isOneOf(op, {"IsInf", "IsFinite"});
    }

    void addTable(const GraphAnalysis& graph, NodeId id, Dim rows, Trace trace)
    {
        const std::string& op = graph.index.op(id);
        const TensorFacts& facts = graph.inputFacts(id, 0);
        const Shape shape = facts.contents ? facts.contents->elementShape() : facts.shape;
        InputRole::Table& table = m_role.tables.emplace_back();
        if (!(opIs(op, OpKind::Gather) || op == "ResourceGather") || shape.dim(0) != rows || !trace.isCopy ||
            !(std::abs(trace.shift) < INT32_MAX))
            return;
        table.values = facts.constant;
        // Keras adds the number of rows to negative ids.
        table.shift = trace.shift < static_cast<double>(rows) ? toInteger(trace.shift) : 0;
        if (op == "ResourceGather" || graph.index.is(graph.index.source(id, 0), OpKind::StateRead | OpKind::Variable))
            table.shapeOfVariable = shape;
    }

    void noteDivisor(std::string_view op, int slot, double constant)
    {
        constexpr double kUsualLargest = 256;
        double divisor = 0;
        if (opIs(op, OpKind::Divide) && slot == 0)
            divisor = std::abs(constant);
        else if (opIs(op, OpKind::Multiply) && constant != 0)
            divisor = 1 / std::abs(constant);
        if (divisor > kUsualLargest && divisor <= UINT32_MAX)
            m_role.fullScale = std::max(m_role.fullScale, divisor);
    }

    Trace afterArithmetic(const GraphAnalysis& graph, NodeId id, int slot, Trace trace)
    {
        const std::string& op = graph.index.op(id);
        const TensorFacts& other = graph.inputFacts(id, slot == 0 ? 1 : 0);
        const std::optional<double> constant = other.singleValue();
        const bool isSubtraction = opIs(op, OpKind::Subtract);
        const bool clips = opIs(op, OpKind::Clamp);
        if (constant && (opIs(op, OpKind::Add) || (isSubtraction && slot == 0))) {
            trace.shift += isSubtraction ? -*constant : *constant;
            return trace;
        }
        if (constant)
            noteDivisor(op, slot, *constant);
        if (constant && (clips || opIs(op, OpKind::Comparison)))
            addThreshold(*constant - trace.shift);
        else if (opIs(op, OpKind::Comparison) && !op.ends_with("NotEqual") && op != "Equal" && countsUp(other))
            takeAsCount(other.shape.elementCount());
        else if (!m_isOfFloats &&
                 ((isSubtraction && constant == 1.0) ||
                  (opIs(op, OpKind::Multiply) && !other.values && other.constant == nullptr && isFloat(other.dtype))))
            m_role.kind = std::max(m_role.kind, InputRole::Kind::Mask);
        trace.isCopy = clips;
        return trace;
    }

    /// As the positions that a sequence mask compares a length with.
    static bool countsUp(const TensorFacts& facts)
    {
        return facts.hasAllValues() && facts.values->size() > 1 && facts.values->front() == 0 &&
               facts.values->back() == static_cast<double>(facts.values->size() - 1);
    }

    void addThreshold(double value)
    {
        constexpr std::size_t kMost = 64;
        constexpr double kLargest = 1e15;
        if (std::abs(value) < kLargest && m_role.thresholds.size() < kMost)
            m_role.thresholds.insert(value);
    }

    void addKeysOfTables(std::string_view op)
    {
        if (!op.starts_with("LookupTableFind") || std::exchange(m_hasKeys, true))
            return;
        for (const Tensor* keys : keysOfTables(m_flow.model().main())) {
            if (!isInteger(keys->dtype))
                continue;
            for (Dim at = 0; at < keys->storedCount(); at += 1 + (keys->storedCount() / 32))
                addThreshold(keys->numberAt(at));
        }
    }

    void takeAsCount(Dim limit)
    {
        if (m_isOfFloats || m_role.kind == InputRole::Kind::Ids)
            return;
        m_role.kind = InputRole::Kind::Count;
        if (limit > 0)
            m_role.highest = m_role.highest > 0 ? std::min(m_role.highest, limit) : limit;
    }

    void takeAsIds(Dim rows, Trace trace)
    {
        if (m_isOfFloats && !trace.isCopy)
            return;
        const Dim shift = trace.isCopy && std::abs(trace.shift) < INT32_MAX ? toInteger(trace.shift) : 0;
        // Keras adds the number of rows to negative ids.
        if (rows <= 0 || shift >= rows)
            return takeAsCount(0);
        const bool isFirst = m_role.kind != InputRole::Kind::Ids;
        m_role.kind = InputRole::Kind::Ids;
        m_role.isGuarded = trace.isGuarded && (isFirst || m_role.isGuarded);
        m_role.highest = isFirst ? rows - 1 - shift : std::min(m_role.highest, rows - 1 - shift);
        m_role.lowest = std::min(std::max(m_role.lowest, -shift), m_role.highest);
    }

    const ValueFlow& m_flow;
    bool m_isOfFloats = false;
    bool m_hasKeys = false;
    InputRole m_role;
};

/// It follows only ops that keep small values as exact as large ones, so that a root does not blow up their rounding.
double smallScaleOf(const ValueFlow& flow, GraphPort input)
{
    // Runtimes have epsilons of their own below this.
    constexpr double kLeastEpsilon = 5e-10;
    constexpr double kUsualScale = 1e-3;
    constexpr double kShareOfRoot = 1.0 / 128;
    bool isNormalized = false;
    double scale = kUsualScale;
    flow.spread({input}, [&](const GraphAnalysis& graph, NodeId id, int slot) {
        const std::string& op = graph.index.op(id);
        const double other = graph.inputFacts(id, slot == 0 ? 1 : 0).singleValue().value_or(0);
        if ((opIs(op, OpKind::Add) || op == "Maximum") && other > kLeastEpsilon)
            scale = std::min(scale, std::sqrt(other) * kShareOfRoot);
        isNormalized = isNormalized || opIs(op, OpKind::Root) || isOneOf(op, {"NormalizeL2", "MVN"}) ||
                       (slot == 1 && opIs(op, OpKind::Divide));
        return movesElements(graph.index, id, slot) || computesOnValues(op, slot) || opIs(op, kSumOfProducts) ||
               op.ends_with("Pool");
    });
    return isNormalized ? scale : 0;
}

using Table = InputRole::Table;

bool isSameTable(const Table& one, const Table& other)
{
    return one.values != nullptr && other.values != nullptr && one.shift == other.shift &&
           (one.values == other.values || *one.values == *other.values);
}

/// A variable stands for each tensor of its shape in the checkpoint, which saves tracing it through the calls.
std::vector<Table> withVariablesRead(const InputRole& role, const Snapshot& snapshot, std::deque<Tensor>& store)
{
    constexpr std::size_t kMostRead = 8;
    std::vector<Table> tables;
    for (const Table& table : role.tables) {
        const std::size_t before = tables.size();
        if (const auto& checkpoint = snapshot.variables.checkpoint; checkpoint && table.shapeOfVariable.hasRank()) {
            for (const auto& [key, stored] : checkpoint->tensors) {
                if (stored.shape != table.shapeOfVariable || contains(key, "optimizer"))
                    continue;
                const Result<Tensor> values = store.size() < kMostRead ? readTensor(*checkpoint, key) : fail("");
                tables.push_back({values ? &store.emplace_back(*values) : nullptr, table.shift});
            }
        }
        if (tables.size() == before)
            tables.push_back(table);
    }
    return tables;
}

/// By id, the largest difference in its row.
void addDifferences(const Table& one, const Table& other, std::map<Dim, double>& differences)
{
    const Dim width = one.values->shape.slice(1).elementCount();
    const Dim stored = width > 0 ? std::max(one.values->storedCount(), other.values->storedCount()) : 0;
    for (Dim at = 0; at < stored; ++at) {
        if (const double difference = std::abs(one.values->numberAt(at) - other.values->numberAt(at)); difference > 0) {
            double& largest = differences[(at / width) - one.shift];
            largest = std::max(largest, difference);
        }
    }
}

} // namespace

std::vector<const Tensor*> keysOfTables(const GraphAnalysis& main)
{
    std::vector<const Tensor*> found;
    for (const NodeId id : main.index.withOp(isConstant)) {
        const Tensor* keys = main.index[id].attrs["value"].tensor();
        // A fill may lie in a function, and then its keys are a constant of the main graph all the same.
        const auto fills = [&](const Use& use) {
            return (isTableFill(main.index.op(use.node)) || isPartitionedCall(main.index.op(use.node))) &&
                   keys->shape.rank() > 0;
        };
        if (keys != nullptr && std::ranges::any_of(main.index.uses(id), fills))
            found.push_back(keys);
    }
    return found;
}

InputRole roleOfInput(const ValueFlow& flow, GraphPort input)
{
    InputRole role = RoleFinder(flow).find(input);
    if (const DType type = flow.model().graph(input.graph).facts(input.port).dtype;
        isFloat(type) && elementSize(type) > 2)
        role.smallScale = smallScaleOf(flow, input);
    return role;
}

TableComparison compareTables(const InputRole& original, const Snapshot& ofOriginal, const InputRole& model,
                              const Snapshot& ofModel)
{
    constexpr std::size_t kMostSuspects = 4;
    constexpr std::size_t kMostTables = 64;
    if (std::max(original.tables.size(), model.tables.size()) > kMostTables)
        return {};
    TableComparison comparison{.areEqual = true};
    std::deque<Tensor> store;
    const std::vector<Table> originals = withVariablesRead(original, ofOriginal, store);
    const std::vector<Table> owns = withVariablesRead(model, ofModel, store);
    std::vector<Table> left =
        filtered(owns, [&](const Table& own) { return !findIf(originals, std::bind_front(isSameTable, own)); });
    std::map<Dim, double> differences;
    for (const Table& table : originals) {
        if (std::ranges::any_of(owns, std::bind_front(isSameTable, table)))
            continue;
        comparison.areEqual = false;
        const auto twin = std::ranges::find_if(left, [&](const Table& own) {
            return table.values != nullptr && own.values != nullptr && own.values->shape == table.values->shape;
        });
        if (twin != left.end()) {
            addDifferences(table, *twin, differences);
            left.erase(twin);
        }
    }
    std::vector<Dim>& ids = comparison.suspects;
    ids = filtered(keysOf(differences), [&](Dim id) { return id >= original.lowest && id <= original.highest; });
    std::ranges::stable_sort(ids, std::greater(), [&](Dim id) { return differences.at(id); });
    ids.resize(std::min(ids.size(), kMostSuspects));
    return comparison;
}

} // namespace gm
