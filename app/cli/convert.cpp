#include "cli/commands.h"
#include "deploy/job/job.h"
#include "deploy/job/steps.h"

namespace gm {

Result<int> runConvert(const Options& options, Console& console)
{
    const Result<std::shared_ptr<const Analysis>> analysis = openAndAnalyse(options, console);
    const Result<std::optional<Format>> format = analysis ? formatOf(options) : failure(analysis);
    if (!format)
        return failure(format);
    if (stepToFillTables(**analysis, {.model = options.output, .format = *format}))
        return fail("No loader would fill the lookup tables of that SavedModel. Use repair, which registers their "
                    "initializers.");
    console.showActivity("Saving");
    return writeModel(**analysis, options.output, *format).map([&](const std::vector<std::string>& warnings) {
        for (const std::string& warning : warnings)
            console.tell("warning: " + warning);
        console.tell("Saved " + options.output);
        return kNoErrors;
    });
}

} // namespace gm
