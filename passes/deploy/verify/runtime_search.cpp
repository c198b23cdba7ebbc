#include "deploy/verify/runtime_search.h"

#include "base/containers.h"
#include "base/embedded.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "deploy/verify/installations.h"

namespace gm {

EmbeddedFiles embeddedRunners();

namespace {

/// The target whose runtime the stage runs in.
const Target& ownerOf(const TargetStage& stage, const Target& target)
{
    const Target* owner = stage.target ? stage.target.get() : &target;
    while (!owner->runtimeName && owner->base)
        owner = owner->base.get();
    return *owner;
}

std::string nameOf(const TargetStage& stage, const Target& target)
{
    return stage.runtime.empty() ? ownerOf(stage, target).name : stage.runtime;
}

bool isRelease(const TargetStage& stage, const Target& owner, const std::string& version)
{
    return !version.empty() && (!stage.runtime.empty() || isTargetItself(owner, version));
}

/// Those that the user has chosen for something else come first.
std::vector<Candidate> programsFor(const TargetStage& stage, const Target& owner, const Runtimes& runtimes,
                                   const std::filesystem::path& model)
{
    std::vector<Candidate> chosen;
    if (!stage.program.empty() && !runtimes.openVino.empty())
        chosen.push_back({runtimes.openVino, true});
    if (stage.program.empty()) {
        for (const std::string& python :
             {runtimes.python, rememberedAs(owner.name, runtimes), rememberedAs(defaultTarget()->name, runtimes)}) {
            if (std::error_code ignored; !python.empty() && !std::filesystem::is_directory(python, ignored))
                chosen.push_back({python, true});
        }
    }
    return candidatesFor(stage, std::move(chosen), model);
}

/// Each with whether the user has chosen it in some way.
std::vector<std::pair<Launch, bool>> launchesToTry(const Launch& usual, const Target& owner, const Runtimes& runtimes,
                                                   const std::filesystem::path& model)
{
    std::vector<std::pair<Launch, bool>> launches;
    const auto add = [&](const std::vector<Candidate>& programs, const std::string& location) {
        for (const Candidate& program : programs) {
            Launch& launch = launches.emplace_back(usual, program.isChosen).first;
            launch.runtime = program.path;
            launch.location = location;
        }
    };
    if (!usual.stage.usesPythonOfBase || !owner.base || owner.base->stages.empty()) {
        add(programsFor(usual.stage, owner, runtimes, model), "");
        return launches;
    }
    const std::vector<Candidate> pythons = programsFor(owner.base->stages.front(), *owner.base, runtimes, model);
    if (!usual.location.empty()) {
        add(pythons, usual.location);
        return launches;
    }
    // The Python may have the package itself.
    if (!pythons.empty())
        add({pythons.front()}, "");
    for (const Candidate& folder : installedFor(usual.stage, model))
        add(pythons, folder.path);
    return launches;
}

} // namespace

struct RuntimeSearch::Answer {
    enum class Fit : std::uint8_t { Untried, Silent, OtherRelease, Release, Best };

    Launch launch;
    Fit fit = Fit::Untried;
    RunResult result;
    std::optional<Runners> started;
};

RuntimeSearch::Answer RuntimeSearch::search(const Launch& usual, const Target& target, const Runtimes& runtimes) const
{
    using enum Answer::Fit;
    const Target& owner = ownerOf(usual.stage, target);
    Runtimes plain = runtimes;
    plain.search = nullptr;
    // What this search has found is as good as remembered.
    for (const auto& [name, launch] : m_found)
        plain.remembered[name] = launch.runtime;
    Answer best{usual};
    for (const auto& [launch, isChosen] : launchesToTry(usual, owner, plain, m_model)) {
        if (best.fit == Best || (runtimes.stop != nullptr && *runtimes.stop))
            break;
        Answer answer{launch, Silent, {}, Runners(plain)};
        answer.result = answer.started->ask(launch);
        const std::string& version = answer.result.runtime;
        // The rules were measured in the release that the title names.
        const bool isPreferred = isChosen || !owner.runtimeName.value_or("").ends_with('+') ||
                                 (version + ".").starts_with(owner.title + ".");
        if (isRelease(usual.stage, owner, version))
            answer.fit = isPreferred ? Best : Release;
        else if (!version.empty())
            answer.fit = launch.runtime == runtimes.python ? Best : OtherRelease;
        if (answer.fit > best.fit)
            best = std::move(answer);
    }
    return best;
}

Launch RuntimeSearch::complete(const Launch& usual, const Target& target, const Runtimes& runtimes)
{
    // A mistyped --python is to be reported, and not made up for.
    if (std::error_code ignored; usual.runtime == runtimes.python && contains(runtimes.python, "/") &&
                                 !std::filesystem::exists(runtimes.python, ignored))
        return usual;
    const std::string name = nameOf(usual.stage, target);
    if (!m_found.contains(name)) {
        Answer answer = search(usual, target, runtimes);
        const Launch& found = m_found[name] = answer.launch;
        if (answer.started)
            m_started.push_back(*std::move(answer.started));
        // Failing to keep them costs only the next search.
        if (answer.fit >= Answer::Fit::Release) {
            if (found.location != usual.location)
                std::ignore = rememberRuntime(name, found.location);
            const std::string& holder = found.location.empty() ? name : ownerOf(usual.stage, target).base->name;
            if (found.runtime != runtimes.python && rememberedAs(holder, runtimes).empty())
                std::ignore = rememberRuntime(holder, found.runtime);
        }
    }
    Launch launch = usual;
    launch.runtime = m_found[name].runtime;
    launch.location = m_found[name].location;
    return launch;
}

std::string NeededRuntime::title() const
{
    return stage->runtime.empty() ? target->title
                                  : fmt::format("{} ({})", target->title, name().substr(name().find('/') + 1));
}

bool NeededRuntime::isMetBy(const std::string& version) const
{
    return isRelease(*stage, *target, version);
}

std::vector<NeededRuntime> ownRuntimesOf(const TargetPtr& target)
{
    std::vector<NeededRuntime> all;
    for (const TargetStage& stage : target->stages) {
        const NeededRuntime needed{target, &stage};
        if (target->runtimeName && !stage.target && !contains(all, needed.name(), &NeededRuntime::name))
            all.push_back(needed);
    }
    return all;
}

std::vector<NeededRuntime> runtimesToRun(const TargetPtr& target, Dialect dialect)
{
    std::vector<TargetPtr> owners{defaultTarget(dialect)};
    for (const TargetStage* stage : target->stagesFor(dialect))
        owners.insert(owners.end(), {stage->usesPythonOfBase ? target->base : nullptr, stage->target});
    owners.push_back(target);
    std::vector<NeededRuntime> all;
    for (const TargetPtr& owner : owners) {
        if (owner && !contains(all, owner, &NeededRuntime::target))
            append(all, ownRuntimesOf(owner));
    }
    return all;
}

FoundRuntime findRuntime(const NeededRuntime& needed, const Runtimes& runtimes)
{
    Runtimes plain = runtimes;
    plain.search = nullptr;
    RuntimeSearch::Answer answer{launchOfStage(*needed.target, *needed.stage, plain)};
    if (answer.launch.isChosen)
        answer.result = Runners(plain).ask(answer.launch);
    else
        answer =
            RuntimeSearch(runtimes.search ? runtimes.search->m_model : "").search(answer.launch, *needed.target, plain);
    const auto& [launch, fit, result, started] = answer;
    return {launch.location.empty() ? launch.runtime : launch.location, result.runtime,
            result.runtime.empty() ? result.message : ""};
}

Result<TargetPtr> addTargetFromPython(const TargetRegistry& targets, const std::string& name, const Runtimes& runtimes)
{
    const TemporaryFolder folder;
    const std::filesystem::path script = folder.path() / "graphmedic_signatures.py";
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
