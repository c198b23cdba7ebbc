#include "checks/check_context.h"

#include "formats/origin.h"

namespace gm {

void checkVariableWithoutValue(CheckContext& context)
{
    const auto& origin = context.analysis.snapshot().origin;
    if (origin && origin->format.container == Container::SavedModel)
        return;
    for (const NodeId id : context.index.ids()) {
        if (!isVariable(context.index[id].op) || !context.isNeeded(id))
            continue;
        Finding& finding =
            context.warning(id, "{} is a variable, and its value is not in this file", context.nameOf(id));
        finding.cause = "The outputs depend on variables, whose values must come from a checkpoint";
        finding.runtimeMessage = context.index[id].op == "VarHandleOp" ? "Error while reading resource variable"
                                                                       : "Attempting to use uninitialized value";
    }
}

} // namespace gm
