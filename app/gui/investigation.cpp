#include "gui/page_parts.h"

#include "canvas/canvas.h"
#include "deploy/isolate/locate.h"
#include "deploy/isolate/reduce.h"
#include "deploy/job/job.h"
#include "inspector/inspector.h"
#include "ops/dialect.h"
#include "panels/findings_panel.h"
#include "panels/verify_panel.h"
#include "support/qt_text.h"

#include <QFileDialog>
#include <QTimer>

#include <mutex>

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

/// Goes on from a verification that has failed: finds the first difference or the smallest failing part, and shows it.
class Investigation : public PagePart {
public:
    explicit Investigation(ModelPage& page) : PagePart(page)
    {
        constexpr int kTickMilliseconds = 300;
        VerifyPanel* panel = m_views.verification;
        m_ticker.setInterval(kTickMilliseconds);
        connect(panel, &VerifyPanel::locateRequested, this, &Investigation::locate);
        connect(panel, &VerifyPanel::reduceRequested, this, &Investigation::reduce);
        connect(panel, &VerifyPanel::savePartRequested, this, &Investigation::savePart);
        connect(panel, &VerifyPanel::differenceChosen, this, [this] { emit m_hub.nodeChosen(m_firstDifference); });
        connect(&m_ticker, &QTimer::timeout, this, [this, panel] {
            if (const Reduction best = bestSoFar(); best.part)
                panel->showOutcome({best.summary() + ". Stop keeps that."});
        });
        connect(&m_document, &Document::changed, this, &Investigation::forget);
        connect(&m_document, &Document::verified, this, &Investigation::forget);
        connect(&m_document.queue(), &WorkQueue::failed, this, &Investigation::forget);
        connect(&m_document.queue(), &WorkQueue::stopped, this, [this] {
            if (m_progress)
                showReduction(bestSoFar(), true);
        });
    }

private:
    /// What the worker has so far, which outlasts a Stop.
    struct Progress {
        std::mutex mutex;
        Reduction best;
    };

    void forget()
    {
        m_ticker.stop();
        m_progress.reset();
        m_reduction = {};
        if (!std::exchange(m_hasMarks, false))
            return;
        m_views.canvas->setGlows({});
        m_views.inspector->showCompared({});
        m_views.findings->setDiagnosis(m_document.diagnosis(), m_document.current().groups);
    }

    void locate()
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
            [model, original = request.comparesWithOriginal && first != model ? first : nullptr,
             options = request.options,
             verified = *verification](const BackgroundJob::Stop& stop) mutable -> Result<Location> {
                options.runtimes.stop = &stop;
                return locateDifference(*model, original.get(), options, verified);
            },
            [this](const Location& location) { showLocation(location); });
    }

    void showLocation(const Location& location)
    {
        std::vector<std::pair<NodeRef, double>> errors = location.errors;
        std::ranges::stable_sort(errors, {}, &std::pair<NodeRef, double>::second);
        std::vector<std::pair<NodeRef, QColor>> glows;
        for (const auto& [node, error] : errors) {
            if (node.exists())
                glows.emplace_back(node, colorOfError(error, m_document.lastVerifyRequest().options.tolerance,
                                                      m_views.canvas->theme()));
        }
        m_hasMarks = true;
        m_views.canvas->setGlows(std::move(glows));
        m_firstDifference = location.first ? location.first->node : NodeRef();
        m_views.verification->showOutcome(location.lines, m_firstDifference.exists() ? VerifyPanel::Found::Difference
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
            m_views.findings->setDiagnosis(listed.diagnosis, listed.groups);
        }
        emit m_hub.nodeChosen(m_firstDifference);
        if (location.first->isConfirmed)
            m_views.inspector->showCompared({m_firstDifference, location.first->value, location.first->original});
    }

    void reduce(bool anonymizes)
    {
        if (!m_document.queue().isIdle())
            return;
        forget();
        m_progress = std::make_shared<Progress>();
        m_ticker.start();
        m_document.queue().run(
            WorkQueue::Kind::Reading, "Cutting the model down",
            [model = m_document.shown().diagnosis, options = m_document.lastVerifyRequest().options, anonymizes,
             progress = m_progress](const BackgroundJob::Stop& stop) mutable {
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

    Reduction bestSoFar() const
    {
        const std::scoped_lock lock(m_progress->mutex);
        return m_progress->best;
    }

    void showReduction(const Reduction& reduction, bool wasStopped)
    {
        forget();
        m_reduction = reduction;
        if (!reduction.part) {
            m_views.verification->showOutcome({wasStopped ? "It was stopped during the first run."
                                                          : "By itself, the model does not fail in the target."});
            return;
        }
        std::vector<std::string> lines{reduction.summary() +
                                           (wasStopped ? ". It was stopped there, and is not anonymized." : "."),
                                       "They are marked and selected on the graph, where R makes a rule of them."};
        append(lines, reduction.notes);
        m_views.verification->showOutcome(lines, VerifyPanel::Found::Part);
        m_hasMarks = true;
        m_views.canvas->setGlows(reduction.nodes, m_views.canvas->theme().tint(0xff0000, 0.6));
        if (reduction.nodes.empty())
            return;
        m_views.canvas->setView(View::Ops);
        emit m_hub.nodeChosen(reduction.nodes.back());
        m_views.canvas->selectAlso(reduction.nodes);
        m_views.canvas->setFocus();
    }

    void savePart()
    {
        const Reduction reduction = m_reduction;
        const std::filesystem::path path = toPath(QFileDialog::getSaveFileName(
            &m_workspace, "Save the part", "part" + toQt(reduction.part->dialect().ending)));
        if (path.empty() || !m_document.queue().isIdle())
            return;
        m_document.queue().run(
            WorkQueue::Kind::Saving, "Saving",
            [reduction, path](const BackgroundJob::Stop&) { return writeModel(*reduction.part, path, std::nullopt); },
            [this, reduction, path](std::vector<std::string> lines) {
                lines.insert(lines.begin(), fmt::format("{}. Saved {}.", reduction.summary(), path.string()));
                append(lines, reduction.notes);
                m_views.verification->showOutcome(lines, VerifyPanel::Found::Part);
            });
    }

    /// Null unless a reduction is under way.
    std::shared_ptr<Progress> m_progress;
    QTimer m_ticker;
    Reduction m_reduction;
    NodeRef m_firstDifference;
    bool m_hasMarks = false;
};

} // namespace

void addInvestigation(ModelPage& page)
{
    new Investigation(page);
}

} // namespace gm
