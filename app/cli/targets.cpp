#include "cli/commands.h"

#include "base/containers.h"
#include "deploy/verify/runtime_search.h"
#include "script/library.h"

namespace gm {
namespace {

/// `name` is that of a target, or TARGET/RUNTIME.
void useRuntime(const TargetRegistry& registry, const std::string& name, const std::string& path)
{
    const TargetPtr target = orEnd(registry.find(name.substr(0, name.find('/'))));
    if (!target->choices.empty())
        throw CannotWork("{} stands for other targets. Name one of those.", target->name);
    if (name != target->name && !contains(target->stages, name, &TargetStage::runtime))
        throw CannotWork("No stage of {} has the runtime {}.", target->name, name);
    orEnd(rememberRuntime(name, path));
}

} // namespace

int runTargets(const Options& options, Console& console)
{
    const TargetRegistry& registry = options.library->targets();
    if (!options.topic.empty())
        orEnd(addTargetFromPython(registry, options.topic, {options.python}));
    if (!options.target.empty())
        useRuntime(registry, options.target, options.runtime);
    const RuntimePaths runtimes = orEnd(rememberedRuntimes());
    for (const std::string& problem : registry.problems())
        console.tell("warning: " + problem);
    std::vector<TargetPtr> targets = registry.all();
    append(targets, filtered(builtInTargets(), [](const TargetPtr& target) { return !target->choices.empty(); }));
    for (const TargetPtr& target : targets) {
        const bool isDefault = target == defaultTarget(target->versions.begin()->first);
        console.line("{:<14} {}{}{}{}", target->name, target->title, target->caveat.empty() ? "" : ", ", target->caveat,
                     isDefault ? " (default)" : "");
        for (const auto& [name, path] : runtimes) {
            if (name == target->name || name.starts_with(target->name + "/"))
                console.line("{:<14} runtime{}: {}", "", name == target->name ? "" : " " + name, path);
        }
    }
    return kNoErrors;
}

} // namespace gm
