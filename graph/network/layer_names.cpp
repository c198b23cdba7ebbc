#include "network/layer_names.h"

#include "base/containers.h"
#include "base/text.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

/// Each with the separator that ends it.
std::vector<std::string_view> wordsOf(std::string_view name)
{
    std::vector<std::string_view> words;
    for (; !name.empty(); name.remove_prefix(words.back().size()))
        words.push_back(name.substr(0, std::min(name.find_first_of("/_. "), name.size() - 1) + 1));
    return words;
}

/// Without the op's own name, and without the scopes that TensorFlow adds when it lowers a loop or inlines a call.
std::string scopeOfLayer(const NetworkBox& box)
{
    std::vector<std::string> parts = split(box.name, '/');
    const auto isAdded = [](const std::string& part) {
        return part.empty() || (part.front() == '_' && parseInteger(part.substr(1))) ||
               contains(part, "PartitionedCall") || part == "LoopCond";
    };
    if (parts.size() > 1 && !box.opens())
        parts.pop_back();
    std::erase_if(parts, isAdded);
    while (parts.size() > 1 && isOneOf(parts.back(), {"batchnorm", "while", "Tensordot"}))
        parts.pop_back();
    return join(parts, "/");
}

/// The box around them tells it.
void dropSharedScope(Network& network, std::vector<BoxId> members)
{
    std::erase_if(members, [&](BoxId id) { return network[id].kind == NetworkBox::Kind::LoopInput; });
    std::size_t shared = members.empty() ? 0 : SIZE_MAX;
    for (const BoxId id : members)
        shared = std::min(shared, sharedScopeOf(network[members.front()].name, network[id].name));
    for (const BoxId id : members)
        network.boxes[id].name.erase(0, shared == 0 ? 0 : shared + 1);
}

} // namespace

std::size_t sharedScopeOf(std::string_view left, std::string_view right)
{
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
    const std::size_t slash = left.substr(0, same).rfind('/');
    return slash == std::string_view::npos ? 0 : slash;
}

void shortenNames(Network& network)
{
    std::vector<NetworkBox*> layers;
    std::map<std::string, std::size_t> outerScopes;
    std::size_t outermost = 0;
    for (NetworkBox& box : network.boxes) {
        if (!box.computes())
            continue;
        if (network.analysis->snapshot().dialect == Dialect::TensorFlow)
            box.name = scopeOfLayer(box);
        layers.push_back(&box);
        if (box.parent != kWholeNetwork)
            continue;
        ++outermost;
        if (const std::size_t slash = box.name.find('/'); slash != std::string::npos)
            ++outerScopes[box.name.substr(0, slash + 1)];
    }
    // The name of the model, which nearly all layers start with.
    for (const auto& [scope, count] : outerScopes) {
        if (count * 4 < outermost * 3)
            continue;
        for (NetworkBox* box : layers)
            box->name.erase(0, box->name.starts_with(scope) ? scope.size() : 0);
    }
    for (const NetworkBox& box : std::span(network.boxes).subspan(1))
        dropSharedScope(network, box.members);
}

std::string readableFunctionName(std::string_view name)
{
    constexpr std::string_view kPrefix = "__inference_";
    if (!name.starts_with(kPrefix))
        return std::string(name);
    std::string_view own = name.substr(kPrefix.size());
    if (const std::size_t last = own.rfind('_'); last != std::string_view::npos && parseInteger(own.substr(last + 1)))
        own = own.substr(0, last);
    return std::string(own.empty() ? name : own);
}

std::vector<std::string> distinctShortForms(const std::vector<std::string>& names)
{
    // By the words that lead there: the words that come next in any name, with an empty one for its end.
    std::map<std::string_view, std::set<std::string_view>> forks;
    for (const std::string_view name : names) {
        for (const std::string_view word : wordsOf(name))
            forks[name.substr(0, word.data() - name.data())].insert(word);
        forks[name].emplace();
    }
    std::vector<std::string> forms;
    for (const std::string_view name : names) {
        std::string& form = forms.emplace_back();
        for (const std::string_view word : wordsOf(name)) {
            if (forks[name.substr(0, word.data() - name.data())].size() > 1)
                form += word;
            else if (!form.ends_with("…"))
                form += "…";
        }
        if (form == "…")
            form = name;
    }
    return forms;
}

} // namespace gm
