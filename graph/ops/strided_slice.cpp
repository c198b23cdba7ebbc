#include "ops/strided_slice.h"

#include <bit>

namespace gm {
namespace {

constexpr int kMostEntries = 63;

/// The indices that a slice takes from one axis.
struct Run {
    Dim first = kUnknownDim;
    Dim count = kUnknownDim;
    Dim step = 1;
};

struct Entry {
    double begin = kUnknownNumber;
    double end = kUnknownNumber;
    double stride = kUnknownNumber;
    bool ignoresBegin = false;
    bool ignoresEnd = false;
};

Run shrinkAxis(const Entry& entry, Dim size)
{
    if (entry.stride < 0)
        conflictAt(3, "cannot take a single index with a negative stride");
    if (std::isnan(entry.begin) || size < 0)
        return {.count = 1};
    const Dim index = toInteger(entry.begin) + (entry.begin < 0 ? size : 0);
    if (index < 0 || index >= size)
        conflictAt(0, "takes index {} of an axis of size {}", toInteger(entry.begin), size);
    return {.first = index, .count = 1};
}

Run sliceAxis(const Entry& entry, Dim size)
{
    const bool hasBounds =
        (entry.ignoresBegin || !std::isnan(entry.begin)) && (entry.ignoresEnd || !std::isnan(entry.end));
    if (size < 0 || !hasBounds || std::isnan(entry.stride))
        return {};
    const Dim step = toInteger(entry.stride);
    const Dim lowest = step > 0 ? 0 : -1;
    const Dim highest = step > 0 ? size : size - 1;
    const auto clamped = [&](double bound) {
        return std::clamp(toInteger(bound) + (bound < 0 ? size : 0), lowest, highest);
    };
    const Dim start = step > 0 ? lowest : highest;
    const Dim stop = step > 0 ? highest : lowest;
    const Dim first = entry.ignoresBegin ? start : clamped(entry.begin);
    const Dim last = entry.ignoresEnd ? stop : clamped(entry.end);
    const Dim distance = step > 0 ? last - first : first - last;
    return {.first = first, .count = distance <= 0 ? 0 : ((distance - 1) / std::abs(step)) + 1, .step = step};
}

} // namespace

SliceMasks masksOf(const OpContext& context, Dialect dialect)
{
    const auto mask = [&](std::string_view name) { return rulesOf(dialect).maskIn(context.attr(name)); };
    return {mask("begin_mask"), mask("end_mask"), mask("ellipsis_mask"), mask("new_axis_mask"),
            mask("shrink_axis_mask")};
}

Slicing sliceOf(const OpContext& context, const Shape& shape, const SliceMasks& masks)
{
    const Dim count = context.withShape(3, context.withShape(2, context.withRank(1, 1))).dim(0);

    if (count < 0 || count > kMostEntries || !shape.hasRank())
        return {};
    if (std::popcount(masks.ellipsis) > 1)
        conflict("has more than one ellipsis");
    const std::uint64_t entries = (std::uint64_t{1} << count) - 1;
    const int slicedAxes = std::popcount(entries & ~masks.ellipsis & ~masks.newAxis);
    if (slicedAxes > shape.rank())
        conflictAt(0, "slices {} axes of a tensor of rank {}", slicedAxes, shape.rank());

    Dims dims;
    std::vector<Run> runs;
    const auto keepWholeAxes = [&](Dim axes) {
        for (; axes > 0; --axes) {
            dims.push_back(shape.dim(std::ssize(runs)));
            runs.push_back({.first = 0, .count = dims.back()});
        }
    };
    for (int at = 0; at < count; ++at) {
        const auto has = [&](std::uint64_t mask) { return ((mask >> at) & 1U) != 0; };
        const auto bound = [&](int slot) {
            return context.input(slot).values ? (*context.input(slot).values)[at] : kUnknownNumber;
        };
        const Entry entry{bound(1), bound(2), context.inputCount() > 3 ? bound(3) : 1, has(masks.begin),
                          has(masks.end)};
        if (has(masks.ellipsis)) {
            keepWholeAxes(shape.rank() - slicedAxes);
        } else if (has(masks.newAxis)) {
            dims.push_back(1);
        } else if (std::abs(entry.stride) < 1) {
            conflictAt(3, "is given a stride of 0");
        } else if (has(masks.shrink)) {
            runs.push_back(shrinkAxis(entry, shape.dim(std::ssize(runs))));
        } else {
            runs.push_back(sliceAxis(entry, shape.dim(std::ssize(runs))));
            dims.push_back(runs.back().count);
        }
    }
    keepWholeAxes(shape.rank() - std::ssize(runs));
    Slicing slicing{Shape(std::move(dims))};
    const bool isPlaced = std::ranges::all_of(runs, [](const Run& run) { return run.first >= 0 || run.count == 0; });
    if (isPlaced && shape.elementCount() >= 0 && slicing.shape.isFullyKnown()) {
        std::vector<Steps>& steps = slicing.steps.emplace(stepsOf(shape));
        for (std::size_t axis = 0; axis < runs.size(); ++axis)
            steps[axis] = steps[axis].slice(runs[axis].first, runs[axis].count, runs[axis].step);
    }
    return slicing;
}

void applyStridedSlice(OpContext& context, const SliceMasks& masks)
{
    Slicing slicing = sliceOf(context, context.shape(0), masks);
    context.setShape(0, std::move(slicing.shape));
    if (slicing.steps)
        pick(context, 0, 0, *std::move(slicing.steps));
}

} // namespace gm
