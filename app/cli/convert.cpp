#include "cli/commands.h"

#include "deploy/job/job.h"
#include "deploy/job/steps.h"

namespace gm {

int runConvert(const Options& options, Console& console)
{
    const std::shared_ptr<const Analysis> model = openAndAnalyse(options, console);
    const std::optional<Format> format = formatOf(options);
    if (stepToFillTables(*model, {.model = options.output, .format = format}))
        throw CannotWork("No loader would fill the lookup tables of that SavedModel. Use repair, which registers their "
                         "initializers.");
    console.showActivity("Saving");
    for (const std::string& warning : orEnd(writeModel(*model, options.output, format)))
        console.tell("warning: " + warning);
    console.tell("Saved " + options.output);
    return kNoErrors;
}

} // namespace gm
