#include "checks/check_context.h"

namespace gm {

void checkPythonCallback(CheckContext& context)
{
    for (const NodeId id : context.needed(context.index.withKind(OpKind::HostCallback))) {
        Finding& finding =
            context.warning(id, "{} is a py_func, whose Python code is not in the file", context.nameOf(id));
        finding.runtimeMessage =
            fmt::format("callback {} is not found", valueOr(context.index[id].attrs["token"].string()));
    }
}

} // namespace gm
