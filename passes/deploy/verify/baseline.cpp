#include "deploy/verify/baseline.h"

#include "analysis/interface.h"
#include "analysis/training.h"
#include "analysis/value_flow.h"
#include "base/containers.h"
#include "base/text.h"
#include "deploy/verify/runtimes.h"
#include "ops/dialect.h"

#include <algorithm>

namespace gm {
namespace {

bool takesBatchStatistics(const Analysis& model)
{
    return std::ranges::any_of(diagnose(model.forTarget(defaultTarget())).findings,
                               [](const Finding& finding) { return finding.hasKind("batch-statistics"); });
}

/// TensorFlow can feed and fetch any tensor of the main graph, and none in a function.
bool cutsInsideCall(const PassArguments& arguments, const Analysis& original)
{
    const GraphIndex& index = original.main().index;
    return !index.callers().empty() && std::ranges::any_of(arguments, [&](const auto& side) {
        return std::ranges::any_of(split(side.second, ','),
                                   [&](const std::string& name) { return !index.findTensor(trimmed(name)).exists(); });
    });
}

/// A cut needs no replay where the original's runtime can feed and fetch its tensors.
bool isOwnEdit(const std::string& name, const PassArguments& arguments, const Analysis& original)
{
    const auto isOnByDefault = [](const TrainingFlag& flag) { return flag.trainingDefault.has_value(); };
    if (name == "fix-training-flag")
        return !arguments.empty() || std::ranges::any_of(listTrainingFlags(original), isOnByDefault) ||
               takesBatchStatistics(original);
    const Result<const Pass*> pass = findBuiltInPass(name);
    return (pass && (*pass)->isByHand) ||
           isOneOf(name, {"rename", "take-uint8", "expose-state", "switch-off-dropout", "dequantize-ops"}) ||
           (name == "extract" && (original.dialect().declaresEnds || cutsInsideCall(arguments, original)));
}

bool isOwnScript(const Step& step, bool countsScripts)
{
    const Result<Pass> pass = loadPass(step.source, step.name);
    return pass && (pass->isByHand || (countsScripts && pass->exactness == Exactness::Lossy && !pass->hasRules &&
                                       pass->offeringChecks().empty()));
}

std::vector<Step> ownEditsIn(const PerformedStep& performed, const Analysis& original, bool countsScripts)
{
    const Step& step = performed.step;
    if (step.kind == Step::Kind::PairKeys || (step.kind == Step::Kind::Script && isOwnScript(step, countsScripts)) ||
        (step.kind == Step::Kind::Pass && isOwnEdit(step.name, step.arguments, original)))
        return {step};
    std::vector<Step> edits;
    for (const PassReport& report : performed.reports) {
        if (step.kind == Step::Kind::Repair && isOwnEdit(report.pass, {}, original))
            edits.push_back({Step::Kind::Pass, report.pass});
    }
    return edits;
}

std::vector<std::string> passesAppliedBy(const Pipeline& pipeline)
{
    std::vector<std::string> names;
    for (const PassReport& report : pipeline.reports()) {
        if (!report.changes.empty() && !contains(names, report.pass))
            names.push_back(report.pass);
    }
    return names;
}

/// A shape that is being tried does not change what the file takes.
std::shared_ptr<const Analysis> withDeclaredSizes(const Analysis& model)
{
    AnalysisOptions options = model.options();
    const auto dropped = std::erase_if(options.inputShapes, [&](const auto& entry) {
        const NodeId id = model.main().index.findTensor(entry.first).node;
        return id != kNoNode &&
               !unify(declaredInputShape(model.main().index[id], model.snapshot().versions), entry.second);
    });
    return dropped > 0 ? std::make_shared<const Analysis>(model.snapshot(), std::move(options))
                       : model.forTarget(options.target);
}

bool drawsRandomNumbers(const Analysis& model)
{
    const ValueFlow flow(model, interfaceOf(model).outputs);
    return std::ranges::any_of(flow.nodes(),
                               [](const FlowNode& node) { return contains(node.graph.index.op(node.id), "Random"); });
}

} // namespace

Baseline withOwnEdits(const Analysis& original, const std::vector<PerformedStep>& steps,
                      const std::shared_ptr<const Library>& library, bool countsScripts)
{
    Baseline baseline{withDeclaredSizes(original)};
    std::vector<Step> edits;
    std::vector<Step> editsAndCuts;
    std::vector<Step> upToLastEdit;
    for (std::size_t nth = 0; nth < steps.size(); ++nth) {
        const std::vector<Step> own = ownEditsIn(steps[nth], original, countsScripts);
        append(edits, own);
        append(editsAndCuts, own);
        const Step& step = steps[nth].step;
        if (own.empty() && step.kind == Step::Kind::Pass && choosesOutputs({steps[nth]}))
            editsAndCuts.push_back(step);
        // A script may go by the inputs and outputs, and has to find those that it found then.
        if (!own.empty() && step.kind == Step::Kind::Script)
            edits = editsAndCuts;
        while (!own.empty() && upToLastEdit.size() <= nth)
            upToLastEdit.push_back(steps[upToLastEdit.size()].step);
    }
    if (edits.empty())
        return baseline;
    const Diagnosis start = diagnose(baseline.model, {}, library);
    // An edit may name a node that an earlier repair has made.
    for (const std::vector<Step>* replayed : {&edits, &upToLastEdit}) {
        Pipeline pipeline(start);
        if (!pipeline.replay(*replayed))
            continue;
        baseline.model = pipeline.diagnosis().analysis;
        if (const std::vector<std::string> passes = passesAppliedBy(pipeline); !passes.empty())
            baseline.notes.push_back(fmt::format("The original is taken with your edits{}, which are not verified: {}.",
                                                 replayed == &edits ? "" : " and the repairs before them",
                                                 join(passes)));
        break;
    }
    return baseline;
}

Baseline withoutTrainingNoise(Baseline baseline, const Analysis& model, const std::shared_ptr<const Library>& library)
{
    if (!drawsRandomNumbers(*baseline.model) || drawsRandomNumbers(model))
        return baseline;
    Pipeline pipeline(diagnose(baseline.model, {}, library));
    for (const char* pass : {"remove-augmentation", "switch-off-dropout"}) {
        if (!pipeline.perform({Step::Kind::Pass, pass}))
            return baseline;
    }
    if (!pipeline.steps().empty()) {
        baseline.model = pipeline.diagnosis().analysis;
        baseline.notes.push_back(fmt::format("The original was exported in training mode, and is taken after {}.",
                                             join(passesAppliedBy(pipeline))));
    }
    return baseline;
}

std::optional<Baseline> leastRepairOf(Baseline baseline, const std::string& runtime,
                                      const std::shared_ptr<const Library>& library)
{
    const Snapshot& snapshot = baseline.model->snapshot();
    TargetPtr target = defaultTarget(snapshot.dialect);
    for (const TargetPtr& other : builtInTargets()) {
        if (other->sharesRuntimeWith(*target) && isTargetItself(*other, runtime))
            target = other;
    }
    Pipeline pipeline(diagnose(snapshot, {.target = target}, {}, library));
    if (!pipeline.renameCheckpointKeys() || !pipeline.perform({Step::Kind::RepairAll}) || pipeline.steps().empty())
        return std::nullopt;
    baseline.model = pipeline.diagnosis().analysis;
    baseline.notes.push_back(fmt::format("The original does not run in {}, so it is taken after its least repair: {}.",
                                         runtime, join(passesAppliedBy(pipeline))));
    return baseline;
}

bool choosesOutputs(const std::vector<PerformedStep>& steps)
{
    return std::ranges::any_of(steps, [](const PerformedStep& performed) {
        const auto cuts = [&](const PassReport& report) {
            return isOneOf(report.pass, {"extract", "remove-loss", "end-in-detection-layer"}) ||
                   performed.step.arguments.contains("signature") || performed.step.arguments.contains("outputs");
        };
        const bool isAsked = performed.step.kind == Step::Kind::Pass || performed.step.kind == Step::Kind::Repair;
        return isAsked && performed.step.name != "rename-in-signature" && std::ranges::any_of(performed.reports, cuts);
    });
}

} // namespace gm
