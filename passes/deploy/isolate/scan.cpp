#include "deploy/isolate/scan.h"

#include "deploy/isolate/folded_scale.h"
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

Sources sourcesOf(const GraphAnalysis& graph, NodeId node, const std::function<bool(Port)>& counts)
{
    Sources sources;
    std::set<NodeId> seen{node};
    for (std::vector<NodeId> open{node}; !open.empty();) {
        const NodeId id = open.back();
        open.pop_back();
        const std::string& op = graph.index.op(id);
        sources.followsLoop |= isExit(op) || isWhile(op) || isOneOf(op, {"TensorIterator", "Loop"});
        for (const Port& input : graph.index.inputs(id)) {
            if (input.exists() && counts(input))
                sources.tensors.push_back(input);
            else if (input.exists() && !graph.index.is(input.node, OpKind::ShapeOf) && seen.insert(input.node).second)
                open.push_back(input.node);
        }
    }
    return sources;
}

Scan::Scan(Side& model, Side* original, std::size_t batchBytes)
    : m_model(model), m_original(original), m_batchBytes(batchBytes),
      m_tensorNames(tensorNamesOf(model.model->snapshot(), model.model->snapshot().origin->text))
{
    for (std::size_t nth = 0; original != nullptr && nth < std::min(model.inputs.size(), original->inputs.size());
         ++nth)
        m_readings[{model.inputs[nth]}] = {{original->inputs[nth]}};
}

void Scan::readAll()
{
    if (m_original != nullptr) {
        const auto batches = m_original->prober.batchesOf(m_original->tensors, m_batchBytes);
        for (const std::span<const Port> batch : batches) {
            Probed values = m_original->prober.fetch(batch);
            for (const auto& [port, runs] : values)
                m_summaries[port] = statisticsOf(runs.front()).value_or(Statistics());
            if (batches.size() == 1)
                m_kept = std::move(values);
        }
    }
    for (const std::span<const Port> batch : m_model.prober.batchesOf(m_model.tensors, m_batchBytes))
        read(batch);
}

const Reading* Scan::readAlone(Port tensor)
{
    const auto known = m_readings.find(tensor);
    const std::optional<Reading> before = known != m_readings.end() ? std::optional(known->second) : std::nullopt;
    m_readings.erase(tensor);
    read(std::span(&tensor, 1));
    if (m_readings.contains(tensor))
        return &m_readings.at(tensor);
    if (before)
        m_readings[tensor] = *before;
    return nullptr;
}

void Scan::noteRange(Port tensor, const std::vector<Tensor>& values)
{
    constexpr double kLargestHalf = 65504;
    // The second run has negative inputs, which a logarithm is free to make NaN of.
    const Statistics range = statisticsOf(values.front()).value_or(Statistics());
    if (range.others > 0 && !m_firstNotFinite.exists())
        m_firstNotFinite = tensor;
    if (isFloat(values.front().dtype) && magnitudeOf(range) > kLargestHalf && !m_firstPastHalf.exists())
        m_firstPastHalf = tensor;
}

Port Scan::namesake(Port tensor) const
{
    const auto listed = m_tensorNames.find(tensor);
    std::vector<std::string> names = listed != m_tensorNames.end() ? listed->second : std::vector<std::string>();
    names.push_back(tensorName(m_model.model->main().index, tensor));
    for (const std::string& name : names) {
        if (const Port port = m_original->model->main().index.findTensor(name); m_summaries.contains(port))
            return port;
    }
    // Outputs that have lost their names go by position.
    const auto position = std::ranges::find(m_model.outputs, tensor) - m_model.outputs.begin();
    return position < std::ssize(m_model.outputs) && m_model.outputs.size() == m_original->outputs.size() &&
                   m_summaries.contains(m_original->outputs[position])
               ? m_original->outputs[position]
               : Port();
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
    std::vector<Port> ports;
    for (const auto& [distance, port] : std::span(near).first(std::min(near.size(), kMost)))
        ports.push_back(port);
    return ports;
}

/// By structure: the next tensor of that size downstream of the counterpart of a source, best of the same op.
Port Scan::successor(Port tensor, Dim count, const std::map<Port, std::vector<Port>>& proposed) const
{
    constexpr std::size_t kReach = 24;
    const GraphIndex& index = m_original->model->main().index;
    std::vector<NodeId> near;
    for (const Port& source : sourcesOf(m_model.model->main(), tensor.node, [&](Port port) {
                                  return proposed.contains(port) || m_readings.contains(port);
                              }).tensors)
        near.push_back(
            (proposed.contains(source) ? proposed.at(source).front() : m_readings.at(source).counterpart).node);
    const std::size_t starts = near.size();
    Port found;
    for (std::size_t next = 0; next < std::min(near.size(), kReach); ++next) {
        for (const Use& use : index.uses(near[next]))
            near.push_back(use.node);
        const auto summary = m_summaries.find({near[next], tensor.index});
        if (next < starts || summary == m_summaries.end() || countOf(summary->second) != count)
            continue;
        if (index.op(near[next]) == m_model.model->main().index.op(tensor.node))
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
    const Probed values = m_model.prober.fetch(batch);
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
    const Probed fetched = m_kept.empty() && !wanted.empty()
                               ? m_original->prober.fetch(std::vector(wanted.begin(), wanted.end()))
                               : Probed();
    const Probed& originals = m_kept.empty() ? fetched : m_kept;
    for (const auto& [tensor, candidates] : proposed) {
        std::optional<Reading> best;
        for (const Port& candidate : candidates) {
            if (!originals.contains(candidate) || (best && best->error == 0))
                continue;
            // The first is the likeliest, and gives way only to a far better one.
            if (Reading next = compare(m_original->model->main().index, candidate, isConverted(), values.at(tensor),
                                       originals.at(candidate));
                !best || next.error < best->error / 10)
                best = std::move(next);
        }
        if (!best)
            continue;
        m_computesInHalf |= best->error > 0 && best->error < 0.01 && isFloat(best->value.dtype) &&
                            fitsHalf(best->value) && !fitsHalf(best->original);
        m_readings[tensor] = batch.size() == 1 ? *std::move(best) : Reading{best->counterpart, best->error};
    }
}

} // namespace gm
