// The part of the check myriad-limits that follows the reader and the compiler of OpenVINO 2020.1.

#include "checks/check_context.h"

#include "analysis/dependence.h"
#include "model/layer.h"
#include "targets/opsets.h"

namespace gm {
namespace {

constexpr const char* kAssertion = "AssertionFailed: !ieDims.empty()";
constexpr std::string_view kWrongType = "possibleTypes.find(actualType) != possibleTypes.end()";

/// How a layer fails: the rest of a sentence that starts with it, and what the runtime prints.
struct Refusal {
    std::string reason;
    std::string_view runtimeMessage;
    bool isUnsupportedOp = false;
};

/// One graph as the compiler sees it, after it has folded the constants.
class MyriadCompiler {
public:
    explicit MyriadCompiler(CheckContext& context)
        : m_context(context), m_graph(context.graph), m_index(context.index), m_isLegacy(!context.hasOpsets()),
          m_needed(context.needed(m_index.order()))
    {
        const auto computes = [&](NodeId id) { return !hasType(id, {"Result", "TensorIterator"}); };
        m_isFolded = constantNodes(m_graph, {.computes = computes, .knowsAllShapes = true});
    }

    void check()
    {
        checkScalars();
        checkLayers();
    }

private:
    bool hasType(NodeId id, std::initializer_list<std::string_view> types) const
    {
        return m_index.hasOp(id, types) || isOneOf(canonicalLayerType(m_index.op(id)), types);
    }

    bool feedsResult(NodeId id) const
    {
        return std::ranges::any_of(m_index.uses(id), [&](const Use& use) { return hasType(use.node, {"Result"}); });
    }

    /// Most constant scalars become attributes when the compiler lowers their layer. These stay tensors.
    bool needsDimension(const Use& use)
    {
        const std::string& op = m_index.op(use.node);
        if (hasType(use.node, {"Squeeze", "Unsqueeze", "ReduceMin"}))
            return use.slot == 1;
        if (m_isLegacy)
            return op == "Eltwise";
        return hasType(use.node, {"Maximum", "SquaredDifference", "FloorMod"}) || opIs(op, OpKind::Comparison) ||
               (op == "Power" && use.slot == 0);
    }

    bool readerDemandsScalar(NodeId id, int slot)
    {
        const auto isFrom = [&](std::string_view type, int first) { return slot >= first && hasType(id, {type}); };
        return !m_isLegacy && (isFrom("Split", 1) || isFrom("TopK", 1) || isFrom("Pad", 3) || isFrom("OneHot", 1) ||
                               isFrom("Range", 0) || isFrom("HardSigmoid", 1) || isFrom("NonMaxSuppression", 2));
    }

    void reportIncurable(Port port, std::string_view what)
    {
        Finding& finding = m_context.error(port.node, "{} {}", m_context.nameOf(port.node), what);
        finding.output = port.index;
        finding.cause =
            "MYRIAD 2020.1 asserts on a 0-D tensor that no edit of a port cures. Keep an axis in the model, or "
            "use OpenVINO 2020.2 or later, which ends this assertion";
        finding.runtimeMessage = kAssertion;
    }

    void checkConstantScalar(Port port)
    {
        for (const Use& use : m_index.uses(port.node)) {
            if (use.port != port.index || m_isFolded[use.node] || !m_context.isNeeded(use.node))
                continue;
            if (hasType(use.node, {"Result", "Select", "TensorIterator"})) {
                reportIncurable(port, fmt::format("is a 0-D constant, and goes into the {} {}", m_index.op(use.node),
                                                  m_context.nameOf(use.node)));
            } else if (needsDimension(use)) {
                Finding& finding = m_context.error(port.node, "{} is a 0-D constant, and input {} of the {} {}",
                                                   m_context.nameOf(port.node), use.slot, m_index.op(use.node),
                                                   m_context.nameOf(use.node));
                finding.output = port.index;
                finding.chain = {port.node, use.node};
                finding.cause =
                    "MYRIAD 2020.1 asserts on 0-D constants that stay tensors; OpenVINO 2020.2 also ends this "
                    "assertion";
                finding.runtimeMessage =
                    hasType(use.node, {"Squeeze", "Unsqueeze"}) ? "Incorrect number of 'indices_to_" : kAssertion;
                // The reader wants these axes from a Const itself, so a Reshape between them would not do.
                if (m_index.op(port.node) == "Const" || !hasType(use.node, {"Squeeze", "Unsqueeze"}))
                    finding.kinds = {"scalar-constant"};
            }
        }
    }

    void checkDemandedScalars(NodeId id)
    {
        for (int slot = 0; slot < std::ssize(m_index.inputs(id)); ++slot) {
            const Shape& shape = m_graph.inputShape(id, slot);
            if (shape.rank() <= 0 || !readerDemandsScalar(id, slot))
                continue;
            const NodeId source = m_index.producer(id, slot);
            Finding& finding =
                m_context.error(id, "{} ({}) needs a scalar at input {}, but {} is {}", m_context.nameOf(id),
                                m_index.op(id), slot, m_context.nameOf(source), toString(shape));
            finding.input = slot;
            finding.chain = {source, id};
            finding.cause = "The reader of OpenVINO 2020.1 demands a scalar where a port has a dimension";
            if (m_index.op(source) == "Const" && shape.elementCount() == 1)
                finding.kinds = {"widened-scalar"};
        }
    }

    void checkScalars()
    {
        for (const NodeId id : m_needed) {
            checkDemandedScalars(id);
            for (Port port{id, 0}; port.index < std::ssize(m_index.outputTypes(id)); ++port.index) {
                if (m_graph.facts(port).shape.rank() != 0)
                    continue;
                // A sum, a mean or a maximum becomes a pooling, which keeps an axis, and so does all that follows it.
                if (m_isFolded[id])
                    checkConstantScalar(port);
                else if (hasType(id, {"Squeeze", "ReduceMin", "Gather", "StridedSlice", "Reshape"}) ||
                         (m_index.is(id, OpKind::Placeholder) && m_graph.id == kMainGraph))
                    reportIncurable(port, fmt::format("({}) has a 0-D output", m_index.op(id)));
            }
        }
    }

    std::optional<Refusal> refusalOfType(NodeId id)
    {
        const Node& node = m_index[id];
        const bool hasOwnType = m_isLegacy || layer::opsetOf(node) == 0;
        if (!m_isLegacy && node.op == "FakeQuantize")
            return Refusal{"is not supported; convert the model to FP16", "Unexpected network type"};
        if (m_isFolded[id] && !hasOwnType && m_context.target.lists(node.op, "unfolded"))
            return Refusal{"has only constant inputs, and cannot be folded", "Failed to find reference implementation"};
        if (!m_isFolded[id] && (hasOwnType ? !m_context.target.lists(node.op, "legacy") && node.op != "Result"
                                           : m_context.target.lists(node.op, "unsupported")))
            return Refusal{"is not supported", "Unsupported layer type", !hasOwnType};
        return std::nullopt;
    }

    bool reducesOnlyChannels(NodeId id)
    {
        return m_graph.inputShape(id, 0).rank() == 4 && m_graph.outputShape(id).rank() == 4 &&
               m_graph.inputShape(id, 0).dim(1) > 1 && m_graph.inputFacts(id, 1).singleValue() == 1;
    }

    std::optional<Refusal> refusalOfOperands(NodeId id)
    {
        const std::string& op = m_index.op(id);
        const bool isComparison = opIs(op, OpKind::Comparison);
        if ((isComparison && !feedsResult(id)) ||
            hasType(id, {"LogicalAnd", "LogicalOr", "LogicalXor", "ReduceLogicalAnd"}))
            return Refusal{"works on booleans, which become S32, but its stage takes only FP16", kWrongType};
        if ((isComparison || isOneOf(op, {"Maximum", "ReduceSum"})) && isInteger(m_graph.inputFacts(id, 0).dtype))
            return Refusal{"takes integers, but its stage takes only FP16", "supportedDataTypesInput0"};
        if (op == "NonMaxSuppression")
            return Refusal{"gets an FP16 output, but its stage gives only S32", kWrongType};
        if (op == "Convert" &&
            (m_graph.inputFacts(id, 0).dtype == DType::UInt8 || m_graph.facts({id, 0}).dtype == DType::UInt8))
            return Refusal{"converts from or to U8", "Unsupported data type conversion"};
        const int rank = m_graph.inputShape(id, 0).rank();
        if (op == "Pad" && rank >= 0 && rank != 4)
            return Refusal{fmt::format("has rank {}, and only rank 4 is supported", rank), "pads_begin.size() == 4"};
        if (opIs(op, OpKind::Pool) && rank == 3)
            return Refusal{"is 1-D, which ends the compiler with SIGFPE", "Floating point exception"};
        if (op == "Select" && !unify(m_graph.inputShape(id, 1), m_graph.inputShape(id, 2)))
            return Refusal{"has branches of different shapes", "Positive input shape should be the same"};
        if (const auto& strides = m_graph.inputFacts(id, 3).values;
            op == "StridedSlice" && strides && std::ranges::any_of(*strides, [](double stride) { return stride < 0; }))
            return Refusal{"has a negative stride", "strides_dms[dim] > 0"};
        if (isOneOf(op, {"ReduceMax", "ReduceMean"}) && m_graph.id == kMainGraph && feedsResult(id) &&
            reducesOnlyChannels(id))
            return Refusal{"reduces the channels straight into an output", "_usage == DataUsage::Intermediate"};
        return std::nullopt;
    }

    void checkDeclarations(NodeId id)
    {
        const Node& node = m_index[id];
        for (int port = 0; port < layer::portCount(node, layer::kOutputs); ++port) {
            const Shape shape = layer::declaredShape(node, layer::kOutputs, port);
            if (std::ranges::count(shape.dims(), 0) > 0)
                m_context.error(id, "{} is {}, and the reader refuses a <dim> of 0", node.name, toString(shape))
                    .runtimeMessage = "must be a positive integer";
        }
        if (layer::opsetOf(node) == 0)
            return;
        if (std::ranges::count(node.attrs[layer::kOutputs.precisions].items(), Attr::ofString("BIN")) > 0)
            m_context.error(id, "{} has the precision BIN, which the reader refuses", node.name).runtimeMessage =
                "Incorrect precision: BIN";
        if (const std::string* name = node.attrs[layer::kSharedName].string())
            m_context.error(id, "Several layers are called {}, which the reader refuses", *name).runtimeMessage =
                "name is not unique";
    }

    /// The compiler takes axis 0 of the first input for a batch, and reshapes the whole model to a batch of 1.
    void checkBatch()
    {
        const std::vector<NodeId> inputs = m_index.withKind(OpKind::Placeholder);
        const auto shapeOf = [&](NodeId id) { return m_graph.outputShape(id); };
        const auto first = std::ranges::min_element(inputs, {}, [&](NodeId id) { return m_context.nameOf(id); });
        if (first == inputs.end() || shapeOf(*first).rank() < 2 || shapeOf(*first).rank() == 3 ||
            shapeOf(*first).dim(0) <= 1)
            return;
        const std::string cause =
            fmt::format("MYRIAD reshapes a batch of {} to 1, which the model has to survive", shapeOf(*first).dim(0));
        const auto report = [&](Severity severity, NodeId id, std::string_view reason) {
            m_context.report(severity, id, "{} {}", m_context.nameOf(id), reason).cause = cause;
        };
        AnalysisOptions options = m_context.analysis.options();
        for (const NodeId id : inputs) {
            if (const int rank = shapeOf(id).rank(); rank == 2 || rank == 4 || rank == 5)
                options.inputShapes[m_context.nameOf(id)] = shapeOf(id).withDim(0, 1);
            else
                report(Severity::Error, id, fmt::format("has rank {}, in which MYRIAD finds no batch", rank));
        }
        const Analysis single(m_context.snapshot(), std::move(options));
        for (const ShapeProblem& problem : single.main().imported.problems) {
            if (!contains(m_graph.imported.problems, problem.node, &ShapeProblem::node))
                report(Severity::Error, problem.node, "with a batch of 1 " + problem.conflict.reason);
        }
        for (const NodeId id : m_needed) {
            if (m_index.op(id) == "Minimum" && !m_isFolded[id])
                report(Severity::Error, id, "is a Minimum, which the compiler loses on reshaping");
        }
        report(Severity::Warning, *first, "has a batch, and not every layer is known to take that");
    }

    void checkLayers()
    {
        for (const NodeId id : m_needed) {
            checkDeclarations(id);
            std::optional<Refusal> refusal = refusalOfType(id);
            if (!refusal && !m_isFolded[id] && (!m_isLegacy || m_index.op(id) == "Pad"))
                refusal = refusalOfOperands(id);
            if (!refusal && m_isFolded[id] && m_graph.id == kMainGraph && feedsResult(id) &&
                m_graph.outputShape(id).rank() != 0)
                refusal = {"is constant, and an output", "_producerEdge != nullptr"};
            if (refusal) {
                Finding& finding =
                    m_context.error(id, "{} ({}) {}", m_context.nameOf(id), m_index.op(id), refusal->reason);
                finding.cause = fmt::format("In MYRIAD 2020.1, {} {}", m_index.op(id), refusal->reason);
                finding.runtimeMessage = refusal->runtimeMessage;
                finding.isUnsupportedOp = refusal->isUnsupportedOp;
            } else if (m_index.op(id) == "Convolution" && m_graph.outputShape(id).rank() == 5) {
                m_context.warning(id, "{} is a 3-D Convolution, which compiles only with a bias", m_context.nameOf(id));
            }
        }
        if (m_graph.id == kMainGraph && !m_isLegacy)
            checkBatch();
    }

    CheckContext& m_context;
    const GraphAnalysis& m_graph;
    const GraphIndex& m_index;
    /// Before v10, layers have the compiler's own types.
    bool m_isLegacy;
    /// The layers that an output needs, producers first.
    std::vector<NodeId> m_needed;
    /// By node: it is computed from constants and shapes alone.
    std::vector<bool> m_isFolded;
};

} // namespace

void checkMeasuredMyriadLimits(CheckContext& context)
{
    MyriadCompiler(context).check();
}

} // namespace gm
