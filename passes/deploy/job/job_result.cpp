#include "deploy/job/job_result.h"

#include "base/text.h"
#include "formats/origin.h"

namespace gm {

std::string Artifact::title() const
{
    if (isTemporary)
        return "The repaired " + toString(result.snapshot().origin->format);
    return (output.empty() ? original.snapshot().origin->userPath() : output).filename();
}

std::string Artifact::verdict() const
{
    const char* otherwise = result.isUncertain() ? "may fail" : "has no errors";
    return fmt::format("{}. {} {} in {}, by GraphMedic's own checks.{}",
                       verification ? verification->headline() : "It was not run", title(),
                       result.hasErrors() ? "still fails" : otherwise, result.analysis->target().title,
                       output.empty() && !isTemporary ? " No model was written." : "");
}

std::vector<std::string> describeParts(const JobResult& job)
{
    if (job.parts.empty())
        return {};
    std::vector<std::string> lines{job.split->sentence() + ". The parts run in this order:"};
    for (std::size_t nth = 0; nth < job.parts.size(); ++nth) {
        const ModelPart& part = job.split->parts[nth];
        lines.push_back(fmt::format("{}. {}, in {}: {} → {}{}", nth + 1, job.parts[nth].path.filename().string(),
                                    part.runsInTarget ? part.model.analysis->target().title : "TensorFlow",
                                    join(part.inputs), join(part.outputs),
                                    part.init.empty() ? "" : "; run " + part.init + " once after loading"));
    }
    return lines;
}

} // namespace gm
