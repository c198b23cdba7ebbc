#include "deploy/verify/runtimes.h"

#include "base/embedded.h"
#include "base/json.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/write_plan.h"

namespace gm {
namespace fs = std::filesystem;

EmbeddedFiles embeddedRunners();

namespace {

constexpr const char* kVersionKey = "graphmedic_runtimes";

fs::path runtimesFile()
{
    return configurationFolder() / "runtimes.json";
}

std::string firstOf(std::initializer_list<std::string_view> choices)
{
    const auto* const found = std::ranges::find_if_not(choices, &std::string_view::empty);
    return std::string(found != choices.end() ? *found : "");
}

std::string_view rememberedFor(const Target& target, const Runtimes& runtimes)
{
    const auto found = runtimes.remembered.find(target.name);
    return found != runtimes.remembered.end() ? std::string_view(found->second) : "";
}

const std::string& optionFor(const Runner& runner, const Runtimes& runtimes)
{
    return runner.program.empty() ? runtimes.python : runtimes.openVino;
}

std::string_view lastLineOf(std::string_view text)
{
    text = trimmed(text);
    return text.substr(text.rfind('\n') + 1);
}

} // namespace

bool isTargetItself(const Target& target, const std::string& runtime)
{
    // A version has patch releases.
    return target.runtimeName &&
           (target.runtimeName->empty() || (runtime + ".").starts_with(*target.runtimeName + "."));
}

Launch launchFor(const Target& target, Dialect dialect, const Runtimes& runtimes)
{
    const Target& reference = *defaultTarget(dialect);
    Launch launch{.runner = target.runner ? target.runner : reference.runner};
    const bool isReference = launch.runner == reference.runner;
    const std::string& option = optionFor(*launch.runner, runtimes);
    const std::string named = firstOf({runtimes.ofTarget, isReference ? option : "", rememberedFor(target, runtimes)});
    std::error_code ignored;
    const bool isLocation =
        launch.runner->program.empty() && (fs::is_directory(named, ignored) || named.ends_with(".py"));
    launch.isChosen = !named.empty();
    launch.location = isLocation ? fs::absolute(named, ignored).string() : "";
    // A converter that is only a folder runs in the TensorFlow that it extends.
    launch.runtime = firstOf({isLocation ? "" : named, option,
                              isLocation && target.base ? rememberedFor(*target.base, runtimes) : "",
                              isReference || launch.runner->program.empty() ? rememberedFor(reference, runtimes) : "",
                              launch.runner->usualRuntime});
    if (const TargetPtr& next = launch.runner->next) {
        Runtimes rest = runtimes;
        rest.ofTarget.clear();
        launch.next = std::make_shared<const Launch>(launchFor(*next, next->versions.begin()->first, rest));
    }
    return launch;
}

Launch referenceLaunch(const Target& target, Dialect dialect, const Runtimes& runtimes)
{
    const Target& reference = *defaultTarget(dialect);
    const Launch own = launchFor(target, dialect, runtimes);
    return {.runner = reference.runner,
            .runtime = firstOf({optionFor(*reference.runner, runtimes), rememberedFor(reference, runtimes),
                                own.runner == reference.runner ? own.runtime : "", reference.runner->usualRuntime})};
}

Result<std::map<std::string, std::string>> rememberedRuntimes()
{
    using Paths = std::map<std::string, std::string>;
    if (std::error_code ignored; !fs::exists(runtimesFile(), ignored))
        return Paths();
    return readFile(runtimesFile())
        .and_then([](const FileContent& file) { return decodeText(file.bytes); })
        .and_then([](const TextFile& file) -> Result<Paths> {
            try {
                return parseVersionedJson(file.text.view(), kVersionKey, 1).at("runtimes").get<Paths>();
            } catch (const std::exception& error) {
                return fail("{}", reasonOf(error));
            }
        })
        .map_error([](const Error& error) {
            return Error{fmt::format("{} cannot be used: {}.", runtimesFile().string(), error.message)};
        });
}

Result<> rememberRuntime(const Target& target, const std::string& runtime)
{
    return rememberedRuntimes().and_then([&](std::map<std::string, std::string> paths) -> Result<> {
        // A bare name is looked up when it is used. A virtual environment's python is a link, and has to stay one.
        std::error_code ignored;
        const bool isPath = runtime.find('/') != std::string::npos || fs::exists(runtime, ignored);
        if (isPath && !fs::exists(runtime, ignored))
            return fail("{} does not exist.", runtime);
        if (printable(runtime) != runtime)
            return fail("The path of a runtime has to be plain UTF-8 text.");
        paths[target.name] = isPath ? fs::absolute(runtime, ignored).string() : runtime;
        if (runtime.empty())
            paths.erase(target.name);
        fs::create_directories(runtimesFile().parent_path(), ignored);
        return replaceFile(
            runtimesFile(),
            Json{{kVersionKey, 1}, {"runtimes", paths}}.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
    });
}

Result<TargetPtr> addTargetFromPython(const TargetRegistry& targets, const std::string& name, const Runtimes& runtimes)
{
    const TemporaryFolder folder;
    const fs::path script = folder.path() / "graphmedic_signatures.py";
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
        .and_then([&](const TargetPtr& added) { return rememberRuntime(*added, python).map([&] { return added; }); });
}

} // namespace gm
