#include "checks/check_context.h"

namespace gm {

// Only the importer resolves these names, and function bodies routinely name nodes of their caller.
void checkColocation(CheckContext& context)
{
    for (const NodeId id : context.index.annotated()) {
        for (const Attr& item : context.index[id].attrs[kColocation].items()) {
            const std::optional<std::string_view> name = colocatedName(item);
            if (!name || context.index.find(*name) != kNoNode)
                continue;
            Finding& finding = context.error(id, "{} is colocated with {} by _class, and there is no such node",
                                             context.nameOf(id), *name);
            finding.attribute = kColocation;
            finding.cause = fmt::format("{} was removed or renamed, but nodes are still colocated with it", *name);
            finding.runtimeMessage =
                fmt::format("Node '{}' expects to be colocated with unknown node '{}'", context.nameOf(id), *name);
            finding.kinds = {"dangling"};
        }
    }
}

} // namespace gm
