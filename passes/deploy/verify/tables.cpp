#include "deploy/verify/tables.h"

#include "checkpoint/checkpoint.h"

#include <algorithm>
#include <cmath>
#include <deque>

namespace gm {
namespace {

using Table = InputRole::Table;

bool isSameTable(const Table& one, const Table& other)
{
    return one.values != nullptr && other.values != nullptr && one.shift == other.shift &&
           (one.values == other.values || *one.values == *other.values);
}

/// A variable stands for each tensor of its shape in the checkpoint, which saves tracing it through the calls.
std::vector<Table> withVariablesRead(const InputRole& role, const Snapshot& snapshot, std::deque<Tensor>& store)
{
    constexpr std::size_t kMostRead = 8;
    std::vector<Table> tables;
    for (const Table& table : role.tables) {
        const std::size_t before = tables.size();
        if (const auto& checkpoint = snapshot.variables.checkpoint; checkpoint && table.shapeOfVariable.hasRank()) {
            for (const auto& [key, stored] : checkpoint->tensors) {
                if (stored.shape != table.shapeOfVariable || key.find("optimizer") != std::string::npos)
                    continue;
                const Result<Tensor> values = store.size() < kMostRead ? readTensor(*checkpoint, key) : fail("");
                tables.push_back({values ? &store.emplace_back(*values) : nullptr, table.shift});
            }
        }
        if (tables.size() == before)
            tables.push_back(table);
    }
    return tables;
}

/// By id, the largest difference in its row.
void addDifferences(const Table& one, const Table& other, std::map<Dim, double>& differences)
{
    const Dim width = one.values->shape.slice(1).elementCount();
    const Dim stored = width > 0 ? std::max(one.values->storedCount(), other.values->storedCount()) : 0;
    for (Dim at = 0; at < stored; ++at) {
        if (const double difference = std::abs(one.values->numberAt(at) - other.values->numberAt(at)); difference > 0) {
            double& largest = differences[(at / width) - one.shift];
            largest = std::max(largest, difference);
        }
    }
}

} // namespace

TableComparison compareTables(const InputRole& original, const Snapshot& ofOriginal, const InputRole& model,
                              const Snapshot& ofModel)
{
    constexpr std::size_t kMostSuspects = 4;
    constexpr std::size_t kMostTables = 64;
    if (std::max(original.tables.size(), model.tables.size()) > kMostTables)
        return {};
    TableComparison comparison{.areEqual = true};
    std::deque<Tensor> store;
    const std::vector<Table> originals = withVariablesRead(original, ofOriginal, store);
    const std::vector<Table> owns = withVariablesRead(model, ofModel, store);
    std::vector<Table> left = owns;
    std::erase_if(left,
                  [&](const Table& own) { return std::ranges::any_of(originals, std::bind_front(isSameTable, own)); });
    std::map<Dim, double> differences;
    for (const Table& table : originals) {
        if (std::ranges::any_of(owns, std::bind_front(isSameTable, table)))
            continue;
        comparison.areEqual = false;
        const auto twin = std::ranges::find_if(left, [&](const Table& own) {
            return table.values != nullptr && own.values != nullptr && own.values->shape == table.values->shape;
        });
        if (twin != left.end()) {
            addDifferences(table, *twin, differences);
            left.erase(twin);
        }
    }
    std::vector<Dim>& ids = comparison.suspects;
    for (const auto& [id, difference] : differences) {
        if (id >= original.lowest && id <= original.highest)
            ids.push_back(id);
    }
    std::ranges::stable_sort(ids, std::greater(), [&](Dim id) { return differences.at(id); });
    ids.resize(std::min(ids.size(), kMostSuspects));
    return comparison;
}

} // namespace gm
