#include "checks/check_context.h"

namespace gm {

void checkGraphVersion(CheckContext& context)
{
    const Versions& versions = context.analysis.snapshot().versions;
    const Target& target = context.target;
    if (versions.minConsumer > target.graphVersion) {
        context
            .error(kNoNode, "The file asks for a runtime of GraphDef version {} or later, and {} has version {}",
                   versions.minConsumer, target.title, target.graphVersion)
            .runtimeMessage = fmt::format("GraphDef min consumer version {} above current version {}",
                                          versions.minConsumer, target.graphVersion);
    }
    if (std::ranges::count(versions.badConsumers, target.graphVersion) > 0)
        context.error(kNoNode, "The file rules out GraphDef version {}, which is that of {}", target.graphVersion,
                      target.title);
    if (versions.producer < 0)
        context.error(kNoNode, "The file gives {} as its GraphDef version, and the lowest is 0", versions.producer);
}

} // namespace gm
