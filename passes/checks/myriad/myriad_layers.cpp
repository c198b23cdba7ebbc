#include "checks/myriad/myriad.h"

#include "model/layer.h"

namespace gm {
namespace {

/// How a layer fails: the rest of a sentence that starts with it, and what the runtime prints.
struct Refusal {
    std::string reason;
    std::string_view runtimeMessage;
    bool isUnsupportedOp = false;
};

constexpr std::string_view kWrongType = "possibleTypes.find(actualType) != possibleTypes.end()";

std::optional<Refusal> refusalOfType(const MyriadGraph& graph, NodeId id)
{
    const Node& node = graph.context.index[id];
    const Target& target = graph.context.target;
    const bool hasOwnType = graph.isLegacy || layer::opsetOf(node) == 0;
    if (!graph.isLegacy && node.op == "FakeQuantize")
        return Refusal{"is not supported; convert the model to FP16", "Unexpected network type"};
    if (graph.isFolded[id] && !hasOwnType && target.lists(node.op, "unfolded"))
        return Refusal{"has only constant inputs, and cannot be folded", "Failed to find reference implementation"};
    if (!graph.isFolded[id] &&
        (hasOwnType ? !target.lists(node.op, "legacy") && node.op != "Result" : target.lists(node.op, "unsupported")))
        return Refusal{"is not supported", "Unsupported layer type", !hasOwnType};
    return std::nullopt;
}

std::optional<Refusal> refusalOfDtypes(const MyriadGraph& graph, NodeId id)
{
    const GraphAnalysis& facts = graph.context.graph;
    const std::string& op = facts.index.op(id);
    const bool isComparison = opIs(op, OpKind::Comparison);
    if ((isComparison && !graph.feedsResult(id)) ||
        graph.hasType(id, {"LogicalAnd", "LogicalOr", "LogicalXor", "ReduceLogicalAnd"}))
        return Refusal{"works on booleans, which become S32, but its stage takes only FP16", kWrongType};
    if ((isComparison || isOneOf(op, {"Maximum", "ReduceSum"})) && isInteger(facts.inputFacts(id, 0).dtype))
        return Refusal{"takes integers, but its stage takes only FP16", "supportedDataTypesInput0"};
    if (op == "NonMaxSuppression")
        return Refusal{"gets an FP16 output, but its stage gives only S32", kWrongType};
    if (op == "Convert" &&
        (facts.inputFacts(id, 0).dtype == DType::UInt8 || facts.facts({id, 0}).dtype == DType::UInt8))
        return Refusal{"converts from or to U8", "Unsupported data type conversion"};
    return std::nullopt;
}

bool reducesOnlyChannels(const GraphAnalysis& facts, NodeId id)
{
    return facts.inputShape(id, 0).rank() == 4 && facts.outputShape(id).rank() == 4 &&
           facts.inputShape(id, 0).dim(1) > 1 && facts.inputFacts(id, 1).singleValue() == 1;
}

std::optional<Refusal> refusalOfShapes(const MyriadGraph& graph, NodeId id)
{
    const GraphAnalysis& facts = graph.context.graph;
    const std::string& op = facts.index.op(id);
    const int rank = facts.inputShape(id, 0).rank();
    if (op == "Pad" && rank >= 0 && rank != 4)
        return Refusal{fmt::format("has rank {}, and only rank 4 is supported", rank), "pads_begin.size() == 4"};
    if (opIs(op, OpKind::Pool) && rank == 3)
        return Refusal{"is 1-D, which ends the compiler with SIGFPE", "Floating point exception"};
    if (op == "Select" && !unify(facts.inputShape(id, 1), facts.inputShape(id, 2)))
        return Refusal{"has branches of different shapes", "Positive input shape should be the same"};
    if (const auto& strides = facts.inputFacts(id, 3).values;
        op == "StridedSlice" && strides && std::ranges::any_of(*strides, [](double stride) { return stride < 0; }))
        return Refusal{"has a negative stride", "strides_dms[dim] > 0"};
    if (isOneOf(op, {"ReduceMax", "ReduceMean"}) && facts.id == kMainGraph && graph.feedsResult(id) &&
        reducesOnlyChannels(facts, id))
        return Refusal{"reduces the channels straight into an output", "_usage == DataUsage::Intermediate"};
    return std::nullopt;
}

void checkMyriadDeclarations(CheckContext& context, NodeId id)
{
    const Node& node = context.index[id];
    for (int port = 0; port < layer::portCount(node, layer::kOutputs); ++port) {
        const Shape shape = layer::declaredShape(node, layer::kOutputs, port);
        if (std::ranges::count(shape.dims(), 0) > 0)
            context.error(id, "{} is {}, and the reader refuses a <dim> of 0", node.name, toString(shape))
                .runtimeMessage = "must be a positive integer";
    }
    if (layer::opsetOf(node) == 0)
        return;
    if (std::ranges::count(node.attrs[layer::kOutputs.precisions].items(), Attr::ofString("BIN")) > 0)
        context.error(id, "{} has the precision BIN, which the reader refuses", node.name).runtimeMessage =
            "Incorrect precision: BIN";
    if (const std::string* name = node.attrs[layer::kSharedName].string())
        context.error(id, "Several layers are called {}, which the reader refuses", *name).runtimeMessage =
            "name is not unique";
}

/// The compiler takes axis 0 of the first input for a batch, and reshapes the whole model to a batch of 1.
void checkBatch(const MyriadGraph& graph)
{
    CheckContext& context = graph.context;
    const std::vector<NodeId> inputs = context.index.withKind(OpKind::Placeholder);
    const auto shapeOf = [&](NodeId id) { return context.graph.outputShape(id); };
    const auto first = std::ranges::min_element(inputs, {}, [&](NodeId id) { return context.nameOf(id); });
    if (first == inputs.end() || shapeOf(*first).rank() < 2 || shapeOf(*first).rank() == 3 ||
        shapeOf(*first).dim(0) <= 1)
        return;
    const std::string cause =
        fmt::format("MYRIAD reshapes a batch of {} to 1, which the model has to survive", shapeOf(*first).dim(0));
    const auto report = [&](Severity severity, NodeId id, std::string_view reason) {
        context.report(severity, id, "{} {}", context.nameOf(id), reason).cause = cause;
    };
    AnalysisOptions options = context.analysis.options();
    for (const NodeId id : inputs) {
        if (const int rank = shapeOf(id).rank(); rank == 2 || rank == 4 || rank == 5)
            options.inputShapes[context.nameOf(id)] = shapeOf(id).withDim(0, 1);
        else
            report(Severity::Error, id, fmt::format("has rank {}, in which MYRIAD finds no batch", rank));
    }
    const Analysis single(context.snapshot(), std::move(options));
    for (const ShapeProblem& problem : single.main().imported.problems) {
        if (!contains(context.graph.imported.problems, problem.node, &ShapeProblem::node))
            report(Severity::Error, problem.node, "with a batch of 1 " + problem.conflict.reason);
    }
    for (const NodeId id : graph.needed) {
        if (context.index.op(id) == "Minimum" && !graph.isFolded[id])
            report(Severity::Error, id, "is a Minimum, which the compiler loses on reshaping");
    }
    report(Severity::Warning, *first, "has a batch, and not every layer is known to take that");
}

} // namespace

void checkMyriadLayers(const MyriadGraph& graph)
{
    CheckContext& context = graph.context;
    for (const NodeId id : graph.needed) {
        checkMyriadDeclarations(context, id);
        std::optional<Refusal> refusal = refusalOfType(graph, id);
        for (const auto find : {refusalOfDtypes, refusalOfShapes}) {
            if (!refusal && !graph.isFolded[id] && (!graph.isLegacy || context.index.op(id) == "Pad"))
                refusal = find(graph, id);
        }
        if (!refusal && graph.isFolded[id] && context.graph.id == kMainGraph && graph.feedsResult(id) &&
            context.graph.outputShape(id).rank() != 0)
            refusal = {"is constant, and an output", "_producerEdge != nullptr"};
        if (refusal) {
            Finding& finding =
                context.error(id, "{} ({}) {}", context.nameOf(id), context.index.op(id), refusal->reason);
            finding.cause = fmt::format("In MYRIAD 2020.1, {} {}", context.index.op(id), refusal->reason);
            finding.runtimeMessage = refusal->runtimeMessage;
            finding.isUnsupportedOp = refusal->isUnsupportedOp;
        } else if (context.index.op(id) == "Convolution" && context.graph.outputShape(id).rank() == 5) {
            context.warning(id, "{} is a 3-D Convolution, which compiles only with a bias", context.nameOf(id));
        }
    }
    if (context.graph.id == kMainGraph && !graph.isLegacy)
        checkBatch(graph);
}

} // namespace gm
