#include "deploy/isolate/locate.h"

#include "analysis/calls.h"
#include "analysis/interface.h"
#include "base/text.h"
#include "deploy/isolate/culprit.h"
#include "deploy/isolate/inner_tensors.h"
#include "edits/nodes/provenance.h"

#include <algorithm>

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
        return model->ops().isIr() ? nullptr : afterSteps(model, m_options.library, steps);
    }

    Side sideOf(const AnalysisPtr& model, const Launch& launch, const Feeds& feeds)
    {
        Side side{model, Prober(m_runners, m_options.runtimes, launch, model, feeds), interfaceOf(*model).outputs};
        side.tensors = innerTensorsOf(model->main(), side.outputs);
        for (const auto& [name, value] : feeds.front())
            side.inputs.push_back(model->main().index.find(name));
        return side;
    }

    Location compare(const AnalysisPtr& model, const AnalysisPtr& original)
    {
        m_wayIn.clear();
        Side own = sideOf(model, m_verification.launch, m_verification.feeds);
        std::optional<Side> other;
        if (original)
            other.emplace(sideOf(original,
                                 referenceLaunch(model->target(), original->snapshot().dialect, m_options.runtimes),
                                 m_verification.feedsOfOriginal));
        Scan scan(own, other ? &*other : nullptr, m_batchBytes);
        scan.readAll();
        Location location;
        for (const Port& port : own.tensors) {
            if (scan.readings().contains(port))
                location.errors.emplace_back(findSource(m_source, model->main().index[port.node]),
                                             scan.readings().at(port).error);
        }
        if (!other || location.errors.empty()) {
            std::string refusal = "there is no original that runs";
            if (other)
                refusal = scan.hasOriginalRun() ? own.prober.refusal() : other->prober.refusal();
            location.lines.push_back("No inner tensor was compared: " + refusal + ".");
        } else {
            location.lines.push_back(fmt::format("Inner tensors compared with the original's: {} of {}.",
                                                 location.errors.size(), own.tensors.size()));
            describeCulprit(location, own, *other, scan);
        }
        describeRanges(location, model->main().index, scan);
        return location;
    }

    void describeCulprit(Location& location, const Side& own, const Side& other, Scan& scan)
    {
        const bool doOutputsDiffer = std::ranges::any_of(m_verification.outputs, [](const auto& output) {
            return output.agreement.kind == Agreement::Kind::Differs;
        });
        const Culprit culprit = findCulprit(own, scan, m_options.tolerance, doOutputsDiffer);
        if (culprit.hides)
            location.lines.emplace_back(
                "The fault hides when inner tensors are asked for, which keeps the runtime from "
                "fusing nodes. So the model was cut at one tensor after another.");
        if (!culprit.tensor.exists()) {
            location.lines.emplace_back(doOutputsDiffer ? "No cut shows the difference." : "No difference lasts.");
            return;
        }
        const GraphAnalysis& graph = own.model->main();
        const Node& node = graph.index[culprit.tensor.node];
        const Reading& reading = scan.readings().at(culprit.tensor);
        const Location::Difference& first = location.first.emplace(
            Location::Difference{findSource(m_source, node), tensorName(graph.index, culprit.tensor),
                                 tensorName(other.model->main().index, reading.counterpart), culprit.isRounding,
                                 culprit.isConfirmed, reading.error, reading.value, reading.original});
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
        else if (sourcesOf(graph, culprit.tensor.node, [&](Port port) {
                     return scan.readings().contains(port);
                 }).followsLoop)
            m_wayIn = "unroll-loops";
    }

    static void describeRanges(Location& location, const GraphIndex& index, const Scan& scan)
    {
        if (scan.firstNotFinite().exists()) {
            location.firstNotFinite = tensorName(index, scan.firstNotFinite());
            location.lines.push_back(fmt::format("The first NaN or infinity is in {}.", location.firstNotFinite));
        }
        if (scan.firstPastHalf().exists()) {
            location.firstPastHalf = tensorName(index, scan.firstPastHalf());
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
