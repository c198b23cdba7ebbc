#include "checks/check_context.h"

#include "analysis/init_op.h"
#include "analysis/loading.h"
#include "formats/origin.h"

namespace gm {
namespace {

std::vector<InitializedVariable> variablesSetOnLoad(const CheckContext& context)
{
    if (context.snapshot().origin->format.container != Container::SavedModel)
        return {};
    return variablesSetByMainOp(context.analysis);
}

Finding& reportSetOnLoad(CheckContext& context, const InitializedVariable& found, std::string cause)
{
    Finding& finding = context.error(found.variable, "{} is set by the init op, {}", context.nameOf(found.variable),
                                     context.nameOf(mainOpOf(context.analysis)));
    finding.cause = std::move(cause);
    if (found.assignment != kNoNode)
        finding.kinds = {"fixed-value"};
    else
        finding.cause += ". No fixed value can stand for this one: run the init op before saving, and export the "
                         "variable in the checkpoint, without a main_op that sets it";
    return finding;
}

} // namespace

void checkInitOpVariable(CheckContext& context)
{
    for (const InitializedVariable& found : variablesSetOnLoad(context)) {
        if (found.isServed)
            reportSetOnLoad(context, found,
                            fmt::format("{} does not run a SavedModel's init op, so a variable that it sets has the "
                                        "checkpoint's value or none",
                                        context.target.title));
    }
}

void checkInitOpReference(CheckContext& context)
{
    for (const InitializedVariable& found : variablesSetOnLoad(context)) {
        if (context.index.op(found.variable) != "VarHandleOp")
            reportSetOnLoad(context, found,
                            fmt::format("{} refuses an init op that sets a reference variable", context.target.title))
                .runtimeMessage = "op expects all users to be 'tf.Identity'";
    }
}

} // namespace gm
