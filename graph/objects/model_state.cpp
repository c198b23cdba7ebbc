#include "objects/model_state.h"

#include "analysis/loading.h"

#include <algorithm>

namespace gm {
namespace {

bool haveSameSpec(const SignatureTensor& one, const SignatureTensor& other)
{
    return one.dtype == other.dtype && one.shape == other.shape;
}

/// An entry is known by its tensor, else by its key. What is left pairs up in order.
std::vector<int> placesOfEntries(const std::vector<SignatureTensor>& before, const std::vector<SignatureTensor>& after)
{
    std::vector<int> places(before.size(), -1);
    std::vector<bool> isTaken(after.size());
    for (const auto name : {&SignatureTensor::tensor, &SignatureTensor::key}) {
        std::map<std::string_view, int> vacant;
        for (int place = 0; place < std::ssize(after); ++place) {
            if (!isTaken[place])
                vacant.emplace(after[place].*name, place);
        }
        for (std::size_t nth = 0; nth < before.size(); ++nth) {
            if (const auto found = places[nth] < 0 ? vacant.extract(before[nth].*name) : decltype(vacant)::node_type())
                isTaken[places[nth] = found.mapped()] = true;
        }
    }
    int next = 0;
    for (int& place : places) {
        while (place < 0 && isTaken[next])
            ++next;
        place = place < 0 ? next++ : place;
    }
    return places;
}

} // namespace

BoundTensors boundTensorsOf(const Analysis& inFile, const ObjectGraph& objects)
{
    const GraphIndex& index = inFile.main().index;
    BoundTensors bound;
    for (const NodeId call : index.callers()) {
        const FunctionRef* called = index[call].attrs["f"].function();
        const ConcreteFunction* function = called != nullptr ? objects.find(called->name) : nullptr;
        if (function == nullptr || function->bound.size() > index.inputs(call).size())
            continue;
        const std::span<const Port> tensors = index.inputs(call).last(function->bound.size());
        for (std::size_t nth = 0; nth < tensors.size(); ++nth) {
            if (index.tensorNumber(tensors[nth]) < 0)
                continue;
            bound.emplace(tensors[nth], function->bound[nth]);
            if (const NodeId copy = exportedCopyOf(inFile, tensors[nth].node); copy != kNoNode)
                bound.emplace(Port{copy, 0}, function->bound[nth]);
        }
    }
    for (const auto& [object, name] : objects.constants()) {
        if (const Port constant = index.findTensor(name); index.tensorNumber(constant) >= 0)
            bound.emplace(constant, object);
    }
    return bound;
}

BoundTensors boundTensorsAfterEdits(const BoundTensors& bound, const Analysis& inFile, const Analysis& edited)
{
    BoundTensors kept;
    for (const auto& [port, object] : bound) {
        const Node& was = inFile.main().index[port.node];
        const GraphIndex& index = edited.main().index;
        const NodeId id = index.find(edited.snapshot().presentName(was.name));
        if (id != kNoNode && index.op(id) == was.op && index.tensorNumber({id, port.index}) >= 0 &&
            (was.op == "Const" || sharedNameOf(index[id]) == sharedNameOf(was)))
            kept.emplace(Port{id, port.index}, object);
    }
    return kept;
}

ModelState::ModelState(const Analysis& analysis, const Metadata& metadata, BoundTensors bound)
    : model(analysis), reader(analysis, std::move(bound))
{
    const GraphIndex& index = model.main().index;
    for (const ServingSignature& signature : metadata.signatures) {
        if (signature.name.starts_with("__saved_model_"))
            continue;
        const LocatedSignature located = locateSignature(index, metadata, signature);
        signatures.emplace(signature.name, Signature{located, reader.ofMainGraph(located.inputs, located.outputs)});
    }
    std::vector<NodeId> run;
    for (const Root& root : metadata.roots) {
        if (root.kind == Root::Kind::InitOp || root.kind == Root::Kind::Restore)
            run.push_back(index.find(root.node));
    }
    loading = reader.ofMainGraph({}, {}, run);
}

std::vector<int> chained(std::vector<int> first, const std::vector<int>& second)
{
    std::set<int> vacant(second.begin(), second.end());
    for (int& place : first) {
        if (place >= 0)
            vacant.erase(place = second[place]);
    }
    for (int& place : first) {
        if (place < 0)
            place = vacant.extract(vacant.begin()).value();
    }
    return first;
}

bool agree(const std::optional<Correspondence>& found, const Correspondence& expected)
{
    const auto isSame = [](int place, int other) { return place < 0 || place == other; };
    return found && found->results == expected.results &&
           std::ranges::equal(found->arguments, expected.arguments, isSame);
}

Fate fateOf(const ModelState::Signature& before, const ModelState::Signature* after)
{
    Fate fate{&before, after};
    const ServingSignature& was = before.entries;
    if (after == nullptr || after->entries.inputs.size() != was.inputs.size() ||
        after->entries.outputs.size() != was.outputs.size())
        return fate;
    const ServingSignature& is = after->entries;
    const Correspondence places{placesOfEntries(was.inputs, is.inputs), placesOfEntries(was.outputs, is.outputs)};
    const auto isAt = [](const std::vector<SignatureTensor>& entries) {
        return [&](const SignatureTensor& entry, int place) { return haveSameSpec(entry, entries[place]); };
    };
    fate.hasSameSpecs = std::ranges::equal(was.inputs, places.arguments, isAt(is.inputs)) &&
                        std::ranges::equal(was.outputs, places.results, isAt(is.outputs));
    if (!before.isPlain || !after->isPlain) {
        fate.hasSameResults = isSameComputation(before.computation, after->computation);
        return fate;
    }
    fate.places = places;
    fate.hasSameResults = agree(correspondence(before.computation, after->computation), places);
    return fate;
}

bool isSameSignature(const ModelState::Signature& one, const ModelState::Signature& other)
{
    const auto isSame = [](const SignatureTensor& left, const SignatureTensor& right) {
        return left.key == right.key && haveSameSpec(left, right);
    };
    return std::ranges::equal(one.entries.inputs, other.entries.inputs, isSame) &&
           std::ranges::equal(one.entries.outputs, other.entries.outputs, isSame) &&
           isSameComputation(one.computation, other.computation);
}

bool isServedAlike(const ModelState& before, const ModelState& after)
{
    return before.loading.effects == after.loading.effects &&
           std::ranges::equal(before.signatures, after.signatures, [](const auto& one, const auto& other) {
               return one.first == other.first && isSameSignature(one.second, other.second);
           });
}

} // namespace gm
