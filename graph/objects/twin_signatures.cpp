#include "objects/twin_signatures.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "base/containers.h"
#include "objects/computation.h"
#include "ops/op_kinds.h"
#include "tensorflow/codec.h"

namespace gm {
namespace {

/// All by which a client could tell one signature from another.
struct Behaviour {
    std::vector<std::string> inputKeys;
    std::vector<std::string> outputKeys;
    /// The dtypes and shapes that the file declares, since --input-shape names only one of two twins.
    std::vector<Attr> inputTypes;
    Computation computation;

    bool isSameAs(const Behaviour& other) const
    {
        return inputKeys == other.inputKeys && outputKeys == other.outputKeys && inputTypes == other.inputTypes &&
               isSameComputation(computation, other.computation);
    }
};

Behaviour behaviourOf(const Analysis& model, const ServingSignature& signature, ComputationReader& reader)
{
    const GraphIndex& index = model.main().index;
    Behaviour behaviour{mapped(signature.inputs, &SignatureTensor::key),
                        mapped(signature.outputs, &SignatureTensor::key)};
    const auto portOf = [&](const SignatureTensor& entry) { return tensorOf(model, entry); };
    const std::vector<Port> inputs = mapped(signature.inputs, portOf);
    const std::vector<Port> outputs = mapped(signature.outputs, portOf);
    if (!std::ranges::all_of(inputs, &Port::exists) || !std::ranges::all_of(outputs, &Port::exists))
        return {.computation = {.isComplete = false}};
    for (const Port& input : inputs) {
        const Node& node = index[input.node];
        behaviour.inputTypes.push_back(Attr::ofType(model.main().facts(input).dtype));
        behaviour.inputTypes.push_back(
            node.source.empty() ? node.attrs["shape"] : decodeNode(node.source, InputSyntax::Graph).attrs["shape"]);
    }
    behaviour.computation = reader.ofMainGraph(inputs, outputs);
    return behaviour;
}

} // namespace

std::vector<std::string> twinSignatures(const Analysis& analysis)
{
    std::vector<std::string> names = callableSignatures(analysis.snapshot());
    if (names.size() < 2)
        return {};
    std::ranges::stable_partition(names, [](const std::string& name) { return name == kDefaultSignature; });
    BoundTensors objects;
    for (const NodeId id : analysis.main().index.withOp(
             [](std::string_view op) { return isVariable(op) || isTable(op) || isPlaceholder(op); }))
        objects.emplace(Port{id, 0}, id);
    ComputationReader reader(analysis, std::move(objects));
    std::vector<Behaviour> distinct;
    std::vector<std::string> twins;
    for (const std::string& name : names) {
        Behaviour own = behaviourOf(
            analysis, *std::ranges::find(analysis.snapshot().metadata->signatures, name, &ServingSignature::name),
            reader);
        if (std::ranges::any_of(distinct, [&](const Behaviour& kept) { return kept.isSameAs(own); }))
            twins.push_back(name);
        else
            distinct.push_back(std::move(own));
    }
    return twins;
}

} // namespace gm
