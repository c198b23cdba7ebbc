#include "cli/commands.h"

#include <algorithm>

namespace gm {

int runVerify(const Options& options, Console& console)
{
    const auto model = openAndAnalyse(options, console);
    std::shared_ptr<const Analysis> original;
    if (!options.otherModel.empty())
        original = std::make_shared<const Analysis>(
            openNamedModel(options.otherModel, {.isBrief = true}, options, console), AnalysisOptions());
    console.showActivity("Running the model");
    const VerifyOptions chosen = verifyOptionsOf(options);
    const Verification verification = orEnd(verifyModel(*model, original.get(), chosen));
    rememberRun(diagnose(model, {}, options.library), verification, chosen);
    std::optional<Location> location;
    if (options.conversion.measuresLayers) {
        console.showActivity("Comparing inner tensors");
        location = locateDifference(*model, original.get(), chosen, verification);
    }
    if (options.isJson) {
        printVerifyJson(console, model->snapshot(), verification, location ? &*location : nullptr);
    } else {
        printVerification(console, *options.library, model->snapshot(), verification);
        // The verification has named the layers that lose most.
        if (location && verification.facts.layers.empty())
            std::ranges::for_each(location->lines, [&](const std::string& line) { console.print(line); });
    }
    if (verification.verdict == Verification::Verdict::NoRuntime)
        throw CannotWork("Name the runtime with --runtime PATH, --python PATH or --openvino LIBRARY.");
    return verification.verdict == Verification::Verdict::Passed ? kNoErrors : kErrorsFound;
}

} // namespace gm
