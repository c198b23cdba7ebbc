#include "targets/opsets.h"

#include "base/embedded.h"
#include "base/text.h"

#include <algorithm>
#include <unordered_map>

namespace gm {

EmbeddedFiles embeddedSignatures();

namespace {

struct LayerType {
    std::string name;
    int firstOpset = 0;
};

std::vector<std::string> wordsOf(std::string_view file)
{
    std::vector<std::string> words;
    for (const std::string& line : split(embeddedContent(embeddedSignatures(), file), '\n')) {
        if (!line.starts_with('#'))
            std::ranges::move(split(line, ' '), std::back_inserter(words));
    }
    return words;
}

const LayerType& findLayerType(std::string_view type)
{
    static const LayerType none;
    static const auto types = [] {
        std::unordered_map<std::string, LayerType> all;
        int opset = 0;
        for (const std::string& word : wordsOf("opsets.txt")) {
            if (const std::optional<std::int64_t> number = parseInteger(word))
                opset = static_cast<int>(*number);
            else
                all[lowered(word)] = {word, opset};
        }
        all["const"] = all["constant"];
        return all;
    }();
    const auto found = types.find(lowered(type));
    return found != types.end() ? found->second : none;
}

} // namespace

std::string_view canonicalLayerType(std::string_view type)
{
    return findLayerType(type).name;
}

std::vector<std::string_view> layerTypes()
{
    std::vector<std::string_view> types;
    for (const std::string& word : wordsOf("opsets.txt")) {
        if (!parseInteger(word))
            types.push_back(canonicalLayerType(word));
    }
    return types;
}

int firstOpsetOf(std::string_view type)
{
    return findLayerType(type).firstOpset;
}

bool isInOpset(std::string_view type, int opset)
{
    const LayerType& found = findLayerType(type);
    return found.firstOpset != 0 && found.firstOpset <= opset &&
           (opset == 1 || !isOneOf(found.name, {"Reverse", "Xor"}));
}

bool isFoundOutsideOpsets(std::string_view type)
{
    const std::string_view name = canonicalLayerType(type);
    return name.starts_with("ExperimentalDetectron") || isOneOf(name, {"GRUCell", "RNNCell", "Proposal"});
}

} // namespace gm
