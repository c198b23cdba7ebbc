#include "deploy/split/description.h"

#include "analysis/calls.h"
#include "analysis/reachability.h"
#include "deploy/split/split.h"
#include "network/network.h"

#include <cmath>

namespace gm {
namespace {

/// Empty for an op that has no such name.
std::string dutyOf(const GraphAnalysis& graph, NodeId id)
{
    constexpr std::array kByPrefix = std::to_array<std::pair<std::string_view, const char*>>({
        {"DecodeWav", "audio decoding"},
        {"AudioSpectrogram", "the spectrogram"},
        {"Mfcc", "the spectrogram"},
        {"RFFT", "the Fourier transform"},
        {"IRFFT", "the inverse Fourier transform"},
        {"Decode", "decoding"},
        {"Parse", "parsing"},
        {"CTC", "CTC decoding"},
        {"CropAndResize", "cropping"},
    });
    const GraphIndex& index = graph.index;
    if (const auto* known = findIf(kByPrefix, [&](const auto& row) { return index.op(id).starts_with(row.first); }))
        return known->second;
    if (index.is(id, OpKind::Suppression))
        return "non-max suppression";
    if (index.is(id, OpKind::TableRead))
        return "table lookups";
    if (index.is(id, OpKind::Resize))
        return "resizing";
    return contains(index.op(id), "String") || contains(index.op(id), "Regex") ? "string processing" : "";
}

/// For a part that has no such duty.
std::string choreOf(const GraphAnalysis& graph, NodeId id)
{
    if (graph.index.is(id, OpKind::While) || graph.frames.of(id) != kRootFrame)
        return "a loop";
    return graph.index.op(id) == "Where" ? "selection by a mask" : graph.index.op(id);
}

/// "a, b and c"
std::string inProse(std::vector<std::string> words)
{
    const std::string last = takeLast(words);
    return words.empty() ? last : join(words) + " and " + last;
}

/// Without the outer scopes of long names, where the rest is still a name that --cut takes.
std::string shortly(const std::vector<std::string>& tensors, const GraphIndex& whole)
{
    constexpr std::size_t kLongest = 32;
    constexpr std::size_t kMostNamed = 3;
    std::vector<std::string> names = tensors;
    for (std::string& name : names | std::views::take(kMostNamed)) {
        // The most characters in which another name ends alike.
        std::size_t shared = 0;
        for (const NodeId id : whole.ids()) {
            const std::string other = "/" + whole[id].name;
            const auto ending = std::mismatch(name.rbegin(), name.rend(), other.rbegin(), other.rend()).first;
            if (whole[id].name != name)
                shared = std::max<std::size_t>(shared, ending - name.rbegin());
        }
        while (contains(name, "/") && (name.size() > kLongest || name.starts_with("StatefulPartitionedCall/")) &&
               name.size() - name.find('/') > shared)
            name.erase(0, name.find('/') + 1);
    }
    return joinFirst(names, kMostNamed);
}

} // namespace

std::vector<std::string> dutiesOf(const Analysis& model, const std::vector<NodeId>& nodes,
                                  const std::set<NodeId>& refused)
{
    constexpr std::size_t kMostOps = 3;
    std::vector<std::string> duties;
    std::vector<std::string> ops;
    std::vector<std::string> plumbing;
    const auto note = [](std::vector<std::string>& words, const std::string& word) {
        if (!word.empty() && !contains(words, word))
            words.push_back(word);
    };
    const GraphIndex& index = model.main().index;
    std::vector<GraphId> functions;
    for (const NodeId id : nodes) {
        note(duties, dutyOf(model.main(), id));
        const bool isPlumbing = index.is(id, OpKind::ReadsOnlyShape | OpKind::Rearrangement | OpKind::Stack);
        if (refused.contains(id))
            note(isPlumbing ? plumbing : ops, choreOf(model.main(), id));
        append(functions, functionsUsedBy(index[id], model.ops()));
    }
    const std::vector<bool> isCalled = graphsCalledFrom(model, functions);
    for (const GraphId function : filtered(model.snapshot().graphIds(), [&](GraphId id) { return isCalled[id]; })) {
        for (const NodeId id : model.graph(function).index.ids())
            note(duties, dutyOf(model.graph(function), id));
    }
    if (ops.empty())
        ops = plumbing;
    if (const std::size_t more = ops.size() - kMostOps; ops.size() > kMostOps + 1) {
        ops.resize(kMostOps);
        ops.push_back(fmt::format("{} other ops", more));
    }
    return duties.empty() ? ops : duties;
}

WorkShare shareOfTarget(const std::shared_ptr<const Analysis>& model, const std::vector<Stage>& stages)
{
    // The network counts each step of a loop.
    const Network network = projectNetwork(model);
    const Cost& all = network[kWholeNetwork].cost;
    const bool isCounted = !all.isPartial && all.multiplyAdds > 0;
    std::map<Stage, double> work;
    for (const Stage stage : filtered(stages, isInTarget))
        work[stage] = 0;
    double total = 0;
    for (const BoxId id : network.leavesOf(kWholeNetwork)) {
        BoxId outer = id;
        while (network[outer].head.graph != kMainGraph && network[outer].parent != kNoBox)
            outer = network[outer].parent;
        const NetworkBox& box = network[id];
        const double amount = isCounted ? box.cost.multiplyAdds
                                        : (box.kind == NetworkBox::Kind::Layer && doesHeavyWork(box.family) ? 1 : 0);
        total += amount;
        if (const NodeRef head = network[outer].head; head.exists() && isInTarget(stages[head.node]))
            work[stages[head.node]] += amount;
    }
    const bool hasLayers = total > 0;
    for (const Stage stage : hasLayers ? std::vector<Stage>() : stages) {
        total += stage >= 0 ? 1 : 0;
        if (isInTarget(stage))
            ++work[stage];
    }
    WorkShare result{.busiest = std::ranges::max_element(work, {}, &decltype(work)::value_type::second)->first};
    double kept = 0;
    for (const auto& [stage, amount] : work)
        kept += amount;
    result.share = total > 0 ? kept / total : 0;
    result.text = isCounted
                      ? fmt::format("{:.0f}% of the multiply-adds", std::floor(100 * result.share))
                      : fmt::format("{:.0f} of its {:.0f} {}", kept, total, hasLayers ? "layers with weights" : "ops");
    return result;
}

Finding findingOfSplit(const std::string& sentence, const Findings& others)
{
    const bool isCertain = std::ranges::any_of(others, [](const Finding& other) {
        return other.severity == Severity::Error && !other.is(CheckProperty::AboutFormat);
    });
    const std::string text = sentence + "; --split writes these parts";
    return {.check = "host-code",
            .severity = errorIf(isCertain),
            .message = text,
            .cause = text,
            .isUncertain = !isCertain};
}

std::string Split::sentence() const
{
    constexpr std::array kPlaces{"first", "in between", "afterwards"};
    std::array<std::vector<std::string>, kPlaces.size()> duties;
    std::vector<const ModelPart*> kept;
    for (const ModelPart& part : parts) {
        std::vector<std::string>& known = duties[kept.empty() ? 0 : 1 + (&part == &parts.back() ? 1 : 0)];
        if (part.runsInTarget)
            kept.push_back(&part);
        else if (part.duties.empty() && known.empty())
            known.emplace_back("a few ops");
        append(known, filtered(part.duties, [&](const std::string& duty) { return !contains(known, duty); }));
    }
    std::vector<std::string> chores;
    for (std::size_t place = 0; place < kPlaces.size(); ++place) {
        if (!duties[place].empty())
            chores.push_back(fmt::format("{} {}", inProse(duties[place]), kPlaces[place]));
    }
    const GraphIndex& index = whole.analysis->main().index;
    if (fitsDetectionLayer && !chores.empty())
        chores.back() += " (or the target's own layer, with --pass end-in-detection-layer)";
    return fmt::format("The host has to do {}; {} computes {}, {}from {} to {}", join(chores, ", and "),
                       parts[main].model.analysis->target().title, shareInWords,
                       kept.size() > 1 ? fmt::format("in {} parts, ", kept.size()) : "",
                       shortly(kept.front()->inputs, index), shortly(kept.back()->outputs, index));
}

} // namespace gm
