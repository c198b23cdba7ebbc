#include "deploy/verify/runtimes.h"

#include "base/containers.h"
#include "base/text.h"
#include "deploy/verify/runtime_search.h"

#include <charconv>
#include <filesystem>

namespace gm {
namespace fs = std::filesystem;
namespace {

std::string firstOf(std::initializer_list<std::string_view> choices)
{
    return std::string(valueOr(findIf(choices, std::not_fn(&std::string_view::empty))));
}

/// "4.10.0-dev" is {4, 10, 0}.
std::vector<int> numbersOf(std::string_view version)
{
    std::vector<int> numbers;
    for (const std::string& part : split(version, '.')) {
        if (int number = 0; std::from_chars(part.data(), part.data() + part.size(), number).ec == std::errc())
            numbers.push_back(number);
        else
            break;
    }
    return numbers;
}

const TargetStage& referenceStage(Dialect dialect)
{
    return *defaultTarget(dialect)->stagesFor(dialect).front();
}

} // namespace

std::string rememberedAs(const std::string& name, const Runtimes& runtimes)
{
    const std::string path = valueOr(findIn(runtimes.remembered, name));
    std::error_code ignored;
    return contains(path, "/") && !fs::exists(path, ignored) ? "" : path;
}

bool isTargetItself(const Target& target, const std::string& runtime)
{
    if (const std::string name = target.runtimeName.value_or(""); name.ends_with('+')) {
        const std::size_t version = name.rfind(' ') + 1;
        return runtime.starts_with(name.substr(0, version)) &&
               numbersOf(runtime.substr(version)) >= numbersOf(name.substr(version));
    }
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
        const std::string named = firstOf({given, runtimes.openVino, remembered, rememberedAs(stage.owner, runtimes)});
        const Launch launch{.stage = stage,
                            .runtime = firstOf({named, stage.usualRuntime}),
                            .isChosen = !firstOf({given, remembered}).empty()};
        return runtimes.search && named.empty() ? runtimes.search->complete(launch, target, runtimes) : launch;
    }
    // --python is a TensorFlow, and is only tried for any other runtime.
    const std::string& tensorFlow = defaultTarget()->name;
    const std::string named = firstOf({given, stage.owner == tensorFlow ? runtimes.python : "", remembered});
    std::error_code ignored;
    const bool isLocation = fs::is_directory(named, ignored) || named.ends_with(".py");
    const TargetPtr& base = stage.target ? stage.target->base : target.base;
    const Launch launch{.stage = stage,
                        .runtime = firstOf({isLocation ? "" : named, runtimes.python,
                                            isLocation && base ? rememberedAs(base->name, runtimes) : "",
                                            rememberedAs(tensorFlow, runtimes), stage.usualRuntime}),
                        .location = isLocation ? fs::absolute(named, ignored).string() : "",
                        .isChosen = !named.empty()};
    // --python may be a TensorFlow 2 for the original, where the folder needs another.
    const bool isOpen = named.empty() || (isLocation && stage.usesPythonOfBase);
    return runtimes.search && isOpen ? runtimes.search->complete(launch, target, runtimes) : launch;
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
    const std::vector<const TargetStage*> own = target.stagesFor(dialect);
    Launch launch{.stage = stage,
                  .runtime = firstOf({stage.program.empty() ? runtimes.python : runtimes.openVino,
                                      rememberedAs(stage.owner, runtimes)})};
    if (!launch.runtime.empty())
        return launch;
    Runtimes plain = runtimes;
    plain.ofTarget.clear();
    const bool isSame = own.empty() || own.front()->owner == stage.owner;
    launch.runtime =
        (isSame ? launchFor(target, dialect, runtimes) : launchOfStage(*defaultTarget(dialect), stage, plain)).runtime;
    return launch;
}

} // namespace gm
