#include "deploy/split/whole.h"

#include "analysis/interface.h"
#include "base/containers.h"
#include "deploy/isolate/cutting.h"
#include "deploy/split/vocabularies.h"
#include "script/library.h"

namespace gm {
namespace {

/// What the target's repair would do about training concerns the model's inputs, and so every part.
Result<> leaveTraining(Pipeline& pipeline)
{
    std::set<std::string> tried;
    while (true) {
        const Diagnosis& model = pipeline.diagnosis();
        const Finding* due = findIf(model.findings, [&](const Finding& finding) {
            return finding.check.starts_with("training-") && finding.severity != Severity::Note &&
                   !finding.repairs.empty() && finding.isAutomatic(finding.repairs.front()) &&
                   !tried.contains(finding.cause);
        });
        if (due == nullptr)
            return {};
        tried.insert(due->cause);
        if (Result<> done = pipeline.perform(stepToRepair(model.snapshot(), *due)); !done)
            return done;
    }
}

Result<> freeze(Pipeline& pipeline)
{
    const Snapshot& snapshot = pipeline.diagnosis().snapshot();
    if (!snapshot.metadata && !snapshot.variables.checkpoint)
        return {};
    const std::size_t before = pipeline.reports().size();
    return pipeline.perform({Step::Kind::Pass, "freeze", {{"all_signatures", "true"}}}).and_then([&]() -> Result<> {
        if (pipeline.reports().size() > before && !pipeline.reports().back().declined.empty())
            return fail("the parts are frozen graphs, and freeze declines, since {}",
                        pipeline.reports().back().declined.front());
        return {};
    });
}

Result<> flatten(Pipeline& pipeline, LoopsAre loops)
{
    std::vector<const char*> passes{"inline-calls", "drop-assertions", "fold-weights"};
    if (loops == LoopsAre::Unrolled)
        append(passes, {"unroll-loops", "fold-weights"});
    Result<> done;
    for (const char* pass : passes)
        done = done.and_then([&] { return pipeline.perform({Step::Kind::Pass, pass}); });
    return done.and_then([&] { return pipeline.perform({Step::Kind::RepairAll}); });
}

} // namespace

Result<Split> prepareWhole(const Diagnosis& model, LoopsAre loops, const ScriptLimits& limits)
{
    Pipeline forTarget(model, limits);
    if (const Result<> done = forTarget.storeInputShapes().and_then([&] { return leaveTraining(forTarget); }); !done)
        return failure(done);
    Pipeline forHost(diagnose(forTarget.diagnosis().analysis->forTarget(defaultTarget()), model.options, model.library),
                     limits);
    if (const Result<> done = forHost.perform({Step::Kind::RepairAll}).and_then([&] { return freeze(forHost); }); !done)
        return failure(done);
    Split split{.steps = forTarget.steps(), .reports = forTarget.reports()};
    // Nobody was asked for these.
    for (PerformedStep& performed : split.steps)
        performed.step = performed.step.kind == Step::Kind::Repair ? Step() : performed.step;
    // Folding can leave other nodes that nothing takes.
    const Analysis& frozen = *forHost.diagnosis().analysis;
    split.outputs =
        mapped(interfaceOf(frozen).outputs, [&](Port port) { return tensorName(frozen.main().index, port); });
    if (split.outputs.empty())
        return fail("no outputs were found");
    if (const Result<> done = flatten(forHost, loops); !done)
        return failure(done);
    append(split.steps, forHost.steps());
    append(split.reports,
           filtered(forHost.reports(), [](const PassReport& report) { return !report.changes.empty(); }));
    const Result<AnalysisPtr> bare =
        withVocabulariesInside(forHost.diagnosis().analysis).and_then([](const AnalysisPtr& filled) {
            return asGraphDef(*filled);
        });
    if (!bare)
        return failure(bare);
    const auto outputs =
        mapped(split.outputs, [&](const auto& name) { return (*bare)->main().index.findTensor(name); });
    split.whole = diagnose(cutOut(*bare, outputs), model.options, model.library);
    if (!split.whole.hasErrors())
        return split;
    const auto isOfState = [](const Finding& finding) { return contains(finding.repairs, "expose-state"); };
    if (std::ranges::any_of(split.whole.findings, isOfState))
        return fail("it keeps a state between runs, which frozen parts cannot; give --pass expose-state");
    return fail("it would fail in TensorFlow too: {}", split.whole.findings.front().cause);
}

} // namespace gm
