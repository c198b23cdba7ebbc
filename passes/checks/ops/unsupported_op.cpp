#include "checks/check_context.h"

#include "analysis/dependence.h"
#include "analysis/liveness.h"
#include "ops/dialect.h"

#include <set>

namespace gm {
namespace {

/// By node: whether fold-weights would put a constant in its place.
std::vector<bool> constantNodesOf(const CheckContext& context)
{
    const GraphIndex& index = context.index;
    if (!context.analysis.dialect().hasEvaluator)
        return std::vector<bool>(index.idLimit());
    const auto computes = [&](NodeId id) {
        return index.op(id) == "Identity" ||
               (!index.is(id, OpKind::Forwarder) && context.use.effects().of(index[id]).isPure());
    };
    return constantNodes(context.graph, {computes});
}

/// The first dtype of the node's data, other than float32, that the target does not list for the op.
std::string unlistedDtypeOf(const CheckContext& context, NodeId id)
{
    // The index answers without a look at the node itself.
    const auto areAllFloat32 = [](std::span<const DType> types) {
        return !types.empty() && std::ranges::count(types, DType::Float32) == std::ssize(types);
    };
    if (areAllFloat32(context.index.expectedTypes(id)) && areAllFloat32(context.index.outputTypes(id)))
        return "";
    for (const char* name : {"T", "Ta", "Tparams", "dtype", "element_dtype", "SrcT", "DstT"}) {
        const DType* type = context.index.attr(id, name).type();
        if (type != nullptr && *type != DType::Float32 && !context.target.lists(context.index.op(id), toString(*type)))
            return toString(*type);
    }
    return "";
}

class OpChecker {
public:
    explicit OpChecker(CheckContext& context)
        : m_context(context), m_target(context.target), m_dialect(context.snapshot().dialect),
          m_isConstant(constantNodesOf(context)),
          m_isTaken(
              context.index.markOpNumbers([&](std::string_view op) { return m_target.listsAsTaken(m_dialect, op); })),
          m_takesAnyDtype(context.index.markOpNumbers([&](std::string_view op) {
              return !m_target.opLists.contains("any-dtype") || m_target.lists(op, "any-dtype") ||
                     opIs(op, OpKind::PassThrough);
          }))
    {
        for (const Dropout& dropout : findDropouts(context.graph)) {
            if (context.graph.facts(dropout.control).singleValue() == dropout.neutralValue)
                m_idleNoises.insert(dropout.noise);
        }
    }

    void check(NodeId id)
    {
        const std::string& op = m_context.index.op(id);
        const int number = m_context.index.opNumber(id);
        if (m_isConstant[id] && !isConstant(op) && op != "Identity" && m_target.constantOps == ConstantOps::Refused) {
            if (!m_target.lists(op, "folded"))
                report(id, false, fmt::format("{} does not compute ops on constants", m_target.title)).isUnsupportedOp =
                    !m_isTaken[number];
        } else if (!m_isTaken[number]) {
            const bool isUntried = m_target.lists(op, "untried") ||
                                   (m_target.opLists.contains("refused") && !m_target.lists(op, "refused"));
            report(id, isUntried, describe(op, isUntried)).isUnsupportedOp = !updatesMovingStatistics(id);
        } else if (const std::string dtype = m_takesAnyDtype[number] ? "" : unlistedDtypeOf(m_context, id);
                   !dtype.empty()) {
            reportDtype(id, dtype);
        }
    }

private:
    void reportDtype(NodeId id, const std::string& dtype)
    {
        const std::string& op = m_context.index.op(id);
        const bool isRefused = m_target.lists(dtype, "refused-dtypes");
        const bool isUntried = !isRefused && !m_target.lists(dtype, "tried-dtypes");
        Finding& finding = report(id, isUntried, describe(isRefused ? dtype : op + " on " + dtype, isUntried));
        if (m_context.index.is(id, OpKind::VariableWrite))
            finding.isUnsupportedOp = true;
        else if (isOneOf(dtype, {"float16", "bfloat16"}))
            finding.kinds.emplace_back("half");
        else if (isOneOf(dtype, {"bool", "int8", "uint8", "int16", "uint16"}) && m_target.lists(op, "int32"))
            finding.kinds.emplace_back("short-integer");
        else if (!isRefused && !isUntried && (dtype == "bool" || dtype.find("int") != std::string::npos))
            // A list would become an array, and that a list again.
            finding.isUnsupportedOp = !m_context.index.is(id, OpKind::TensorList);
    }

    std::string describe(const std::string& what, bool isUntried) const
    {
        return isUntried ? fmt::format("It is not known whether {} supports {}", m_target.title, what)
                         : fmt::format("{} does not support {}", m_target.title, what);
    }

    Finding& report(NodeId id, bool isUncertain, const std::string& cause)
    {
        Finding& finding = m_context.report(errorIf(!isUncertain), id, "{}: {}", m_context.nameOf(id), cause);
        finding.cause = cause;
        finding.isUncertain = isUncertain;
        if (!m_context.isNeeded(id))
            finding.kinds = {"unneeded"};
        else if (m_isConstant[id] || isOnlyMeasured(id))
            finding.kinds = {"constant"};
        else if (m_idleNoises.contains(id))
            finding.kinds = {"idle-dropout"};
        else if (updatesMovingStatistics(id))
            finding.kinds = {"unused-beside-write"};
        else if (isUnusedInFunction(id))
            // Only freezing tells the seed of unused noise, which the function writes, from real state.
            finding.kinds = {m_context.index.withKind(OpKind::VariableWrite).empty() ? "unused-in-call"
                                                                                     : "unused-beside-write"};
        else if (canBecomeFloats(id))
            finding.kinds = {"integer"};
        if (m_context.analysis.dialect().hasControlFlow && isDead(id))
            finding.kinds.emplace_back("dead-branch");
        for (const auto& [type, kind] :
             {std::pair(DType::Complex64, "complex"), {DType::Complex128, "complex"}, {DType::Float64, "double"}}) {
            if (contains(m_context.index.expectedTypes(id), type) || contains(m_context.index.outputTypes(id), type))
                finding.kinds.emplace_back(kind);
        }
        return finding;
    }

    /// Nothing reads its elements, and its shape folds.
    bool isOnlyMeasured(NodeId id) const
    {
        const std::span<const Use> uses = m_context.index.uses(id);
        return !uses.empty() && std::ranges::all_of(uses, [&](const Use& use) {
            return !use.isControl() && m_context.index.is(use.node, OpKind::Measure) &&
                   m_context.graph.facts({id, use.port}).shape.isFullyKnown();
        });
    }

    /// Freezing shows whether the outputs read them.
    bool updatesMovingStatistics(NodeId id) const
    {
        const GraphIndex& index = m_context.index;
        const Port value = index.op(id) == "AssignVariableOp" ? index.input(id, 1) : Port();
        return value.exists() && value.index > 0 && index.is(value.node, OpKind::BatchNorm);
    }

    /// It computes on integers or booleans, and the target has those done in floats.
    bool canBecomeFloats(NodeId id) const
    {
        const GraphIndex& index = m_context.index;
        if (!m_target.opLists.contains("as-floats") ||
            !(m_isTaken[index.opNumber(id)] || m_target.lists(index.op(id), "as-floats")))
            return false;
        const auto isWhole = [](DType type) { return isInteger(type) || type == DType::Bool; };
        return std::ranges::any_of(index.outputTypes(id), isWhole) ||
               std::ranges::any_of(index.inputs(id), [&](Port input) {
                   return input.exists() && !m_isConstant[input.node] && isWhole(m_context.graph.facts(input).dtype);
               });
    }

    /// No result of the function needs it, so it goes when the calls are inlined.
    bool isUnusedInFunction(NodeId id)
    {
        const GraphIndex& index = m_context.index;
        if (m_context.graph.id == kMainGraph || !m_context.analysis.dialect().hasCalls ||
            !m_context.use.effects().of(index[id]).isDispensable())
            return false;
        if (m_isReturned.empty())
            m_isReturned = upstreamOf(index, nodesWithRole(index.graph(), NodeRole::Result));
        return !m_isReturned[id];
    }

    /// In a branch that a constant predicate never takes.
    bool isDead(NodeId id)
    {
        if (!m_liveness) {
            m_liveness.emplace(m_context.graph);
            m_isUntakenBranch = !m_context.graph.isAlwaysCalled && m_context.use.isUntakenBranch(m_context.graph.id);
        }
        return m_isUntakenBranch || m_liveness->isDead(id);
    }

    CheckContext& m_context;
    const Target& m_target;
    Dialect m_dialect;
    std::vector<bool> m_isConstant;
    /// These two go by the number of the op.
    std::vector<bool> m_isTaken;
    std::vector<bool> m_takesAnyDtype;
    /// Of dropouts that keep every element.
    std::set<NodeId> m_idleNoises;
    /// These two are worked out for the first finding.
    std::optional<Liveness> m_liveness;
    bool m_isUntakenBranch = false;
    /// By node, once a finding asks: whether a result of the function depends on it.
    std::vector<bool> m_isReturned;
};

} // namespace

void checkUnsupportedOp(CheckContext& context)
{
    const bool isMain = context.graph.id == kMainGraph;
    if (!context.target.hasOpList(context.snapshot().dialect) || !context.use.isGraphNeeded[context.graph.id])
        return;
    const bool readsAll = context.target.readsUnneededNodesOf(context.snapshot());
    OpChecker checker(context);
    // An op without a signature is the finding of another check.
    const auto isKnown = [&](std::string_view op) {
        const DialectRules& dialect = context.analysis.dialect();
        return dialect.declaresPorts ? dialect.defines(op) : context.target.findOp(op) != nullptr;
    };
    for (const NodeId id : context.index.withOp(isKnown)) {
        if (isMain ? readsAll || context.becomesLayer(id) : context.index[id].role == NodeRole::Operation)
            checker.check(id);
    }
}

} // namespace gm
