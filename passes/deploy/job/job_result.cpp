#include "deploy/job/job_result.h"

#include "deploy/job/loading_code.h"
#include "formats/origin.h"

namespace gm {

std::string Artifact::title() const
{
    if (isTemporary)
        return "The repaired " + toString(result.snapshot().origin->format);
    return (output.empty() ? original.snapshot().origin->modelPath() : output).filename();
}

std::string Artifact::verdict() const
{
    const char* otherwise = result.isUncertain() ? "may fail" : "has no errors";
    return fmt::format("{}. {} {} in {}, by GraphMedic's own checks.{}",
                       verification ? verification->headline() : "It was not run", title(),
                       result.hasErrors() ? "still fails" : otherwise, result.analysis->target().title,
                       output.empty() && !isTemporary ? " No model was written." : "");
}

std::string JobResult::codeToLoad() const
{
    const Artifact& last = artifacts.back();
    const bool loadsConverted = artifacts.size() == 1 && !converted.empty();
    const std::string code = loadsConverted ? loadingCodeOf(*last.result.analysis, converted.back().first, true) : "";
    return code.empty() && !last.isTemporary ? loadingCodeOf(*last.result.analysis, last.title(), false) : code;
}

} // namespace gm
