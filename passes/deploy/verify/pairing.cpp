#include "deploy/verify/pairing.h"

#include "analysis/effects.h"
#include "analysis/interface.h"
#include "analysis/loops.h"
#include "analysis/training.h"
#include "deploy/verify/layouts.h"
#include "deploy/verify/size_limits.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"
#include "targets/opsets.h"

#include <algorithm>

namespace gm {
namespace {

bool hasDefault(const Analysis& model, Port input)
{
    return input.exists() && model.main().index.op(input.node) == "PlaceholderWithDefault";
}

const Tensor* givenFor(const Arrays& given, const std::string& name)
{
    const auto found = given.contains(name) ? given.find(name) : given.find(name + ":0");
    return found != given.end() ? &found->second : nullptr;
}

/// From the model's tensors to those that the original has under the same key of the same signature.
std::map<Port, Port> pairsByKey(const Analysis& model, const Analysis& original,
                                std::vector<ModelInterface::Entry> ModelInterface::Signature::* side)
{
    std::map<Port, Port> pairs;
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        const ModelInterface::Signature* other = interfaceOf(original).findSignature(signature.name);
        if (other == nullptr)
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

/// Where a model was cut, its input has the name of the original's node, or is NAME_1 for a later output of that.
Port inputNamed(const Analysis& original, const std::string& name)
{
    Port port = tensorNamed(original, name);
    if (original.dialect().declaresEnds)
        return port.exists() && isPlaceholder(original.main().index.op(port.node)) ? port : Port();
    if (const std::size_t mark = name.rfind('_'); !port.exists() && mark != std::string::npos) {
        port = tensorNamed(original, name.substr(0, mark) + ":" + name.substr(mark + 1));
        port = port.exists() && original.main().index.outputTypes(port.node).size() > 1 ? port : Port();
    }
    if (!port.exists())
        return port;
    const std::string& op = original.main().index.op(port.node);
    return isConstant(op) || isVariable(op) ? Port() : port;
}

Tensor asTakenBy(const Analysis& model, Port input, const Tensor& value)
{
    return convertedTo(value, baseType(model.main().facts(input).dtype)).value_or(value);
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

} // namespace

Result<Pairing> Pairing::of(const Analysis& model, const Analysis& original, const PairingRequest& request)
{
    Pairing pairing(model, original);
    pairing.pairOutputs(request.outputs);
    if (pairing.fetched().empty())
        return fail("it has none of that name");
    const ValueFlow own(model, request.outputs);
    pairing.pairInputs(request, own);
    if (const Result<> added = pairing.addInputsOfOriginal(request); !added)
        return failure(added);
    pairing.findBatches();
    pairing.findLayout();
    pairing.m_sizeLimits = {sizeLimitsOf(pairing.flow()), sizeLimitsOf(own)};
    const std::map<NodeId, double> flags = findTrainingFlags(model);
    const std::map<NodeId, double> others = &model != &original ? findTrainingFlags(original) : flags;
    for (PairedInput& input : pairing.m_inputs) {
        if (input.own.exists() && others.contains(input.original.node))
            input.inferenceValue = others.at(input.original.node);
        else if (!input.original.exists() && flags.contains(input.own.node))
            input.inferenceValue = flags.at(input.own.node);
        if (const Result<> described = pairing.describe(input, own, request.given); !described)
            return failure(described);
    }
    return pairing;
}

void Pairing::pairOutputs(const std::vector<Port>& outputs)
{
    const std::map<Port, Port> byKey = pairsByKey(*m_model, *m_original, &ModelInterface::Signature::outputs);
    for (const Port& port : outputs) {
        m_counterparts.push_back(byKey.contains(port) && m_model != m_original
                                     ? byKey.at(port)
                                     : tensorNamed(*m_original, tensorName(m_model->main().index, port)));
    }
    if (std::ranges::any_of(m_counterparts, &Port::exists))
        return;
    for (const std::vector<Port>& others :
         {interfaceOf(*m_original).outputs, interfaceOf(*m_original).outputsOf(kDefaultSignature)}) {
        if (others.size() == outputs.size())
            m_counterparts = others;
    }
}

std::vector<Port> Pairing::fetched() const
{
    std::vector<Port> ports;
    std::set<Port> seen{Port()};
    std::ranges::copy_if(m_counterparts, std::back_inserter(ports),
                         [&](Port port) { return seen.insert(port).second; });
    return ports;
}

void Pairing::pairInputs(const PairingRequest& request, const ValueFlow& own)
{
    const GraphAnalysis& main = m_model->main();
    const std::map<Port, Port> byKey = pairsByKey(*m_model, *m_original, &ModelInterface::Signature::inputs);
    for (const NodeId id : main.index.withOp(isPlaceholder)) {
        PairedInput input{.own = {id, 0}, .name = main.index[id].name};
        if (!own.isNeeded(id) && !m_model->dialect().declaresEnds)
            continue;
        input.original = byKey.contains(input.own) && m_model != m_original ? byKey.at(input.own)
                                                                            : inputNamed(*m_original, input.name);
        input.isOptional = hasDefault(*m_model, input.own) && givenFor(request.given, input.name) == nullptr;
        const TensorFacts& facts = main.facts(input.own);
        const bool canBeSeeded =
            isWritableAsNumbers(facts.dtype) && (facts.shape.hasRank() || facts.dtype == DType::Bool);
        if (!input.isOptional || (request.feedsOptionalInputs && request.given.empty() && canBeSeeded &&
                                  hasDefault(*m_original, input.original)))
            m_inputs.push_back(std::move(input));
    }
}

Result<> Pairing::addInputsOfOriginal(const PairingRequest& request)
{
    const GraphAnalysis& main = m_original->main();
    std::set<Port> fed;
    std::vector<PairedInput*> unpaired;
    for (PairedInput& input : m_inputs) {
        fed.insert(input.original);
        if (!input.original.exists())
            unpaired.push_back(&input);
    }
    // An input whose default is another input hands that one's values on.
    std::set<Port> ends = fed;
    for (const PairedInput& input : m_inputs) {
        if (input.isOptional && fed.contains(skipIdentities(main.index, main.index.input(input.original.node, 0))))
            ends.erase(input.original);
    }
    m_flow = std::make_shared<const ValueFlow>(*m_original, fetched(), ends);
    const EffectAccount account(*m_original);
    for (const NodeId id : m_flow->nodes().at(kMainGraph)) {
        if (isPipelineRead(main.index.op(id)))
            return fail("{} reads from an input pipeline, which would have to be started", main.index[id].name);
        m_isStateful = m_isStateful || account.of(main.index[id]).writesState || main.index.op(id) == "ReadValue";
    }
    std::vector<NodeId> left = main.index.withOp(isPlaceholder);
    std::erase_if(left, [&](NodeId id) {
        return fed.contains({id, 0}) || !(m_flow->isNeeded(id) || m_original->dialect().declaresEnds);
    });
    const std::map<NodeId, double> flags = left.empty() ? std::map<NodeId, double>() : findTrainingFlags(*m_original);
    std::vector<NodeId> required = left;
    std::erase_if(required, [&](NodeId id) { return flags.contains(id) || hasDefault(*m_original, {id, 0}); });
    if (required.size() == unpaired.size()) {
        for (std::size_t nth = 0; nth < required.size(); ++nth) {
            unpaired[nth]->original = {required[nth], 0};
            std::erase(left, required[nth]);
        }
    } else {
        m_exposesState = required.empty();
    }
    for (const NodeId id : left) {
        PairedInput input{.original = {id, 0}, .name = main.index[id].name};
        const bool isGiven = givenFor(request.given, input.name) != nullptr;
        if (!isGiven)
            input.fixed = valueOfLostFlag(id, flags);
        if (isGiven || input.fixed || !hasDefault(*m_original, input.original))
            m_inputs.push_back(std::move(input));
    }
    return {};
}

std::optional<Tensor> Pairing::valueOfLostFlag(NodeId flag, const std::map<NodeId, double>& trainingFlags)
{
    const std::string& name = m_original->main().index[flag].name;
    const TensorFacts& facts = m_original->main().facts({flag, 0});
    const Port own = tensorNamed(*m_model, name);
    const bool isFixed = own.exists() && isConstant(m_model->main().index.op(own.node));
    const Tensor* constant = isFixed ? m_model->main().index[own.node].attrs["value"].tensor() : nullptr;
    const bool isTraining = trainingFlags.contains(flag);
    if (!isTraining && constant == nullptr && (facts.dtype != DType::Bool || facts.shape.rank() > 0))
        return std::nullopt;
    if (!isTraining && hasDefault(*m_original, {flag, 0})) {
        m_gaps.push_back(fmt::format("The original's {} was only compared at its default, since {}.", name,
                                     hasDefault(*m_model, own) ? "it was not fed" : "the model does not take it"));
        return std::nullopt;
    }
    const std::optional<Tensor> value =
        constant != nullptr ? *constant
                            : roundedTensor(facts.dtype, Shape::scalar(), {isTraining ? trainingFlags.at(flag) : 0});
    if (value && isTraining)
        m_notes.push_back(fmt::format("The original's training flag {} is fed {:g}.", name, value->numberAt(0)));
    else if (value)
        m_gaps.push_back(fmt::format("The original's {} was only compared as {}, since the model does not take it.",
                                     name, toString(*value)));
    return value;
}

void Pairing::findBatches()
{
    for (const PairedInput& input : m_inputs) {
        const Dim own = m_model->main().facts(input.own).shape.dim(0);
        const Dim original = m_original->main().facts(input.original).shape.dim(0);
        if (own <= 0 || original <= 0 || own == original)
            continue;
        m_ownBatch = own;
        m_originalBatch = original;
        m_notes.push_back(fmt::format("The original takes batches of {} and the model of {}, so samples are repeated.",
                                      original, own));
        return;
    }
}

bool Pairing::hasOtherBatch(const PairedInput& input) const
{
    return m_ownBatch > 0 && m_model->main().facts(input.own).shape.dim(0) == m_ownBatch &&
           m_original->main().facts(input.original).shape.dim(0) == m_originalBatch;
}

Tensor Pairing::atBatch(const PairedInput& input, const Tensor& value, Dim size) const
{
    return hasOtherBatch(input) ? repeatedAlong(value, 0, std::min(m_ownBatch, m_originalBatch), size) : value;
}

std::optional<Tensor> Pairing::atBatchOfModel(const Tensor& expected, const Shape& own) const
{
    if (m_ownBatch == 0)
        return expected;
    for (int axis = 0; axis < own.rank(); ++axis) {
        if (expected.shape.dim(axis) == m_originalBatch && expected.shape.withDim(axis, m_ownBatch) == own)
            return repeatedAlong(expected, axis, std::min(m_ownBatch, m_originalBatch), m_ownBatch);
    }
    return std::nullopt;
}

void Pairing::findLayout()
{
    const bool isIr = m_model->ops().isIr();
    if (isIr == m_original->ops().isIr())
        return;
    bool fitsAsItIs = true;
    bool fitsMoved = true;
    for (const PairedInput& input : m_inputs) {
        const Shape& own = m_model->main().facts(input.own).shape;
        const Shape& original = m_original->main().facts(input.original).shape;
        fitsAsItIs = fitsAsItIs && unify(own, original);
        fitsMoved = fitsMoved && unify(withChannels(own, isIr ? Channels::Last : Channels::First), original);
    }
    // Where both fit, the version tells: since IR v11 a converter leaves the layout as it is.
    m_movesChannels =
        fitsMoved && (!fitsAsItIs || (isIr ? m_model : m_original)->snapshot().versions.producer <= kFirstIrWithOpsets);
}

Result<> Pairing::describe(PairedInput& input, const ValueFlow& own, const Arrays& given) const
{
    const TensorFacts& ours = m_model->main().facts(input.own);
    const TensorFacts& theirs = m_original->main().facts(input.original);
    input.dtype = narrowerOf(baseType(ours.dtype), baseType(theirs.dtype));
    const Channels place = m_model->dialect().hasChannelsFirst ? Channels::First : Channels::Last;
    const Shape wanted = hasOtherBatch(input) ? theirs.shape.withDim(0, m_ownBatch) : theirs.shape;
    const std::optional<Shape> shape = unify(ours.shape, m_movesChannels ? withChannels(wanted, place) : wanted);
    if (!shape)
        return fail("it takes {} as {}, and the model as {}", input.name, toString(theirs), toString(ours));
    input.shape = *shape;
    if (const Tensor* value = givenFor(given, input.name))
        input.fixed = *value;
    else if (m_exposesState && !input.original.exists() && input.shape.isFullyKnown())
        input.fixed = Tensor{.dtype = input.dtype, .shape = input.shape, .repeatsLast = true};
    if (input.fixed && input.original.exists() && !convertedTo(*input.fixed, baseType(theirs.dtype)))
        return fail("its {} ({}) cannot take the values given for it", input.name, toString(theirs));
    const bool goesByOriginal = input.original.exists() && (input.dtype == baseType(theirs.dtype));
    input.role = goesByOriginal ? roleOfInput(*m_flow, input.original) : roleOfInput(own, input.own);
    if (goesByOriginal && input.own.exists() && !input.fixed && input.role.kind == InputRole::Kind::Ids) {
        InputRole ownRole = roleOfInput(own, input.own);
        input.tables = compareTables(input.role, m_original->snapshot(), ownRole, m_model->snapshot());
        input.role.thresholds.merge(ownRole.thresholds);
    }
    if (!input.shape.hasRank() &&
        (input.dtype == DType::Bool || input.inferenceValue || input.role.kind == InputRole::Kind::Recording))
        input.shape = Shape::scalar();
    return {};
}

NamedTensors Pairing::feedsOfModel(const InputValues& values) const
{
    NamedTensors feeds;
    for (std::size_t nth = 0; nth < m_inputs.size(); ++nth) {
        if (const Port port = m_inputs[nth].own; port.exists() && values[nth])
            feeds.emplace_back(m_inputs[nth].name,
                               asTakenBy(*m_model, port, atBatch(m_inputs[nth], *values[nth], m_ownBatch)));
    }
    return feeds;
}

NamedTensors Pairing::feedsOfOriginal(const InputValues& values) const
{
    // OpenVINO takes its inputs by position, which is that of their nodes.
    std::map<Port, Tensor> byPort;
    for (std::size_t nth = 0; nth < m_inputs.size(); ++nth) {
        if (const Port port = m_inputs[nth].original; port.exists() && values[nth])
            byPort[port] =
                inLayoutOfOriginal(asTakenBy(*m_original, port, atBatch(m_inputs[nth], *values[nth], m_originalBatch)));
    }
    NamedTensors feeds;
    for (auto& [port, value] : byPort)
        feeds.emplace_back(tensorName(m_original->main().index, port), std::move(value));
    return feeds;
}

Shape Pairing::inLayoutOfOriginal(const Shape& shape) const
{
    return m_movesChannels ? withChannels(shape, m_model->dialect().hasChannelsFirst ? Channels::Last : Channels::First)
                           : shape;
}

Tensor Pairing::inLayoutOfOriginal(const Tensor& value) const
{
    return m_movesChannels ? withChannels(value, m_model->dialect().hasChannelsFirst ? Channels::Last : Channels::First)
                           : value;
}

} // namespace gm
