#include "deploy/verify/runtime_search.h"

#include "base/containers.h"
#include "base/embedded.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "deploy/verify/runner.h"

#include <cstdlib>

namespace gm {

EmbeddedFiles embeddedRunners();

namespace {

std::string variable(const char* name)
{
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets one.
    return value != nullptr ? value : "";
}

/// Never the folder of the model or the working one: a program that came along with a model must not be started.
std::vector<std::string> candidatesFor(const TargetStage& stage)
{
    std::vector<std::string> roots;
    for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX", "MODEL_OPTIMIZER", "INTEL_OPENVINO_DIR"}) {
        if (variable(name).starts_with('/'))
            roots.push_back(variable(name));
    }
    if (variable("GRAPHMEDIC_RUNTIMES").starts_with('/'))
        roots.push_back(variable("GRAPHMEDIC_RUNTIMES") + "/*");
    for (const char* folder :
         {".cache/graphmedic/runtimes/*", ".venv", "venv", ".virtualenvs/*", ".conda/envs/*", "*conda*/envs/*",
          "*mamba*/envs/*", "miniforge*/envs/*", ".pyenv/versions/*", "intel/openvino*"})
        roots.push_back(variable("HOME") + "/" + folder);
    roots.insert(roots.end(), {"/opt/intel/openvino*", "/usr/local", "/usr"});
    std::vector<std::string> paths;
    for (const std::string& root : roots) {
        for (const std::string& place : stage.places) {
            // The later name, and so mostly the newer version, comes first.
            const std::vector<std::string> found = pathsMatching(fmt::format("{}/{}", root, place));
            append(paths,
                   filtered(found | std::views::reverse, [&](const auto& path) { return !contains(paths, path); }));
        }
    }
    return paths;
}

FoundRuntime askRuntime(const NeededRuntime& needed, const Runtimes& runtimes)
{
    const Launch launch = launchOfStage(*needed.target, *needed.stage, runtimes);
    const RunResult answer = Runners(runtimes).ask(launch);
    return {launch.location.empty() ? launch.runtime : launch.location, answer.runtime,
            answer.runtime.empty() ? answer.message : ""};
}

} // namespace

std::string NeededRuntime::title() const
{
    return stage->runtime.empty() ? target->title
                                  : fmt::format("{} ({})", target->title, name().substr(name().find('/') + 1));
}

bool NeededRuntime::isMetBy(const std::string& version) const
{
    return !version.empty() && (!stage->runtime.empty() || isTargetItself(*target, version));
}

std::vector<NeededRuntime> ownRuntimesOf(const TargetPtr& target)
{
    std::vector<NeededRuntime> all;
    for (const TargetStage& stage : target->stages) {
        const NeededRuntime needed{target, &stage};
        if (target->runtimeName && !stage.target && !contains(all, needed.name(), &NeededRuntime::name))
            all.push_back(needed);
    }
    return all;
}

std::vector<NeededRuntime> runtimesToRun(const TargetPtr& target, Dialect dialect)
{
    std::vector<TargetPtr> owners{defaultTarget(dialect)};
    for (const TargetStage* stage : target->stagesFor(dialect))
        owners.insert(owners.end(), {stage->usesPythonOfBase ? target->base : nullptr, stage->target});
    owners.push_back(target);
    std::vector<NeededRuntime> all;
    for (const TargetPtr& owner : owners) {
        if (owner && !contains(all, owner, &NeededRuntime::target))
            append(all, ownRuntimesOf(owner));
    }
    return all;
}

FoundRuntime findRuntime(const NeededRuntime& needed, const Runtimes& runtimes)
{
    FoundRuntime best = askRuntime(needed, runtimes);
    const bool isOfTarget = needed.stage->runtime.empty();
    if (runtimes.remembered.contains(needed.name()) || (isOfTarget && !runtimes.ofTarget.empty()) ||
        needed.isMetBy(best.version))
        return best;
    Runtimes tried = runtimes;
    for (const std::string& candidate : candidatesFor(*needed.stage)) {
        if (runtimes.stop != nullptr && *runtimes.stop)
            break;
        (isOfTarget ? tried.ofTarget : tried.remembered[needed.name()]) = candidate;
        FoundRuntime found = askRuntime(needed, tried);
        if (needed.isMetBy(found.version))
            return found;
        if (best.version.empty() && !found.version.empty())
            best = std::move(found);
    }
    return best;
}

Result<TargetPtr> addTargetFromPython(const TargetRegistry& targets, const std::string& name, const Runtimes& runtimes)
{
    const TemporaryFolder folder;
    const std::filesystem::path script = folder.path() / "graphmedic_signatures.py";
    const std::string python = referenceLaunch(*defaultTarget(), Dialect::TensorFlow, runtimes).runtime;
    const Result<ProcessResult> process =
        writeNewFile(script, Rope(Bytes(nullptr, embeddedContent(embeddedRunners(), "write_signatures.py"))))
            .and_then([&] {
                return runProcess({{python, script, folder.path() / "ops"}, "", runtimes.timeLimit, runtimes.stop});
            });
    const Result<FileContent> ops = readFile(folder.path() / "ops");
    // It ends by printing "TensorFlow 2.18.0 writes GraphDef version 1994".
    const std::vector<std::string> words = split(process ? lastLineOf(process->output) : "", ' ');
    if (!ops || ops->bytes.empty() || words.size() < 3)
        return fail("{} has no TensorFlow that works: {}", python,
                    process ? lastLineOf(process->errors) : process.error().message);
    const auto graphVersion = static_cast<int>(parseInteger(words.back()).value_or(0));
    return targets.add(name, describeTensorFlow(name, words[1], graphVersion, ops->bytes))
        .and_then([&](const TargetPtr& added) { return rememberRuntime(name, python).map([&] { return added; }); });
}

} // namespace gm
