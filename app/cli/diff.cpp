#include "cli/commands.h"

#include "base/text.h"
#include "formats/open.h"

namespace gm {

int runDiff(const Options& options, Console& console)
{
    const OpenOptions openOptions{.tags = split(options.tags, ',')};
    console.showActivity("Comparing");
    const Snapshot before = orEnd(openModel(options.model, openOptions));
    const Snapshot after = orEnd(openModel(options.otherModel, openOptions));
    const std::vector<Difference> differences = compareModels(before, after);
    if (options.isJson) {
        printDiffJson(console, differences);
    } else {
        for (const Difference& difference : differences)
            console.line("{} {}{}: {}", toString(difference.kind), difference.name(),
                         difference.function.empty() ? "" : " in " + difference.function,
                         join(difference.details(), "; "));
    }
    return differences.empty() ? kNoErrors : kErrorsFound;
}

} // namespace gm
