#include "cli/json_output.h"
#include "cli/model_files.h"
#include "cli/text_output.h"
#include "deploy/isolate/locate.h"

#include <algorithm>

namespace gm {

Result<int> runVerify(const Options& options, const Console& console)
{
    const Result<std::shared_ptr<const Analysis>> model = openAndAnalyse(options, console);
    if (!model)
        return failure(model);
    const Result<std::shared_ptr<const Analysis>> original =
        options.otherModel.empty() ? nullptr : openAndAnalyse({.model = options.otherModel}, console);
    if (!original)
        return failure(original);
    console.showActivity("Running the model");
    const Result<VerifyOptions> chosen = verifyOptionsOf(options);
    const Result<Verification> verification = chosen ? verifyModel(**model, original->get(), *chosen) : failure(chosen);
    if (!verification)
        return failure(verification);
    std::optional<Location> location;
    if (options.locates) {
        console.showActivity("Comparing inner tensors");
        location = locateDifference(**model, original->get(), *chosen, *verification);
    }
    if (options.isJson) {
        printVerifyJson(console, (*model)->snapshot(), *verification, location ? &*location : nullptr);
    } else {
        printVerification(console, *options.library, (*model)->snapshot(), *verification);
        if (location)
            std::ranges::for_each(location->lines, [&](const std::string& line) { console.print(line); });
    }
    if (verification->verdict == Verification::Verdict::NoRuntime)
        return fail("Name the runtime with --runtime PATH, --python PATH or --openvino LIBRARY.");
    return verification->verdict == Verification::Verdict::Passed ? kNoErrors : kErrorsFound;
}

} // namespace gm
