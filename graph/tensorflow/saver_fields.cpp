#include "tensorflow/saver_fields.h"

#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

#include <algorithm>

namespace gm {
namespace {

// clang-format off
struct Saver { static constexpr int kFilename = 1, kSave = 2, kRestore = 3, kMostKept = 4, kVersion = 7; };
struct Variable { static constexpr int kName = 1, kInitializer = 2, kRead = 3, kIsResource = 5, kInitialValue = 6, kIsTrainable = 7; };
struct Collection { static constexpr int kBytesList = 2, kItem = 1; };
// clang-format on

} // namespace

Rope encodeAddedVariables(const Snapshot& snapshot)
{
    Rope out;
    const NodeTable& nodes = snapshot.main().nodes;
    const auto exist = [&](std::initializer_list<NodeId> ids) {
        return std::ranges::all_of(ids, [&](NodeId id) { return nodes.find(id) != nullptr; });
    };
    const AddedVariables& added = snapshot.variables.added;
    if (!exist({added.filename, added.save, added.restore}))
        return out;
    Rope saver;
    wire::putBytes(saver, Saver::kFilename, nodes[added.filename].name + ":0");
    wire::putBytes(saver, Saver::kSave, nodes[added.save].name + ":0");
    wire::putBytes(saver, Saver::kRestore, nodes[added.restore].name);
    wire::putInt(saver, Saver::kMostKept, 5);
    wire::putInt(saver, Saver::kVersion, 2);
    wire::putMessage(out, fields::MetaGraph::kSaver, saver);

    for (const std::string_view name : {"variables", "trainable_variables"}) {
        Rope list;
        for (const AddedVariables::Entry& entry : added.entries) {
            if ((!entry.isTrainable && name != "variables") ||
                !exist({entry.variable, entry.initializer, entry.initialValue, entry.read}))
                continue;
            Rope variable;
            wire::putBytes(variable, Variable::kName, nodes[entry.variable].name + ":0");
            wire::putBytes(variable, Variable::kInitializer, nodes[entry.initializer].name);
            wire::putBytes(variable, Variable::kRead, nodes[entry.read].name + ":0");
            wire::putInt(variable, Variable::kIsResource, 1);
            wire::putBytes(variable, Variable::kInitialValue, nodes[entry.initialValue].name + ":0");
            wire::putInt(variable, Variable::kIsTrainable, entry.isTrainable ? 1 : 0);
            wire::putMessage(list, Collection::kItem, variable);
        }
        Rope collection;
        wire::putMessage(collection, Collection::kBytesList, list);
        wire::putMapEntry(out, fields::MetaGraph::kCollection, name, collection);
    }
    return out;
}

} // namespace gm
