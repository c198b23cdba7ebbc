#include "checks/check_context.h"

namespace gm {
namespace {

bool canStart(unsigned char symbol)
{
    return (symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z') || (symbol >= '0' && symbol <= '9') ||
           symbol == '.';
}

bool isValidPiece(std::string_view piece)
{
    // A table, since the names of a large graph are megabytes.
    static const std::array<bool, 256> canFollow = [] {
        std::array<bool, 256> table{};
        for (std::size_t symbol = 0; symbol < table.size(); ++symbol)
            table[symbol] = canStart(symbol) || symbol == '_' || symbol == '/' || symbol == '-';
        return table;
    }();
    return !piece.empty() && canStart(piece.front()) &&
           std::ranges::all_of(piece, [](unsigned char symbol) { return canFollow[symbol]; });
}

bool isValidName(std::string_view name, bool allowsPieces)
{
    for (std::size_t end = name.find('>'); allowsPieces && end != std::string_view::npos; end = name.find('>')) {
        if (!isValidPiece(name.substr(0, end)))
            return false;
        name.remove_prefix(end + 1);
    }
    return isValidPiece(name);
}

} // namespace

void checkNodeName(CheckContext& context)
{
    const bool allowsPieces = !context.target.has(Trait::PlainNodeNames);
    for (const NodeId id : context.nodes) {
        const std::string& name = context.nameOf(id);
        if (isValidName(name, allowsPieces))
            continue;
        Finding& finding =
            context.error(id,
                          "\"{}\" is no valid name: it must start with a letter, a digit or a dot, and go "
                          "on with those, _, / and -",
                          name);
        finding.cause = "Some node names hold characters that TensorFlow refuses";
        finding.runtimeMessage = fmt::format("Node '{}': Node name contains invalid characters", name);
        finding.kinds = {"invalid-name"};
    }
}

} // namespace gm
