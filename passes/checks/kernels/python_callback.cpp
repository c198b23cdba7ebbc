#include "checks/check_context.h"

namespace gm {

void checkPythonCallback(CheckContext& context)
{
    for (const NodeId id : context.index.withKind(OpKind::HostCallback)) {
        if (!context.isNeeded(id))
            continue;
        Finding& finding =
            context.warning(id, "{} is a py_func, whose Python code is not in the file", context.nameOf(id));
        const std::string* token = context.index[id].attrs["token"].string();
        finding.runtimeMessage = fmt::format("callback {} is not found", token != nullptr ? *token : "");
    }
}

} // namespace gm
