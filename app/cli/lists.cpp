// The commands that describe the program itself. With --markdown they print the manual's reference pages.

#include "base/containers.h"
#include "base/text.h"
#include "cli/commands.h"
#include "diagnosis/help.h"
#include "pipeline/pipeline.h"
#include "script/library.h"

#include <algorithm>
#include <map>
#include <ostream>
#include <utility>

namespace gm {
namespace {

/// With their rules, and followed by those of the targets.
UserPasses wholePasses(const Library& library)
{
    UserPasses all = library.allRules();
    all.passes.insert(all.passes.begin(), builtInPasses().begin(), builtInPasses().end());
    for (const Pass& whole : builtInRewrites())
        *std::ranges::find(all.passes, whole.name, &Pass::name) = whole;
    return all;
}

/// Its faults, or its rewrites.
std::string describeRules(const Pass& pass, bool areFaults)
{
    std::vector<std::string> names;
    for (const Rule& rule : pass.rules) {
        const std::string name = rule.isFault || rule.op == rule.name ? rule.name : rule.op + " as " + rule.name;
        if (rule.isFault == areFaults)
            names.push_back(rule.exactness == pass.exactness ? name
                                                             : fmt::format("{} ({})", name, toString(rule.exactness)));
    }
    std::ranges::sort(names);
    return join(names);
}

struct HelpTopic {
    std::string name;
    std::string help;
    /// Empty for a check in C++.
    std::string target;
};

/// The checks, and then the faults of each target's rules with their groups.
std::vector<HelpTopic> helpTopics(const Library& library)
{
    std::vector<HelpTopic> topics;
    for (const std::string_view name : checkNames())
        topics.push_back({std::string(name), helpOn(name)});
    for (const Pass& pass : library.allRules().passes) {
        const TargetPtr target = library.targets().find(pass.target).value();
        std::map<std::string, std::vector<std::string>> groups;
        for (const Rule& rule : pass.rules) {
            if (!rule.isFault || rule.ordinal > 0)
                continue;
            const std::string help = helpOn({.check = rule.name, .help = rule.help}, target.get());
            topics.push_back({rule.name, fmt::format("{}.\n\n{}", rule.cause.view(), help), pass.target});
            if (!rule.group.empty())
                groups[rule.group].push_back(rule.name);
        }
        std::erase_if(groups, [&](const auto& group) { return contains(pass.rules, group.first, &Rule::name); });
        for (const auto& [name, members] : groups)
            topics.push_back({name,
                              fmt::format("{}\nIt is the group of {}.\n", helpOn(name, target.get()), join(members)),
                              pass.target});
    }
    return topics;
}

void printPassPage(std::ostream& out)
{
    out << "# Passes\n\n"
           "`graphmedic passes --markdown` writes this page. `repair` applies the automatic passes wherever a finding\n"
           "offers them; ask for any pass with `--pass NAME:KEY=VALUE,...`. `graphmedic passes NAME` prints its "
           "script.\nA pass is for TensorFlow graphs unless it says otherwise.\n";
    const auto linkTo = [](const std::string& check) { return fmt::format("[{0}](checks.md#{0})", check); };
    for (const Pass& pass : wholePasses(Library()).passes) {
        out << fmt::format("\n## {}\n\n*{}.* {}\n\n- Results: {}.\n", pass.name, pass.title, pass.summary,
                           describeExactness(pass.exactness, pass.condition));
        if (pass.dialect != Dialect::TensorFlow)
            out << (pass.dialect ? "- For IR.\n" : "- For TensorFlow graphs and IR.\n");
        if (const std::string names = describeRules(pass, false); !names.empty())
            out << fmt::format("- Rewrites {}.\n", names);
        if (!pass.target.empty() && pass.hasRules)
            out << fmt::format("- Has the [rules of {0}](checks.md#rules-of-{0}), with their fixes.\n", pass.target);
        if (!pass.offeringChecks().empty())
            out << fmt::format("- {} {}.\n", pass.isAutomatic ? "Automatic for" : "Offered by",
                               join(mapped(pass.offeringChecks(), linkTo)));
        if (!pass.repairs.empty())
            out << fmt::format("- Repairs `{}`.\n", join(pass.repairs, "`, `"));
        for (const PassParameter& parameter : pass.parameters)
            out << fmt::format("- `{}` ({}{}): {}.\n", parameter.name, parameter.kind,
                               parameter.isRequired ? ", required" : "", parameter.help);
    }
}

void printCheckPage(std::ostream& out)
{
    out << "# Checks\n\n"
           "`graphmedic checks --markdown` writes this page, from the help that the window shows. An *error* is sure "
           "to\n"
           "make the target refuse the model or fail on running it. A *warning* depends on the host or on intent.\n";
    std::string section;
    for (const auto& [name, help, target] : helpTopics(Library())) {
        if (std::exchange(section, target) != target)
            out << "\n## Rules of " << target << '\n';
        out << (target.empty() ? "\n## " : "\n### ") << name << "\n\n" << help;
    }
}

} // namespace

int runPasses(const Options& options, Console& console)
{
    if (!options.topic.empty()) {
        console.out << orEnd(options.library->readPass(options.topic)).source;
        return kNoErrors;
    }
    if (options.isMarkdown) {
        printPassPage(console.out);
        return kNoErrors;
    }
    UserPasses all = wholePasses(*options.library);
    append(all.passes, options.library->userPasses().passes);
    append(all.problems, options.library->userPasses().problems);
    for (const std::string& problem : all.problems)
        console.tell("warning: " + problem);
    if (options.isJson) {
        printPassesJson(console, all.passes);
        return kNoErrors;
    }
    for (const Pass& pass : all.passes) {
        console.line("{} ({}{})", pass.name, describeExactness(pass.exactness, pass.condition),
                     pass.isAutomatic ? "; automatic" : "");
        if (!pass.summary.empty())
            console.line("    {}", pass.summary);
        for (const bool areFaults : {false, true}) {
            if (const std::string names = describeRules(pass, areFaults); !names.empty())
                console.line("    {}: {}", areFaults ? "Faults" : "Rewrites", names);
        }
        for (const PassParameter& parameter : pass.parameters)
            console.line("    {}: {}", parameter.name, parameter.help);
    }
    return kNoErrors;
}

int runChecksList(const Options& options, Console& console)
{
    if (options.isMarkdown && options.topic.empty()) {
        printCheckPage(console.out);
        return kNoErrors;
    }
    bool isFound = options.topic.empty();
    for (const auto& [name, help, target] : helpTopics(*options.library)) {
        if (options.topic.empty())
            console.line("{:<35} {}", name, help.substr(0, help.find('\n')));
        else if (name == options.topic)
            console.out << (std::exchange(isFound, true) ? "\n" : "") << help;
    }
    if (!isFound)
        throw CannotWork(R"(There is no check "{}". "graphmedic checks" lists them.)", options.topic);
    return kNoErrors;
}

} // namespace gm
