#include "checks/check_context.h"

#include "analysis/dependence.h"
#include "analysis/liveness.h"

namespace gm {
namespace {

std::string describe(const Frames& frames, FrameId frame)
{
    return frame == kRootFrame ? "outside any loop" : "in the loop " + frames[frame].name;
}

void reportStrayInput(CheckContext& context, NodeId id, NodeId producer, int slot)
{
    const Frames& frames = context.graph.frames;
    const FrameId frame = frames.ofInputs(id);
    Finding& finding = context.error(
        id, "{} runs {}, but takes {} from {}", context.nameOf(id), describe(frames, frame), context.nameOf(producer),
        frames.ofOutputs(producer) == kRootFrame ? "outside" : "the loop " + frames[frames.ofOutputs(producer)].name);
    finding.input = slot;
    finding.chain = {producer, id};
    finding.runtimeMessage = "has inputs from different frames";
    const bool isLooseConstant =
        context.index.is(producer, OpKind::Constant) && context.index.controls(producer).empty();
    if (isLooseConstant)
        finding.cause = fmt::format("Constants of the loop {} have lost the control edge that keeps them in it",
                                    frames[frame].name);
    if (slot >= 0 && (isLooseConstant || frames.ofOutputs(producer) == frames[frame].parent))
        finding.kinds = {"outside-tensor"};
}

void checkInputsAgree(CheckContext& context, NodeId id)
{
    const Frames& frames = context.graph.frames;
    for (int slot = 0; slot < std::ssize(context.index.inputs(id)); ++slot) {
        if (const NodeId source = context.index.producer(id, slot); frames.ofOutputs(source) != frames.ofInputs(id))
            reportStrayInput(context, id, source, slot);
    }
    for (const NodeId source : context.index.controls(id)) {
        if (frames.ofOutputs(source) != frames.ofInputs(id))
            reportStrayInput(context, id, source, -1);
    }
}

void checkEnter(CheckContext& context, const Frame& frame, NodeId id)
{
    const GraphIndex& index = context.index;
    if (frame.name.empty())
        context.error(id, "{} enters a loop without a name", context.nameOf(id)).runtimeMessage =
            "must have a frame name";
    if (context.graph.frames.ofInputs(id) != frame.parent && index.input(id, 0).exists()) {
        context
            .error(id, "{} enters {} from {}, and others enter it from {}", context.nameOf(id), frame.name,
                   describe(context.graph.frames, context.graph.frames.ofInputs(id)),
                   describe(context.graph.frames, frame.parent))
            .runtimeMessage = "Mismatched parent frames";
    }
    const bool feedsBody = std::ranges::any_of(
        index.uses(id), [&](const Use& use) { return !use.isControl() && !index.is(use.node, OpKind::Merge); });
    if (feedsBody && !frame.conditions.empty() && index.attr(id, "is_constant") == Attr::ofBool(false)) {
        Finding& finding = context.error(
            id, "{} is used in every iteration, but with is_constant=false reaches only the first", context.nameOf(id));
        finding.attribute = "is_constant";
        finding.runtimeMessage = "Retval[0] does not have value";
        finding.kinds = {"outside-tensor"};
    }
}

void checkConditions(CheckContext& context, const Frame& frame)
{
    std::vector<NodeId> conditions = frame.conditions;
    // The runtime itself exempts the counters of gradient loops, and tells them by name.
    std::erase_if(conditions, [&](NodeId id) { return contains(context.nameOf(id), "LoopCounter"); });
    if (conditions.size() > 1) {
        context
            .error(conditions[1], "The loop {} has two conditions: {} and {}", frame.name,
                   context.nameOf(conditions[0]), context.nameOf(conditions[1]))
            .runtimeMessage = "has more than one LoopCond node";
    }
}

/// Grappler may take the Merge out of such a loop and leave the rest. Which loops it breaks depends on their
/// neighbours.
void checkDeadLoops(CheckContext& context)
{
    if (!context.target.has(Trait::BreaksDeadLoops) || context.graph.frames.all().size() == 1)
        return;
    const Liveness liveness(context.graph);
    for (const Frame& frame : std::span(context.graph.frames.all()).subspan(1)) {
        if (frame.conditions.empty() || !liveness.isDead(frame.conditions.front()) ||
            !context.isNeeded(frame.conditions.front()))
            continue;
        Finding& finding =
            context.warning(frame.conditions.front(), "The loop {} lies in a branch that is never taken", frame.name);
        finding.cause = fmt::format("Grappler in {} can break a loop in a dead branch", context.target.title);
        finding.runtimeMessage = "Most likely indicates a bug in deadness analysis";
        finding.kinds = {"dead-loop"};
    }
}

/// By node: whether Grappler's constant folding may leave a Const in its place.
std::vector<bool> foldableNodes(const CheckContext& context)
{
    const GraphIndex& index = context.index;
    const auto computes = [&](NodeId id) {
        return index[id].role == NodeRole::Operation && !index.outputTypes(id).empty() &&
               !index.is(id, OpKind::Merge | OpKind::Switch | OpKind::Enter) &&
               context.use.effects().of(index[id]).isOrderedByData();
    };
    return constantNodes(context.graph, {computes});
}

/// To tell whether a loop ever runs, Grappler takes the last constant among an Enter's inputs for the start value, even
/// a control input. It then removes the loop, or aborts on the dtype.
void checkStartValues(CheckContext& context)
{
    const GraphIndex& index = context.index;
    std::vector<bool> isFoldable;
    const auto startsScalar = [&](const Use& use) {
        return index.is(use.node, OpKind::Merge) && context.graph.outputShape(use.node).rank() <= 0;
    };
    for (const NodeId id : index.withOp({"Enter"})) {
        if (index.controls(id).empty() || std::ranges::none_of(index.uses(id), startsScalar) || !context.isNeeded(id))
            continue;
        if (isFoldable.empty())
            isFoldable = foldableNodes(context);
        if (std::ranges::none_of(index.controls(id), [&](NodeId source) { return isFoldable[source]; }))
            continue;
        Finding& finding = context.warning(id, "{} has a constant among its control inputs", context.nameOf(id));
        finding.cause = "Grappler can take a control input of an Enter for the start value of its loop";
        finding.runtimeMessage = "Check failed: dtype() == expected_dtype";
        finding.kinds = {"enter-control"};
    }
}

} // namespace

void checkLoopFrames(CheckContext& context)
{
    const GraphIndex& index = context.index;
    const Frames& frames = context.graph.frames;
    // Frames are assigned along edges, so a missing edge or a cycle would show here as many more faults.
    const bool hasAllEdges = std::ranges::all_of(
        index.ids(), [&](NodeId id) { return std::ranges::all_of(index.inputs(id), &Port::exists); });
    if (!hasAllEdges || !index.heldUpByCycles().empty())
        return;
    for (const NodeId id : index.ids()) {
        if (frames.all().size() > 1)
            checkInputsAgree(context, id);
        if (index.is(id, OpKind::Exit) && frames.of(id) == kRootFrame)
            context.error(id, "{} leaves a loop, but lies in none", context.nameOf(id)).runtimeMessage =
                "Cannot find a corresponding Enter op";
    }
    for (const Frame& frame : std::span(frames.all()).subspan(1)) {
        for (const NodeId enter : frame.enters)
            checkEnter(context, frame, enter);
        checkConditions(context, frame);
    }
    checkDeadLoops(context);
    if (context.target.has(Trait::RunsGrappler) && frames.all().size() > 1)
        checkStartValues(context);
}

} // namespace gm
