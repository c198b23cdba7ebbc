#include "checks/check_context.h"

#include "analysis/calls.h"
#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "tensorflow/codec.h"

namespace gm {
namespace {

/// Goes on from a node that takes a frozen variable to the first node that uses it. Returns the writes to it.
std::vector<NodeId> followToUses(const GraphIndex& index, NodeId head, std::vector<NodeId>& chain)
{
    constexpr std::size_t kMostVisited = 512;
    std::vector<NodeId> writes;
    std::vector<NodeId> visited{head};
    for (std::size_t next = 0; next < visited.size() && visited.size() < kMostVisited; ++next) {
        const NodeId id = visited[next];
        if (index.is(id, OpKind::VariableWrite))
            writes.push_back(id);
        if (!index.is(id, OpKind::Forwarder))
            continue;
        for (const Use& use : index.uses(id)) {
            if (use.isControl() || contains(visited, use.node))
                continue;
            visited.push_back(use.node);
            if (chain.back() == id)
                chain.push_back(use.node);
        }
    }
    return writes;
}

void explainFrozenVariable(const CheckContext& context, Finding& finding, DType actual)
{
    const std::string& op = context.index.op(finding.node);
    const std::vector<NodeId> writes = followToUses(context.index, finding.node, finding.chain);
    const bool isWritten = !writes.empty();
    std::string_view user = isSwitch(op) ? "a conditional" : "the graph";
    if (isEnter(op) || isWhile(op))
        user = "the loop";
    finding.cause =
        fmt::format("{} was frozen to {}, but {} still {} it as a variable", context.nameOf(finding.chain.front()),
                    toString(actual), user, isWritten ? "updates" : "reads");
    if (context.graph.id == kMainGraph && std::ranges::any_of(writes, [&](NodeId write) {
            return std::ranges::binary_search(stateWritesOf(context.analysis), write);
        })) {
        finding.cause += ", and later runs read it";
        finding.kinds.emplace_back("frozen-state");
    }
    if (isWritten)
        finding.kinds.emplace_back("frozen-write");
    finding.kinds.emplace_back("frozen-chain");
    if (isIf(op) && context.graph.inputFacts(finding.node, 0).singleValue())
        finding.kinds.emplace_back("dead-branch");
    if (callOf(context.index[finding.node], context.analysis.ops()) &&
        context.use.effects().of(context.index[finding.node]).writesState)
        finding.kinds.emplace_back("write-in-call");
}

bool hasEditedDtype(const Node& placeholder)
{
    return placeholder.isEdited && !placeholder.source.empty() &&
           decodeNode(placeholder.source, InputSyntax::Graph).attrs["dtype"] != placeholder.attrs["dtype"];
}

void report(CheckContext& context, NodeId id, int slot, DType expected, DType actual)
{
    const Port source = context.index.input(id, slot);
    Finding& finding = context.error(id, "{} expects {} at input {}, but {} supplies {}", context.nameOf(id),
                                     toString(expected), slot, tensorName(context.index, source), toString(actual));
    finding.input = slot;
    finding.runtimeMessage = fmt::format("Input {} of node {} was passed {} from {}:{} incompatible with expected {}.",
                                         slot, context.nameOf(id), runtimeName(actual), context.nameOf(source.node),
                                         source.index, runtimeName(expected));
    finding.chain = forwardingPathTo(context.index, source);
    finding.chain.push_back(id);

    const bool wantsVariable = expected == DType::Resource || (isRef(expected) && baseType(expected) == actual);
    if (wantsVariable && actual != DType::Resource && isConstant(context.index[finding.chain.front()].op)) {
        explainFrozenVariable(context, finding, actual);
    } else if (!wantsVariable && !isRef(expected) && context.index.op(source.node) == "Placeholder") {
        finding.cause = fmt::format("The input {} is {}, but is used as {}", context.nameOf(source.node),
                                    toString(actual), toString(expected));
        finding.kinds = {hasEditedDtype(context.index[source.node]) ? "edited-dtype" : "placeholder-dtype"};
    }
}

} // namespace

void checkInputDtype(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        const std::span<const Port> inputs = context.index.inputs(id);
        const auto ofResult = context.index.signature(id) == nullptr ? context.graph.expectedTypes(id) : std::nullopt;
        const std::span<const DType> expected =
            ofResult ? std::span<const DType>(*ofResult) : context.index.expectedTypes(id);
        for (int slot = 0; expected.size() == inputs.size() && slot < std::ssize(inputs); ++slot) {
            const DType actual = context.graph.facts(inputs[slot]).dtype;
            const DType wanted = expected[slot];
            if (actual != DType::Unknown && wanted != DType::Unknown && !accepts(wanted, actual))
                report(context, id, slot, wanted, actual);
        }
    }
}

} // namespace gm
