#include "checks/check_context.h"

namespace gm {

void checkGraphVersion(CheckContext& context)
{
    const Versions& versions = context.snapshot().versions;
    const Target& target = context.target;
    const int version = context.versions().newest;
    if (versions.minConsumer > version) {
        context
            .error(kNoNode, "The file asks for a runtime of GraphDef version {} or later, and {} has version {}",
                   versions.minConsumer, target.title, version)
            .runtimeMessage =
            fmt::format("GraphDef min consumer version {} above current version {}", versions.minConsumer, version);
    }
    if (std::ranges::count(versions.badConsumers, version) > 0)
        context.error(kNoNode, "The file rules out GraphDef version {}, which is that of {}", version, target.title);
    if (versions.producer < 0)
        context.error(kNoNode, "The file gives {} as its GraphDef version, and the lowest is 0", versions.producer);
}

} // namespace gm
