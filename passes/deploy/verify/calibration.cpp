#include "deploy/verify/calibration.h"

#include "analysis/interface.h"
#include "base/text.h"
#include "deploy/verify/feeds.h"
#include "deploy/verify/layouts.h"
#include "formats/npy.h"
#include "model/statistics.h"

#include <algorithm>

namespace gm {
namespace {

/// Its keys in the signatures, and then its node's name.
std::vector<std::string> namesOfInput(const Analysis& model, NodeId input)
{
    std::vector<std::string> names;
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        for (const ModelInterface::Entry& entry : signature.inputs) {
            if (entry.port.node == input)
                names.push_back(entry.key);
        }
    }
    names.push_back(model.main().index[input].name);
    return names;
}

const Tensor* arrayNamed(const Arrays& arrays, const std::vector<std::string>& names)
{
    for (const std::string& name : names) {
        // The sample of a package has the prefix.
        for (const char* prefix : {"", "in/"}) {
            if (const Tensor* array = givenFor(arrays, prefix + name))
                return array;
        }
    }
    return nullptr;
}

/// The shape in which an input takes a sample of the array, if it does.
std::optional<Shape> shapeOfSample(const Shape& array, const Shape& input)
{
    std::vector<Shape> readings;
    // Batches of the input's size along the first axis, a stack of whole inputs, or one sample without a batch axis.
    if (const Dim batch = input.rank() > 0 ? std::max<Dim>(input.dim(0), 1) : 1; array.rank() > 0) {
        if (array.dim(0) >= batch)
            readings.push_back(array.withDim(0, batch));
        readings.push_back(array.slice(1));
    }
    append(readings, {array, concatenate(Shape::of({1}), array)});
    const Shape* fitting = findIf(readings, [&](const Shape& shape) { return unify(shape, input).has_value(); });
    return fitting != nullptr ? std::optional(*fitting) : std::nullopt;
}

std::string adviceOnShape(const Shape& array, const Shape& input)
{
    for (const Channels place : {Channels::Last, Channels::First}) {
        if (shapeOfSample(withChannels(array, place), input))
            return place == Channels::Last ? "Its channels come first: move them with numpy.moveaxis(x, 1, -1)."
                                           : "Its channels come last: move them with numpy.moveaxis(x, -1, 1).";
    }
    if (array.rank() > 0 && array.rank() == input.rank() && unify(array.slice(1), input.slice(1)))
        return fmt::format("It needs at least one batch of {}.", input.dim(0));
    return "Put the samples along the first axis.";
}

Tensor nthSample(const Tensor& array, const Shape& shape, Dim nth)
{
    const Dim count = shape.elementCount();
    if (array.dtype == DType::String) {
        const auto first = array.strings.begin() + (nth * count);
        return {.dtype = array.dtype, .shape = shape, .strings = {first, first + count}};
    }
    const std::size_t size = count * elementSize(array.dtype);
    return {array.dtype, shape, array.data.share(array.data.view().substr(nth * size, size))};
}

/// An error is the rest of a sentence about the array.
Result<std::vector<Tensor>> samplesOf(const Tensor& array, const TensorFacts& input)
{
    const std::string mismatch =
        fmt::format("is {} {}, and the input is {}.", toString(array.dtype), toString(array.shape), toString(input));
    if (array.shape.elementCount() <= 0)
        return fail("is empty: its shape is {}.", toString(array.shape));
    // Raw pixels would give ranges that the host's preprocessed ones never have.
    if (isFloat(input.dtype) && !isFloat(array.dtype))
        return fail("{} Give the values as the host feeds them, after any scaling.", mismatch);
    const std::optional<Shape> shape = shapeOfSample(array.shape, input.shape);
    if (!shape)
        return fail("{} {}", mismatch, adviceOnShape(array.shape, input.shape));
    std::vector<Tensor> samples;
    for (Dim nth = 0; nth < array.shape.elementCount() / shape->elementCount(); ++nth) {
        const std::optional<Tensor> sample = convertedTo(nthSample(array, *shape, nth), input.dtype);
        if (!sample)
            return fail("{} That cannot hold the values of sample {}.", mismatch, nth);
        if (isFloat(input.dtype) && statisticsOf(*sample).value_or(Statistics()).others > 0)
            return fail("has NaN or infinity in sample {}.", nth);
        samples.push_back(*sample);
    }
    return samples;
}

bool isOneValue(const Tensor& array)
{
    const std::optional<Statistics> range = statisticsOf(array);
    return range && range->lowest == range->highest;
}

} // namespace

Result<std::vector<NamedTensors>> readCalibration(const std::filesystem::path& file, const Analysis& model,
                                                  const std::vector<NodeId>& inputs)
{
    const Result<Arrays> arrays = readNpz(file);
    if (!arrays)
        return fail("{} {}.", file.string(), arrays.error().message);
    if (inputs.empty())
        return fail("The model has no input that {} could be fed to.", file.string());
    std::vector<std::vector<Tensor>> columns;
    std::vector<std::string> counts;
    bool varies = false;
    for (const NodeId id : inputs) {
        const std::vector<std::string> names = namesOfInput(model, id);
        const TensorFacts& facts = model.main().facts({id, 0});
        const Tensor* array =
            arrays->size() == 1 && inputs.size() == 1 ? &arrays->begin()->second : arrayNamed(*arrays, names);
        if (array == nullptr)
            return fail("{} has no array for the input {} ({}). It has {}.", file.string(), names.front(),
                        toString(facts), arrays->empty() ? "none at all" : joinFirst(keysOf(*arrays), 8));
        Result<std::vector<Tensor>> samples = samplesOf(*array, facts);
        if (!samples)
            return fail("In {}, the array for {} {}", file.string(), names.front(), samples.error().message);
        varies = varies || !isOneValue(*array);
        counts.push_back(fmt::format("{} for {}", samples->size(), names.front()));
        columns.push_back(*std::move(samples));
    }
    if (!varies)
        return fail("Each array of {} holds one value throughout, which shows no range. Give typical samples.",
                    file.string());
    std::vector<NamedTensors> runs(std::ranges::max(columns, {}, &std::vector<Tensor>::size).size());
    for (std::size_t nth = 0; nth < inputs.size(); ++nth) {
        // A single sample, such as a first state, goes with every run.
        if (columns[nth].size() != 1 && columns[nth].size() != runs.size())
            return fail("The arrays of {} have different numbers of samples: {}.", file.string(), join(counts));
        for (std::size_t run = 0; run < runs.size(); ++run)
            runs[run].emplace_back(model.main().index[inputs[nth]].name, columns[nth][run % columns[nth].size()]);
    }
    return runs;
}

} // namespace gm
