#include "deploy/job/known_runs.h"

#include "base/containers.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "base/write_plan.h"
#include "checkpoint/checkpoint.h"
#include "checks/tensors/open_inputs.h"
#include "deploy/job/steps.h"
#include "formats/model_files.h"
#include "formats/origin.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kRealRun = "real-run";
constexpr const char* kRunVersionKey = "graphmedic_run";

/// Empty for a model that is no longer its files.
fs::path folderOfRuns(const Snapshot& model)
{
    if (model.origin->path.empty() || model.isEdited() || !model.variables.chosenKeys.empty())
        return {};
    return configurationFolder() / "runs" / std::to_string(model.origin->file.bytes.size());
}

/// It stands for all that went into the run, whatever the files are called.
std::string fileOfRun(const Analysis& model, const Target& target)
{
    const Snapshot& snapshot = model.snapshot();
    std::vector<fs::path> files = filesOfModel(snapshot.origin->modelPath(), snapshot.dialect);
    if (snapshot.variables.checkpoint)
        append(files, snapshot.variables.checkpoint->paths);
    std::set<std::string> digests{sha256(snapshot.origin->file.bytes.view())};
    for (const fs::path& file : files) {
        if (const Result<FileContent> content = readFile(file))
            digests.insert(sha256(content->bytes.view()));
    }
    std::vector<std::string> parts{target.name, target.title};
    append(parts, digests);
    if (snapshot.metadata)
        append(parts, snapshot.metadata->tags);
    for (const auto& [name, shape] : model.options().inputShapes)
        parts.push_back(shapeArgument(name, shape));
    return sha256(join(parts, "\n")) + ".json";
}

/// Whether the outcome is the file's own, and not that of the inputs, the limits or the original that it was given.
bool holdsForFile(const Analysis& model, const Verification& verification, const VerifyOptions& options)
{
    if (options.conversion.isLossy() || options.conversion.allowsSelectOps)
        return false;
    if (verification.verdict == Verification::Verdict::Passed)
        return options.tolerance <= kUsualTolerance;
    if (!options.inputs.empty() || verification.refusal == "It hung.")
        return false;
    if (verification.refusal.empty())
        return verification.reference == Verification::Reference::Itself && options.tolerance >= kUsualTolerance;
    // Open sizes are guessed.
    return verification.notVerified.empty() || openInputsOf(model).empty();
}

/// The other checks also speak for loaders and hosts that a run has not met.
bool isOfTargetsRules(const Finding& finding)
{
    return finding.check == "unsupported-op" || finding.is(CheckProperty::Optional) ||
           (finding.check != kTargetRules && !contains(allChecks(), finding.check, &Check::name));
}

bool isRefusal(const Finding& finding)
{
    // A dtype that the target lacks may be computed in another, which is wrong only for some values.
    if (finding.check == "unsupported-op")
        return finding.isUnsupportedOp || finding.hasKind("constant");
    return isOfTargetsRules(finding) && !finding.runtimeMessage.empty();
}

void addFindingOfRun(Findings& findings, Severity severity, const std::string& text)
{
    findings.insert(findings.begin(),
                    {.check = std::string(kRealRun),
                     .severity = severity,
                     .message = text,
                     .cause = text,
                     .help = Bytes(std::string("What a real run has shown of a file outranks GraphMedic's rules. "
                                               "Verify it again to replace this result."))});
    std::ranges::stable_sort(findings, {}, &Finding::severity);
}

} // namespace

std::optional<KnownRun> knownRunOf(const Verification& verification, const Target& target)
{
    const bool hasPassed = verification.verdict == Verification::Verdict::Passed;
    if ((!hasPassed && verification.verdict != Verification::Verdict::Failed) ||
        !isTargetItself(target, verification.runtime))
        return std::nullopt;
    if (hasPassed)
        return KnownRun{verification.runtime};
    return KnownRun{verification.runtime, verification.failure.empty() ? "It fails." : verification.failure};
}

bool hasOnlyRefusals(const Diagnosis& model)
{
    return std::ranges::all_of(model.findings,
                               [](const Finding& finding) { return !outlastsSaving(finding) || isRefusal(finding); });
}

Diagnosis withRun(Diagnosis model, const std::optional<KnownRun>& run)
{
    if (!run)
        return model;
    if (const std::string_view failure = run->failure; !failure.empty()) {
        const std::size_t end = std::min(failure.find('\n'), failure.find_last_not_of('.') + 1);
        if (!model.hasErrors())
            addFindingOfRun(model.findings, Severity::Error,
                            fmt::format("A run in {} has failed: {}", run->runtime, failure.substr(0, end)));
        return model;
    }
    bool hasOutranked = false;
    for (Finding& finding : model.findings) {
        if (!finding.isUncertain && (finding.severity != Severity::Error || !isOfTargetsRules(finding)))
            continue;
        hasOutranked = true;
        finding.isUncertain = false;
        if (isRefusal(finding)) {
            finding.severity = Severity::Note;
            finding.repairs.clear();
            finding.cause = "The run has disproved this: " + finding.cause;
        } else {
            finding.severity = Severity::Warning;
            finding.cause = "Other inputs than the run's may still meet this: " + finding.cause;
        }
    }
    if (hasOutranked)
        addFindingOfRun(model.findings, Severity::Note,
                        fmt::format("A run in {} has passed, which outranks GraphMedic's rules", run->runtime));
    return model;
}

const Finding* findingOfRun(const Diagnosis& model)
{
    return findBy(model.findings, kRealRun, &Finding::check);
}

void rememberRun(const Diagnosis& model, const Verification& verification, const VerifyOptions& options)
{
    const Analysis& analysis = *model.analysis;
    const fs::path folder = folderOfRuns(model.snapshot());
    const std::optional<KnownRun> run = knownRunOf(verification, analysis.target());
    if (folder.empty() || !run || !holdsForFile(analysis, verification, options))
        return;
    // The verification stands whether or not it can be kept.
    std::error_code ignored;
    if (findingOfRun(withRun(model, run)) != nullptr) {
        fs::create_directories(folder, ignored);
        const Json record{{kRunVersionKey, 1}, {"runtime", run->runtime}, {"failure", run->failure}};
        std::ignore = replaceFile(folder / fileOfRun(analysis, analysis.target()),
                                  record.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
    } else if (fs::exists(folder, ignored)) {
        fs::remove(folder / fileOfRun(analysis, analysis.target()), ignored);
    }
}

std::optional<KnownRun> knownRunOf(const Analysis& model, const Target& target, const KnownRuns& recent)
{
    if (const KnownRun* run = findIn(recent, target.name))
        return *run;
    const fs::path folder = folderOfRuns(model.snapshot());
    if (std::error_code ignored; folder.empty() || !fs::exists(folder, ignored))
        return std::nullopt;
    const Result<FileContent> file = readFile(folder / fileOfRun(model, target));
    if (!file)
        return std::nullopt;
    try {
        const Json record = parseVersionedJson(file->bytes.view(), kRunVersionKey, 1);
        return KnownRun{record.at("runtime").get<std::string>(), record.at("failure").get<std::string>()};
    } catch (const std::exception&) {
        return std::nullopt;
    }
}

Diagnosis withKnownRun(Diagnosis model, const KnownRuns& recent)
{
    const std::optional<KnownRun> run = knownRunOf(*model.analysis, model.analysis->target(), recent);
    return withRun(std::move(model), run);
}

} // namespace gm
