#include "cli/commands.h"

#include <algorithm>

namespace gm {

Result<int> runVerify(const Options& options, Console& console)
{
    const Result<std::shared_ptr<const Analysis>> model = openAndAnalyse(options, console);
    Result<std::shared_ptr<const Analysis>> original = nullptr;
    if (model && !options.otherModel.empty())
        original = openAndAnalyse({.model = options.otherModel}, console);
    if (!model || !original)
        return failure(model ? original : model);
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
