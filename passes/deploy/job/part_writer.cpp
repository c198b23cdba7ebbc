#include "deploy/job/part_writer.h"

#include "base/containers.h"
#include "formats/encode.h"
#include "formats/open.h"

namespace gm {
namespace fs = std::filesystem;

Artifact asMainPart(Artifact model, const Split& split)
{
    model.result = split.parts[split.main].model;
    append(model.steps, split.steps);
    append(model.reports, split.reports);
    return model;
}

PartWriter::PartWriter(const Split& split, fs::path output, bool isConverted, fs::path scratch)
    : m_split(split), m_output(std::move(output)), m_isConverted(isConverted), m_scratch(std::move(scratch))
{
    fs::path stem = m_output.empty() ? "model" : m_output;
    if (stem.filename() != placeOf(stem).filename())
        stem = placeOf(stem);
    stem.replace_extension();
    for (std::size_t nth = 0; nth < split.parts.size(); ++nth) {
        const std::string ending = this->isConverted(nth) ? lowered(m_output.extension().string()) : ".pb";
        files.push_back({nth == split.main && !m_output.empty()
                             ? m_output
                             : fs::path(fmt::format("{}.part{}{}", stem.string(), nth + 1, ending))});
    }
}

Result<> PartWriter::stage(WritePlan* kept, WritePlan& temporary)
{
    for (std::size_t nth = 0; nth < files.size(); ++nth) {
        if (nth == m_split.main)
            continue;
        const Diagnosis& model = m_split.parts[nth].model;
        const bool isKept = kept != nullptr && !isConverted(nth);
        WritePlan& plan = isKept ? *kept : temporary;
        const fs::path file = isKept ? files[nth].path : m_scratch / fmt::format("part{}.pb", nth + 1);
        const Result<Snapshot> written =
            encodeModel(model.snapshot(), Format())
                .and_then([&](const Encoded& encoded) {
                    plan.writeBeside(isKept ? m_output : file, file, WritePlan::writerOf(encoded.content));
                    return plan.stage();
                })
                .and_then([&] { return openModel(plan.stagedPath(file), {.isBrief = true}); });
        if (!written)
            return failure(written);
        files[nth].staged = isKept ? plan.stagedPath(file) : "";
        files[nth].model = diagnose(*written, model.analysis->options(), model.options, model.library);
    }
    return {};
}

void PartWriter::setMain(const Artifact& main)
{
    files[m_split.main].model = main.result;
}

bool PartWriter::haveErrors() const
{
    return std::ranges::any_of(files, [](const PartFile& file) { return file.model.hasErrors(); });
}

std::vector<fs::path> PartWriter::keep(WritePlan& plan) const
{
    std::vector<fs::path> kept;
    for (std::size_t nth = 0; nth < files.size(); ++nth) {
        if (nth == m_split.main)
            continue;
        if (!isConverted(nth)) {
            kept.push_back(files[nth].path);
            continue;
        }
        for (const auto& [ending, content] : files[nth].converted)
            plan.writeBeside(m_output, kept.emplace_back(fs::path(files[nth].path).replace_extension(ending)),
                             WritePlan::writerOf(Rope(content)));
    }
    return kept;
}

} // namespace gm
