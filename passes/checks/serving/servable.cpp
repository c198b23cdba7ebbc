#include "checks/check_context.h"

#include "analysis/loading.h"
#include "formats/origin.h"

namespace gm {

void checkServable(CheckContext& context)
{
    const Snapshot& snapshot = context.snapshot();
    if (snapshot.origin->format.container != Container::SavedModel || !snapshot.metadata)
        return;
    const std::vector<std::string>& tags = snapshot.metadata->tags;
    if (!hasGraphForServing(snapshot)) {
        Finding& finding = context.warning(kNoNode, "Loaders ask for the tag {} alone, and the graph is tagged \"{}\"",
                                           kServingTag, join(tags, ","));
        finding.runtimeMessage = "Could not find meta graph def matching supplied tags";
        finding.kinds = {"tags"};
    } else if (std::ranges::count(tags, kServingTag) == 0) {
        // Another graph of the file is the one that is served.
        return;
    }
    const std::vector<std::string> names = callableSignatures(snapshot);
    if (std::ranges::count(names, kDefaultSignature) == 0) {
        Finding& finding = context.warning(kNoNode, "Clients ask for the signature {}, and the file has {}",
                                           kDefaultSignature, names.empty() ? "none" : joinFirst(names, 8));
        finding.runtimeMessage = fmt::format("KeyError: '{}'", kDefaultSignature);
        if (!names.empty() || !snapshot.hasObjectGraph())
            finding.kinds = {"signature"};
    }
}

} // namespace gm
