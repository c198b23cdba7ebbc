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
        {"Where", "selection by a mask"},
        {"TopK", "sorting"},
        {"Unique", "deduplication"},
        {"Sparse", "sparse ops"},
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

/// "a, b and c"
std::string inProse(std::vector<std::string> words)
{
    const std::string last = takeLast(words);
    return words.empty() ? last : join(words) + " and " + last;
}

/// Without the names of the calls that the nodes were in.
std::string shortly(const std::vector<std::string>& tensors)
{
    return joinFirst(mapped(tensors, [](const std::string& name) {
        std::vector<std::string> scopes = split(name, '/');
        while (scopes.size() > 1 && contains(scopes.front(), "PartitionedCall"))
            scopes.erase(scopes.begin());
        return join(scopes, "/");
    }));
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
        const bool isLoop = index.is(id, OpKind::While) || model.main().frames.of(id) != kRootFrame;
        const bool isPlumbing = index.is(id, OpKind::ReadsOnlyShape | OpKind::Rearrangement | OpKind::Stack);
        if (refused.contains(id))
            note(isPlumbing && !isLoop ? plumbing : ops, isLoop ? "a loop" : index.op(id));
        append(functions, functionsUsedBy(index[id], model.ops()));
    }
    const std::vector<bool> isCalled = graphsCalledFrom(model, functions);
    for (const GraphId function : filtered(model.snapshot().graphIds(), [&](GraphId id) { return isCalled[id]; })) {
        for (const NodeId id : model.graph(function).index.ids())
            note(duties, dutyOf(model.graph(function), id));
    }
    append(ops, plumbing);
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
    WorkShare result{.busiest = std::ranges::max_element(work, {}, &decltype(work)::value_type::second)->first};
    double kept = 0;
    for (const auto& [stage, amount] : work)
        kept += amount;
    result.share = total > 0 ? kept / total : 0;
    result.text = isCounted ? fmt::format("{:.0f}% of the multiply-adds", std::floor(100 * result.share))
                            : fmt::format("{:.0f} of its {:.0f} layers with weights", kept, total);
    return result;
}

Finding findingOfSplit(const std::string& sentence, const Findings& others)
{
    const bool isCertain = countOf(others, Severity::Error) > 0;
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
    return fmt::format("The host has to do {}; {} computes {}, {}from {} to {}", join(chores, ", and "),
                       parts[main].model.analysis->target().title, shareInWords,
                       kept.size() > 1 ? fmt::format("in {} parts, ", kept.size()) : "", shortly(kept.front()->inputs),
                       shortly(kept.back()->outputs));
}

} // namespace gm
