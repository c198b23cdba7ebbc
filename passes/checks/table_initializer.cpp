#include "checks/check_context.h"

#include <set>

namespace gm {
namespace {

/// Whatever else takes the handle, such as a call, may fill the table.
bool isOnlyRead(const GraphIndex& index, NodeId table)
{
    return std::ranges::all_of(index.uses(table), [&](const Use& use) { return isTableRead(index.op(use.node)); });
}

} // namespace

void checkTableInitializer(CheckContext& context)
{
    const auto isStaticTable = [](std::string_view op) { return isOneOf(op, {"HashTable", "HashTableV2"}); };
    const std::vector<NodeId> tables = context.index.withOp(isStaticTable);
    // Nodes with the same shared name are one table.
    const auto sharedName = [&](NodeId id) {
        const std::string* name = context.index[id].attrs["shared_name"].string();
        return name != nullptr && !name->empty() ? *name : context.nameOf(id);
    };
    std::set<std::string> filled;
    for (const NodeId id : tables) {
        if (!isOnlyRead(context.index, id))
            filled.insert(sharedName(id));
    }
    for (const NodeId id : tables) {
        if (context.isNeeded(id) && !filled.contains(sharedName(id)))
            context.warning(id, "{} is a lookup table, and nothing in the file fills it", context.nameOf(id))
                .runtimeMessage = "Table not initialized";
    }
}

} // namespace gm
