#include "cli/commands.h"

#include "base/text.h"

namespace gm {

int runDiff(const Options& options, Console& console)
{
    const OpenOptions openOptions{.tags = split(options.tags, ',')};
    console.showActivity("Reading the models");
    const Snapshot before = openNamedModel(options.model, openOptions, options, console);
    const Snapshot after = openNamedModel(options.otherModel, openOptions, options, console);
    console.showActivity("Comparing");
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
