#include "cli/commands.h"

#include "base/containers.h"
#include "base/text.h"
#include "checks/tensors/open_inputs.h"
#include "diagnosis/overview.h"
#include "formats/model_files.h"
#include "formats/origin.h"

namespace gm {
namespace {

namespace fs = std::filesystem;
using Prospect = NextRepair::Prospect;
using Words = std::vector<std::string>;

/// In the working directory, and no file's yet.
std::string freeOutputName(const Diagnosis& model, const std::string& suffix, Format format)
{
    std::string stem = stemOfModel(model.snapshot().origin->userPath());
    // It would be taken for an option.
    stem.erase(0, stem.find_first_not_of('-'));
    for (int nth = 1;; ++nth) {
        const fs::path name =
            fmt::format("{}-{}{}{}", stem, suffix, nth > 1 ? fmt::format("-{}", nth) : "", usualEndingOf(format));
        std::error_code ignored;
        if (!fs::exists(fs::symlink_status(name, ignored)) &&
            (format.container != Container::Ir || !fs::exists(fs::path(name).replace_extension(".bin"), ignored)))
            return name.string();
    }
}

/// The model and what `check` was told of it.
Words commandOnModel(const char* command, const Options& options)
{
    Words words{"graphmedic", command, options.model};
    for (const auto& [option, value] : {std::pair("--target", options.target),
                                        {"--checkpoint", options.checkpoint},
                                        {"--tags", options.tags},
                                        {"--python", options.python},
                                        {"--custom-objects", options.keras.customObjects}}) {
        if (!value.empty())
            append(words, {option, value});
    }
    if (contains(options.words, "--select-tf-ops"))
        words.emplace_back("--select-tf-ops");
    if (options.keras.trustsCode)
        words.emplace_back("--trust-code");
    for (const std::string& shape : options.inputShapes)
        append(words, {"--input-shape", shape});
    return words;
}

Words optionsToAdd(const NextRepair& next, const Diagnosis& model, const Options& options)
{
    Words words;
    for (const SizedInput& input : next.inputs) {
        if (input.chosen.hasRank())
            append(words, {"--input-shape", shapeArgument(input.name, input.chosen)});
    }
    for (const std::string& pass : next.passes)
        append(words, {"--pass", pass});
    // It cuts only a model that needs it.
    if (!options.splits &&
        (next.prospect == Prospect::Splits || (next.prospect == Prospect::Untried && maySplit(model))))
        words.emplace_back("--split");
    // It is advice if the user has not typed it.
    if (options.conversion.allowsSelectOps && !contains(options.words, "--select-tf-ops"))
        words.emplace_back("--select-tf-ops");
    if (!options.verifies && next.prospect == Prospect::Uncertain)
        words.emplace_back("--verify");
    return words;
}

Words remarksOnSizes(const NextRepair& next)
{
    if (next.inputs.empty())
        return {};
    std::map<std::string, Shape> withoutRank;
    bool hasExamples = false;
    for (const SizedInput& input : next.inputs) {
        if (!input.chosen.hasRank())
            withoutRank[input.name];
        else if (input.chosen.rank() > 0 && input.chosen != input.declared.withDim(0, input.chosen.dim(0)))
            hasExamples = true;
    }
    if (!withoutRank.empty())
        return {fmt::format("{}. Give {}.", next.sentenceOnSizes(), shapeOptionsFor(withoutRank))};
    return {next.sentenceOnSizes() + (hasExamples ? ". The sizes below are examples: put in your own." : ".")};
}

Advice adviceOnFailure(const NextRepair& next, const Diagnosis& model)
{
    if (next.needsCheckpoint)
        return {{"The variables have no values. Give them with --checkpoint PREFIX."}};
    Advice advice;
    if (contains(next.inputs, Shape(), &SizedInput::chosen))
        return {remarksOnSizes(next)};
    const char* lead = next.inputs.empty() ? "No repair helps" : "Even with fixed input shapes, no repair helps";
    // The list above has said it.
    if (groupByKindOfCause(model.snapshot(), model.findings).size() == 1 && next.blockers.size() == 1 &&
        next.blockers.front().starts_with(model.findings.front().cause)) {
        advice.lines.push_back(fmt::format("{}.", lead));
    } else {
        advice.lines.push_back(fmt::format("{} with:", lead));
        for (const std::string& blocker : next.blockers)
            advice.lines.push_back("  " + blocker);
    }
    if (!next.check.empty()) {
        advice.lines.emplace_back("Next, read what can be done by hand:");
        advice.command = {"graphmedic", "checks", next.check};
    }
    return advice;
}

/// The command line without each `--pass NAME` of that name, in either spelling and with any arguments.
Words withoutPass(const Words& command, const std::string& name)
{
    constexpr std::string_view kJoined = "--pass=";
    const auto namesIt = [&](std::string_view call) { return call.substr(0, call.find(':')) == name; };
    Words kept;
    for (const std::string& word : command) {
        if (!kept.empty() && kept.back() == "--pass" && namesIt(word))
            kept.pop_back();
        else if (!word.starts_with(kJoined) || !namesIt(word.substr(kJoined.size())))
            kept.push_back(word);
    }
    return kept;
}

/// `command` is that of a repair without what `next` adds.
Advice adviceOn(const Review& review, Words command, const Words& added)
{
    const NextRepair& next = *review.next;
    if (next.prospect == Prospect::Fails)
        return adviceOnFailure(next, review.diagnosis);
    Advice advice{remarksOnSizes(next), std::move(command)};
    append(advice.command, added);
    for (const std::string& caveat : next.caveats)
        advice.lines.push_back(caveat + ".");
    if (next.fixesBatch)
        advice.lines.emplace_back("The open batch will become 1, since the target cannot do otherwise.");
    if (next.maySplitInstead)
        advice.lines.emplace_back("If the run fails, --split is the way: it leaves what is in doubt to the host.");
    if (!next.dropped.empty())
        advice.lines.push_back(fmt::format("{} does not fit this model, so leave it out.", next.dropped));
    // In the order of NextRepair::Prospect.
    constexpr std::array kLeads{
        "Next, try the repairs; that has not been done to the end:",
        "Next, repair it; in a trial, this left no errors:",
        "Next, repair it and ask your runtime, since only a run can tell:", "Next, write the parts:"};
    advice.lines.emplace_back(kLeads.at(static_cast<std::size_t>(next.prospect)));
    return advice;
}

} // namespace

Advice adviceAfterCheck(const Review& review, const Options& options)
{
    const Diagnosis& model = review.diagnosis;
    if (const Finding* run = findingOfRun(model); run != nullptr && run->severity == Severity::Error) {
        Advice advice{{"Next, run it again and find where it goes wrong:"}, commandOnModel("verify", options)};
        advice.command.emplace_back("--locate");
        return advice;
    }
    if (!review.next)
        return {};
    Words command = commandOnModel("repair", options);
    append(command,
           {"-o", freeOutputName(model, options.target.empty() ? "repaired" : options.target, review.next->format)});
    return adviceOn(review, std::move(command), optionsToAdd(*review.next, model, options));
}

Advice adviceAfterRepair(const Review& review, const Options& options)
{
    if (!review.next)
        return {};
    const Words added = optionsToAdd(*review.next, review.diagnosis, options);
    const std::string& dropped = review.next->dropped;
    const Words command = dropped.empty() ? options.words : withoutPass(options.words, dropped);
    // A script is named by its file, and not as its pass is.
    if (command == options.words && (!dropped.empty() || (added.empty() && review.next->prospect != Prospect::Fails)))
        return {};
    return adviceOn(review, command, added);
}

} // namespace gm
