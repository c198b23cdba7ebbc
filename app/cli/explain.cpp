#include "cli/commands.h"

#include <iostream>
#include <iterator>

namespace gm {

int runExplain(const Options& options, Console& console)
{
    const std::shared_ptr<const Analysis> opened = openAndAnalyse(options, console);
    const Analysis& analysis = *opened;
    const std::string text =
        options.errorText == "-" ? std::string(std::istreambuf_iterator<char>(std::cin), {}) : options.errorText;
    const Explanation explanation = explainError(opened, options.library, text);
    if (options.isJson) {
        printExplainJson(console, analysis, explanation);
        return kNoErrors;
    }
    if (explanation.node != kNoNode) {
        const Node& node = analysis.graph(explanation.graph).index[explanation.node];
        console.line("The message is about {} ({}).", node.name, node.op);
    }
    if (explanation.target != analysis.target().name)
        console.line("It comes from a runtime like {0}: use --target {0}.", explanation.target);
    printFindings(console, *options.library, analysis.snapshot(), explanation.causes);
    if (!explanation.advice.empty())
        console.print(explanation.advice);
    return kNoErrors;
}

} // namespace gm
