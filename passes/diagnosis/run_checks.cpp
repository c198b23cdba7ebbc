#include "diagnosis/run_checks.h"

#include "base/parallel.h"
#include "checks/check.h"
#include "checks/check_context.h"
#include "formats/origin.h"

#include <algorithm>

namespace gm {
namespace {

/// What has changed since the earlier findings.
enum class Changed : std::uint8_t { Model, Target };

/// on, off, or the severity of all its findings
std::string_view settingOf(const Check& check, const Target& target, const CheckOptions& options = {})
{
    std::string_view setting = check.is(CheckProperty::Optional) ? "off" : "on";
    if (const auto found = target.checks.find(check.name); found != target.checks.end())
        setting = found->second;
    if (setting == "off" && check.name == options.extraCheck)
        setting = "on";
    if (setting != "on" || check.name == check.reportedName())
        return setting;
    return settingOf(*std::ranges::find(allChecks(), check.reportedName(), &Check::name), target);
}

bool appliesTo(const Check& check, const Snapshot& snapshot, GraphId graph)
{
    if (snapshot.origin->format.container == Container::Checkpoint)
        return check.is(CheckProperty::OfCheckpoints);
    return check.dialect.value_or(snapshot.dialect) == snapshot.dialect &&
           (graph == kMainGraph || check.scope == Check::Scope::EveryGraph || check.scope == Check::Scope::EachNode);
}

/// Either checks of whole graphs on one graph, or all checks of single nodes on some of its nodes.
struct Batch {
    GraphId graph = kMainGraph;
    std::vector<NodeId> nodes;
    std::size_t firstCheck = 0;
    std::size_t endOfChecks = allChecks().size();
    /// By the number of the check.
    std::map<std::size_t, Findings> findings;
};

/// By graph: the nodes that are checked again though no edit has touched them.
std::vector<std::vector<NodeId>> nodesToRevisit(const Analysis& analysis, const Findings* earlier)
{
    std::vector<std::vector<NodeId>> nodes(analysis.snapshot().graphs.size());
    for (const GraphId graph : analysis.snapshot().graphIds())
        nodes[graph] = earlier != nullptr ? analysis.graph(graph).index.callers() : analysis.graph(graph).index.ids();
    if (earlier == nullptr)
        return nodes;
    for (const Finding& finding : *earlier) {
        if (finding.graph >= 0 && finding.graph < std::ssize(nodes) && finding.node >= 0)
            nodes[finding.graph].push_back(finding.node);
    }
    return nodes;
}

/// Each is small enough for its nodes to stay in the cache from one check to the next.
std::vector<Batch> batchesOf(const Analysis& analysis, const Findings* earlier, Changed changed)
{
    constexpr std::size_t kNodesPerBatch = 256;
    constexpr std::size_t kLargeGraph = 4096;
    const std::vector<std::vector<NodeId>> revisited = nodesToRevisit(analysis, earlier);
    std::vector<Batch> batches;
    for (const GraphId graph : analysis.snapshot().graphIds()) {
        const GraphIndex& index = analysis.graph(graph).index;
        std::vector<bool> isDue(index.idLimit());
        for (const NodeId id : revisited[graph]) {
            if (id < index.idLimit())
                isDue[id] = true;
        }
        const std::size_t checksPerBatch = index.ids().size() < kLargeGraph ? allChecks().size() : 1;
        for (std::size_t first = 0; first < allChecks().size(); first += checksPerBatch)
            batches.push_back({.graph = graph, .firstCheck = first, .endOfChecks = first + checksPerBatch});
        for (const NodeId id : index.ids()) {
            if (!isDue[id] && (changed == Changed::Target || !index.isTouched(id)))
                continue;
            if (batches.back().nodes.size() % kNodesPerBatch == 0)
                batches.push_back({graph});
            batches.back().nodes.push_back(id);
        }
    }
    return batches;
}

void runBatch(Batch& batch, const Analysis& analysis, const CheckOptions& options, const ModelUse& use,
              std::span<const std::string_view> settings)
{
    for (std::size_t nth = batch.firstCheck; nth < batch.endOfChecks; ++nth) {
        const Check& check = allChecks()[nth];
        if (check.takesNodes() == batch.nodes.empty() || settings[nth] == "off" ||
            !appliesTo(check, analysis.snapshot(), batch.graph))
            continue;
        Findings found;
        CheckContext context(check.reportedName(), analysis, batch.graph, options, use, found);
        context.nodes = batch.nodes;
        check.run(context);
        if (const std::optional<Severity> severity = parseSeverity(settings[nth]); severity && context.graph.isInUse) {
            for (Finding& finding : found) {
                finding.severity = *severity;
                finding.isUncertain = finding.isUncertain && severity != Severity::Error;
            }
        }
        if (!found.empty())
            batch.findings[nth] = std::move(found);
    }
}

Findings runBatches(std::vector<Batch> batches, const Analysis& analysis, const CheckOptions& options)
{
    constexpr std::size_t kFewestBatchesForThreads = 16;
    const std::span<const Check> checks = allChecks();
    const ModelUse use(analysis);
    std::vector<std::string_view> settings;
    for (const Check& check : checks)
        settings.push_back(settingOf(check, analysis.target(), options));
    forEachInParallel(batches.size(), batches.size() >= kFewestBatchesForThreads,
                      [&](std::size_t number) { runBatch(batches[number], analysis, options, use, settings); });
    std::vector<std::vector<Findings*>> byCheck(checks.size());
    std::size_t count = 0;
    for (Batch& batch : batches) {
        for (auto& [nth, found] : batch.findings) {
            byCheck[nth].push_back(&found);
            count += found.size();
        }
    }
    Findings findings;
    findings.reserve(count);
    for (std::size_t nth = 0; nth < checks.size(); ++nth) {
        for (Findings* found : byCheck[nth])
            std::ranges::move(*found, std::back_inserter(findings));
        if (checks[nth].is(CheckProperty::HidesOthers) && countOf(findings, Severity::Error) > 0)
            return findings;
    }
    for (const auto& [name, setting] : analysis.target().checks) {
        if (std::ranges::count(checks, name, &Check::name) == 0)
            findings.push_back({.check = std::string(kTargetRules),
                                .message = fmt::format("target.json of {} names {}, which is no check",
                                                       analysis.target().name, name)});
    }
    return findings;
}

} // namespace

Findings runChecks(const Analysis& analysis, const CheckOptions& options, const Findings* earlier)
{
    return runBatches(batchesOf(analysis, earlier, Changed::Model), analysis, options);
}

bool isStricterOnNodes(const Target& stricter, const Target& other)
{
    const auto addsNoNode = [&](Trait trait) { return stricter.has(trait) || trait == Trait::ReadsUnneededNodes; };
    const auto refuses = [](const Target& target) { return target.unknownAttributes == UnknownAttributes::Refused; };
    const auto agreeOn = [&](const Check& check) {
        return (!check.takesNodes() && !check.is(CheckProperty::HidesOthers)) ||
               settingOf(check, stricter) == settingOf(check, other);
    };
    return stricter.infersLike(other) && stricter.reads(Dialect::TensorFlow) && other.reads(Dialect::TensorFlow) &&
           stricter.versions.at(Dialect::TensorFlow).newest <= other.versions.at(Dialect::TensorFlow).newest &&
           !other.opLists.contains("contrib") && !other.opLists.contains("crashes-on-lowering") &&
           (refuses(stricter) || !refuses(other)) && std::ranges::all_of(other.traits, addsNoNode) &&
           std::ranges::all_of(allChecks(), agreeOn);
}

Findings runChecksAfter(const Analysis& analysis, const Findings& ofStricterTarget)
{
    return runBatches(batchesOf(analysis, &ofStricterTarget, Changed::Target), analysis, {});
}

std::vector<std::string_view> checkNames()
{
    std::vector<std::string_view> names;
    names.reserve(allChecks().size() + 1);
    for (const Check& check : allChecks()) {
        if (check.name == check.reportedName())
            names.push_back(check.name);
    }
    names.push_back(kTargetRules);
    return names;
}

} // namespace gm
