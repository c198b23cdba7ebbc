// A runner gets a folder with request.json and input-RUN-N.npy. It writes output-RUN-N.npy, an `error` if it is
// refused, and in `progress` a line with the runtime's name, one when the model has loaded and one after each run.

#include "verify/runtime.h"

#include "analysis/endpoints.h"
#include "base/embedded.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "checkpoint/checkpoint.h"
#include "formats/npy.h"
#include "formats/origin.h"
#include "formats/save.h"
#include "targets/user_targets.h"

#include <nlohmann/json.hpp>

namespace gm {
namespace fs = std::filesystem;

EmbeddedFiles embeddedRunners();

namespace {

std::string textIn(const fs::path& file)
{
    return readFile(file)
        .map([](const FileContent& content) { return std::string(content.bytes.view()); })
        .value_or("");
}

Result<ProcessResult> runPython(std::string_view script, const fs::path& argument, const Runtimes& runtimes)
{
    // From a file of its own, so that Python imports nothing from the folder that the model came in.
    const TemporaryFolder folder;
    const fs::path file = folder.path() / "graphmedic_runner.py";
    return writeNewFile(file, Rope(Bytes(nullptr, embeddedContent(embeddedRunners(), script)))).and_then([&] {
        return runProcess({{runtimes.python, file, argument}, "", runtimes.timeLimit, runtimes.stop});
    });
}

std::string lastLineOf(std::string_view text)
{
    text = trimmed(text);
    return std::string(text.substr(text.rfind('\n') + 1));
}

/// The runtime gets the very file, unless that is not what the snapshot holds.
Result<nlohmann::json> describeModel(const Analysis& model, const fs::path& folder)
{
    const Snapshot& snapshot = model.snapshot();
    const Origin& origin = *snapshot.origin;
    const std::shared_ptr<const Checkpoint>& checkpoint = snapshot.variables.checkpoint;
    fs::path path = origin.modelPath();
    fs::path prefix = checkpoint ? checkpoint->prefix : origin.checkpointBeside;
    Format format = origin.format;
    const bool isInFolder = format.container == Container::SavedModel;
    if (snapshot.isEdited() || path.empty() || format.container == Container::EventFile ||
        (isInFolder && (checkpoint != origin.ownCheckpoint || !fs::is_directory(path)))) {
        // Only a MetaGraph leads the runner to the checkpoint that the user keeps beside the file.
        if (format.container == Container::EventFile || (format.container == Container::GraphDef && checkpoint))
            format = {checkpoint || snapshot.metadata ? Container::MetaGraph : Container::GraphDef};
        path = folder / "model.saved";
        prefix = checkpoint && prefix.empty() ? folder / "model" : prefix;
        if (const auto saved = saveModel(snapshot, path, {format, proposeSignature(model)}); !saved)
            return failure(saved);
    }
    return nlohmann::json{{"model", fs::absolute(path).string()},
                          {"kind", toString(Format{format.container})},
                          {"is_text", format.isText},
                          {"tags", snapshot.metadata ? snapshot.metadata->tags : std::vector<std::string>()},
                          {"checkpoint", prefix.empty() ? "" : fs::absolute(prefix).string()}};
}

Result<> writeRequest(const Analysis& model, const RunRequest& request, const fs::path& folder)
{
    Result<nlohmann::json> json = describeModel(model, folder);
    if (!json)
        return failure(json);
    (*json)["runs"] = request.feeds.size();
    (*json)["inputs"] = (*json)["outputs"] = nlohmann::json::array();
    for (std::size_t run = 0; run < request.feeds.size(); ++run) {
        (*json)["inputs"].clear();
        for (const auto& [name, value] : request.feeds[run]) {
            const fs::path file = folder / fmt::format("input-{}-{}.npy", run, (*json)["inputs"].size());
            if (Result<> written =
                    encodeNpy(value).and_then([&](const Rope& content) { return writeNewFile(file, content); });
                !written)
                return fail("the file for {} {}", name, written.error().message);
            (*json)["inputs"].push_back(name);
        }
    }
    for (const Port& port : request.outputs)
        (*json)["outputs"].push_back({{"name", fmt::format("{}:{}", model.main().index[port.node].name, port.index)},
                                      {"dtype", toString(model.main().facts(port).dtype)}});
    return writeNewFile(folder / "request.json",
                        Rope(Bytes(json->dump(-1, ' ', false, nlohmann::json::error_handler_t::replace))));
}

RunResult readResult(const ProcessResult& process, const fs::path& folder)
{
    const std::vector<std::string> progress = split(trimmed(textIn(folder / "progress")), '\n');
    RunResult result{.stage = static_cast<RunResult::Stage>(std::min<std::size_t>(progress.size(), 3)),
                     .runtime = progress.empty() ? "" : progress.front(),
                     .message = textIn(folder / "error")};
    result.outputs.resize(std::max<std::size_t>(progress.size(), 2) - 2);
    if (process.ending == ProcessResult::Ending::Stopped) {
        result.ending = RunResult::Ending::TimedOut;
    } else if (!result.message.empty()) {
        result.ending = RunResult::Ending::Refused;
    } else if (!process.hasSucceeded() || result.stage < RunResult::Stage::Loaded) {
        result.ending = RunResult::Ending::Crashed;
        result.message = std::string(trimmed(
            fmt::format("{} {}. {}", process.ending == ProcessResult::Ending::Crashed ? "signal" : "exit status",
                        process.code, lastLineOf(process.errors))));
    }
    return result;
}

Result<RunResult> run(const Analysis& model, const RunRequest& request, const Runtimes& runtimes)
{
    const TemporaryFolder folder;
    const Result<ProcessResult> process = writeRequest(model, request, folder.path()).and_then([&] {
        // OpenVINO may come with a newer C++ library than the system's, which must then be the one that is loaded.
        if (model.ops().isIr())
            return runProcess({{helperProgram("graphmedic-openvino"), runtimes.openVino, folder.path()},
                               "",
                               runtimes.timeLimit,
                               runtimes.stop,
                               fs::path(runtimes.openVino).parent_path()});
        return runPython("run_tensorflow.py", folder.path(), runtimes);
    });
    if (!process)
        return failure(process);
    RunResult result = readResult(*process, folder.path());
    for (std::size_t finished = 0; finished < result.outputs.size(); ++finished) {
        for (std::size_t nth = 0; nth < request.outputs.size(); ++nth) {
            const fs::path file = folder.path() / fmt::format("output-{}-{}.npy", finished, nth);
            result.outputs[finished].emplace_back(tensorName(model.main().index, request.outputs[nth]),
                                                  decodeNpy(Bytes(textIn(file))).value_or(Tensor()));
        }
    }
    return result;
}

} // namespace

RunResult runInRuntime(const Analysis& model, const RunRequest& request, const Runtimes& runtimes)
{
    try {
        const Result<RunResult> result = run(model, request, runtimes);
        return result ? *result : RunResult{.ending = RunResult::Ending::Refused, .message = result.error().message};
    } catch (const fs::filesystem_error& error) {
        return {.ending = RunResult::Ending::Refused,
                .message = "no temporary folder could be made: " + error.code().message()};
    }
}

Result<const Target*> addTargetFromPython(const std::string& name, const Runtimes& runtimes)
{
    const TemporaryFolder folder;
    const Result<ProcessResult> process = runPython("generate.py", folder.path() / "ops", runtimes);
    const std::string ops = textIn(folder.path() / "ops");
    // It ends by printing "TensorFlow 2.18.0 writes GraphDef version 1994".
    const std::vector<std::string> words = split(process ? lastLineOf(process->output) : "", ' ');
    if (ops.empty() || words.size() < 3)
        return fail("{} has no TensorFlow that works: {}", runtimes.python,
                    process ? lastLineOf(process->errors) : process.error().message);
    return addUserTarget(name, fmt::format("{}\n{}\n{}", words[1], words.back(), ops));
}

} // namespace gm
