#include "checks/check_context.h"

#include "analysis/loading.h"
#include "formats/origin.h"

#include <set>

namespace gm {
namespace {

/// Whatever else takes the handle, such as a call, may fill the table.
bool isOnlyRead(const GraphIndex& index, NodeId table)
{
    return std::ranges::all_of(index.uses(table),
                               [&](const Use& use) { return index.is(use.node, OpKind::TableRead); });
}

void checkLoaderFills(CheckContext& context)
{
    if (context.snapshot().origin->format.container != Container::SavedModel)
        return;
    for (const auto& [table, fills] : tablesThatNoLoaderFills(context.analysis)) {
        Finding& finding = context.warning(table, "{} is filled by {}, which no loader runs", context.nameOf(table),
                                           context.nameOf(fills.front()));
        finding.cause = "The initializer of a lookup table is not part of the SavedModel's main op";
        finding.runtimeMessage = "Table not initialized";
        finding.kinds = {"unregistered"};
    }
}

} // namespace

void checkTableImport(CheckContext& context)
{
    const GraphIndex& index = context.index;
    for (const NodeId id : index.withOp({"LookupTableImportV2"})) {
        const NodeId table = index.source(id, 0);
        if (index.op(table) != "HashTableV2")
            continue;
        Finding& finding = context.error(id, "{} imports values into {}", context.nameOf(id), context.nameOf(table));
        finding.cause = fmt::format("{} fills a HashTable only with InitializeTable", context.target.title);
        finding.runtimeMessage = "ImportValues not supported by InitializableLookupTable implementations";
        finding.kinds = {"table-import"};
    }
}

void checkTableInitializer(CheckContext& context)
{
    checkLoaderFills(context);
    const std::vector<NodeId> tables = context.index.withKind(OpKind::StaticTable);
    std::set<std::string> filled;
    for (const NodeId id : tables) {
        if (!isOnlyRead(context.index, id))
            filled.insert(sharedNameOf(context.index[id]));
    }
    for (const NodeId id : tables) {
        if (context.isNeeded(id) && !filled.contains(sharedNameOf(context.index[id])))
            context.warning(id, "{} is a lookup table, and nothing in the file fills it", context.nameOf(id))
                .runtimeMessage = "Table not initialized";
    }
}

} // namespace gm
