#include "deploy/verify/feeds.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/text.h"
#include "model/layer.h"
#include "ops/dialect.h"

#include <algorithm>

namespace gm {
namespace {

struct Bounds {
    Dim lowest = 0;
    Dim highest = INT64_MAX;
};

/// IR may bound an open size, as in `2..4`, `..4` or `2..`.
Bounds boundsOf(const Node& input, int axis)
{
    const std::vector<std::string> sizes =
        split(input.op == "Parameter" ? layer::textOf(input.attrs["shape"]) : "", ',');
    const std::string_view size = axis < std::ssize(sizes) ? trimmed(sizes[axis]) : "";
    const std::size_t dots = size.find("..");
    if (dots == std::string_view::npos)
        return {};
    const Dim lowest = parseInteger(size.substr(0, dots)).value_or(0);
    const Dim highest = parseInteger(size.substr(dots + 2)).value_or(-1);
    return {lowest, highest < lowest ? INT64_MAX : highest};
}

bool takesShape(const GraphAnalysis& main, NodeId input, const Shape& shape)
{
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const Bounds bounds = boundsOf(main.index[input], axis);
        if (shape.dim(axis) < bounds.lowest || shape.dim(axis) > bounds.highest)
            return false;
    }
    return unify(main.facts({input, 0}).shape, shape).has_value();
}

tl::unexpected<Error> lacksValue(const GraphAnalysis& main, NodeId input)
{
    return fail("{} ({}) needs a value from an .npz file, under its name", main.index[input].name,
                toString(main.facts({input, 0})));
}

} // namespace

std::optional<Tensor> convertedTo(const Tensor& value, DType type)
{
    if (value.dtype == type || type == DType::Unknown)
        return value;
    if (!isFloat(value.dtype) && !isInteger(value.dtype) && value.dtype != DType::Bool)
        return std::nullopt;
    std::vector<double> numbers(std::max<Dim>(value.shape.elementCount(), 0));
    for (std::int64_t at = 0; at < std::ssize(numbers); ++at)
        numbers[at] = value.numberAt(at);
    std::optional<Tensor> result = roundedTensor(type, value.shape, numbers);
    for (std::int64_t at = 0; result && !isFloat(type) && at < std::ssize(numbers); ++at) {
        if (result->numberAt(at) != numbers[at])
            return std::nullopt;
    }
    return result;
}

Dim sizeWithinBounds(const Node& input, int axis, Dim wanted)
{
    const Bounds bounds = boundsOf(input, axis);
    return std::clamp(wanted, bounds.lowest, bounds.highest);
}

Shape seededShape(const GraphAnalysis& main, NodeId input)
{
    Shape shape = main.facts({input, 0}).shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape.dim(axis) < 0)
            shape = shape.withDim(axis, sizeWithinBounds(main.index[input], axis, axis == 0 ? 1 : kOpenSize));
    }
    return shape;
}

std::vector<NodeId> inputsToFeed(const Analysis& model, const std::vector<Port>& outputs, const Arrays& given)
{
    const GraphIndex& index = model.main().index;
    std::vector<NodeId> inputs = interfaceOf(model).inputs;
    const std::vector<bool> isNeeded = upstreamOf(index, nodesOf(outputs));
    std::erase_if(inputs, [&](NodeId id) {
        const bool isGiven = given.contains(index[id].name) || given.contains(index[id].name + ":0");
        return !model.dialect().declaresEnds &&
               (!isNeeded[id] || (index.op(id) == "PlaceholderWithDefault" && !isGiven));
    });
    return inputs;
}

Result<NamedTensors> fittedFeeds(const Analysis& model, const std::vector<NodeId>& inputs, const NamedTensors& given)
{
    const GraphAnalysis& main = model.main();
    NamedTensors feeds;
    for (const NodeId id : inputs) {
        const std::string& name = main.index[id].name;
        auto found =
            std::ranges::find_if(given, [&](const auto& entry) { return isOneOf(entry.first, {name, name + ":0"}); });
        if (found == given.end() && given.size() == 1 && inputs.size() == 1)
            found = given.begin();
        if (found == given.end())
            return lacksValue(main, id);
        std::optional<Tensor> value = convertedTo(found->second, main.facts({id, 0}).dtype);
        if (!value || !takesShape(main, id, value->shape))
            return fail("{} ({}) cannot take the values given for it, which are {} {}", name,
                        toString(main.facts({id, 0})), toString(found->second.dtype), toString(found->second.shape));
        feeds.emplace_back(name, *std::move(value));
    }
    return feeds;
}

} // namespace gm
