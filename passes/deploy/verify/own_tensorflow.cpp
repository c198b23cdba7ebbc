#include "deploy/verify/own_tensorflow.h"

#include "base/embedded.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"

namespace gm {
namespace fs = std::filesystem;

EmbeddedFiles embeddedRunners();

namespace {

std::string_view lastLineOf(std::string_view text)
{
    text = trimmed(text);
    return text.substr(text.rfind('\n') + 1);
}

} // namespace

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
        .and_then([&](const TargetPtr& added) { return rememberRuntime(name, python).map([&] { return added; }); });
}

} // namespace gm
