#include "deploy/job/deployment_plan.h"

#include "analysis/endpoints.h"
#include "base/text.h"
#include "deploy/job/export.h"
#include "deploy/verify/feeds.h"
#include "formats/origin.h"
#include "model/op_kinds.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

constexpr int kMostChoices = 12;

/// Saving in another format mends a file's format.
bool standsInTheWay(const Finding& finding)
{
    return finding.severity == Severity::Error && finding.check != "file-format";
}

Format formatToWrite(const Analysis& model)
{
    const Snapshot& snapshot = model.snapshot();
    const Target& target = model.target();
    const Format own = snapshot.origin->format;
    if (snapshot.dialect == Dialect::OpenVino)
        return own;
    const bool isRead = own.container != Container::EventFile && own.container != Container::Checkpoint &&
                        (target.formats.empty() || std::ranges::count(target.formats, toString(own)) > 0);
    // Converters do best with a frozen GraphDef, and freezing has cost a SavedModel its other signatures anyway.
    const std::vector<const TargetStage*> stages = target.stagesFor(snapshot.dialect);
    const bool prefersFrozen = !stages.empty() && !target.isReferenceFor(snapshot.dialect) &&
                               (snapshot.variables.areFrozen || stages.front()->prefersFrozen);
    return isRead && !prefersFrozen ? own : Format();
}

class Attempt {
public:
    Attempt(const Diagnosis& start, const DeploymentChoices& choices, const ScriptLimits& limits)
        : m_pipeline(start, limits), m_choices(choices)
    {
    }

    Result<DeploymentPlan> run()
    {
        Result<> done = m_pipeline.storeInputShapes()
                            .and_then([&] { return setShapes(); })
                            .and_then([&] { return narrow(); })
                            .and_then([&] { return repairAllAndChoose(); });
        m_plan.format = formatToWrite(*m_pipeline.diagnosis().analysis);
        const ExportRequest output{.model = "model", .format = m_plan.format};
        if (const std::optional<Step> freeze = stepToKeepValues(*m_pipeline.diagnosis().analysis, output);
            done && freeze)
            done = m_pipeline.perform(*freeze).and_then([&] { return repairAllAndChoose(); });
        return done.map([&] { return conclude(); });
    }

private:
    Result<> repairAll() { return m_pipeline.perform({Step::Kind::RepairAll}); }

    Result<> repairAllAndChoose()
    {
        Result<> done = repairAll();
        for (int round = 0; done && round < kMostChoices; ++round) {
            const std::optional<Step> step = nextChoice();
            if (!step)
                break;
            done =
                m_pipeline.perform(*step).and_then([&] { return setShapes(); }).and_then([&] { return repairAll(); });
        }
        return done;
    }

    /// An input may appear only with a later step, in place of a queue.
    Result<> setShapes()
    {
        for (const auto& [name, shape] : m_choices.shapes) {
            const GraphAnalysis& main = m_pipeline.diagnosis().analysis->main();
            const NodeId id = main.index.find(name);
            if (id == kNoNode || !isPlaceholder(main.index.op(id)) ||
                std::ranges::count(m_plan.inputs, name, &DeploymentPlan::Input::name) > 0)
                continue;
            m_plan.inputs.push_back({name, main.facts({id, 0}).shape, shape});
            if (Result<> done = m_pipeline.perform(
                    {Step::Kind::Pass, "set-input-shape", {{"name", name}, {"shape", toString(shape)}}});
                !done)
                return done;
        }
        return {};
    }

    Result<> narrow()
    {
        if (!m_choices.signature.empty())
            return m_pipeline.perform({Step::Kind::Pass, "freeze", {{"signature", m_choices.signature}}});
        return m_choices.outputs.empty()
                   ? Result<>()
                   : m_pipeline.perform({Step::Kind::Pass, "extract", {{"outputs", join(m_choices.outputs, ",")}}});
    }

    /// The first repair on offer that is not automatic, and that needs no argument.
    std::optional<Step> nextChoice()
    {
        const Diagnosis& diagnosis = m_pipeline.diagnosis();
        for (const Finding& finding : diagnosis.findings) {
            const bool awaitsConsent = finding.isUncertain && finding.rule && finding.rule->needsConsent;
            if (!(standsInTheWay(finding) || awaitsConsent) || finding.repairs.empty() ||
                finding.isAutomatic(finding.repairs.front()))
                continue;
            const Result<const Pass*> pass = diagnosis.library->findPass(finding.repairs.front());
            if (pass && !isAutomatic(**pass, finding.rule) &&
                std::ranges::none_of((*pass)->parameters, &PassParameter::isRequired) &&
                m_triedCauses.insert(finding.cause).second)
                return stepToRepair(diagnosis.snapshot(), finding);
        }
        return std::nullopt;
    }

    std::string describe(const Finding& error) const
    {
        for (const PassReport& report : m_pipeline.reports()) {
            if (!report.declined.empty() && std::ranges::count(error.repairs, report.pass) > 0)
                return fmt::format("{}; {} declines, since {}", error.cause, report.pass, report.declined.front());
        }
        return error.cause;
    }

    DeploymentPlan conclude()
    {
        const Diagnosis& result = m_plan.result = m_pipeline.diagnosis();
        m_plan.steps = m_pipeline.steps();
        for (const PerformedStep& performed : m_plan.steps) {
            if (performed.step.kind == Step::Kind::Repair && !performed.reports.empty())
                m_plan.choices.push_back(titleOfPass(*result.library, performed.reports.front().pass));
        }
        const Snapshot& snapshot = result.snapshot();
        m_plan.needsCheckpoint = !snapshot.variables.checkpoint && snapshot.origin->checkpointBeside.empty() &&
                                 std::ranges::count(result.findings, "variable-without-value", &Finding::check) > 0;
        m_plan.errorCount = static_cast<int>(std::ranges::count_if(result.findings, standsInTheWay));
        if (m_plan.errorCount > 0)
            m_plan.obstacle = describe(*std::ranges::find_if(result.findings, standsInTheWay));
        const bool losesValues =
            stepToKeepValues(*result.analysis, {.model = "model", .format = m_plan.format}).has_value();
        for (const PassReport& report : m_pipeline.reports()) {
            // What the user has asked for must not be left out in silence.
            const bool wasAsked = isOneOf(report.pass, {"set-input-shape", "extract"}) ||
                                  (report.pass == "freeze" && (!m_choices.signature.empty() || losesValues));
            if (wasAsked && !report.declined.empty()) {
                m_plan.obstacle = fmt::format("{} declines, since {}", report.pass, report.declined.front());
                ++m_plan.errorCount;
            }
        }
        return std::move(m_plan);
    }

    Pipeline m_pipeline;
    const DeploymentChoices& m_choices;
    std::set<std::string> m_triedCauses;
    DeploymentPlan m_plan;
};

} // namespace

std::string titleOfPass(const Library& library, const std::string& name)
{
    const Result<const Pass*> pass = library.findPass(name);
    if (pass && !(*pass)->title.empty())
        return (*pass)->title;
    return name.ends_with("-rules") ? "Rewrite what the target gets wrong" : name;
}

Result<DeploymentPlan> planDeployment(const Diagnosis& model, const DeploymentChoices& choices,
                                      const ScriptLimits& limits)
{
    const TargetPtr reader = firstTargetFor(model.snapshot().dialect, choices.target);
    const Diagnosis start = reader->name == model.analysis->target().name
                                ? model
                                : diagnose(model.analysis->forTarget(reader), model.options, model.library);
    Result<DeploymentPlan> plan = Attempt(start, choices, limits).run();
    if (!plan || (plan->errorCount == 0 && !plan->result.isUncertain()))
        return plan;
    // Most findings do not say that a size is what they lack, so that is tried.
    const GraphAnalysis& main = plan->result.analysis->main();
    DeploymentChoices guessed = choices;
    std::vector<DeploymentPlan::Input> withoutRank;
    for (const NodeId id : findEndpoints(*plan->result.analysis).inputs) {
        const Shape& shape = main.facts({id, 0}).shape;
        if (shape.hasRank() && !shape.isFullyKnown())
            guessed.shapes.try_emplace(main.index[id].name, seededShape(main, id));
        else if (!shape.hasRank() && isFloat(main.facts({id, 0}).dtype))
            withoutRank.push_back({main.index[id].name});
    }
    const auto obstaclesOf = [](const DeploymentPlan& tried) {
        return std::pair(tried.errorCount, tried.result.isUncertain());
    };
    if (guessed.shapes != choices.shapes) {
        Result<DeploymentPlan> sized = Attempt(start, guessed, limits).run();
        // The inputs of other signatures may go on the way.
        const auto isGone = [&](const auto& entry) {
            return !choices.shapes.contains(entry.first) &&
                   sized->result.analysis->main().index.find(entry.first) == kNoNode;
        };
        if (sized && std::erase_if(guessed.shapes, isGone) > 0)
            sized = Attempt(start, guessed, limits).run();
        if (sized && obstaclesOf(*sized) < obstaclesOf(*plan))
            plan = std::move(sized);
        // The sizes that were made up served only to try the steps.
        for (DeploymentPlan::Input& input : plan->inputs) {
            if (!choices.shapes.contains(input.name) && input.declared.rank() > 0)
                input.chosen =
                    input.declared.rank() > 1 ? input.declared.withDim(0, input.chosen.dim(0)) : input.declared;
        }
    }
    if (plan->errorCount > 0 || plan->result.isUncertain())
        std::ranges::copy(withoutRank, std::back_inserter(plan->inputs));
    return plan;
}

} // namespace gm
