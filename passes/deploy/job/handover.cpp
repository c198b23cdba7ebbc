#include "deploy/job/handover.h"

#include "deploy/job/loading_code.h"
#include "formats/origin.h"

namespace gm {

std::filesystem::path fileOf(const Handover& handover)
{
    return handover.output.empty() ? handover.original.snapshot().origin->modelPath() : handover.output;
}

std::string verdictOn(const Handover& handover)
{
    const char* otherwise = handover.result.isUncertain() ? "may fail" : "has no errors";
    return fmt::format("{}. {} {} in {}, by GraphMedic's own checks.{}",
                       handover.verification ? handover.verification->headline() : "It was not run",
                       fileOf(handover).filename().string(), handover.result.hasErrors() ? "still fails" : otherwise,
                       handover.result.analysis->target().title,
                       handover.output.empty() ? " No model was written." : "");
}

std::string codeToLoad(const Handover& handover)
{
    const Handover& last = handover.next ? *handover.next : handover;
    // Of an IR, the .xml comes last.
    const std::string code =
        last.converted.empty() ? "" : codeToLoad(*last.result.analysis, last.converted.back(), true);
    return code.empty() ? codeToLoad(*last.result.analysis, fileOf(last), false) : code;
}

} // namespace gm
