#pragma once

#include "base/write_plan.h"
#include "deploy/job/job_result.h"

namespace gm {

/// The model's artifact, once it stands for the main part.
Artifact asMainPart(Artifact model, const Split& split);

/// Writes the parts of a split model other than the main one, beside that: NAME.part1.pb, by their place in the chain.
class PartWriter {
public:
    /// With `isConverted`, the target's parts are kept as its converter makes them, and not as GraphDefs.
    PartWriter(const Split& split, std::filesystem::path output, bool isConverted, std::filesystem::path scratch);

    /// Without `kept`, all are temporary.
    Result<> stage(WritePlan* kept, WritePlan& temporary);
    void setMain(const Artifact& main);
    bool haveErrors() const;
    /// Adds what a converter has made, and returns all files but the main part's.
    std::vector<std::filesystem::path> keep(WritePlan& plan) const;

    std::vector<PartFile> files;

private:
    bool isConverted(std::size_t nth) const { return m_isConverted && m_split.parts[nth].runsInTarget; }

    const Split& m_split;
    std::filesystem::path m_output;
    bool m_isConverted;
    std::filesystem::path m_scratch;
};

} // namespace gm
