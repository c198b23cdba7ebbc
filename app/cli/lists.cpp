// The commands that describe the program itself. With --markdown they print the manual's reference pages.

#include "cli/commands.h"

#include "base/text.h"
#include "cli/json_output.h"
#include "diagnosis/help.h"
#include "pipeline/pipeline.h"
#include "script/library.h"

#include <algorithm>
#include <ostream>

namespace gm {
namespace {

std::string checkLinks(const Pass& pass)
{
    std::vector<std::string> links;
    for (const std::string& check : pass.offeringChecks())
        links.push_back(fmt::format("[{0}](checks.md#{0})", check));
    return join(links);
}

/// With their rules.
std::vector<Pass> wholeBuiltInPasses()
{
    std::vector<Pass> passes = builtInPasses();
    for (const Pass& whole : builtInRewrites())
        *std::ranges::find(passes, whole.name, &Pass::name) = whole;
    return passes;
}

std::string describeRules(const Pass& pass)
{
    std::vector<std::string> names;
    names.reserve(pass.rules.size());
    for (const Rule& rule : pass.rules)
        names.push_back(rule.name +
                        (rule.exactness == pass.exactness ? "" : fmt::format(" ({})", toString(rule.exactness))));
    std::ranges::sort(names);
    return join(names);
}

void printPassPage(std::ostream& out)
{
    out << "# Passes\n\n"
           "`graphmedic passes --markdown` writes this page. `repair` applies the automatic passes wherever a finding\n"
           "offers them; ask for any pass with `--pass NAME:KEY=VALUE,...`. `graphmedic passes NAME` prints its "
           "script.\nA pass is for TensorFlow graphs unless it says otherwise.\n";
    for (const Pass& pass : wholeBuiltInPasses()) {
        out << fmt::format("\n## {}\n\n*{}.* {}\n\n- Results: {}.\n", pass.name, pass.title, pass.summary,
                           describeExactness(pass.exactness, pass.condition));
        if (pass.dialect != Dialect::TensorFlow)
            out << (pass.dialect ? "- For IR.\n" : "- For TensorFlow graphs and IR.\n");
        if (pass.hasRules)
            out << fmt::format("- Rewrites {}.\n", describeRules(pass));
        if (!pass.offeringChecks().empty())
            out << fmt::format("- {} {}.\n", pass.isAutomatic ? "Automatic for" : "Offered by", checkLinks(pass));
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
    for (const std::string_view name : checkNames())
        out << "\n## " << name << "\n\n" << helpOn(name);
}

} // namespace

Result<int> runPasses(const Options& options, const Console& console)
{
    if (!options.topic.empty()) {
        return options.library->readPass(options.topic).map([&](const Pass& pass) {
            console.out << pass.source;
            return kNoErrors;
        });
    }
    if (options.isMarkdown) {
        printPassPage(console.out);
        return kNoErrors;
    }
    UserPasses all = options.library->userPasses();
    for (const std::string& problem : all.problems)
        console.tell("warning: " + problem);
    const std::vector<Pass> builtIn = wholeBuiltInPasses();
    all.passes.insert(all.passes.begin(), builtIn.begin(), builtIn.end());
    if (options.isJson) {
        printPassesJson(console, all.passes);
        return kNoErrors;
    }
    for (const Pass& pass : all.passes) {
        console.line("{} ({}{})", pass.name, describeExactness(pass.exactness, pass.condition),
                     pass.isAutomatic ? "; automatic" : "");
        if (!pass.summary.empty())
            console.line("    {}", pass.summary);
        if (pass.hasRules)
            console.line("    Rules: {}", describeRules(pass));
        for (const PassParameter& parameter : pass.parameters)
            console.line("    {}: {}", parameter.name, parameter.help);
    }
    return kNoErrors;
}

Result<int> runChecksList(const Options& options, const Console& console)
{
    if (!options.topic.empty()) {
        for (const TargetPtr& target : options.library->targets().all()) {
            if (const std::string help = helpOn(options.topic, target.get()); !help.empty()) {
                console.out << help;
                return kNoErrors;
            }
        }
        return fail(R"(There is no check "{}". "graphmedic checks" lists them.)", options.topic);
    }
    if (options.isMarkdown) {
        printCheckPage(console.out);
    } else {
        for (const std::string_view name : checkNames())
            console.line("{:<24}{}", name, helpOn(name).substr(0, helpOn(name).find('\n')));
    }
    return kNoErrors;
}

} // namespace gm
