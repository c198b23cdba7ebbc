#include "verify/feeds.h"

#include "analysis/endpoints.h"
#include "base/text.h"
#include "model/layer.h"
#include "model/rounding.h"
#include "targets/opsets.h"
#include "verify/layouts.h"

#include <algorithm>
#include <random>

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

/// Floats may be rounded. Any other type has to hold every value as it is.
std::optional<Tensor> converted(const Tensor& value, DType type)
{
    if (value.dtype == type || type == DType::Unknown)
        return value;
    if (!isFloat(value.dtype) && !isInteger(value.dtype) && value.dtype != DType::Bool)
        return std::nullopt;
    std::vector<double> numbers(value.storedCount());
    for (std::int64_t at = 0; at < std::ssize(numbers); ++at)
        numbers[at] = value.numberAt(at);
    std::optional<Tensor> result = roundedTensor(type, value.shape, numbers);
    for (std::int64_t at = 0; result && !isFloat(type) && at < std::ssize(numbers); ++at) {
        if (result->numberAt(at) != numbers[at])
            return std::nullopt;
    }
    return result;
}

tl::unexpected<Error> lacksValue(const GraphAnalysis& main, NodeId input)
{
    return fail("{} ({}) needs a value from an .npz file, under its name", main.index[input].name,
                toString(main.facts({input, 0})));
}

} // namespace

Shape seededShape(const GraphAnalysis& main, NodeId input)
{
    constexpr Dim kOpenSize = 32;
    Shape shape = main.facts({input, 0}).shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        const Bounds bounds = boundsOf(main.index[input], axis);
        if (shape.dim(axis) < 0)
            shape = shape.withDim(axis, std::clamp(axis == 0 ? 1 : kOpenSize, bounds.lowest, bounds.highest));
    }
    return shape;
}

std::vector<NodeId> inputsToFeed(const Analysis& model, const std::vector<Port>& outputs, const Arrays& given)
{
    const GraphIndex& index = model.main().index;
    std::vector<NodeId> inputs = findEndpoints(model).inputs;
    const std::vector<bool> isNeeded = upstreamOf(index, nodesOf(outputs));
    std::erase_if(inputs, [&](NodeId id) {
        const bool isGiven = given.contains(index[id].name) || given.contains(index[id].name + ":0");
        return !model.ops().isIr() && (!isNeeded[id] || (index.op(id) == "PlaceholderWithDefault" && !isGiven));
    });
    return inputs;
}

Result<NamedTensors> seededFeeds(const Analysis& model, const std::vector<NodeId>& inputs, Signs signs)
{
    constexpr Dim kMostElements = 1 << 26;
    const GraphAnalysis& main = model.main();
    std::mt19937 random(inputs.size() + static_cast<std::size_t>(signs));
    NamedTensors feeds;
    for (const NodeId id : inputs) {
        const DType type = main.facts({id, 0}).dtype;
        const Shape shape = seededShape(main, id);
        if (shape.elementCount() < 0 || shape.elementCount() > kMostElements)
            return lacksValue(main, id);
        // 0 and 1 are indices into any table, false leaves training off, and a scalar is usually a rate.
        std::vector<double> numbers(shape.elementCount());
        for (double& number : numbers) {
            const double share = std::ldexp(static_cast<double>(random()), -32);
            if (isFloat(type))
                number = signs == Signs::Mixed && shape.rank() > 0 ? (8 * share) - 4 : share;
            else if (type != DType::Bool)
                number = std::round(share);
        }
        std::optional<Tensor> value = roundedTensor(type, shape, std::move(numbers));
        if (!value)
            return lacksValue(main, id);
        feeds.emplace_back(main.index[id].name, *std::move(value));
    }
    return feeds;
}

std::vector<std::string> guessedShapes(const Analysis& model, const std::vector<NodeId>& inputs)
{
    std::vector<std::string> shapes;
    for (const NodeId id : inputs) {
        if (!model.main().facts({id, 0}).shape.isFullyKnown())
            shapes.push_back(
                fmt::format("{} {}", model.main().index[id].name, toString(seededShape(model.main(), id))));
    }
    return shapes;
}

Result<NamedTensors> fittedFeeds(const Analysis& model, const std::vector<NodeId>& inputs, const NamedTensors& given,
                                 Order order)
{
    const GraphAnalysis& main = model.main();
    NamedTensors feeds;
    for (const NodeId id : inputs) {
        const std::string& name = main.index[id].name;
        auto found =
            std::ranges::find_if(given, [&](const auto& entry) { return isOneOf(entry.first, {name, name + ":0"}); });
        if (found == given.end() && given.size() == inputs.size() && (order == Order::OfInputs || given.size() == 1))
            found = given.begin() + std::ssize(feeds);
        if (found == given.end())
            return lacksValue(main, id);
        std::optional<Tensor> value = converted(found->second, main.facts({id, 0}).dtype);
        if (!value || !takesShape(main, id, value->shape))
            return fail("{} ({}) cannot take the values given for it, which are {} {}", name,
                        toString(main.facts({id, 0})), toString(found->second.dtype), toString(found->second.shape));
        feeds.emplace_back(name, *std::move(value));
    }
    return feeds;
}

Result<std::vector<NamedTensors>> feedsForOriginal(const Analysis& model, const std::vector<NamedTensors>& runs,
                                                   const Analysis& original, const std::vector<NodeId>& inputs)
{
    const bool isIr = model.ops().isIr();
    // Where both layouts fit, the version tells: since IR v11 a converter leaves inputs as they are.
    const bool prefersMoved = (isIr ? model : original).snapshot().versions.producer <= kFirstIrWithOpsets;
    std::vector<NamedTensors> all;
    for (const NamedTensors& feeds : runs) {
        Result<NamedTensors> fitted = fittedFeeds(original, inputs, feeds, Order::OfInputs);
        if (isIr != original.ops().isIr() && (!fitted || prefersMoved)) {
            NamedTensors moved = feeds;
            for (auto& [name, value] : moved)
                value = withChannels(value, isIr ? Channels::Last : Channels::First);
            if (Result<NamedTensors> other = fittedFeeds(original, inputs, moved, Order::OfInputs))
                fitted = std::move(other);
        }
        if (!fitted)
            return failure(fitted);
        all.push_back(*std::move(fitted));
    }
    return all;
}

} // namespace gm
