#include "deploy/verify/runner.h"

#include "base/containers.h"
#include "base/embedded.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "deploy/verify/request.h"
#include "deploy/verify/runtime_search.h"
#include "formats/npy.h"

namespace gm {
namespace fs = std::filesystem;

EmbeddedFiles embeddedRunners();

namespace {

using Progress = RunResult::Progress;
using Ending = RunResult::Ending;

std::string textIn(const fs::path& file)
{
    return readFile(file)
        .map([](const FileContent& content) { return std::string(content.bytes.view()); })
        .value_or("");
}

RunResult readProgress(const fs::path& folder, const RunRequest& request)
{
    RunResult result;
    for (const std::string& line : split(trimmed(textIn(folder / "progress")), '\n')) {
        if (result.progress == Progress::NoRuntime) {
            result = {.progress = Progress::Started, .runtime = line};
        } else if (line.starts_with("convert")) {
            result.hasConverted = line == "converted";
            result.progress = result.hasConverted ? Progress::Converted : Progress::Converting;
        } else if (line.starts_with("loaded")) {
            result.progress = Progress::Loaded;
            result.loader = trimmed(std::string_view(line).substr(std::string_view("loaded").size()));
        } else {
            result.progress = Progress::Ran;
            const std::size_t run = result.outputs.size();
            std::vector<Tensor>& values = result.outputs.emplace_back(line == "failed" ? 0 : request.outputs.size());
            for (std::size_t nth = 0; nth < values.size(); ++nth)
                values[nth] =
                    decodeNpy(Bytes(textIn(folder / fmt::format("output-{}-{}.npy", run, nth)))).value_or(Tensor());
        }
    }
    return result;
}

/// `ended` is nothing for a runner that waits for more.
RunResult readResult(const std::optional<ProcessResult>& ended, const fs::path& folder, const RunRequest& request)
{
    RunResult result = readProgress(folder, request);
    const std::string lack = textIn(folder / "unavailable");
    result.message = lack + textIn(folder / "error");
    if (ended && ended->ending == ProcessResult::Ending::Stopped) {
        result.ending = Ending::TimedOut;
    } else if (!result.message.empty()) {
        result.ending = lack.empty() ? Ending::Refused : Ending::LacksRuntime;
    } else if (ended && (!ended->hasSucceeded() || result.progress < Progress::Loaded)) {
        result.ending = Ending::Crashed;
        result.message =
            trimmed(fmt::format("{} {}. {}", ended->ending == ProcessResult::Ending::Crashed ? "signal" : "exit status",
                                ended->code, lastLineOf(ended->errors)));
    }
    return result;
}

} // namespace

bool hasOwnOps(const Analysis& model)
{
    return !model.main().index.withOp([&](std::string_view op) { return model.target().lists(op, "own"); }).empty();
}

std::string_view lastLineOf(std::string_view text)
{
    text = trimmed(text);
    return text.substr(text.rfind('\n') + 1);
}

std::string describeFailure(const RunResult& run, const Runtimes& runtimes)
{
    std::string_view task = run.progress < Progress::Loaded ? "loading" : "running";
    task = run.progress == Progress::Converting ? "converting" : task;
    if (run.ending == Ending::TimedOut)
        return fmt::format("hung on {} it, and was stopped after {:g} seconds", task,
                           std::chrono::duration<double>(runtimes.timeLimit).count());
    if (run.ending == Ending::Crashed)
        return fmt::format("crashed on {} it: {}", task, run.message);
    constexpr std::size_t kLongestMessage = 600;
    return fmt::format("failed on {} it: {}", task,
                       join(split(trimmed(run.message.substr(0, kLongestMessage)), '\n'), " "));
}

class Runners::Server {
public:
    explicit Server(Launch launch) : m_launch(std::move(launch)) {}

    bool serves(const Launch& launch) const
    {
        return launch.stage.owner == m_launch.stage.owner && launch.stage.reads == m_launch.stage.reads &&
               launch.runtime == m_launch.runtime && launch.location == m_launch.location;
    }

    Result<RunResult> serve(const Launch& launch, const Analysis* model, const RunRequest& request,
                            const Runtimes& runtimes)
    {
        // A search has started it without the stages that follow.
        m_launch.later = launch.later;
        const fs::path folder = m_home.path() / "request";
        if (const Result<> ready =
                writeRequest(model, request, folder).and_then([&] { return writeScripts(); }).and_then([&] {
                    return start(folder, runtimes);
                });
            !ready)
            return failure(ready);
        m_process->sendLine();
        const std::optional<ProcessResult> ended = waitForAnswer(folder);
        if (ended)
            m_process.reset();
        RunResult result = readResult(ended, folder, request);
        for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
            if (result.hasConverted && entry.path().stem() == "converted")
                static_cast<void>(readFile(entry).map(
                    [&](const FileContent& file) { result.converted[entry.path().extension()] = file.bytes; }));
        }
        result.facts = parseConversionFacts(textIn(folder / "facts.json"));
        for (const auto& [ending, content] : result.converted)
            result.facts.bytes += content.size();
        return result;
    }

private:
    /// Loading and each run have the time limit to themselves.
    std::optional<ProcessResult> waitForAnswer(const fs::path& folder)
    {
        const auto progress = [&] {
            std::error_code ignored;
            return fs::file_size(folder / "progress", ignored);
        };
        std::optional<ProcessResult> ended;
        while (!ended && !fs::exists(folder / "done"))
            ended = m_process->wait(
                [&, before = progress()] { return progress() != before || fs::exists(folder / "done"); });
        return ended;
    }

    Result<> writeRequest(const Analysis* model, const RunRequest& request, const fs::path& folder) const
    {
        fs::remove_all(folder);
        fs::create_directory(folder);
        return (model != nullptr ? stageRequest(*model, request, folder) : Json::object()).and_then([&](Json json) {
            json.update(describe(0));
            return writeNewFile(folder / "request.json",
                                Rope(Bytes(json.dump(-1, ' ', false, Json::error_handler_t::replace))));
        });
    }

    const Launch& launchOf(std::size_t stage) const { return stage == 0 ? m_launch : m_launch.later[stage - 1]; }
    fs::path hostScript() const { return m_home.path() / "graphmedic_host.py"; }
    static std::string moduleOf(std::size_t stage)
    {
        return stage == 0 ? "graphmedic_target" : fmt::format("graphmedic_stage_{}", stage);
    }

    /// Without the folder, which comes last.
    ProcessRequest commandOf(const Launch& launch) const
    {
        if (launch.stage.program.empty())
            return {{launch.runtime, hostScript()}};
        // OpenVINO may come with a newer C++ library than the system's, which must then be the one that is loaded.
        return {.command = {helperProgram(launch.stage.program), launch.runtime},
                .libraryFolder = fs::path(launch.runtime).parent_path()};
    }

    /// What a request says of the stage that gets it, and under `next` of those that follow.
    Json describe(std::size_t stage) const
    {
        const Launch& launch = launchOf(stage);
        Json json{{"runtime", launch.location},
                  {"module", moduleOf(stage)},
                  {"writes", launch.stage.ending()},
                  {"needs", launch.stage.needs}};
        if (stage < m_launch.later.size()) {
            const ProcessRequest next = commandOf(launchOf(stage + 1));
            json["next"] = describe(stage + 1);
            json["next"].update({{"command", next.command}, {"library_folder", next.libraryFolder.string()}});
        }
        return json;
    }

    /// As files of their own, so that Python imports nothing from the folder that the model came in.
    Result<> writeScripts() const
    {
        const auto write = [](const fs::path& file, const Bytes& script) {
            return fs::exists(file) ? Result<>() : writeNewFile(file, Rope(script));
        };
        Result<> written = write(hostScript(), Bytes(nullptr, embeddedContent(embeddedRunners(), "host.py")));
        for (std::size_t stage = 0; written && stage <= m_launch.later.size(); ++stage)
            written = write(m_home.path() / (moduleOf(stage) + ".py"), launchOf(stage).stage.script);
        return written;
    }

    Result<> start(const fs::path& folder, const Runtimes& runtimes)
    {
        if (m_process)
            return {};
        ProcessRequest request = commandOf(m_launch);
        request.command.push_back(folder);
        request.timeLimit = runtimes.timeLimit;
        request.stop = runtimes.stop;
        return ChildProcess::start(std::move(request), ChildProcess::Input::Lines)
            .map([&](std::unique_ptr<ChildProcess> process) { m_process = std::move(process); });
    }

    Launch m_launch;
    TemporaryFolder m_home;
    std::unique_ptr<ChildProcess> m_process;
};

RunResult Runners::serve(const Launch& launch, const Analysis* model, const RunRequest& request)
{
    if (m_runtimes.search) {
        for (const Runners& started : m_runtimes.search->handOverStarted())
            append(m_servers, started.m_servers);
    }
    Result<RunResult> answer;
    try {
        const auto* known = findIf(m_servers, [&](const auto& server) { return server->serves(launch); });
        Server& server = known != nullptr ? **known : *m_servers.emplace_back(std::make_shared<Server>(launch));
        answer = server.serve(launch, model, request, m_runtimes);
    } catch (const fs::filesystem_error& error) {
        answer = fail("no temporary folder could be made: {}", error.code().message());
    }
    RunResult result =
        answer ? *std::move(answer) : RunResult{.ending = Ending::Refused, .message = answer.error().message};
    result.outputs.resize(request.feeds.size());
    return result;
}

} // namespace gm
