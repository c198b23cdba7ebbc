#include "cli/model_files.h"

#include "deploy/job/job.h"
#include "deploy/job/steps.h"

namespace gm {

Result<int> runConvert(const Options& options, const Console& console)
{
    const Result<std::shared_ptr<const Analysis>> analysis = openAndAnalyse(options, console);
    if (!analysis)
        return failure(analysis);
    console.showActivity("Saving");
    return formatOf(options)
        .and_then([&](std::optional<Format> format) -> Result<std::vector<std::string>> {
            if (stepToFillTables(**analysis, {.model = options.output, .format = format}))
                return fail("No loader would fill the lookup tables of that SavedModel. Use repair, which registers "
                            "their initializers.");
            return writeModel(**analysis, options.output, format);
        })
        .map([&](const std::vector<std::string>& warnings) {
            for (const std::string& warning : warnings)
                console.tell("warning: " + warning);
            console.tell("Saved " + options.output);
            return kNoErrors;
        });
}

} // namespace gm
