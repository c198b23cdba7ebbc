// The commands that describe the program itself. With --markdown they print the manual's reference pages.

#include "cli/commands.h"

#include "base/text.h"
#include "pipeline/pipeline.h"
#include "script/user_passes.h"
#include "verify/runtime.h"

#include <algorithm>
#include <ostream>

namespace gm {
namespace {

std::string checkLinks(const Pass& pass)
{
    std::vector<std::string> links;
    links.reserve(pass.checks.size());
    for (const std::string& check : pass.checks)
        links.push_back(fmt::format("[{0}](checks.md#{0})", check));
    return join(links);
}

void printPassPage(std::ostream& out)
{
    out << "# Passes\n\n"
           "`graphmedic passes --markdown` writes this page. `repair` applies the automatic passes wherever a finding\n"
           "offers them; ask for any pass with `--pass NAME:KEY=VALUE,...`. `graphmedic passes NAME` prints its "
           "script.\nA pass is for TensorFlow graphs unless it says otherwise.\n";
    for (const Pass& pass : builtInPasses()) {
        out << fmt::format("\n## {}\n\n{}\n\n- Results: {}.\n", pass.name, pass.summary,
                           describeExactness(pass.exactness, pass.condition));
        if (pass.dialect != Dialect::TensorFlow)
            out << (pass.dialect ? "- For IR.\n" : "- For TensorFlow graphs and IR.\n");
        if (!pass.checks.empty())
            out << fmt::format("- {} {}.\n", pass.isAutomatic ? "Automatic for" : "Offered by", checkLinks(pass));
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
    for (const std::string_view name : checkNames())
        out << "\n## " << name << "\n\n" << helpOn(name);
}

} // namespace

Result<int> runPasses(const Options& options, const Console& console)
{
    if (!options.topic.empty()) {
        return findAnyPass(options.topic).map([&](const Pass& pass) {
            console.out << pass.source;
            return kNoErrors;
        });
    }
    if (options.isMarkdown) {
        printPassPage(console.out);
        return kNoErrors;
    }
    UserPasses all = loadUserPasses();
    for (const std::string& problem : all.problems)
        console.tell("warning: " + problem);
    all.passes.insert(all.passes.begin(), builtInPasses().begin(), builtInPasses().end());
    for (const Pass& pass : all.passes) {
        console.line("{} ({}{})", pass.name, describeExactness(pass.exactness, pass.condition),
                     pass.isAutomatic ? "; automatic" : "");
        console.line("    {}", pass.summary);
        for (const PassParameter& parameter : pass.parameters)
            console.line("    {}: {}", parameter.name, parameter.help);
    }
    return kNoErrors;
}

Result<int> runChecksList(const Options& options, const Console& console)
{
    const std::vector<std::string_view> names = checkNames();
    if (!options.topic.empty() && std::ranges::count(names, options.topic) == 0)
        return fail(R"(There is no check "{}". "graphmedic checks" lists them.)", options.topic);
    if (!options.topic.empty()) {
        console.out << helpOn(options.topic);
    } else if (options.isMarkdown) {
        printCheckPage(console.out);
    } else {
        for (const std::string_view name : names)
            console.line("{:<24}{}", name, helpOn(name).substr(0, helpOn(name).find('\n')));
    }
    return kNoErrors;
}

Result<int> runTargets(const Options& options, const Console& console)
{
    if (const auto added = options.topic.empty() ? nullptr : addTargetFromPython(options.topic, {options.python});
        !added)
        return failure(added);
    for (const Target& target : targets())
        console.line("{:<14} {}{}{}{}", target.name, target.title, target.caveat.empty() ? "" : ", ", target.caveat,
                     &target == &defaultTarget(target.dialect) ? " (default)" : "");
    console.line("{:<14} {}", eitherMyriad().name, eitherMyriad().title);
    return kNoErrors;
}

} // namespace gm
