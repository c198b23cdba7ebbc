#include "checks/check_context.h"

#include "formats/origin.h"

namespace gm {

void checkVariableWithoutValue(CheckContext& context)
{
    const Snapshot& snapshot = context.snapshot();
    if (snapshot.variables.checkpoint)
        return;
    const std::filesystem::path& beside = snapshot.origin->checkpointBeside;
    for (const NodeId id : context.needed(context.index.withKind(OpKind::Variable))) {
        Finding& finding =
            context.warning(id, "{} is a variable, and its value is not in this file", context.nameOf(id));
        finding.cause = "The outputs depend on variables, whose values must come from a checkpoint";
        if (!beside.empty())
            finding.cause += fmt::format(", such as {} beside this file", beside.filename().string());
        finding.kinds = {"variable"};
        finding.runtimeMessage = context.index.op(id) == "VarHandleOp" ? "Error while reading resource variable"
                                                                       : "Attempting to use uninitialized value";
    }
}

} // namespace gm
