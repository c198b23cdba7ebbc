#include "deploy/verify/pairing.h"

#include "analysis/effects.h"
#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "analysis/training.h"
#include "base/containers.h"
#include "ops/dialect.h"
#include "targets/opsets.h"

#include <algorithm>

namespace gm {
namespace {

bool hasDefault(const Analysis& model, Port input)
{
    return model.main().index.op(input.node) == "PlaceholderWithDefault";
}

/// From the model's tensors to those that the original has under the same key of the same signature.
std::map<Port, Port> pairsByKey(const Analysis& model, const Analysis& original,
                                std::vector<ModelInterface::Entry> ModelInterface::Signature::* side)
{
    std::map<Port, Port> pairs;
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        const ModelInterface::Signature* other = interfaceOf(original).findSignature(signature.name);
        if (other == nullptr || &model == &original)
            continue;
        std::map<std::string, Port> others;
        for (const auto& [key, port] : other->*side)
            others[key] = port;
        for (const auto& [key, port] : signature.*side) {
            if (others.contains(key))
                pairs.emplace(port, others.at(key));
        }
    }
    return pairs;
}

Port tensorNamed(const Analysis& model, const std::string& name)
{
    const Port port = model.main().index.findTensor(name);
    return model.main().index.tensorNumber(port) >= 0 ? port : Port();
}

/// Where a model was cut at one of several outputs of a node, the nodes that take its input tell which that was.
Port outputReplacedBy(const GraphAnalysis& own, NodeId input, const GraphAnalysis& original)
{
    std::set<Port> candidates;
    bool isDirect = false;
    reachedFrom({input}, own.index.idLimit(), [&](NodeId id, std::vector<NodeId>& open) {
        for (const Use& use : filtered(own.index.uses(id), std::not_fn(&Use::isControl))) {
            const NodeId former = original.index.find(own.index[use.node].name);
            // Of the nodes that a repair puts in the place of one, only the last has its name.
            if (former == kNoNode)
                open.push_back(use.node);
            const bool isKept = id == input && original.index.op(former) == own.index.op(use.node);
            isDirect = isDirect || isKept;
            for (int slot = 0; original.index.input(former, slot).exists(); ++slot) {
                if (!isKept || slot == use.slot)
                    candidates.insert(skipIdentities(original.index, original.index.input(former, slot)));
            }
        }
    });
    std::erase_if(candidates, [&](Port port) {
        // Repairs take branches away without any cut, and the results of an inlined call lie far downstream.
        if (!port.exists() || original.index.is(port.node, OpKind::Switch) ||
            (!isDirect && original.index.is(port.node, OpKind::PartitionedCall)))
            return true;
        const NodeId kept = own.index.find(original.index[port.node].name);
        return original.index.outputTypes(port.node).size() < 2 ||
               !unify(own.outputShape(input), original.facts(port).shape) ||
               (kept != kNoNode && contains(own.index.uses(kept), port.index, &Use::port));
    });
    return candidates.size() == 1 ? *candidates.begin() : Port();
}

/// The tensor of the original that an input of the model stands for, other than by a signature.
Port counterpartOfInput(const Analysis& model, NodeId input, const Analysis& original)
{
    const GraphIndex& index = original.main().index;
    const Port port = tensorNamed(original, model.main().index[input].name);
    if (original.dialect().declaresEnds)
        return index.is(port.node, OpKind::Placeholder) ? port : Port();
    if (!port.exists())
        return outputReplacedBy(model.main(), input, original.main());
    return index.is(port.node, OpKind::Constant | OpKind::Variable) ? Port() : port;
}

/// With the dtype and the batch of `facts`, which are those of the input in one of the two models.
Tensor asTakenBy(const Pairing& pairing, const PairedInput& input, const TensorFacts& facts, const Tensor& value)
{
    const Dim period = std::min(pairing.ownBatch, pairing.originalBatch);
    Tensor batch = input.hasOtherBatch ? repeatedAlong(value, 0, period, facts.shape.dim(0)) : value;
    if (facts.shape.elementCount() == 1 && batch.shape.elementCount() == 1)
        batch.shape = facts.shape;
    return convertedTo(batch, baseType(facts.dtype)).value_or(batch);
}

/// The type that holds fewer values.
DType narrowerOf(DType own, DType original)
{
    if (own == DType::Unknown || original == DType::Unknown)
        return own == DType::Unknown ? original : own;
    if (isFloat(own) != isFloat(original))
        return isFloat(own) ? original : own;
    return elementSize(original) < elementSize(own) ? original : own;
}

/// separate-outputs calls an output NODE_output_N.
Port outputNamed(const Analysis& original, std::string name)
{
    constexpr std::string_view kMark = "_output_";
    const Port same = tensorNamed(original, name);
    const std::size_t mark = name.rfind(kMark);
    return same.exists() || mark == std::string::npos ? same
                                                      : tensorNamed(original, name.replace(mark, kMark.size(), ":"));
}

std::vector<Port> counterpartsOf(const Analysis& model, const std::vector<Port>& outputs, const Analysis& original)
{
    const std::map<Port, Port> byKey = pairsByKey(model, original, &ModelInterface::Signature::outputs);
    std::vector<Port> named = mapped(outputs, [&](Port port) {
        return valueOr(findIn(byKey, port), outputNamed(original, tensorName(model.main().index, port)));
    });
    for (const std::vector<Port>& others :
         {interfaceOf(original).outputsOf(kDefaultSignature), interfaceOf(original).outputs}) {
        if (others.size() == outputs.size() && std::ranges::none_of(named, &Port::exists))
            return others;
    }
    return named;
}

void pairInputs(Pairing& pairing, const PairingRequest& request)
{
    const GraphAnalysis& main = pairing.model.main();
    const std::map<Port, Port> byKey = pairsByKey(pairing.model, pairing.original, &ModelInterface::Signature::inputs);
    for (const NodeId id : main.index.withOp(isPlaceholder)) {
        PairedInput input{.own = {id, 0}, .name = main.index[id].name};
        if (!pairing.ownFlow.isNeeded(id) && !pairing.model.dialect().declaresEnds)
            continue;
        input.original =
            byKey.contains(input.own) ? byKey.at(input.own) : counterpartOfInput(pairing.model, id, pairing.original);
        input.isOptional = hasDefault(pairing.model, input.own) && givenFor(request.given, input.name) == nullptr;
        const TensorFacts& facts = main.facts(input.own);
        const bool canBeSeeded =
            isWritableAsNumbers(facts.dtype) && (facts.shape.hasRank() || facts.dtype == DType::Bool);
        if (!input.isOptional || (request.feedsOptionalInputs && request.given.empty() && canBeSeeded &&
                                  hasDefault(pairing.original, input.original)))
            pairing.inputs.push_back(std::move(input));
    }
}

std::optional<Tensor> valueOfLostFlag(Pairing& pairing, NodeId flag, const std::map<NodeId, double>& trainingFlags)
{
    const std::string& name = pairing.original.main().index[flag].name;
    const TensorFacts& facts = pairing.original.main().facts({flag, 0});
    const Port own = tensorNamed(pairing.model, name);
    const bool isFixed = pairing.model.main().index.is(own.node, OpKind::Constant);
    const Tensor* constant = isFixed ? pairing.model.main().index[own.node].attrs["value"].tensor() : nullptr;
    const bool isTraining = trainingFlags.contains(flag);
    if (!isTraining && constant == nullptr && (facts.dtype != DType::Bool || facts.shape.rank() > 0))
        return std::nullopt;
    if (!isTraining && hasDefault(pairing.original, {flag, 0})) {
        pairing.gaps.push_back(
            fmt::format("The original's {} was only compared at its default, since {}.", name,
                        hasDefault(pairing.model, own) ? "it was not fed" : "the model does not take it"));
        return std::nullopt;
    }
    const std::optional<Tensor> value =
        constant != nullptr ? *constant
                            : roundedTensor(facts.dtype, Shape::scalar(), {isTraining ? trainingFlags.at(flag) : 0});
    if (value && isTraining)
        pairing.notes.push_back(fmt::format("The original's training flag {} is fed {:g}.", name, value->numberAt(0)));
    else if (value)
        pairing.gaps.push_back(fmt::format(
            "The original's {} was only compared as {}, since the model does not take it.", name, toString(*value)));
    return value;
}

Result<> addInputsOfOriginal(Pairing& pairing, const PairingRequest& request)
{
    const GraphAnalysis& main = pairing.original.main();
    std::set<Port> fed;
    std::vector<PairedInput*> unpaired;
    for (PairedInput& input : pairing.inputs) {
        fed.insert(input.original);
        if (!input.original.exists())
            unpaired.push_back(&input);
    }
    // An input whose default is another input hands that one's values on.
    std::set<Port> ends = fed;
    for (const PairedInput& input : pairing.inputs) {
        if (input.isOptional && fed.contains(skipIdentities(main.index, main.index.input(input.original.node, 0))))
            ends.erase(input.original);
    }
    pairing.flow = std::make_shared<const ValueFlow>(pairing.original, pairing.fetched, ends);
    const EffectAccount account(pairing.original);
    for (const auto& [graph, id] : pairing.flow->nodes()) {
        if (graph.id != kMainGraph)
            break;
        if (isPipelineRead(main.index.op(id)))
            return fail("{} reads from an input pipeline, which would have to be started", main.index[id].name);
        pairing.isStateful =
            pairing.isStateful || account.of(main.index[id]).writesState || main.index.op(id) == "ReadValue";
    }
    std::vector<NodeId> left = filtered(main.index.withOp(isPlaceholder), [&](NodeId id) {
        return !fed.contains({id, 0}) && (pairing.flow->isNeeded(id) || pairing.original.dialect().declaresEnds);
    });
    const std::map<NodeId, double> flags =
        left.empty() ? std::map<NodeId, double>() : findTrainingFlags(pairing.original);
    const auto required =
        filtered(left, [&](NodeId id) { return !flags.contains(id) && !hasDefault(pairing.original, {id, 0}); });
    if (required.size() == unpaired.size()) {
        for (std::size_t nth = 0; nth < required.size(); ++nth) {
            unpaired[nth]->original = {required[nth], 0};
            std::erase(left, required[nth]);
        }
    } else {
        pairing.exposesState = required.empty();
    }
    for (const NodeId id : left) {
        PairedInput input{.original = {id, 0}, .name = main.index[id].name};
        const bool isGiven = givenFor(request.given, input.name) != nullptr;
        if (!isGiven)
            input.fixed = valueOfLostFlag(pairing, id, flags);
        if (isGiven || input.fixed || !hasDefault(pairing.original, input.original))
            pairing.inputs.push_back(std::move(input));
    }
    return {};
}

void findBatches(Pairing& pairing)
{
    for (PairedInput& input : pairing.inputs) {
        const Dim own = pairing.model.main().facts(input.own).shape.dim(0);
        const Dim original = pairing.original.main().facts(input.original).shape.dim(0);
        if (pairing.ownBatch == 0 && own > 0 && original > 0 && own != original) {
            pairing.ownBatch = own;
            pairing.originalBatch = original;
            pairing.notes.push_back(fmt::format(
                "The original takes batches of {} and the model of {}, so samples are repeated.", original, own));
        }
        input.hasOtherBatch = own > 0 && own == pairing.ownBatch && original == pairing.originalBatch;
    }
}

void findLayout(Pairing& pairing)
{
    const bool areFirst = pairing.model.dialect().hasChannelsFirst;
    if (areFirst == pairing.original.dialect().hasChannelsFirst)
        return;
    const Channels place = areFirst ? Channels::Last : Channels::First;
    bool fitsAsItIs = true;
    bool fitsMoved = true;
    for (const PairedInput& input : pairing.inputs) {
        const Shape& own = pairing.model.main().facts(input.own).shape;
        const Shape& original = pairing.original.main().facts(input.original).shape;
        fitsAsItIs = fitsAsItIs && unify(own, original);
        fitsMoved = fitsMoved && unify(withChannels(own, place), original);
    }
    // Where both fit, the version tells: since IR v11 a converter leaves the layout as it is.
    const Analysis& ir = areFirst ? pairing.model : pairing.original;
    if (fitsMoved && (!fitsAsItIs || ir.snapshot().versions.producer <= kFirstIrWithOpsets))
        pairing.channelsOfOriginal = place;
}

Result<> describe(const Pairing& pairing, PairedInput& input, const Arrays& given)
{
    const TensorFacts& ours = pairing.model.main().facts(input.own);
    const TensorFacts& theirs = pairing.original.main().facts(input.original);
    input.dtype = narrowerOf(baseType(ours.dtype), baseType(theirs.dtype));
    const Channels place = pairing.model.dialect().hasChannelsFirst ? Channels::First : Channels::Last;
    const Shape wanted = input.hasOtherBatch ? theirs.shape.withDim(0, pairing.ownBatch) : theirs.shape;
    // For OpenCV, a scalar may have become a matrix.
    const std::optional<Shape> shape =
        wanted.rank() == 0 && ours.shape.elementCount() == 1
            ? ours.shape
            : unify(ours.shape, pairing.channelsOfOriginal ? withChannels(wanted, place) : wanted);
    if (!shape)
        return fail("it takes {} as {}, and the model as {}", input.name, toString(theirs), toString(ours));
    input.shape = *shape;
    if (const Tensor* value = givenFor(given, input.name))
        input.fixed = *value;
    else if (pairing.exposesState && !input.original.exists() && input.shape.isFullyKnown())
        input.fixed = Tensor{.dtype = input.dtype, .shape = input.shape, .repeatsLast = true};
    if (input.fixed && input.original.exists() && !convertedTo(*input.fixed, baseType(theirs.dtype)))
        return fail("its {} ({}) cannot take the values given for it", input.name, toString(theirs));
    const bool goesByOriginal = input.original.exists() && (input.dtype == baseType(theirs.dtype));
    input.role = goesByOriginal ? roleOfInput(*pairing.flow, {kMainGraph, input.original})
                                : roleOfInput(pairing.ownFlow, {kMainGraph, input.own});
    if (input.dtype == DType::String && input.own.exists())
        input.strings = roleOfStrings(pairing.ownFlow, {kMainGraph, input.own});
    if (input.dtype == DType::String && input.strings.kind == StringRole::Kind::Unknown && goesByOriginal)
        input.strings = roleOfStrings(*pairing.flow, {kMainGraph, input.original});
    if (goesByOriginal && input.own.exists() && !input.fixed && input.role.kind == InputRole::Kind::Ids) {
        InputRole ownRole = roleOfInput(pairing.ownFlow, {kMainGraph, input.own});
        input.tables = compareTables(input.role, pairing.original.snapshot(), ownRole, pairing.model.snapshot());
        input.role.thresholds.merge(ownRole.thresholds);
    }
    const bool isFile =
        input.strings.kind == StringRole::Kind::Recording || input.strings.kind == StringRole::Kind::Image;
    if (!input.shape.hasRank() && (input.dtype == DType::Bool || input.inferenceValue || isFile))
        input.shape = Shape::scalar();
    return {};
}

} // namespace

Result<Pairing> Pairing::of(const Analysis& model, const Analysis& original, const PairingRequest& request)
{
    Pairing pairing{model, original, ValueFlow(model, request.outputs)};
    pairing.counterparts = counterpartsOf(model, request.outputs, original);
    std::set<Port> seen{Port()};
    pairing.fetched = filtered(pairing.counterparts, [&](Port port) { return seen.insert(port).second; });
    if (pairing.fetched.empty())
        return fail("it has none of that name");
    pairInputs(pairing, request);
    if (const Result<> added = addInputsOfOriginal(pairing, request); !added)
        return failure(added);
    findBatches(pairing);
    findLayout(pairing);
    const std::map<NodeId, double> flags = findTrainingFlags(model);
    const std::map<NodeId, double> others = &model != &original ? findTrainingFlags(original) : flags;
    for (PairedInput& input : pairing.inputs) {
        if (input.own.exists() && others.contains(input.original.node))
            input.inferenceValue = others.at(input.original.node);
        else if (!input.original.exists() && flags.contains(input.own.node))
            input.inferenceValue = flags.at(input.own.node);
        if (const Result<> described = describe(pairing, input, request.given); !described)
            return failure(described);
    }
    return pairing;
}

std::optional<Tensor> Pairing::atBatchOfModel(const Tensor& expected, const Shape& own) const
{
    if (ownBatch == 0)
        return expected;
    for (int axis = 0; axis < own.rank(); ++axis) {
        if (expected.shape.dim(axis) == originalBatch && expected.shape.withDim(axis, ownBatch) == own)
            return repeatedAlong(expected, axis, std::min(ownBatch, originalBatch), ownBatch);
    }
    return std::nullopt;
}

NamedTensors Pairing::feedsOfModel(const InputValues& values) const
{
    NamedTensors feeds;
    for (std::size_t nth = 0; nth < inputs.size(); ++nth) {
        if (const PairedInput& input = inputs[nth]; input.own.exists() && values[nth])
            feeds.emplace_back(input.name, asTakenBy(*this, input, model.main().facts(input.own), *values[nth]));
    }
    return feeds;
}

NamedTensors Pairing::feedsOfOriginal(const InputValues& values) const
{
    // OpenVINO takes its inputs by position, which is that of their nodes.
    std::map<Port, Tensor> byPort;
    for (std::size_t nth = 0; nth < inputs.size(); ++nth) {
        if (const Port port = inputs[nth].original; port.exists() && values[nth])
            byPort[port] = asTakenBy(*this, inputs[nth], original.main().facts(port), *values[nth]);
    }
    return mapped(byPort, [&](const auto& entry) {
        return std::pair(tensorName(original.main().index, entry.first), inLayoutOfOriginal(entry.second));
    });
}

} // namespace gm
