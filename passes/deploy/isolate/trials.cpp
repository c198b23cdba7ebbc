#include "deploy/isolate/trials.h"

#include "base/containers.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "deploy/job/job.h"

#include <algorithm>

namespace gm {
namespace {

using Outcome = Result<std::optional<Failure>>;

/// Its marks are the words of the message, without numbers, paths and the names of nodes.
Failure refusalWith(std::string text, std::string message, const Analysis& model)
{
    const auto isName = [&](const std::string& word) {
        return std::ranges::any_of(model.snapshot().graphIds(), [&](GraphId id) {
            return model.snapshot().graphs[id]->name == word || model.graph(id).index.find(word) != kNoNode;
        });
    };
    const auto isInWord = [](unsigned char symbol) {
        return std::isalnum(symbol) != 0 || contains(std::array{'_', '/', '.', '-'}, symbol);
    };
    std::ranges::replace_if(message, std::not_fn(isInWord), ' ');
    Failure refusal{std::move(text)};
    for (std::string& word : split(message, ' ')) {
        word.erase(word.find_last_not_of('.') + 1);
        if (!word.empty() && std::isalpha(static_cast<unsigned char>(word.front())) != 0 && !contains(word, "/"))
            (isName(word) ? refusal.names : refusal.marks).insert(word);
    }
    return refusal;
}

Outcome runInTarget(const Analysis& model, const VerifyOptions& options, Runners& runners, const std::string& matching)
{
    const Result<Verification> verification = verifyModel(model, nullptr, options, runners);
    if (!verification)
        return failure(verification);
    const Launch launch = launchFor(model.target(), model.snapshot().dialect, options.runtimes);
    if (verification->verdict == Verification::Verdict::NoRuntime ||
        verification->launch.stage.owner != launch.stage.owner)
        return fail("Nothing was run in {}. Name {} with --runtime.", model.target().title, launch.stage.needs);
    if (verification->verdict != Verification::Verdict::Failed)
        return std::nullopt;
    const std::string& refusal = verification->refusal;
    if (!matching.empty())
        return contains(refusal + verification->failure, matching) ? std::optional(Failure{verification->failure})
                                                                   : std::nullopt;
    return refusal.empty() ? Failure{verification->failure, {"(differs)"}}
                           : refusalWith(verification->failure, refusal, model);
}

} // namespace

bool Failure::isLike(const Failure& whole) const
{
    return marks.empty() == whole.marks.empty() && std::ranges::all_of(marks, [&](const std::string& word) {
               return whole.marks.contains(word) || whole.names.contains(word);
           });
}

Outcome runCommand(const CommandTrial& command, const Analysis& model)
{
    const TemporaryFolder folder;
    const std::filesystem::path file = folder.path() / command.fileName;
    if (const auto saved = writeModel(model, file, command.format); !saved)
        return failure(saved);
    ProcessRequest request{.command = command.words, .timeLimit = command.timeLimit};
    for (std::string& word : request.command) {
        if (const std::size_t at = word.find("{}"); at != std::string::npos)
            word.replace(at, 2, file.string());
    }
    const Result<ProcessResult> run = runProcess(std::move(request));
    if (!run)
        return fail("{} cannot be run: {}.", command.words.front(), run.error().message);
    if (run->hasSucceeded() || !contains(run->output + run->errors, command.matching))
        return std::nullopt;
    if (run->ending == ProcessResult::Ending::Stopped)
        return Failure{"The command passes its time limit.", {"(hangs)"}};
    return Failure{fmt::format("The command ends with {} {}.",
                               run->ending == ProcessResult::Ending::Crashed ? "signal" : "exit status", run->code),
                   {"(ends)"}};
}

Trial trialInTarget(VerifyOptions options, const std::string& matching)
{
    // They are for the inputs of the whole model.
    options.inputs.clear();
    return [options, matching, runners = std::make_shared<Runners>(options.runtimes)](const Analysis& model) {
        return runInTarget(model, options, *runners, matching);
    };
}

} // namespace gm
