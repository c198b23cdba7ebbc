#include "targets/target.h"

#include "base/embedded.h"
#include "base/text.h"
#include "model/layer.h"
#include "targets/op_catalog.h"
#include "targets/opsets.h"
#include "targets/target_folder.h"

namespace gm {

EmbeddedFiles embeddedTargets();

namespace {

std::vector<TargetPtr> readBuiltInTargets()
{
    std::map<std::string, TargetFiles> folders;
    for (const EmbeddedFile& file : embeddedTargets()) {
        const std::size_t slash = file.name.find('/');
        folders[std::string(file.name.substr(0, slash))].emplace(file.name.substr(slash + 1),
                                                                 Bytes(nullptr, file.content));
    }
    std::vector<TargetPtr> all;
    const TargetFinder find = [&](const std::string& name) {
        const auto known = std::ranges::find(all, name, &Target::name);
        return known != all.end() ? *known : all.emplace_back(readTarget(name, folders.at(name), find).value());
    };
    for (const auto& [name, files] : folders)
        find(name);
    std::ranges::sort(all, {}, &Target::position);
    return all;
}

bool readsVersionsOf(const Target& target, const Snapshot& snapshot)
{
    if (!target.reads(snapshot.dialect))
        return false;
    const ReadVersions& versions = target.versions.at(snapshot.dialect);
    bool isRead = snapshot.versions.producer <= versions.newest;
    for (const GraphId graph : snapshot.graphIds()) {
        const NodeTable& layers = snapshot.graphs[graph]->nodes;
        for (const NodeId id : layers.ids())
            isRead = isRead && layer::opsetOf(layers[id]) <= versions.newestOpset;
    }
    return isRead;
}

} // namespace

const OpSignature* Target::findOp(std::string_view op) const
{
    const OpSignature* signature = signatures ? signatures->find(op) : nullptr;
    return signature == nullptr && lists(op, "own") ? findNewestSignature(op) : signature;
}

bool Target::lists(std::string_view op, std::string_view label) const
{
    const auto list = opLists.find(label);
    return list != opLists.end() && list->second.contains(lowered(op));
}

bool Target::hasOpList(Dialect dialect) const
{
    return opLists.contains("") || (dialect == Dialect::TensorFlow && opLists.contains("tensorflow"));
}

bool Target::listsAsTaken(Dialect dialect, std::string_view op) const
{
    return lists(op) || (dialect == Dialect::TensorFlow && (lists(op, "tensorflow") || lists(op, "own")));
}

bool Target::takes(Dialect dialect, std::string_view op) const
{
    if (!reads(dialect) || (hasOpList(dialect) && !listsAsTaken(dialect, op)))
        return false;
    return dialect == Dialect::TensorFlow ? findOp(op) != nullptr
                                          : isInOpset(op, std::min(firstOpsetOf(op), versions.at(dialect).newestOpset));
}

std::string_view Target::file(const std::string& path) const
{
    const auto found = files.find(path);
    return found != files.end() ? found->second.view() : "";
}

bool Target::infersLike(const Target& other) const
{
    return signatures == other.signatures &&
           has(Trait::FillsUnusedBatchNormOutputs) == other.has(Trait::FillsUnusedBatchNormOutputs) &&
           irReader.takesConstantShapesFromPorts == other.irReader.takesConstantShapesFromPorts;
}

std::vector<const TargetStage*> Target::stagesFor(Dialect dialect) const
{
    std::vector<const TargetStage*> chain;
    std::string format = TargetStage::formatOf(dialect);
    for (const TargetStage& stage : stages) {
        if (stage.takes(format))
            format = chain.emplace_back(&stage)->writes;
    }
    return chain;
}

bool Target::isReferenceFor(Dialect dialect) const
{
    const std::vector<const TargetStage*> chain = stagesFor(dialect);
    return !chain.empty() && chain.front()->owner == defaultTarget(dialect)->name;
}

bool Target::sharesRuntimeWith(const Target& other) const
{
    const auto ownerOf = [](const Target& target) {
        const std::vector<const TargetStage*> chain = target.stagesFor(target.versions.begin()->first);
        return chain.empty() ? target.name : chain.front()->owner;
    };
    return ownerOf(*this) == ownerOf(other);
}

const std::vector<TargetPtr>& builtInTargets()
{
    static const std::vector<TargetPtr> all = readBuiltInTargets();
    return all;
}

const TargetPtr& defaultTarget(Dialect dialect)
{
    return *std::ranges::find_if(builtInTargets(),
                                 [&](const TargetPtr& target) { return target->isDefault && target->reads(dialect); });
}

TargetPtr targetFor(const Snapshot& snapshot, const TargetPtr& asked)
{
    if (!asked || !asked->reads(snapshot.dialect))
        return defaultTarget(snapshot.dialect);
    for (const TargetPtr& choice : asked->choices) {
        if (choice == asked->choices.back() || readsVersionsOf(*choice, snapshot))
            return choice->reads(snapshot.dialect) ? choice : defaultTarget(snapshot.dialect);
    }
    return asked;
}

TargetPtr firstTargetFor(Dialect dialect, const TargetPtr& asked)
{
    if (asked->reads(dialect))
        return asked;
    const std::vector<const TargetStage*> chain = asked->stagesFor(dialect);
    return chain.empty() || chain.front()->writes.empty() ? nullptr : chain.front()->target;
}

} // namespace gm
