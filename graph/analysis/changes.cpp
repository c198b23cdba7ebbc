#include "analysis/changes.h"

#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace gm {
namespace {

void compareGraphs(GraphId id, const Graph& before, const Graph& after, std::vector<Change>& changes)
{
    for (NodeId node = 0; node < std::max(before.nodes.idLimit(), after.nodes.idLimit()); ++node) {
        const Node* was = before.nodes.find(node);
        const Node* is = after.nodes.find(node);
        if (was == is)
            continue;
        if (was == nullptr)
            changes.push_back({ChangeKind::Added, id, node, is->name});
        else if (is == nullptr)
            changes.push_back({ChangeKind::Removed, id, node, was->name});
        else if (!(*was == *is))
            changes.push_back({ChangeKind::Changed, id, node, is->name});
    }
}

std::string inputsOf(const Node& node)
{
    std::vector<std::string> names;
    names.reserve(node.inputs.size());
    for (const Input& input : node.inputs)
        names.push_back(toString(input));
    return "(" + join(names) + ")";
}

std::string valueOf(const Node& node, std::string_view attribute)
{
    const Attr* value = node.attrs.find(attribute);
    return value != nullptr ? toString(*value) : "";
}

} // namespace

std::vector<Change> changesBetween(const Snapshot& before, const Snapshot& after)
{
    std::vector<Change> changes;
    for (const GraphId id : before.graphIds()) {
        if (!after.graphs[id])
            changes.push_back({ChangeKind::Removed, id, kNoNode, before.graphs[id]->name});
        else if (before.graphs[id] != after.graphs[id])
            compareGraphs(id, *before.graphs[id], *after.graphs[id], changes);
    }
    return changes;
}

std::string summarize(const std::vector<Change>& changes)
{
    std::vector<std::string> parts;
    const auto functions = std::ranges::count(changes, kNoNode, &Change::node);
    for (const auto& [kind, verb] : {std::pair(ChangeKind::Changed, "changed"), std::pair(ChangeKind::Added, "added"),
                                     std::pair(ChangeKind::Removed, "removed")}) {
        const auto count =
            std::ranges::count(changes, kind, &Change::kind) - (kind == ChangeKind::Removed ? functions : 0);
        if (count > 0)
            parts.push_back((parts.empty() ? counted(count, "node") : std::to_string(count)) + " " + verb);
    }
    if (functions > 0)
        parts.push_back(counted(functions, "function") + " removed");
    return parts.empty() ? "no change" : join(parts);
}

std::vector<std::string> describe(const Change& change, const Snapshot& before, const Snapshot& after)
{
    if (change.node == kNoNode)
        return {"function"};
    if (change.kind != ChangeKind::Changed) {
        const Node& node = (change.kind == ChangeKind::Added ? after : before).graphs[change.graph]->nodes[change.node];
        return {node.op + inputsOf(node)};
    }
    return describeDifferences(before.graphs[change.graph]->nodes[change.node],
                               after.graphs[change.graph]->nodes[change.node]);
}

std::vector<std::string> describeDifferences(const Node& was, const Node& is)
{
    std::vector<std::string> lines;
    const auto add = [&](std::string_view what, const std::string& from, const std::string& to) {
        lines.push_back(fmt::format("{}: {} → {}", what, from.empty() ? "none" : from, to.empty() ? "none" : to));
    };
    if (was.name != is.name)
        add("name", was.name, is.name);
    if (was.op != is.op)
        add("op", was.op, is.op);
    if (was.inputs != is.inputs)
        add("inputs", inputsOf(was), inputsOf(is));
    if (was.device != is.device)
        add("device", was.device, is.device);
    for (const Attribute& attribute : was.attrs) {
        if (!(attribute.value == is.attrs[attribute.name]))
            add(attribute.name, toString(attribute.value), valueOf(is, attribute.name));
    }
    for (const Attribute& attribute : is.attrs) {
        if (was.attrs.find(attribute.name) == nullptr)
            add(attribute.name, "", toString(attribute.value));
    }
    return lines;
}

} // namespace gm
