#include "cli/json_output.h"
#include "cli/model_files.h"
#include "cli/text_output.h"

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
    const Result<Verification> verification = verifyOptionsOf(options).and_then(
        [&](const VerifyOptions& chosen) { return verifyModel(**model, original->get(), chosen); });
    if (!verification)
        return failure(verification);
    if (options.isJson)
        printVerifyJson(console, (*model)->snapshot(), *verification);
    else
        printVerification(console, *options.library, (*model)->snapshot(), *verification);
    if (verification->verdict == Verification::Verdict::NoRuntime)
        return fail("Name the runtime with --runtime PATH, --python PATH or --openvino LIBRARY.");
    return verification->verdict == Verification::Verdict::Passed ? kNoErrors : kErrorsFound;
}

} // namespace gm
