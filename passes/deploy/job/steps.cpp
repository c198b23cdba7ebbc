#include "deploy/job/steps.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "base/containers.h"
#include "deploy/verify/conversion.h"
#include "formats/origin.h"
#include "ops/op_kinds.h"
#include "pipeline/repair_policy.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

using Repairs = StepChoices::Repairs;

/// A batch that the user has left open in so many words stays open. The window asks for it instead.
bool mayFixBatch(const Analysis& model, const StepChoices& choices)
{
    const auto isOpen = [](const auto& entry) { return !entry.second.isFullyKnown(); };
    return choices.repairs == Repairs::Automatic && contains(model.target().automaticPasses, kFixOpenBatch) &&
           std::ranges::none_of(model.options().inputShapes, isOpen);
}

/// Nothing if the pass fails, or takes no step.
std::optional<Pipeline> afterPass(Pipeline pipeline, std::string_view pass)
{
    const std::size_t before = pipeline.steps().size();
    if (!pipeline.perform({Step::Kind::Pass, std::string(pass)}) || pipeline.steps().size() == before)
        return std::nullopt;
    return pipeline;
}

class StepPlanner {
public:
    StepPlanner(Pipeline& pipeline, StepChoices choices) : m_pipeline(pipeline), m_choices(std::move(choices)) {}

    Result<PlannedSteps> run(const OutputFiles& files)
    {
        const auto repairIf = [&](bool isDue) {
            return isDue && m_choices.repairs >= Repairs::Automatic ? repair() : Result<>();
        };
        const bool isBatchFree = mayFixBatch(model(), m_choices);
        return m_pipeline.storeInputShapes()
            .and_then([&] { return setShapes(); })
            .and_then([&] { return performAsked(takePassesForFindings()); })
            .and_then([&] { return performAsked(m_choices.cuts); })
            .and_then([&] { return performAsked(takeFirstPasses()); })
            .and_then([&] { return m_pipeline.perform(m_choices.keys); })
            .and_then([&] { return files.checkpoint.empty() ? Result<>() : m_pipeline.renameCheckpointKeys(); })
            .and_then([&] { return repairIf(true); })
            .and_then([&] { return performAsked(m_choices.passes); })
            // A pass can uncover faults, as inlining does with the ops of a function.
            .and_then([&] { return repairIf(!m_choices.passes.empty()); })
            .and_then([&] { return fitTo(files); })
            .and_then([&] { return files.package.empty() ? Result<>() : separateOutputsIfNeeded(); })
            .and_then([&] { return isBatchFree ? fixBatchIfNeeded() : Result<>(); })
            .map([&] { return std::move(m_planned); });
    }

private:
    const Analysis& model() const { return *m_pipeline.diagnosis().analysis; }

    void noteDecline(const PassReport& report)
    {
        if (!report.declined.empty())
            m_planned.declined = fmt::format("{} declines, since {}", report.pass, report.declined.front());
    }

    /// What the user has asked for must not be left out in silence.
    Result<> performAsked(const std::vector<Step>& steps)
    {
        for (const Step& step : steps) {
            const std::size_t before = m_pipeline.reports().size();
            if (Result<> done = m_pipeline.perform(step); !done)
                return done;
            if (m_pipeline.reports().size() == before)
                m_planned.idle.push_back(step.name);
            else if (m_pipeline.reports().back().changes.empty())
                noteDecline(m_pipeline.reports().back());
        }
        return {};
    }

    /// Those that say that they come first for a finding that the model has.
    std::vector<Step> takePassesForFindings()
    {
        const auto isDue = [&](const Step& step) {
            const std::vector<std::string> kinds = declarationOf(step).firstFor;
            const auto isMeant = [&](const Finding& finding) {
                return contains(finding.repairs, step.name) &&
                       std::ranges::any_of(finding.kinds, [&](const auto& kind) {
                           return contains(kinds, fmt::format("{}/{}", finding.check, kind));
                       });
            };
            return step.arguments.empty() && std::ranges::any_of(m_pipeline.diagnosis().findings, isMeant);
        };
        const std::vector<Step> taken = filtered(m_choices.passes, isDue);
        std::erase_if(m_choices.passes, [&](const Step& step) { return contains(taken, step); });
        return taken;
    }

    /// Up to the last that says that it comes first, so that they keep their order.
    std::vector<Step> takeFirstPasses()
    {
        std::vector<Step>& passes = m_choices.passes;
        const auto comesFirst = [&](const Step& step) { return declarationOf(step).comesFirst; };
        const auto end = std::find_if(passes.rbegin(), passes.rend(), comesFirst).base();
        std::vector<Step> taken(passes.begin(), end);
        passes.erase(passes.begin(), end);
        return taken;
    }

    /// A pass that cannot be read declares nothing, and fails when it is run.
    Pass declarationOf(const Step& step) const
    {
        if (step.kind == Step::Kind::Script)
            return loadPass(step.source, step.name, m_pipeline.limits()).value_or(Pass());
        const Result<const Pass*> pass = findBuiltInPass(step.name);
        return pass ? **pass : Pass();
    }

    Result<> fitTo(const OutputFiles& files)
    {
        const auto isDue = [&] { return m_planned.declined.empty() && m_choices.repairs != Repairs::None; };
        Result<> done;
        if (const std::optional<Step> freeze = isDue() ? stepToKeepValues(model(), files) : std::nullopt)
            done = performAsked({*freeze}).and_then([&] { return repair(); });
        if (const std::optional<Step> fill = done && isDue() ? stepToFillTables(model(), files) : std::nullopt)
            done = performAsked({*fill});
        return done;
    }

    /// It changes the names of outputs, which costs nothing where the host of a package asks for them by their keys.
    Result<> separateOutputsIfNeeded()
    {
        const Step step{Step::Kind::Pass, "separate-outputs"};
        const std::vector<std::string> advised = declarationOf(step).advisedFor;
        const auto isMeant = [&](const Finding& finding) {
            return std::ranges::any_of(advised, std::bind_front(&Finding::isOf, &finding));
        };
        if (!m_planned.declined.empty() || m_choices.repairs < Repairs::Automatic ||
            std::ranges::none_of(m_pipeline.diagnosis().findings, isMeant))
            return {};
        const GraphIndex& index = model().main().index;
        const TensorKeys keys = keysOfEnds(model());
        const auto wouldLoseName = [&](Port output) {
            return index.outputTypes(output.node).size() > 1 &&
                   !keys.contains(fmt::format("{}:{}", index[output.node].name, output.index));
        };
        if (std::ranges::any_of(interfaceOf(model()).outputs, wouldLoseName))
            return {};
        return m_pipeline.perform(step).and_then([&] { return repair(); });
    }

    /// The last resort of a target that lists the pass, taken only if nothing stands in the way after it.
    Result<> fixBatchIfNeeded()
    {
        const auto isBlocked = [](const Diagnosis& diagnosis) {
            return std::ranges::any_of(diagnosis.findings, blocksWriting);
        };
        if (!m_planned.declined.empty() || !isBlocked(m_pipeline.diagnosis()))
            return {};
        if (std::optional<Pipeline> trial = afterPass(m_pipeline, kFixOpenBatch);
            trial && trial->perform({Step::Kind::RepairAll}) && !isBlocked(trial->diagnosis()))
            m_pipeline = *std::move(trial);
        return {};
    }

    Result<> repair()
    {
        constexpr int kMostChoices = 12;
        const auto repairAll = [&] { return m_pipeline.perform({Step::Kind::RepairAll}); };
        Result<> done = repairAll();
        for (int round = 0; done && m_choices.repairs == Repairs::All && round < kMostChoices; ++round) {
            const std::optional<Step> step = nextChoice();
            if (!step)
                break;
            done = m_pipeline.perform(*step).and_then([&] { return setShapes(); }).and_then(repairAll);
        }
        return done;
    }

    /// An input may appear only with a later step, in place of a queue.
    Result<> setShapes()
    {
        for (const auto& [name, shape] : m_choices.shapes) {
            const GraphAnalysis& main = model().main();
            const NodeId id = main.index.find(name);
            if (id == kNoNode || !isPlaceholder(main.index.op(id)) ||
                contains(m_planned.inputs, name, &SizedInput::name))
                continue;
            m_planned.inputs.push_back({name, main.outputShape(id), shape});
            const Step step{Step::Kind::Pass, "set-input-shape", {{"name", name}, {"shape", toString(shape)}}};
            if (Result<> done = m_pipeline.perform(step); !done)
                return done;
        }
        // Also those that were being tried, and are stored by now.
        for (const PassReport& report : m_pipeline.reports()) {
            if (report.pass == "set-input-shape")
                noteDecline(report);
        }
        return {};
    }

    /// The first repair on offer that is not automatic, and that needs no argument.
    std::optional<Step> nextChoice()
    {
        const Diagnosis& diagnosis = m_pipeline.diagnosis();
        for (const Finding& finding : diagnosis.findings) {
            if (!blocksWriting(finding) || finding.repairs.empty() || finding.isAutomatic(finding.repairs.front()))
                continue;
            const Result<const Pass*> pass = diagnosis.library->findPass(finding.repairs.front());
            if (pass && !isAutomatic(**pass, finding.rule) &&
                std::ranges::none_of((*pass)->parameters, &PassParameter::isRequired) &&
                m_triedCauses.insert(finding.cause).second)
                return stepToRepair(diagnosis.snapshot(), finding);
        }
        return std::nullopt;
    }

    Pipeline& m_pipeline;
    StepChoices m_choices;
    std::set<std::string> m_triedCauses;
    PlannedSteps m_planned;
};

/// Only a trial tells an SSD from a near miss.
bool fitsDetectionLayer(const Pipeline& start)
{
    if (!start.diagnosis().analysis->target().opLists.contains("own"))
        return false;
    std::optional<Pipeline> trial = afterPass(start, "end-in-detection-layer");
    return trial && trial->repairAll() && !maySplit(trial->diagnosis());
}

} // namespace

Result<PlannedSteps> planSteps(Pipeline& pipeline, const StepChoices& choices, const OutputFiles& files)
{
    return StepPlanner(pipeline, choices).run(files);
}

Result<Split> planSplit(Pipeline& start, StepChoices choices, const std::vector<std::string>& cuts)
{
    const bool isBatchFree = mayFixBatch(*start.diagnosis().analysis, choices);
    Pipeline unrepaired = start;
    choices.repairs = Repairs::None;
    Result<PlannedSteps> planned = planSteps(unrepaired, choices, {});
    if (planned && planned->declined.empty() && planned->idle.empty()) {
        start = std::move(unrepaired);
    } else {
        // A pass that was asked for may need the repairs before it.
        choices.repairs = Repairs::Automatic;
        planned = planSteps(start, choices, {});
    }
    if (planned && !planned->declined.empty())
        return fail("{}", planned->declined);
    if (!planned)
        return failure(planned);
    Result<Split> split = splitModel(start.diagnosis(), cuts, start.limits());
    const Split::Merit merit = split ? split->merit() : Split::Merit();
    std::optional<Pipeline> fixed =
        isBatchFree && merit < Split::kBestMerit ? afterPass(start, kFixOpenBatch) : std::nullopt;
    Result<Split> other = fixed ? splitModel(fixed->diagnosis(), cuts, start.limits()) : fail("");
    if (other && other->merit() > merit) {
        start = *std::move(fixed);
        split = std::move(other);
    }
    if (split)
        split->fitsDetectionLayer = cuts.empty() && fitsDetectionLayer(start);
    return split;
}

std::optional<Step> stepToFillTables(const Analysis& model, const OutputFiles& files)
{
    if (!becomesSavedModel(model, files) || tablesThatNoLoaderFills(model).empty())
        return std::nullopt;
    return Step{Step::Kind::Pass, "make-servable", {{"tables_only", "true"}}};
}

std::optional<Step> stepToKeepValues(const Analysis& model, const OutputFiles& files)
{
    const Snapshot& snapshot = model.snapshot();
    const bool hasValues = snapshot.variables.checkpoint || !snapshot.origin->checkpointBeside.empty();
    // The user has asked for the variables that unfreezing makes, and their initializers hold the values.
    if (!hasValues || !snapshot.variables.added.entries.empty() || !losesValues(model, files))
        return std::nullopt;
    const GraphIndex& index = model.main().index;
    const ModelInterface& interface = interfaceOf(model);
    // TensorFlow 2 writes a saver even without variables. Without signatures, only TensorFlow knows to leave it alone.
    const bool readsSaver =
        model.target().has(Trait::ReadsUnneededNodes) || !model.target().isReferenceFor(snapshot.dialect);
    const bool failsOnSaver = readsSaver && snapshot.metadata && !snapshot.variables.areFrozen;
    // Without outputs, any variable may be needed. The step then asks for their names.
    const auto matters = [&](NodeId id) { return interface.isNeeded[id] || interface.outputs.empty(); };
    if (!failsOnSaver && std::ranges::none_of(index.withOp(isVariable), matters))
        return std::nullopt;
    return Step{Step::Kind::Pass, "freeze", {{"all_signatures", "true"}}};
}

} // namespace gm
