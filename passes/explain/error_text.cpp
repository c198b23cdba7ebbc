#include "explain/error_text.h"

#include "analysis/analysis.h"
#include "base/text.h"

#include <algorithm>
#include <cctype>

namespace gm {
namespace {

bool isNameCharacter(char symbol)
{
    return std::isalnum(static_cast<unsigned char>(symbol)) != 0 ||
           std::string_view("_./->").find(symbol) != std::string_view::npos;
}

/// Tries the name without one leading scope after another.
std::optional<NodeRef> findNode(const Analysis& analysis, const std::vector<GraphId>& graphs, std::string_view name)
{
    while (true) {
        for (const GraphId graph : graphs) {
            if (const NodeId node = analysis.graph(graph).index.find(name); node != kNoNode)
                return NodeRef{graph, node};
        }
        const std::size_t slash = name.find('/');
        if (slash == std::string_view::npos || slash == 0)
            return std::nullopt;
        name.remove_prefix(slash + 1);
    }
}

/// Plain words such as "input" or "add" are node names too, so a name needs a sign that it is meant as one.
int signsOfBeingAName(std::string_view before, std::string_view word, std::string_view after)
{
    const bool isQuoted = before.ends_with('\'') || before.ends_with('"');
    if (isQuoted)
        before.remove_suffix(1);
    if (before.ends_with("File ") || before.ends_with("attr ") || before.ends_with("op: ") || before.ends_with('\\'))
        return 0;
    for (const std::string_view lead :
         {"node ", "Node ", "Node: ", "operation ", "layer ", "tensor ", "Tensor ", "value ", "variable "}) {
        if (before.ends_with(lead))
            return lead.ends_with("ode ") || lead.ends_with("ode: ") || isQuoted ? 3 : 2;
    }
    const bool isTensor =
        after.size() > 1 && after[0] == ':' && std::isdigit(static_cast<unsigned char>(after[1])) != 0;
    return isQuoted || isTensor || word.find('/') != std::string_view::npos ? 1 : 0;
}

} // namespace

ErrorText::ErrorText(std::string_view text)
{
    // Terminals and forums wrap lines anywhere there is a space.
    for (const char symbol : text) {
        const bool isSpace = std::isspace(static_cast<unsigned char>(symbol)) != 0;
        if (!isSpace || !m_text.ends_with(' '))
            m_text += isSpace ? ' ' : symbol;
    }
}

std::vector<NodeRef> ErrorText::namedNodes(const Analysis& analysis) const
{
    std::vector<GraphId> graphs = analysis.snapshot().graphIds();
    std::ranges::stable_partition(
        graphs, [&](GraphId id) { return id != kMainGraph && contains(analysis.snapshot().graphs[id]->name); });

    std::vector<std::pair<int, NodeRef>> found;
    const std::string_view text = m_text;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        for (end = start; end < text.size() && isNameCharacter(text[end]);)
            ++end;
        std::string_view word = text.substr(start, end - start);
        const int signs = signsOfBeingAName(text.substr(0, start), word, text.substr(end));
        while (word.ends_with('.'))
            word.remove_suffix(1);
        if (const std::optional<NodeRef> node =
                signs > 0 && !word.empty() ? findNode(analysis, graphs, word) : std::nullopt)
            found.emplace_back(signs, *node);
    }
    std::ranges::stable_sort(found, std::greater(), &std::pair<int, NodeRef>::first);
    std::vector<NodeRef> nodes;
    nodes.reserve(found.size());
    for (const auto& [signs, node] : found)
        nodes.push_back(node);
    return nodes;
}

} // namespace gm
