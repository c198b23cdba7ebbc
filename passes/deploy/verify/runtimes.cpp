#include "deploy/verify/runtimes.h"

#include "base/containers.h"

#include <filesystem>

namespace gm {
namespace fs = std::filesystem;
namespace {

std::string firstOf(std::initializer_list<std::string_view> choices)
{
    return std::string(valueOr(findIf(choices, std::not_fn(&std::string_view::empty))));
}

std::string rememberedAs(const std::string& name, const Runtimes& runtimes)
{
    return valueOr(findIn(runtimes.remembered, name));
}

const TargetStage& referenceStage(Dialect dialect)
{
    return *defaultTarget(dialect)->stagesFor(dialect).front();
}

} // namespace

bool isTargetItself(const Target& target, const std::string& runtime)
{
    // A version has patch releases.
    return target.runtimeName &&
           (target.runtimeName->empty() || (runtime + ".").starts_with(*target.runtimeName + ".") ||
            runtime.starts_with(*target.runtimeName + " "));
}

Launch launchOfStage(const Target& target, const TargetStage& stage, const Runtimes& runtimes)
{
    const std::string_view given = stage.runtime.empty() ? std::string_view(runtimes.ofTarget) : "";
    const std::string remembered = rememberedAs(stage.runtime.empty() ? target.name : stage.runtime, runtimes);
    if (!stage.program.empty()) {
        return {.stage = stage,
                .runtime = firstOf(
                    {given, runtimes.openVino, remembered, rememberedAs(stage.owner, runtimes), stage.usualRuntime}),
                .isChosen = !firstOf({given, remembered}).empty()};
    }
    // --python is a TensorFlow, and is only tried for any other runtime.
    const std::string& tensorFlow = defaultTarget()->name;
    const std::string named = firstOf({given, stage.owner == tensorFlow ? runtimes.python : "", remembered});
    std::error_code ignored;
    const bool isLocation = fs::is_directory(named, ignored) || named.ends_with(".py");
    const TargetPtr& base = stage.target ? stage.target->base : target.base;
    return {.stage = stage,
            .runtime = firstOf({isLocation ? "" : named, runtimes.python,
                                isLocation && base ? rememberedAs(base->name, runtimes) : "",
                                rememberedAs(tensorFlow, runtimes), stage.usualRuntime}),
            .location = isLocation ? fs::absolute(named, ignored).string() : "",
            .isChosen = !named.empty()};
}

Launch launchFor(const Target& target, Dialect dialect, const Runtimes& runtimes)
{
    std::vector<const TargetStage*> stages = target.stagesFor(dialect);
    if (stages.empty())
        stages.push_back(&referenceStage(dialect));
    Launch launch = launchOfStage(target, *stages.front(), runtimes);
    for (const TargetStage* later : std::span(stages).subspan(1))
        launch.later.push_back(launchOfStage(target, *later, runtimes));
    return launch;
}

Launch referenceLaunch(const Target& target, Dialect dialect, const Runtimes& runtimes)
{
    const TargetStage& stage = referenceStage(dialect);
    const Launch own = launchFor(target, dialect, runtimes);
    return {.stage = stage,
            .runtime = firstOf({stage.program.empty() ? runtimes.python : runtimes.openVino,
                                rememberedAs(stage.owner, runtimes), own.stage.owner == stage.owner ? own.runtime : "",
                                stage.usualRuntime})};
}

} // namespace gm
