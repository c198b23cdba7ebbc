#include "checks/check_context.h"

namespace gm {
namespace {

bool isValidName(std::string_view name, bool allowsPieces)
{
    bool isAtStart = true;
    for (const char symbol : name) {
        const bool canStart = (symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z') ||
                              (symbol >= '0' && symbol <= '9') || symbol == '.';
        const bool canFollow = symbol == '_' || symbol == '/' || symbol == '-' || (symbol == '>' && allowsPieces);
        if (!canStart && (isAtStart || !canFollow))
            return false;
        isAtStart = symbol == '>';
    }
    return !isAtStart;
}

} // namespace

void checkNodeName(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        const std::string& name = context.nameOf(id);
        if (isValidName(name, !context.target.has(Trait::PlainNodeNames)))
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
