#include "analysis/effects.h"

#include "analysis/calls.h"
#include "analysis/reachability.h"
#include "ops/dialect.h"
#include "ops/op_table.h"

#include <set>

namespace gm {
namespace {

bool hasSeed(const Node& node)
{
    return valueOr(node.attrs["seed"].integer()) != 0 || valueOr(node.attrs["seed2"].integer()) != 0;
}

Effects effectsOfOp(const Node& node, const OpSignature& signature)
{
    const std::string& op = node.op;
    const auto is = [kinds = tensorFlowOps()[op].kinds](OpKind asked) { return overlap(kinds, asked); };
    // Ops on references change them without being declared stateful.
    const bool takesReference = std::ranges::any_of(signature.inputs, &ArgSignature::isRef);
    if (is(OpKind::Assertion))
        return {.asserts = true};
    if (op.starts_with("Fractional") && signature.findAttr("seed") != nullptr)
        return {.drawsRandom = true, .isSeeded = hasSeed(node)};
    if ((!signature.isStateful && !takesReference) || is(OpKind::Forwarder | OpKind::PassThrough) ||
        isOneOf(op, {"RefSelect", "DeepCopy", "Empty"}))
        return {};
    if (is(OpKind::Variable | OpKind::Table))
        return {.holdsState = true};
    if (is(OpKind::StateRead))
        return {.readsState = true};
    if (is(OpKind::TensorArray) && !op.starts_with("TensorArrayClose"))
        return {.usesArray = true};
    if (signature.findAttr("seed2") != nullptr && signature.findAttr("shared_name") == nullptr &&
        !contains(op, "Dataset"))
        return {.drawsRandom = true, .isSeeded = hasSeed(node)};
    if (is(OpKind::VariableWrite | OpKind::TableFill) || op.starts_with("LookupTable") || op.starts_with("Stack"))
        return {.readsState = true, .writesState = true};
    return Effects::all();
}

} // namespace

Effects& Effects::operator|=(const Effects& other)
{
    for (const auto member : {&Effects::readsState, &Effects::writesState, &Effects::holdsState, &Effects::usesArray,
                              &Effects::drawsRandom, &Effects::isSeeded, &Effects::actsOutside, &Effects::asserts})
        this->*member = this->*member || other.*member;
    return *this;
}

bool runsWhenDead(std::string_view op)
{
    return op == "ControlTrigger";
}

EffectAccount::EffectAccount(const Analysis& analysis)
    : m_ops(analysis.ops()), m_functions(analysis.snapshot().graphs.size())
{
    // Callees first. What never gets its turn calls itself, and keeps every effect.
    std::vector<std::vector<GraphId>> callers(m_functions.size());
    std::vector<int> awaited(m_functions.size());
    std::vector<GraphId> ready;
    for (const GraphId id : analysis.snapshot().graphIds()) {
        if (id == kMainGraph)
            continue;
        for (const GraphId callee : calleesOf(analysis.graph(id).index, m_ops)) {
            callers[callee].push_back(id);
            ++awaited[id];
        }
        if (awaited[id] == 0)
            ready.push_back(id);
    }
    while (!ready.empty()) {
        const GraphId id = takeLast(ready);
        summarize(analysis.graph(id).index, m_functions[id]);
        std::ranges::copy_if(callers[id], std::back_inserter(ready),
                             [&](GraphId caller) { return --awaited[caller] == 0; });
    }
}

void EffectAccount::summarize(const GraphIndex& body, Function& function) const
{
    constexpr std::int64_t kHuge = INT64_MAX / 4;
    function = {.effects = {}, .inlinedSize = std::ssize(body.ids())};
    for (const NodeId id : body.ids())
        function.effects |= of(body[id]);
    for (const GraphId callee : calleesOf(body, m_ops))
        function.inlinedSize = std::min(function.inlinedSize + inlinedSize(callee), kHuge);
    const std::vector<NodeId> written = stateWrittenBy(body, body.ids());
    function.writesArgument = mapped(nodesWithRole(body.graph(), NodeRole::Argument),
                                     [&](NodeId id) { return std::ranges::binary_search(written, id); });
}

Effects EffectAccount::of(const Node& node) const
{
    if (m_ops.dialect().declaresPorts) {
        // Without a signature, its row tells all.
        const OpKind kinds = m_ops.dialect().rowOf(node.op).kinds;
        return {.readsState = overlap(kinds, OpKind::StateRead), .writesState = overlap(kinds, OpKind::VariableWrite)};
    }
    if (node.role != NodeRole::Operation)
        return {};
    Effects effects;
    const std::optional<Call> call = callOf(node, m_ops);
    if (const OpSignature* signature = call ? nullptr : m_ops.findSignature(node.op); !call)
        effects = signature != nullptr ? effectsOfOp(node, *signature) : Effects::all();
    for (const GraphId function : call ? call->functions : functionsUsedBy(node, m_ops))
        effects |= function != kNoGraph ? ofFunction(function) : Effects::all();
    return effects;
}

bool EffectAccount::writesInput(const Node& node, int slot) const
{
    const std::optional<Call> call = callOf(node, m_ops);
    if (!call)
        return true;
    const int position = slot - call->firstArgumentSlot;
    return std::ranges::any_of(call->functions, [&](GraphId function) {
        if (function == kNoGraph)
            return true;
        const std::optional<std::vector<bool>>& written = m_functions[function].writesArgument;
        return !written || (position >= 0 && position < std::ssize(*written) && (*written)[position]);
    });
}

std::vector<NodeId> EffectAccount::stateWrittenBy(const GraphIndex& index, std::span<const NodeId> nodes) const
{
    const auto isHandlePort = [&](Port port) {
        const DType type = index.tensorNumber(port) >= 0 ? index.outputTypes(port.node)[port.index] : DType::Unknown;
        return type == DType::Resource || isRef(type);
    };
    std::vector<Port> open;
    for (const NodeId id : nodes) {
        const bool writesFirstOnly = index.is(id, OpKind::VariableWrite) && !index.is(id, OpKind::OptimizerStep);
        const int count = writesFirstOnly ? 1 : static_cast<int>(index.inputs(id).size());
        for (int slot = 0; slot < count && of(index[id]).writesState; ++slot) {
            if (isHandlePort(index.input(id, slot)) && writesInput(index[id], slot))
                open.push_back(index.input(id, slot));
        }
    }
    std::set<Port> seen;
    std::set<NodeId> holders;
    while (!open.empty()) {
        const Port handle = takeLast(open);
        if (!seen.insert(handle).second)
            continue;
        const bool handsOnEach = index.is(handle.node, OpKind::While) || index.op(handle.node) == "IdentityN";
        const Port same = index.input(handle.node, handle.index);
        const auto earlier = filtered(handsOnEach ? std::span(&same, 1) : index.inputs(handle.node), isHandlePort);
        append(open, earlier);
        if (earlier.empty())
            holders.insert(handle.node);
    }
    return {holders.begin(), holders.end()};
}

EffectOrder::EffectOrder(const GraphIndex& index, const EffectAccount& account)
{
    std::vector<NodeId> effects;
    std::vector<NodeId> reads;
    std::vector<NodeId> writes;
    for (const NodeId id : index.ids()) {
        const Effects own = account.of(index[id]);
        if (own.mustRun())
            effects.push_back(id);
        // A reference is read by whatever takes it.
        if (own.readsState || (own.holdsState && std::ranges::any_of(index.outputTypes(id), isRef)))
            reads.push_back(id);
        if (own.writesState)
            writes.push_back(id);
    }
    m_followsEffect = {downstreamOf(index, effects), !effects.empty()};
    m_followsRead = {downstreamOf(index, reads), !reads.empty()};
    m_precedesWrite = {upstreamOf(index, writes), !writes.empty()};
}

} // namespace gm
