#include "deploy/isolate/locate.h"

#include "analysis/calls.h"
#include "base/containers.h"
#include "base/text.h"
#include "deploy/isolate/scan.h"
#include "deploy/verify/conversion_text.h"
#include "edits/nodes/provenance.h"
#include "ops/dialect.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

bool isPlainCall(const Analysis& model, NodeId id)
{
    const std::optional<Call> call = callOf(model.main().index[id], model.ops());
    return call && call->kind == CallKind::Plain;
}

std::ptrdiff_t plainCallsIn(const Analysis& model)
{
    return std::ranges::count_if(model.main().index.ids(), [&](NodeId id) { return isPlainCall(model, id); });
}

struct Culprit {
    /// It does not exist if no difference lasts.
    Port tensor;
    bool isRounding = false;
    bool isConfirmed = false;
    /// The outputs differ only while no inner tensor is asked for, so it was found by cutting alone.
    bool hides = false;
};

/// Past this many times the error of its inputs, a node makes a step.
constexpr double kStep = 10;

bool holdsHalves(const GraphAnalysis& graph)
{
    return std::ranges::any_of(graph.index.tensors(), [&](Port port) {
        return graph.facts(port).dtype == DType::Float16 || graph.facts(port).dtype == DType::BFloat16;
    });
}

/// Finds the first tensor whose difference lasts, and is not made up for downstream.
class Search {
public:
    Search(const Prober& side, Scan& scan, double tolerance)
        : m_side(side), m_scan(scan), m_tolerance(tolerance),
          m_rounding(scan.computesInHalf || holdsHalves(side.model->main()) ? 1e-3 : 1e-6)
    {
    }

    Culprit run(bool doOutputsDiffer)
    {
        constexpr int kMostCuts = 12;
        if (doOutputsDiffer && std::ranges::none_of(m_side.outputs, [&](Port port) { return differs(port); }))
            return byCutting();
        const std::set<Port> trail = lastingTrail();
        int cuts = 0;
        // A consumer may write a later result over an earlier one that was asked for.
        for (Culprit next = earliestIn(trail); next.tensor.exists() && cuts++ < kMostCuts; next = earliestIn(trail)) {
            const double before = errorOf(next.tensor);
            if (m_scan.readAlone(next.tensor) == nullptr)
                return next;
            next.isConfirmed = differs(next.tensor) || errorOf(next.tensor) > before / 2;
            if (next.isConfirmed)
                return next;
        }
        return doOutputsDiffer ? byCutting() : Culprit();
    }

private:
    double errorOf(Port port) const
    {
        const Reading* reading = findIn(m_scan.readings, port);
        return reading != nullptr ? reading->error : 0;
    }

    bool differs(Port port) const { return errorOf(port) > m_tolerance; }

    std::vector<Port> sources(Port port) const { return m_scan.readSourcesOf(port).tensors; }

    double errorBefore(Port port) const
    {
        double worst = 0;
        for (const Port& source : sources(port))
            worst = std::max(worst, errorOf(source));
        return worst;
    }

    /// The way back from `open`, for as long as there is more than noise.
    std::set<Port> trailFrom(std::vector<Port> open) const
    {
        std::set<Port> trail;
        while (!open.empty()) {
            const Port port = takeLast(open);
            if (errorOf(port) > m_tolerance / kStep && trail.insert(port).second)
                append(open, sources(port));
        }
        return trail;
    }

    std::set<Port> lastingTrail() const
    {
        // A fused layer differs for a node or two. A softmax or a saturation hides what has lasted for longer.
        constexpr std::ptrdiff_t kLasting = 3;
        const auto isDifferent = [&](Port port) { return differs(port); };
        if (const std::vector<Port> ends = filtered(m_side.outputs, isDifferent); !ends.empty())
            return trailFrom(ends);
        for (const Port& port : m_side.tensors | std::views::reverse | std::views::filter(isDifferent)) {
            if (std::set<Port> trail = trailFrom({port}); std::ranges::count_if(trail, isDifferent) >= kLasting)
                return trail;
        }
        return {};
    }

    Culprit earliestIn(const std::set<Port>& trail) const
    {
        Port faintStep;
        Port firstToDiffer;
        for (const Port& port : m_side.tensors) {
            if (!trail.contains(port))
                continue;
            const bool isStep = errorOf(port) > kStep * std::max(errorBefore(port), m_rounding);
            if (isStep && differs(port))
                return {port};
            faintStep = isStep && !faintStep.exists() ? port : faintStep;
            firstToDiffer = differs(port) && !firstToDiffer.exists() ? port : firstToDiffer;
        }
        return faintStep.exists() && firstToDiffer.exists() ? Culprit{faintStep} : Culprit{firstToDiffer, true};
    }

    bool differsAlone(Port port) { return m_scan.readAlone(port) != nullptr && differs(port); }

    Culprit byCutting()
    {
        const auto paired = filtered(m_side.tensors, [&](Port port) { return m_scan.readings.contains(port); });
        const auto found = std::ranges::partition_point(paired, [&](Port port) { return !differsAlone(port); });
        if (found == paired.end())
            return {.hides = true};
        // Halving takes the graph for a chain, and may have landed downstream of a branch that is at fault.
        for (Port culprit = *found;;) {
            const std::vector<Port> before = sources(culprit);
            const Port* earlier =
                findIf(before, [&](Port port) { return contains(paired, port) && differsAlone(port); });
            if (earlier == nullptr)
                return {.tensor = culprit, .isConfirmed = true, .hides = true};
            culprit = *earlier;
        }
    }

    const Prober& m_side;
    Scan& m_scan;
    double m_tolerance;
    /// What rounding alone may add at one node.
    double m_rounding;
};

class Locator {
public:
    Locator(const Analysis& model, const VerifyOptions& options, const Verification& verification,
            std::size_t batchBytes)
        : m_source(model), m_options(options), m_verification(verification), m_batchBytes(batchBytes),
          m_runners(options.runtimes)
    {
    }

    Location run(AnalysisPtr model, AnalysisPtr original)
    {
        constexpr int kDeepest = 3;
        // A signature is one call, and so is what the other model may have inlined.
        if (m_source.snapshot().metadata || (original && plainCallsIn(*model) != plainCallsIn(*original))) {
            for (AnalysisPtr* one : {&model, &original}) {
                const AnalysisPtr flat =
                    *one ? afterSteps(*one, m_options.library, {{Step::Kind::Pass, "inline-calls"}}) : nullptr;
                *one = flat ? flat : *one;
            }
        }
        Location outer = compare(model, original);
        for (int depth = 0; depth < kDeepest && !m_wayIn.empty() && outer.first; ++depth) {
            const std::string where =
                fmt::format("{} {}", m_wayIn == "inline-calls" ? "the call" : "the loop before", outer.first->tensor);
            const AnalysisPtr entered = enter(model, m_verification.feeds);
            const AnalysisPtr enteredOriginal = enter(original, m_verification.feedsOfOriginal);
            // Where only one of them has it, the other has all that is inside as tensors of its own.
            Location inner;
            if (entered) {
                model = entered;
                original = enteredOriginal ? enteredOriginal : original;
                inner = compare(model, original);
            }
            if (!inner.first) {
                outer.lines.push_back(
                    fmt::format("It arises in {}, which {}.", where,
                                entered ? "shows no difference once it is written out" : "could not be entered"));
                break;
            }
            inner.lines.push_back(fmt::format("That lies in {}.", where));
            outer = std::move(inner);
        }
        return outer;
    }

private:
    using Feeds = std::vector<NamedTensors>;

    AnalysisPtr enter(const AnalysisPtr& model, const Feeds& feeds) const
    {
        std::vector<Step> steps;
        if (m_wayIn == "unroll-loops" && !feeds.empty()) {
            for (const auto& [name, value] : feeds.front()) {
                // Freezing has dropped the inputs of other signatures.
                if (model->main().index.find(name) != kNoNode)
                    steps.push_back(
                        {Step::Kind::Pass, "set-input-shape", {{"name", name}, {"shape", toString(value.shape)}}});
            }
        }
        steps.push_back({Step::Kind::Pass, m_wayIn});
        return model->dialect().hasCalls ? afterSteps(model, m_options.library, steps) : nullptr;
    }

    Location compare(const AnalysisPtr& model, const AnalysisPtr& original)
    {
        m_wayIn.clear();
        Prober own(m_runners, m_verification.launch, model, m_verification.feeds);
        std::optional<Prober> other;
        if (original)
            other.emplace(m_runners, referenceLaunch(model->target(), original->snapshot().dialect, m_options.runtimes),
                          original, m_verification.feedsOfOriginal);
        Scan scan(own, other ? &*other : nullptr, m_batchBytes);
        scan.readAll();
        Location location;
        for (const Port& port : own.tensors) {
            if (scan.readings.contains(port))
                location.errors.emplace_back(findSource(m_source, model->main().index[port.node]),
                                             scan.readings.at(port).error);
        }
        if (!other || location.errors.empty()) {
            std::string refusal = "there is no original that runs";
            if (other)
                refusal = scan.hasOriginalRun() ? own.refusal : other->refusal;
            location.lines.push_back("No inner tensor was compared: " + refusal + ".");
        } else {
            location.lines.push_back(fmt::format("Inner tensors compared with the original's: {} of {}.",
                                                 location.errors.size(), own.tensors.size()));
            describeCulprit(location, own, *other, scan);
        }
        describeRanges(location, model->main().index, scan);
        return location;
    }

    void describeCulprit(Location& location, const Prober& own, const Prober& other, Scan& scan)
    {
        const bool doOutputsDiffer = std::ranges::any_of(m_verification.outputs, [](const auto& output) {
            return output.agreement.kind == Agreement::Kind::Differs && !output.agreement.loss &&
                   !output.agreement.topClassShare;
        });
        if (m_verification.conversion.isLossy())
            location.lines.emplace_back("They were compared in float32.");
        const Culprit culprit = Search(own, scan, m_options.tolerance).run(doOutputsDiffer);
        if (culprit.hides)
            location.lines.emplace_back(
                "The fault hides when inner tensors are asked for, which keeps the runtime from "
                "fusing nodes. So the model was cut at one tensor after another.");
        if (!culprit.tensor.exists()) {
            location.lines.emplace_back(doOutputsDiffer ? "No cut shows the difference." : "No difference lasts.");
            return;
        }
        const Node& node = own.index[culprit.tensor.node];
        const Reading& reading = scan.readings.at(culprit.tensor);
        const Location::Difference& first = location.first.emplace(
            Location::Difference{findSource(m_source, node), tensorName(own.index, culprit.tensor),
                                 tensorName(other.index, reading.counterpart), culprit.isRounding, culprit.isConfirmed,
                                 reading.error, reading.value, reading.original});
        location.lines.push_back(
            fmt::format("The first that differs is {} ({}){}: {}.", first.tensor, node.op,
                        first.tensor == first.originalTensor ? "" : ", from the original's " + first.originalTensor,
                        first.isConfirmed ? compareOutput(first.value, first.original, {}).detail
                                          : fmt::format("by {:.3g} of its largest value", first.error)));
        location.lines.emplace_back(
            first.isRounding ? "That is rounding which grows: no node makes the error ten times that of its inputs."
                             : "The error begins at this node: its inputs still agree, up to rounding.");
        location.lines.emplace_back(first.isConfirmed
                                        ? "It differs too with the model cut there."
                                        : "That is not confirmed: the model does not run when cut there.");
        if (!doOutputsDiffer)
            location.lines.emplace_back("Later nodes hide the difference from the outputs.");
        if (isPlainCall(*own.model, culprit.tensor.node))
            m_wayIn = "inline-calls";
        else if (scan.readSourcesOf(culprit.tensor).followsLoop)
            m_wayIn = "unroll-loops";
    }

    static void describeRanges(Location& location, const GraphIndex& index, const Scan& scan)
    {
        if (scan.firstNotFinite.exists()) {
            location.firstNotFinite = tensorName(index, scan.firstNotFinite);
            location.lines.push_back(fmt::format("The first NaN or infinity is in {}.", location.firstNotFinite));
        }
        if (scan.firstPastHalf.exists()) {
            location.firstPastHalf = tensorName(index, scan.firstPastHalf);
            location.lines.push_back(
                fmt::format("The first value past 65504, the range of FP16, is in {}.", location.firstPastHalf));
        }
    }

    const Analysis& m_source;
    const VerifyOptions& m_options;
    const Verification& m_verification;
    std::size_t m_batchBytes;
    Runners m_runners;
    /// The pass that opens what the last culprit stands for; empty for a plain node.
    std::string m_wayIn;
};

} // namespace

Location locateDifference(const Analysis& model, const Analysis* original, const VerifyOptions& options,
                          const Verification& verification, std::size_t batchBytes)
{
    if (verification.outputs.empty())
        return Location{.lines = {"No inner tensor was compared, since the model did not run."}};
    if (!verification.facts.layers.empty())
        return Location{.lines = describeLayers(verification.facts)};
    const Result<AnalysisPtr> bare = bareModel(model, options.library);
    Result<AnalysisPtr> reference = nullptr;
    if (verification.original && verification.reference == Verification::Reference::Itself)
        reference = bare;
    else if (verification.original && original != nullptr)
        reference = bareModel(*verification.original, options.library);
    if (!bare || !reference)
        return Location{.lines = {(bare ? reference : bare).error().message}};
    return Locator(model, options, verification, batchBytes).run(*bare, *reference);
}

} // namespace gm
