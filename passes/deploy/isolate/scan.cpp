#include "deploy/isolate/scan.h"

#include "base/containers.h"
#include "deploy/verify/layouts.h"
#include "formats/origin.h"
#include "openvino/ir_extras.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

double magnitudeOf(const Statistics& summary)
{
    return std::max(-summary.lowest, summary.highest);
}

Dim countOf(const Statistics& summary)
{
    return summary.count + summary.others;
}

/// A converter folds the scale of a batch norm into the weights before it, and keeps the name of their layer.
bool mayTakeScale(const GraphIndex& original, NodeId layer)
{
    if (!original.is(layer, OpKind::Convolution | OpKind::TransposedConvolution | OpKind::Concat) &&
        original.op(layer) != "MatMul")
        return false;
    for (NodeId id = layer; original.uses(id).size() == 1;) {
        id = original.uses(id).front().node;
        if (!original.is(id, OpKind::BiasAdd | OpKind::Add | OpKind::Identity) && original.op(id) != "BatchToSpaceND")
            return original.is(id, OpKind::BatchNorm | OpKind::Multiply);
    }
    return false;
}

/// The value without the factor for each channel that brings it closest to `expected`, which has its shape.
Tensor withoutScale(const Tensor& value, const Tensor& expected, bool hasChannelsFirst)
{
    const Dim channels = expected.shape.dim(hasChannelsFirst ? 1 : -1);
    const Dim stride = hasChannelsFirst ? expected.shape.slice(2).elementCount() : 1;
    if (value.shape != expected.shape || channels <= 0 || stride <= 0)
        return value;
    std::vector<double> products(channels);
    std::vector<double> squares(channels);
    std::vector<double> numbers = value.numbers();
    for (Dim at = 0; at < std::ssize(numbers); ++at) {
        products[at / stride % channels] += numbers[at] * expected.numberAt(at);
        squares[at / stride % channels] += numbers[at] * numbers[at];
    }
    for (Dim at = 0; at < std::ssize(numbers); ++at) {
        const Dim channel = at / stride % channels;
        numbers[at] = squares[channel] > 0 ? numbers[at] * products[channel] / squares[channel] : expected.numberAt(at);
    }
    return makeTensor(DType::Float32, value.shape, numbers);
}

/// `isConverted`: the values are those of an IR, and `index` is of the TensorFlow model.
Reading compare(const GraphIndex& index, Port counterpart, bool isConverted, const std::vector<Tensor>& values,
                const std::vector<Tensor>& originals)
{
    Reading worst{counterpart, -1};
    for (std::size_t run = 0; run < std::min(values.size(), originals.size()); ++run) {
        const Statistics range = statisticsOf(originals[run]).value_or(Statistics());
        // Negative inputs may lie outside of what the model is for.
        if (run > 0 && range.others > 0)
            continue;
        Tensor value = laidOutLike(values[run], originals[run]);
        if (isConverted && mayTakeScale(index, counterpart.node))
            value = withoutScale(value, originals[run],
                                 index.attr(counterpart.node, "data_format") == Attr::ofString("NCHW"));
        const double difference = largestDifference(value, originals[run]).value_or(HUGE_VAL);
        if (const double error = difference == 0 ? 0 : difference / magnitudeOf(range); error > worst.error)
            worst = {counterpart, error, std::move(value), originals[run]};
    }
    return worst;
}

bool fitsHalf(const Tensor& value)
{
    constexpr Dim kSample = 256;
    std::vector<double> numbers(std::min(value.storedCount(), kSample));
    for (Dim at = 0; at < std::ssize(numbers); ++at)
        numbers[at] = value.numberAt(at);
    const Shape shape = Shape::of({std::ssize(numbers)});
    return largestDifference(roundedTensor(DType::Float16, shape, numbers).value_or(Tensor()),
                             makeTensor(DType::Float64, shape, numbers)) == 0.0;
}

} // namespace

Sources Scan::readSourcesOf(Port tensor, const std::map<Port, std::vector<Port>>& proposed) const
{
    Sources sources;
    std::set<NodeId> seen{tensor.node};
    for (std::vector<NodeId> open{tensor.node}; !open.empty();) {
        const NodeId id = takeLast(open);
        const std::string& op = m_model.index.op(id);
        sources.followsLoop |= isExit(op) || isWhile(op) || isOneOf(op, {"TensorIterator", "Loop"});
        for (const Port& input : m_model.index.inputs(id)) {
            if (input.exists() && (readings.contains(input) || proposed.contains(input)))
                sources.tensors.push_back(input);
            else if (input.exists() && !m_model.index.is(input.node, OpKind::ShapeOf) && seen.insert(input.node).second)
                open.push_back(input.node);
        }
    }
    return sources;
}

Scan::Scan(Prober& model, Prober* original, std::size_t batchBytes)
    : m_model(model), m_original(original), m_batchBytes(batchBytes),
      m_tensorNames(tensorNamesOf(model.model->snapshot(), model.model->snapshot().origin->text))
{
    for (std::size_t nth = 0; original != nullptr && nth < std::min(model.inputs.size(), original->inputs.size());
         ++nth)
        readings[{model.inputs[nth]}] = {{original->inputs[nth]}};
}

void Scan::readAll()
{
    if (m_original != nullptr) {
        const auto batches = m_original->batchesOf(m_batchBytes);
        for (const std::span<const Port> batch : batches) {
            Probed values = m_original->fetch(batch);
            for (const auto& [port, runs] : values)
                m_summaries[port] = statisticsOf(runs.front()).value_or(Statistics());
            if (batches.size() == 1)
                m_kept = std::move(values);
        }
    }
    for (const std::span<const Port> batch : m_model.batchesOf(m_batchBytes))
        read(batch);
}

const Reading* Scan::readAlone(Port tensor)
{
    auto before = readings.extract(tensor);
    read(std::span(&tensor, 1));
    const Reading* alone = findIn(readings, tensor);
    // The earlier reading stays only where there is no new one.
    readings.insert(std::move(before));
    return alone;
}

void Scan::noteRange(Port tensor, const std::vector<Tensor>& values)
{
    constexpr double kLargestHalf = 65504;
    // The second run has negative inputs, which a logarithm is free to make NaN of.
    const Statistics range = statisticsOf(values.front()).value_or(Statistics());
    if (range.others > 0 && !firstNotFinite.exists())
        firstNotFinite = tensor;
    if (isFloat(values.front().dtype) && magnitudeOf(range) > kLargestHalf && !firstPastHalf.exists())
        firstPastHalf = tensor;
}

Port Scan::namesake(Port tensor) const
{
    std::vector<std::string> names = valueOr(findIn(m_tensorNames, tensor));
    names.push_back(tensorName(m_model.index, tensor));
    for (const std::string& name : names) {
        if (const Port port = m_original->index.findTensor(name); m_summaries.contains(port))
            return port;
    }
    // Outputs that have lost their names go by position.
    const int position = indexOf(m_model.outputs, tensor);
    const bool areAlike = position >= 0 && m_model.outputs.size() == m_original->outputs.size();
    return areAlike && m_summaries.contains(m_original->outputs[position]) ? m_original->outputs[position] : Port();
}

/// Those whose statistics are nearly the same, which no layout changes.
std::vector<Port> Scan::lookalikes(const Statistics& summary, Port named) const
{
    constexpr double kNear = 0.02;
    constexpr std::size_t kMost = 3;
    std::vector<std::pair<double, Port>> near;
    // A node that wrongly does nothing must not pass for the tensor before it.
    const auto first = named.exists() ? std::ranges::find(m_original->tensors, named) : m_original->tensors.begin();
    for (const Port& port : std::span(first, m_original->tensors.end())) {
        const auto other = m_summaries.find(port);
        if (other == m_summaries.end() || countOf(other->second) != countOf(summary))
            continue;
        const Statistics& own = other->second;
        const double distance = std::abs(own.lowest - summary.lowest) + std::abs(own.highest - summary.highest) +
                                std::abs(own.mean - summary.mean) + std::abs(own.deviation - summary.deviation);
        if (distance < kNear * magnitudeOf(own))
            near.emplace_back(distance, port);
    }
    std::ranges::stable_sort(near, {}, &std::pair<double, Port>::first);
    return mapped(near | std::views::take(kMost), &std::pair<double, Port>::second);
}

/// By structure: the next tensor of that size downstream of the counterpart of a source, best of the same op.
Port Scan::successor(Port tensor, Dim count, const std::map<Port, std::vector<Port>>& proposed) const
{
    constexpr std::size_t kReach = 24;
    std::vector<NodeId> near = mapped(readSourcesOf(tensor, proposed).tensors, [&](Port source) {
        return (proposed.contains(source) ? proposed.at(source).front() : readings.at(source).counterpart).node;
    });
    const std::size_t starts = near.size();
    Port found;
    for (std::size_t next = 0; next < std::min(near.size(), kReach); ++next) {
        append(near, mapped(m_original->index.uses(near[next]), &Use::node));
        const auto summary = m_summaries.find({near[next], tensor.index});
        if (next < starts || summary == m_summaries.end() || countOf(summary->second) != count)
            continue;
        if (m_original->index.op(near[next]) == m_model.index.op(tensor.node))
            return summary->first;
        found = found.exists() ? found : summary->first;
    }
    return found;
}

std::vector<Port> Scan::candidatesFor(Port tensor, const Statistics& summary,
                                      const std::map<Port, std::vector<Port>>& proposed) const
{
    Port named = namesake(tensor);
    const bool fits = named.exists() && countOf(m_summaries.at(named)) == countOf(summary);
    const Port next = fits ? Port() : successor(tensor, countOf(summary), proposed);
    // A converter joins parallel layers under the name of the first.
    named = named.exists() && next.exists() && isConverted() ? next : named;
    std::vector<Port> candidates = lookalikes(summary, named);
    candidates.insert(named.exists() ? candidates.begin() : candidates.end(), named.exists() ? named : next);
    std::erase(candidates, Port());
    return candidates;
}

void Scan::read(std::span<const Port> batch)
{
    const Probed values = m_model.fetch(batch);
    std::map<Port, std::vector<Port>> proposed;
    std::set<Port> wanted;
    for (const Port& tensor : batch) {
        if (!values.contains(tensor))
            continue;
        noteRange(tensor, values.at(tensor));
        if (!hasOriginalRun())
            continue;
        std::vector<Port> candidates =
            candidatesFor(tensor, statisticsOf(values.at(tensor).front()).value_or(Statistics()), proposed);
        wanted.insert(candidates.begin(), candidates.end());
        if (!candidates.empty())
            proposed[tensor] = std::move(candidates);
    }
    const Probed fetched =
        m_kept.empty() && !wanted.empty() ? m_original->fetch(std::vector(wanted.begin(), wanted.end())) : Probed();
    const Probed& originals = m_kept.empty() ? fetched : m_kept;
    for (const auto& [tensor, candidates] : proposed) {
        std::optional<Reading> best;
        for (const Port& candidate : candidates) {
            if (!originals.contains(candidate) || (best && best->error == 0))
                continue;
            // The first is the likeliest, and gives way only to a far better one.
            if (Reading next =
                    compare(m_original->index, candidate, isConverted(), values.at(tensor), originals.at(candidate));
                !best || next.error < best->error / 10)
                best = std::move(next);
        }
        if (!best)
            continue;
        computesInHalf |= best->error > 0 && best->error < 0.01 && isFloat(best->value.dtype) &&
                          fitsHalf(best->value) && !fitsHalf(best->original);
        readings[tensor] = batch.size() == 1 ? *std::move(best) : Reading{best->counterpart, best->error};
    }
}

} // namespace gm
