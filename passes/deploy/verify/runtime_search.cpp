#include "deploy/verify/runtime_search.h"

#include "base/path_patterns.h"
#include "deploy/verify/runner.h"

#include <algorithm>
#include <cstdlib>

namespace gm {
namespace {

std::string variable(const char* name)
{
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets one.
    return value != nullptr ? value : "";
}

/// The later name, and so mostly the newer version, comes first.
void addMatches(std::vector<std::string>& paths, const std::string& pattern)
{
    const std::vector<std::string> found = pathsMatching(pattern);
    std::copy_if(found.rbegin(), found.rend(), std::back_inserter(paths),
                 [&](const std::string& path) { return std::ranges::count(paths, path) == 0; });
}

/// Never the folder of the model or the working one: a program that came along with a model must not be started.
std::vector<std::string> candidatesFor(const Runner& runner)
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
        if (!runner.program.empty()) {
            for (const char* folder :
                 {"lib", "lib/x86_64-linux-gnu", "runtime/lib/intel64", "lib/python3*/site-packages/openvino/libs"})
                addMatches(paths, fmt::format("{}/{}/{}*", root, folder, runner.usualRuntime));
        } else if (runner.next) {
            addMatches(paths, root + "/mo_tf.py");
            addMatches(paths, root + "/deployment_tools/model_optimizer/mo_tf.py");
        } else {
            addMatches(paths, root + "/bin/python3");
        }
    }
    return paths;
}

} // namespace

bool hasOwnRuntime(const Target& target)
{
    return target.runner && (!target.base || target.runner != target.base->runner ||
                             (target.runtimeName && !target.runtimeName->empty()));
}

std::vector<TargetPtr> targetsToRun(const TargetPtr& target, Dialect dialect)
{
    std::vector<TargetPtr> targets{defaultTarget(dialect)};
    if (target->runner && target->runner->next)
        targets.insert(targets.end(), {target->base, target->runner->next});
    if (hasOwnRuntime(*target) && target->name != targets.front()->name)
        targets.push_back(target);
    std::erase(targets, nullptr);
    return targets;
}

FoundRuntime askRuntime(const Target& target, const Runtimes& runtimes)
{
    const Launch launch = launchFor(target, target.versions.begin()->first, runtimes);
    const RunResult answer = Runners(runtimes).ask(launch);
    return {launch.location.empty() ? launch.runtime : launch.location, answer.runtime,
            answer.runtime.empty() ? answer.message : ""};
}

FoundRuntime findRuntime(const Target& target, const Runtimes& runtimes)
{
    const auto isTheOne = [&](const FoundRuntime& found) {
        return !found.version.empty() && (!target.runtimeName || isTargetItself(target, found.version));
    };
    FoundRuntime best = askRuntime(target, runtimes);
    if (runtimes.remembered.contains(target.name) || !runtimes.ofTarget.empty() || isTheOne(best))
        return best;
    Runtimes tried = runtimes;
    for (const std::string& candidate : candidatesFor(*target.runner)) {
        if (runtimes.stop != nullptr && *runtimes.stop)
            break;
        tried.ofTarget = candidate;
        FoundRuntime found = askRuntime(target, tried);
        if (isTheOne(found))
            return found;
        if (best.version.empty() && !found.version.empty())
            best = std::move(found);
    }
    return best;
}

} // namespace gm
