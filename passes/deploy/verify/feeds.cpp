#include "deploy/verify/feeds.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "base/text.h"
#include "model/layer.h"
#include "ops/dialect.h"

#include <algorithm>
#include <cmath>

namespace gm {

const Tensor* givenFor(const Arrays& given, const std::string& name)
{
    return findIn(given, given.contains(name) ? name : name + ":0");
}

void addNodeNames(Arrays& given, const Analysis& model)
{
    const auto add = [&](const std::string& name, NodeId input) {
        const std::string& node = model.main().index[input].name;
        for (const char* prefix : {"", "in/"}) {
            if (const Tensor* value = givenFor(given, prefix + name); value && givenFor(given, node) == nullptr)
                given.emplace(node, *value);
        }
    };
    for (const NodeId input : interfaceOf(model).inputs)
        add(model.main().index[input].name, input);
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        for (const auto& [key, port] : signature.inputs) {
            add(signature.name + "/" + key, port.node);
            add(key, port.node);
        }
    }
}

tl::unexpected<Error> lacksValue(const std::string& input, const TensorFacts& facts)
{
    return fail("{} ({}) needs a value from an .npz file, under its name", input, toString(facts));
}

std::optional<Tensor> convertedTo(const Tensor& value, DType type)
{
    if (value.dtype == type || type == DType::Unknown)
        return value;
    if ((!isFloat(value.dtype) && !isInteger(value.dtype) && value.dtype != DType::Bool) ||
        value.shape.elementCount() < 0)
        return std::nullopt;
    const std::optional<Tensor> result = roundedTensor(type, value.shape, value.numbers());
    return result && (isFloat(type) || result->numbers() == value.numbers()) ? result : std::nullopt;
}

Dim sizeWithinBounds(const Node& input, int axis, Dim wanted)
{
    // IR may bound an open size, as in `2..4`, `..4` or `2..`.
    const std::vector<std::string> sizes =
        split(input.op == "Parameter" ? layer::textOf(input.attrs["shape"]) : "", ',');
    const std::string_view size = axis < std::ssize(sizes) ? trimmed(sizes[axis]) : "";
    const std::size_t dots = size.find("..");
    if (dots == std::string_view::npos)
        return std::max<Dim>(wanted, 0);
    const Dim lowest = parseInteger(size.substr(0, dots)).value_or(0);
    const Dim highest = parseInteger(size.substr(dots + 2)).value_or(-1);
    return std::clamp(wanted, lowest, highest < lowest ? INT64_MAX : highest);
}

Shape seededShape(const GraphAnalysis& main, NodeId input)
{
    Shape shape = main.outputShape(input);
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape.dim(axis) < 0)
            shape = shape.withDim(axis, sizeWithinBounds(main.index[input], axis, axis == 0 ? 1 : kOpenSize));
    }
    return shape;
}

std::vector<NodeId> inputsToFeed(const Analysis& model, const std::vector<Port>& outputs, const Arrays& given)
{
    const GraphIndex& index = model.main().index;
    const std::vector<bool> isNeeded = upstreamOf(index, nodesOf(outputs));
    return filtered(interfaceOf(model).inputs, [&](NodeId id) {
        return model.dialect().declaresEnds || (isNeeded[id] && (index.op(id) != "PlaceholderWithDefault" ||
                                                                 givenFor(given, index[id].name) != nullptr));
    });
}

Result<NamedTensors> fittedFeeds(const Analysis& model, const std::vector<NodeId>& inputs, const Arrays& given)
{
    const GraphAnalysis& main = model.main();
    NamedTensors feeds;
    for (const NodeId id : inputs) {
        const std::string& name = main.index[id].name;
        const TensorFacts& facts = main.facts({id, 0});
        const Tensor* found = given.size() == 1 && inputs.size() == 1 ? &given.begin()->second : givenFor(given, name);
        if (found == nullptr)
            return lacksValue(name, facts);
        std::optional<Tensor> value = convertedTo(*found, facts.dtype);
        const auto isInBounds = [&](int axis) {
            return sizeWithinBounds(main.index[id], axis, found->shape.dim(axis)) == found->shape.dim(axis);
        };
        if (!value || !unify(facts.shape, value->shape) ||
            !std::ranges::all_of(std::views::iota(0, std::max(found->shape.rank(), 0)), isInBounds))
            return fail("{} ({}) cannot take the values given for it, which are {} {}", name, toString(facts),
                        toString(found->dtype), toString(found->shape));
        feeds.emplace_back(name, *std::move(value));
    }
    return feeds;
}

double shareFrom(std::mt19937& random)
{
    return std::ldexp(static_cast<double>(random()), -32);
}

} // namespace gm
