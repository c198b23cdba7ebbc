#include "gui/investigation.h"

#include "canvas/canvas.h"
#include "deploy/job/job.h"
#include "gui/document.h"
#include "gui/navigator.h"
#include "gui/workspace.h"
#include "inspector/inspector.h"
#include "ops/dialect.h"
#include "panels/findings_panel.h"
#include "panels/verify_panel.h"
#include "support/qt_text.h"

#include <QFileDialog>

namespace gm {
namespace {

/// Green within the tolerance, and then from yellow to red, by powers of ten.
QColor colorOfError(double error, double tolerance, const Theme& theme)
{
    if (error <= tolerance)
        return theme.tint(0x2ea043, 0.3);
    const double share =
        tolerance > 0 && tolerance < 1 ? std::clamp(1 - (std::log(error) / std::log(tolerance)), 0.0, 1.0) : 1;
    return theme.tint(QColor::fromHsvF(static_cast<float>((1 - share) / 6), 1, 1).rgb(), 0.75);
}

} // namespace

Investigation::Investigation(Document& document, Workspace& workspace, Navigator& navigator)
    : m_document(document), m_workspace(workspace), m_navigator(navigator)
{
    constexpr int kTickMilliseconds = 300;
    VerifyPanel* panel = workspace.views().verification;
    m_ticker.setInterval(kTickMilliseconds);
    connect(panel, &VerifyPanel::locateRequested, this, &Investigation::locate);
    connect(panel, &VerifyPanel::reduceRequested, this, &Investigation::reduce);
    connect(panel, &VerifyPanel::savePartRequested, this, &Investigation::savePart);
    connect(panel, &VerifyPanel::differenceChosen, this,
            [this] { m_navigator.goTo(m_firstDifference.graph, m_firstDifference.node); });
    connect(&m_ticker, &QTimer::timeout, this, [this, panel] {
        if (const Reduction best = bestSoFar(); best.part)
            panel->showOutcome({best.summary() + ". Stop keeps that."});
    });
    connect(&document, &Document::changed, this, &Investigation::forget);
    connect(&document, &Document::verified, this, &Investigation::forget);
    connect(&document.queue(), &WorkQueue::failed, this, &Investigation::forget);
    connect(&document.queue(), &WorkQueue::stopped, this, [this] {
        if (m_progress)
            showReduction(bestSoFar(), true);
    });
}

void Investigation::forget()
{
    m_ticker.stop();
    m_progress.reset();
    m_reduction = {};
    if (!std::exchange(m_hasMarks, false))
        return;
    const Views& views = m_workspace.views();
    views.canvas->setGlows({});
    views.inspector->showCompared({});
    views.findings->setDiagnosis(m_document.diagnosis(), m_document.current().groups);
}

void Investigation::locate()
{
    const Verification* verification = m_document.verificationOf(m_document.shown());
    if (verification == nullptr || !m_document.queue().isIdle())
        return;
    forget();
    const VerifyRequest& request = m_document.lastVerifyRequest();
    const AnalysisPtr model = m_document.shown().diagnosis->analysis;
    const AnalysisPtr first = m_document.history().original().diagnosis->analysis;
    m_document.queue().run(
        WorkQueue::Kind::Reading, "Comparing inner tensors",
        [model, original = request.comparesWithOriginal && first != model ? first : nullptr, chosen = request.options,
         verified = *verification](const BackgroundJob::Stop& stop) -> Result<Location> {
            VerifyOptions options = chosen;
            options.runtimes.stop = &stop;
            return locateDifference(*model, original.get(), options, verified);
        },
        [this](const Location& location) { showLocation(location); });
}

void Investigation::showLocation(const Location& location)
{
    const Views& views = m_workspace.views();
    std::vector<std::pair<NodeRef, double>> errors = location.errors;
    std::ranges::stable_sort(errors, {}, &std::pair<NodeRef, double>::second);
    std::vector<std::pair<NodeRef, QColor>> glows;
    for (const auto& [node, error] : errors) {
        if (node.exists())
            glows.emplace_back(
                node, colorOfError(error, m_document.lastVerifyRequest().options.tolerance, views.canvas->theme()));
    }
    m_hasMarks = true;
    views.canvas->setGlows(std::move(glows));
    m_firstDifference = location.first ? location.first->node : NodeRef();
    views.verification->showOutcome(location.lines, m_firstDifference.exists() ? VerifyPanel::Found::Difference
                                                                               : VerifyPanel::Found::Nothing);
    if (!location.first || !m_firstDifference.exists())
        return;
    if (m_document.preview() == nullptr) {
        Diagnosis withDifference = *m_document.diagnosis();
        withDifference.findings.insert(withDifference.findings.begin(),
                                       {.check = "runtime-difference",
                                        .graph = m_firstDifference.graph,
                                        .node = m_firstDifference.node,
                                        .message = join(location.lines, " "),
                                        .cause = "The first tensor that differs is " + location.first->tensor});
        const Revision listed = withDiagnosis({}, std::move(withDifference));
        views.findings->setDiagnosis(listed.diagnosis, listed.groups);
    }
    m_navigator.goTo(m_firstDifference.graph, m_firstDifference.node);
    if (location.first->isConfirmed)
        views.inspector->showCompared({m_firstDifference, location.first->value, location.first->original});
}

void Investigation::reduce(bool anonymizes)
{
    if (!m_document.queue().isIdle())
        return;
    forget();
    m_progress = std::make_shared<Progress>();
    m_ticker.start();
    m_document.queue().run(
        WorkQueue::Kind::Reading, "Cutting the model down",
        [model = m_document.shown().diagnosis, chosen = m_document.lastVerifyRequest().options, anonymizes,
         progress = m_progress](const BackgroundJob::Stop& stop) {
            VerifyOptions options = chosen;
            options.runtimes.stop = &stop;
            const auto report = [&](const Reduction& best, bool /*isSmaller*/) {
                const std::scoped_lock lock(progress->mutex);
                progress->best = best;
                return Result<>();
            };
            return reduceModel(*model->analysis,
                               {trialInTarget(options, ""), true, anonymizes, model->library, &stop, report});
        },
        [this](const Reduction& reduction) { showReduction(reduction, false); });
}

Reduction Investigation::bestSoFar() const
{
    const std::scoped_lock lock(m_progress->mutex);
    return m_progress->best;
}

void Investigation::showReduction(const Reduction& reduction, bool wasStopped)
{
    forget();
    m_reduction = reduction;
    const Views& views = m_workspace.views();
    if (!reduction.part) {
        views.verification->showOutcome({wasStopped ? "It was stopped during the first run."
                                                    : "By itself, the model does not fail in the target."});
        return;
    }
    std::vector<std::string> lines{reduction.summary() +
                                       (wasStopped ? ". It was stopped there, and is not anonymized." : "."),
                                   "They are marked and selected on the graph, where R makes a rule of them."};
    lines.insert(lines.end(), reduction.notes.begin(), reduction.notes.end());
    views.verification->showOutcome(lines, VerifyPanel::Found::Part);
    std::vector<std::pair<NodeRef, QColor>> glows;
    glows.reserve(reduction.nodes.size());
    for (const NodeRef& node : reduction.nodes)
        glows.emplace_back(node, views.canvas->theme().tint(0xff0000, 0.6));
    m_hasMarks = true;
    views.canvas->setGlows(std::move(glows));
    if (reduction.nodes.empty())
        return;
    views.canvas->setView(View::Ops);
    m_navigator.goTo(reduction.nodes.back().graph, reduction.nodes.back().node);
    views.canvas->selectAlso(reduction.nodes);
    views.canvas->setFocus();
}

void Investigation::savePart()
{
    const Reduction reduction = m_reduction;
    const std::filesystem::path path = toPath(
        QFileDialog::getSaveFileName(&m_workspace, "Save the part", "part" + toQt(reduction.part->dialect().ending)));
    if (path.empty() || !m_document.queue().isIdle())
        return;
    m_document.queue().run(
        WorkQueue::Kind::Saving, "Saving",
        [reduction, path](const BackgroundJob::Stop&) { return writeModel(*reduction.part, path, std::nullopt); },
        [this, reduction, path](std::vector<std::string> lines) {
            lines.insert(lines.begin(), fmt::format("{}. Saved {}.", reduction.summary(), path.string()));
            lines.insert(lines.end(), reduction.notes.begin(), reduction.notes.end());
            m_workspace.views().verification->showOutcome(lines, VerifyPanel::Found::Part);
        });
}

} // namespace gm
