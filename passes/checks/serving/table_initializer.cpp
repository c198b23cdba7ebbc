#include "checks/check_context.h"

#include "analysis/loops.h"
#include <set>

namespace gm {
namespace {

/// Whatever else takes the handle, such as a call, may fill the table.
bool isOnlyRead(const GraphIndex& index, NodeId table)
{
    return std::ranges::all_of(index.uses(table), [&](const Use& use) { return isTableRead(index.op(use.node)); });
}

void checkImportsAreKnown(CheckContext& context)
{
    const GraphIndex& index = context.index;
    for (const NodeId id : index.withOp([](std::string_view op) { return op == "LookupTableImportV2"; })) {
        const NodeId table = skipIdentities(index, index.input(id, 0)).node;
        if (!context.target.has(Trait::NoImportIntoHashTable) || table == kNoNode || index.op(table) != "HashTableV2")
            continue;
        Finding& finding = context.error(id, "{} imports values into {}", context.nameOf(id), context.nameOf(table));
        finding.cause = fmt::format("{} fills a HashTable only with InitializeTable", context.target.title);
        finding.runtimeMessage = "ImportValues not supported by InitializableLookupTable implementations";
        finding.kinds = {"table-import"};
    }
}

} // namespace

void checkTableInitializer(CheckContext& context)
{
    checkImportsAreKnown(context);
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
