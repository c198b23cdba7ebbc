#include "targets/layer_signatures.h"

#include "base/embedded.h"
#include "base/text.h"

#include <algorithm>
#include <map>

namespace gm {

EmbeddedFiles embeddedSignatures();

namespace {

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
    std::vector<std::string> entries;
    for (const std::string& line : split(embeddedContent(embeddedSignatures(), "layers.txt"), '\n')) {
        if (line.starts_with(' '))
            entries.back() += line;
        else if (!line.empty() && !line.starts_with('#'))
            entries.push_back(line);
    }
    std::multimap<std::string, LayerSignature, std::less<>> signatures;
    for (const std::string& entry : entries) {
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
