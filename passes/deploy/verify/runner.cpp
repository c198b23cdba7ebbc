#include "deploy/verify/runner.h"

#include "base/embedded.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "deploy/verify/request.h"
#include "formats/npy.h"

#include <algorithm>

namespace gm {
namespace fs = std::filesystem;

EmbeddedFiles embeddedRunners();

namespace {

using Stage = RunResult::Stage;
using Ending = RunResult::Ending;

std::string textIn(const fs::path& file)
{
    return readFile(file)
        .map([](const FileContent& content) { return std::string(content.bytes.view()); })
        .value_or("");
}

RunResult readProgress(const fs::path& folder)
{
    RunResult result;
    for (const std::string& line : split(trimmed(textIn(folder / "progress")), '\n')) {
        if (result.stage == Stage::NoRuntime) {
            result = {.stage = Stage::Started, .runtime = line};
        } else if (line.starts_with("convert")) {
            result.hasConverted = line == "converted";
            result.stage = result.hasConverted ? Stage::Converted : Stage::Converting;
        } else if (line.starts_with("loaded")) {
            result.stage = Stage::Loaded;
            result.loader = trimmed(std::string_view(line).substr(std::string_view("loaded").size()));
        } else {
            result.stage = Stage::Ran;
            // The values of a run are read once it is known how many there are.
            result.outputs.emplace_back(line == "failed" ? 0 : 1);
        }
    }
    return result;
}

/// `ended` is nothing for a runner that waits for more.
RunResult readResult(const std::optional<ProcessResult>& ended, const fs::path& folder)
{
    RunResult result = readProgress(folder);
    const std::string lack = textIn(folder / "unavailable");
    result.message = lack + textIn(folder / "error");
    if (ended && ended->ending == ProcessResult::Ending::Stopped) {
        result.ending = Ending::TimedOut;
    } else if (!result.message.empty()) {
        result.ending = lack.empty() ? Ending::Refused : Ending::LacksRuntime;
    } else if (ended && (!ended->hasSucceeded() || result.stage < Stage::Loaded)) {
        const std::string_view errors = trimmed(ended->errors);
        result.ending = Ending::Crashed;
        result.message =
            trimmed(fmt::format("{} {}. {}", ended->ending == ProcessResult::Ending::Crashed ? "signal" : "exit status",
                                ended->code, errors.substr(errors.rfind('\n') + 1)));
    }
    return result;
}

/// Without the folder, which comes last.
ProcessRequest programFor(const Launch& launch)
{
    // OpenVINO may come with a newer C++ library than the system's, which must then be the one that is loaded.
    return {.command = {helperProgram(launch.runner->program), launch.runtime},
            .libraryFolder = fs::path(launch.runtime).parent_path()};
}

} // namespace

std::string describeFailure(const RunResult& run, const Runtimes& runtimes)
{
    std::string_view task = run.stage < Stage::Loaded ? "loading" : "running";
    task = run.stage == Stage::Converting ? "converting" : task;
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
        return launch.runner == m_launch.runner && launch.runtime == m_launch.runtime &&
               launch.location == m_launch.location;
    }

    Result<RunResult> serve(const Analysis* model, const RunRequest& request, const Runtimes& runtimes)
    {
        const fs::path folder = m_home.path() / "request";
        if (const Result<> ready = stage(model, request, folder).and_then([&] { return start(folder, runtimes); });
            !ready)
            return failure(ready);
        m_process->sendLine();
        const std::optional<ProcessResult> ended = waitForAnswer(folder);
        if (ended)
            m_process.reset();
        RunResult result = readResult(ended, folder);
        for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
            if (result.hasConverted && entry.path().stem() == "converted")
                static_cast<void>(readFile(entry).map(
                    [&](const FileContent& file) { result.converted[entry.path().extension()] = file.bytes; }));
        }
        for (std::size_t run = 0; run < result.outputs.size(); ++run) {
            const bool hasRun = !std::exchange(result.outputs[run], {}).empty();
            for (std::size_t nth = 0; hasRun && nth < request.outputs.size(); ++nth) {
                const fs::path file = folder / fmt::format("output-{}-{}.npy", run, nth);
                result.outputs[run].emplace_back(tensorName(model->main().index, request.outputs[nth]),
                                                 decodeNpy(Bytes(textIn(file))).value_or(Tensor()));
            }
        }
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

    Result<> stage(const Analysis* model, const RunRequest& request, const fs::path& folder) const
    {
        fs::remove_all(folder);
        fs::create_directory(folder);
        return (model != nullptr ? stageRequest(*model, request, folder) : Json::object()).and_then([&](Json json) {
            json["runtime"] = m_launch.location;
            if (m_launch.next) {
                const ProcessRequest next = programFor(*m_launch.next);
                json["next"] = {{"command", next.command}, {"library_folder", next.libraryFolder.string()}};
            }
            return writeNewFile(folder / "request.json",
                                Rope(Bytes(json.dump(-1, ' ', false, Json::error_handler_t::replace))));
        });
    }

    Result<> start(const fs::path& folder, const Runtimes& runtimes)
    {
        if (m_process)
            return {};
        // From files of their own, so that Python imports nothing from the folder that the model came in.
        const fs::path host = m_home.path() / "graphmedic_host.py";
        const bool isScript = m_launch.runner->program.empty();
        Result<> written;
        if (isScript && !fs::exists(host)) {
            written =
                writeNewFile(host, Rope(Bytes(nullptr, embeddedContent(embeddedRunners(), "host.py")))).and_then([&] {
                    return writeNewFile(m_home.path() / "graphmedic_target.py", Rope(m_launch.runner->script));
                });
        }
        ProcessRequest request = isScript ? ProcessRequest{{m_launch.runtime, host}} : programFor(m_launch);
        request.command.push_back(folder);
        request.timeLimit = runtimes.timeLimit;
        request.stop = runtimes.stop;
        return written.and_then([&] { return ChildProcess::start(std::move(request), ChildProcess::Input::Lines); })
            .map([&](std::unique_ptr<ChildProcess> process) { m_process = std::move(process); });
    }

    Launch m_launch;
    TemporaryFolder m_home;
    std::unique_ptr<ChildProcess> m_process;
};

Runners::Runners(const Runtimes& runtimes) : m_runtimes(runtimes) {}

Runners::~Runners() = default;

RunResult Runners::run(const Launch& launch, const Analysis& model, const RunRequest& request)
{
    return serve(launch, &model, request);
}

RunResult Runners::ask(const Launch& launch)
{
    return serve(launch, nullptr, {});
}

RunResult Runners::serve(const Launch& launch, const Analysis* model, const RunRequest& request)
{
    try {
        const auto known = std::ranges::find_if(m_servers, [&](const auto& server) { return server->serves(launch); });
        Server& server = known != m_servers.end() ? **known : *m_servers.emplace_back(std::make_unique<Server>(launch));
        const Result<RunResult> result = server.serve(model, request, m_runtimes);
        return result ? *result : RunResult{.ending = Ending::Refused, .message = result.error().message};
    } catch (const fs::filesystem_error& error) {
        return {.ending = Ending::Refused, .message = "no temporary folder could be made: " + error.code().message()};
    }
}

} // namespace gm
