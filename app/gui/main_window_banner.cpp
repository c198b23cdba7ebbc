#include "gui/main_window.h"

#include "editors/pass_editor.h"
#include "inspector/inspector.h"
#include "panels/banner.h"
#include "panels/changes_panel.h"
#include "panels/findings_panel.h"
#include "panels/pass_dialog.h"
#include "support/qt_text.h"

#include <QAction>

namespace gm {

void MainWindow::announcePreview(const Revision& preview)
{
    const auto thenShowFindings = [this](void (Document::*action)()) {
        return [this, action] {
            (m_document.*action)();
            showTab(m_findings);
        };
    };
    if (!preview.hasChanges())
        return m_banner->announce(Banner::Tone::Neutral, toQt(preview.summary + "."),
                                  {{"&Close", thenShowFindings(&Document::discardPreview)}});
    std::vector<Banner::Choice> choices{{"&Keep", thenShowFindings(&Document::applyPreview)},
                                        {"Dis&card", thenShowFindings(&Document::discardPreview)}};
    if (const Step& step = preview.steps->back().step; step.name == "unfreeze") {
        choices.push_back(
            {"Choose weights…", [this, step, unfrozen = preview.diagnosis->analysis] {
                 if (const std::optional<PassArguments> arguments = askForWeights(this, *unfrozen, step.arguments))
                     m_document.perform({step.kind, step.name, *arguments, step.source}, Document::Mode::Preview);
             }});
    }
    m_banner->announce(
        Banner::Tone::Neutral,
        toQt(fmt::format("Preview: {}. Before: {}. After: {}.", preview.summary,
                         summarize(m_document.diagnosis()->findings), summarize(preview.diagnosis->findings))),
        choices);
}

void MainWindow::announceState()
{
    const Diagnosis& diagnosis = *m_document.diagnosis();
    const std::string_view target = diagnosis.analysis->target().title;
    if (const Revision* preview = m_document.preview()) {
        announcePreview(*preview);
    } else if (diagnosis.hasErrors()) {
        const std::string text = fmt::format("This model fails in {}: {}. {}.", target,
                                             counted(countOf(diagnosis.findings, Severity::Error), "error"),
                                             diagnosis.findings.front().cause);
        std::vector<Banner::Choice> choices;
        if (offersAutomaticRepair(diagnosis.findings))
            choices.push_back({"Repair all", [this] { m_repairAll->trigger(); }});
        m_banner->announce(Banner::Tone::Bad, toQt(text), choices);
    } else if (diagnosis.snapshot().isEdited()) {
        const std::string last =
            m_document.current().summary.empty()
                ? ""
                : fmt::format(" The last step is marked in green: {}.", m_document.current().summary);
        m_banner->announce(Banner::Tone::Good, toQt(fmt::format("No errors are left for {}.{}", target, last)),
                           {{"Save as…", [this] { m_saveAs->trigger(); }}});
    } else {
        m_banner->hide();
    }
}

void MainWindow::showEdit(const Revision& revision)
{
    std::string printed;
    std::vector<std::string> declined;
    for (const PassReport& report : revision.reports ? std::span(*revision.reports) : std::span<const PassReport>()) {
        printed += report.output;
        declined.insert(declined.end(), report.declined.begin(), report.declined.end());
    }
    if (std::exchange(m_isRunningScript, false)) {
        for (const std::string& reason : declined)
            printed += "Declined: " + printable(reason) + "\n";
        m_passEditor->showOutcome(printed + revision.summary, false);
    }
    if (m_document.preview() != nullptr)
        showTab(m_changes);
    else if (!declined.empty())
        m_banner->announce(Banner::Tone::Bad, toQt("Declined: " + joinFirst(declined, 1) + "."));
    else if (!revision.hasChanges())
        m_banner->announce(Banner::Tone::Neutral, "There was nothing to change.");
}

void MainWindow::showFailure(const std::string& message)
{
    if (std::exchange(m_isRunningScript, false))
        m_passEditor->showOutcome(message, true);
    m_inspector->showFailure(message);
    m_banner->announce(Banner::Tone::Bad, toQt(message));
}

void MainWindow::showStopped(const std::string& message)
{
    if (std::exchange(m_isRunningScript, false))
        m_passEditor->showOutcome("The script was stopped, and nothing has changed.", false);
    m_banner->announce(Banner::Tone::Neutral, toQt(message));
}

void MainWindow::showSaved(const Saved& saved)
{
    std::vector<std::string> sentences{fmt::format("Saved {}.", saved.what)};
    const bool hasErrors = saved.model && saved.model->hasErrors();
    if (saved.model)
        sentences.push_back(fmt::format("Read back for {}, it has {}.", saved.model->analysis->target().title,
                                        summarize(saved.model->findings)));
    if (hasErrors)
        sentences.push_back(saved.model->findings.front().cause + ".");
    if (saved.verification)
        sentences.push_back(saved.verification->headline() + ".");
    sentences.insert(sentences.end(), saved.warnings.begin(), saved.warnings.end());
    const auto verdict = saved.verification ? saved.verification->verdict : Verification::Verdict::Passed;
    const bool isClear = saved.warnings.empty() && verdict == Verification::Verdict::Passed &&
                         (!saved.model || countOf(saved.model->findings, Severity::Warning) == 0);
    const Banner::Tone calm = isClear ? Banner::Tone::Good : Banner::Tone::Neutral;
    m_banner->announce(hasErrors || verdict == Verification::Verdict::Failed ? Banner::Tone::Bad : calm,
                       toQt(join(sentences, " ")));
}

} // namespace gm
