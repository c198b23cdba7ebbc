#include "base/text.h"
#include "cli/commands.h"
#include "formats/open.h"

namespace gm {

Result<int> runDiff(const Options& options, Console& console)
{
    const OpenOptions openOptions{.tags = split(options.tags, ',')};
    console.showActivity("Comparing");
    const Result<Snapshot> before = openModel(options.model, openOptions);
    const Result<Snapshot> after = before ? openModel(options.otherModel, openOptions) : before;
    if (!after)
        return failure(after);
    const std::vector<Difference> differences = compareModels(*before, *after);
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
