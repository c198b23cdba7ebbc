#include "targets/opsets.h"

#include "base/containers.h"
#include "base/embedded.h"
#include "base/text.h"

#include <map>
#include <unordered_map>

namespace gm {

EmbeddedFiles embeddedSignatures();

namespace {

struct LayerType {
    std::string name;
    int firstOpset = 0;
};

/// Without comments, and with each indented line joined to the one before.
std::vector<std::string> entriesOf(std::string_view file)
{
    std::vector<std::string> entries;
    for (const std::string& line : split(embeddedContent(embeddedSignatures(), file), '\n')) {
        if (line.starts_with(' '))
            entries.back() += line;
        else if (!line.empty() && !line.starts_with('#'))
            entries.push_back(line);
    }
    return entries;
}

/// Each number is followed by the types that first appear in that opset.
std::vector<std::string> wordsOfOpsets()
{
    return split(join(entriesOf("opsets.txt"), " "), ' ');
}

const LayerType& findLayerType(std::string_view type)
{
    static const LayerType none;
    static const auto types = [] {
        std::unordered_map<std::string, LayerType> all;
        int opset = 0;
        for (const std::string& word : wordsOfOpsets()) {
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

using enum LayerSignature::Types;

LayerSignature::Operand parseOperand(std::string_view word)
{
    static const std::map<char, LayerSignature::Types> types{{'T', Any},      {'N', Numeric}, {'F', Floats},
                                                             {'_', Any},      {'n', Numeric}, {'i', Integers},
                                                             {'b', Booleans}, {'f', Floats}};
    LayerSignature::Operand operand{types.at(word.front()), word.front() >= 'A' && word.front() <= 'Z'};
    for (const char digit : word.substr(1)) {
        if (digit != '*')
            operand.ranks.push_back(digit - '0');
    }
    return operand;
}

LayerSignature::Attribute parseAttribute(const std::string& word)
{
    using Kind = LayerSignature::Kind;
    static const std::map<std::string, Kind> kinds{
        {"", Kind::Text}, {"number", Kind::Number}, {"numbers", Kind::NumberList}, {"type", Kind::Type}};
    const std::size_t equals = word.find('=');
    const std::string kind = equals == std::string::npos ? "" : word.substr(equals + 1);
    return {.name = word.substr(0, word.find_first_of("!=")),
            .kind = kinds.contains(kind) ? kinds.at(kind) : Kind::Word,
            .words = split(kind, ','),
            .isRequired = word.find('!') != std::string::npos};
}

LayerSignature parseSignature(const std::string& text)
{
    LayerSignature signature;
    bool isOptional = false;
    bool isAttribute = false;
    for (const std::string& word : split(text, ' ')) {
        isOptional = isOptional || word == "|";
        isAttribute = isAttribute || word == ";";
        if (isOneOf(word, {"", "|", ";"}))
            continue;
        if (isAttribute) {
            signature.attributes.push_back(parseAttribute(word));
            continue;
        }
        signature.operands.push_back(parseOperand(word));
        signature.fewestOperands += isOptional ? 0 : 1;
        signature.repeatsLast = word.ends_with('*');
    }
    return signature;
}

/// The signatures of one type follow each other by opset.
std::multimap<std::string, LayerSignature, std::less<>> readSignatures()
{

    std::multimap<std::string, LayerSignature, std::less<>> signatures;
    for (const std::string& entry : entriesOf("layers.txt")) {
        const std::vector<std::string> sides = split(entry, ':');
        LayerSignature signature = parseSignature(sides.back());
        for (const std::string& type : split(trimmed(sides.front()), ' ')) {
            const std::vector<std::string> parts = split(type, '@');
            signature.firstOpset = static_cast<int>(parseInteger(parts.back()).value_or(0));
            signatures.emplace(parts.front(), signature);
        }
    }
    return signatures;
}

} // namespace

std::string_view canonicalLayerType(std::string_view type)
{
    return findLayerType(type).name;
}

std::vector<std::string_view> layerTypes()
{
    std::vector<std::string_view> types;
    for (const std::string& word : wordsOfOpsets()) {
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

const LayerSignature::Operand* LayerSignature::operand(std::size_t slot) const
{
    if (slot < operands.size())
        return &operands[slot];
    return repeatsLast ? &operands.back() : nullptr;
}

const LayerSignature* findLayerSignature(std::string_view type, int opset)
{
    static const auto signatures = readSignatures();
    const LayerSignature* newest = nullptr;
    for (auto [entry, end] = signatures.equal_range(type); entry != end; ++entry) {
        if (entry->second.firstOpset <= opset)
            newest = &entry->second;
    }
    return newest;
}

} // namespace gm
