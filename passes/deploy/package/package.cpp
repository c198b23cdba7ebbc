#include "deploy/package/package.h"

#include "base/digest.h"
#include "base/system.h"
#include "base/text.h"
#include "deploy/package/self_check.h"
#include "deploy/verify/sample.h"
#include "formats/model_files.h"
#include "formats/npy.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kScript = "run.py";
constexpr std::string_view kRunner = "runner.py";
constexpr std::string_view kSample = "sample.npz";
/// The last line of the report starts so, and has a fingerprint of each other file. The number is its version.
constexpr std::string_view kManifest = "<!-- GraphMedic package 1:";

bool isThere(const fs::path& path)
{
    std::error_code ignored;
    return fs::exists(fs::symlink_status(path, ignored));
}

/// Relative to the folder, for the entry of that name and all within it. Folders are left out.
std::vector<fs::path> filesUnder(const fs::path& folder, const fs::path& name)
{
    std::error_code ignored;
    const fs::path entry = folder / name;
    std::vector<fs::path> found = fs::is_directory(entry, ignored) ? allWithin(entry) : std::vector{entry};
    std::erase_if(found, [&](const fs::path& path) { return !isThere(path) || fs::is_directory(path, ignored); });
    return mapped(found, [&](const fs::path& path) { return path.lexically_relative(folder).lexically_normal(); });
}

/// Of its name and its content; empty for what is no file.
std::string fingerprintOf(const fs::path& folder, const fs::path& name)
{
    const Result<FileContent> file = isFile(folder / name) ? readFile(folder / name) : fail("");
    return file ? sha256(name.generic_string() + "\n" + sha256(file->bytes.view())) : "";
}

/// What an earlier package has left in a folder.
class EarlierPackage {
public:
    explicit EarlierPackage(fs::path folder) : m_folder(std::move(folder))
    {
        const fs::path report = m_folder / kReportOfPackage;
        const Result<FileContent> file = isFile(report) ? readFile(report) : fail("");
        const std::string_view text = file ? file->bytes.view() : "";
        m_manifest = text.substr(std::min(text.rfind(kManifest), text.size()));
    }

    bool has(const fs::path& name) const
    {
        if (m_manifest.empty() || name == kReportOfPackage)
            return !m_manifest.empty();
        const std::string fingerprint = fingerprintOf(m_folder, name);
        return !fingerprint.empty() && contains(m_manifest, fingerprint);
    }

    Result<> refuseOthers(const std::vector<fs::path>& names) const
    {
        for (const fs::path& name : names) {
            if (isThere(m_folder / name) && !has(name))
                return fail(
                    "{} would be replaced, but is not as an earlier package left it. Move it, or choose another "
                    "folder.",
                    (m_folder / name).string());
        }
        return {};
    }

    /// Those that the new package does not have, and that would be taken for its own.
    void removeLeftovers(WritePlan& plan, const fs::path& staged) const
    {
        if (m_manifest.empty())
            return;
        for (const fs::directory_entry& entry : fs::directory_iterator(m_folder)) {
            const fs::path top = entry.path().filename();
            const bool isOfPackage = top.string().starts_with("model") || top == kSample || top == kRunner;
            if (!isOfPackage || isThere(staged / top))
                continue;
            for (const fs::path& name : filesUnder(m_folder, top)) {
                if (has(name))
                    plan.remove(m_folder / name);
            }
        }
    }

private:
    fs::path m_folder;
    std::string m_manifest;
};

WritePlan::Writer writerOfText(std::string text)
{
    return WritePlan::writerOf(Rope(Bytes(std::move(text))));
}

} // namespace

OutputFiles asPackage(const Analysis& model, const fs::path& folder, OutputFiles files)
{
    files.package = folder;
    const std::vector<const TargetStage*> converters = convertersOf(model.target(), model.snapshot().dialect);
    const bool namesOwnFormat = files.format && files.format->container != Container::Ir;
    if (!converters.empty() && !(namesOwnFormat && convertsOnlyIfWanted(*converters.back()))) {
        files.model = folder / ("model" + converters.back()->ending());
        return files;
    }
    if (!files.format) {
        // No host loads a MetaGraph, and text takes it longer.
        const Container suited = formatOf(model, {.model = "model", .suitsTarget = true}).container;
        const bool takesFolders = model.target().formats.empty() || contains(model.target().formats, "SavedModel");
        files.format = Format{suited == Container::MetaGraph && takesFolders ? Container::SavedModel : suited,
                              suited == Container::Ir};
    }
    files.model = folder / ("model" + usualEndingOf(*files.format));
    return files;
}

Result<> reservePackage(WritePlan& plan, const OutputFiles& files)
{
    if (files.package.empty())
        return {};
    if (!files.checkpoint.empty())
        return fail("A package holds its own weights, and takes no checkpoint beside it.");
    if (std::error_code ignored;
        !fs::is_directory(files.package, ignored) &&
        isOneOf(lowered(files.package.extension().string()), {".pb", ".tflite", ".xml", ".onnx"}))
        return fail("A package is a folder, and {} is the name of a file. For that file alone, use repair or Save as.",
                    files.package.string());
    plan.makeFolder(files.package);
    std::vector<fs::path> names = filesUnder(files.package, files.model.filename());
    for (const std::string_view name : {kScript, kSample, kRecipeOfPackage, kReportOfPackage})
        plan.reserve(files.package / names.emplace_back(name));
    return plan.check().and_then([&] { return EarlierPackage(files.package).refuseOthers(names); });
}

std::string lackOfSample(const JobResult& job)
{
    const std::optional<Verification>& verification = job.artifacts.back().verification;
    if (job.package.empty() || (verification && verification->sample && !verification->sample->outputs.empty()))
        return {};
    return "the model was not run, so there is no sample to check the package by";
}

Result<> completePackage(WritePlan& plan, JobResult& job, const std::function<std::string(const JobResult&)>& report)
{
    if (job.package.empty())
        return {};
    const auto write = [&](std::string_view name, WritePlan::Writer writer) {
        plan.write(job.files.emplace_back(job.package / name), std::move(writer));
    };
    const SelfCheck check = selfCheckOf(job);
    if (!check.arrays.empty())
        write(kSample, [arrays = check.arrays](const fs::path& path) { return writeNpz(path, arrays); });
    if (!check.caveat.empty())
        job.warnings.push_back(check.caveat);
    if (!check.runner.empty())
        write(kRunner, WritePlan::writerOf(Rope(check.runner)));
    write(kScript, writerOfText(check.script));
    write(kRecipeOfPackage, writerOfText(encodeRecipe(job.recipe)));
    if (Result<> staged = plan.stage(); !staged)
        return staged;
    const fs::path staged = plan.stagedPath(job.package);
    std::vector<fs::path> names = filesUnder(staged, ".");
    std::ranges::sort(names);
    const auto fingerprints = mapped(names, [&](const fs::path& name) { return fingerprintOf(staged, name); });
    write(kReportOfPackage,
          writerOfText(fmt::format("{}{} {} -->\n", report(job), kManifest, join(fingerprints, " "))));
    names.emplace_back(kReportOfPackage);
    const EarlierPackage earlier(job.package);
    return earlier.refuseOthers(names).map([&] { earlier.removeLeftovers(plan, staged); });
}

} // namespace gm
