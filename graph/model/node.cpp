#include "model/node.h"

#include "base/text.h"

namespace gm {

Input parseInput(std::string_view text)
{
    if (text.starts_with('^'))
        return {std::string(text.substr(1)), kControlPort};
    const std::size_t colon = text.rfind(':');
    if (colon != std::string_view::npos) {
        const std::optional<std::int64_t> port = parseInteger(text.substr(colon + 1));
        if (port && text[colon + 1] != '-' && *port <= INT32_MAX)
            return {std::string(text.substr(0, colon)), static_cast<int>(*port)};
    }
    return {std::string(text)};
}

Input parseFunctionInput(std::string_view text)
{
    Input input = parseInput(text);
    const std::size_t colon = input.node.find(':');
    if (input.isControl() || colon == std::string::npos || colon + 1 == input.node.size())
        return input;
    if (input.node.size() == text.size())
        input.port = kWholeOutput;
    input.outputName = input.node.substr(colon + 1);
    input.node.resize(colon);
    return input;
}

std::string toString(const Input& input)
{
    if (input.isControl())
        return "^" + input.node;
    if (input.outputName.empty())
        return input.port == 0 ? input.node : input.node + ":" + std::to_string(input.port);
    const std::string output = input.node + ":" + input.outputName;
    return input.port == kWholeOutput ? output : output + ":" + std::to_string(input.port);
}

bool operator==(const Node& left, const Node& right)
{
    return left.name == right.name && left.op == right.op && left.role == right.role && left.device == right.device &&
           left.inputs == right.inputs && left.attrs == right.attrs;
}

std::optional<std::string_view> colocatedName(const Attr& item)
{
    const std::string* entry = item.string();
    if (entry == nullptr || !entry->starts_with(kColocationPrefix))
        return std::nullopt;
    return std::string_view(*entry).substr(kColocationPrefix.size());
}

std::vector<const FunctionRef*> functionRefs(const Node& node)
{
    std::vector<const FunctionRef*> refs;
    for (const Attribute& attribute : node.attrs) {
        for (const Attr& value : attribute.value.isList() ? attribute.value.items() : std::span(&attribute.value, 1)) {
            if (value.function() != nullptr && !value.function()->name.empty())
                refs.push_back(value.function());
        }
    }
    return refs;
}

} // namespace gm
