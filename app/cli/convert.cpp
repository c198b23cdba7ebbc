#include "cli/model_files.h"

#include "analysis/endpoints.h"
#include "formats/save.h"

namespace gm {

Result<int> runConvert(const Options& options, const Console& console)
{
    const Result<std::shared_ptr<const Analysis>> analysis = openAndAnalyse(options, console);
    if (!analysis)
        return failure(analysis);
    console.showActivity("Saving");
    return formatOf(options)
        .and_then([&](std::optional<Format> format) {
            return saveModel((*analysis)->snapshot(), options.output, {format, proposeSignature(**analysis)});
        })
        .map([&](const std::vector<std::string>& warnings) {
            for (const std::string& warning : warnings)
                console.tell("warning: " + warning);
            console.tell("Saved " + options.output);
            return kNoErrors;
        });
}

} // namespace gm
