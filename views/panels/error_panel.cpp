#include "panels/panels.h"

#include "explain/explain.h"
#include "panels/finding_text.h"
#include "script/library.h"
#include "support/background_job.h"
#include "support/qt_text.h"
#include "support/widgets.h"

namespace gm {
namespace {

/// Takes a runtime's error message, and shows its cause.
class ErrorPanel : public QWidget {
public:
    explicit ErrorPanel(ViewHub& hub) : m_hub(hub)
    {
        m_input->setPlaceholderText("Paste the runtime's error message here, or the whole traceback.");
        m_input->setTabChangesFocus(true);
        setLayout(makeRow({m_input, m_answer}));
        setFocusProxy(m_input);
        connect(m_input, &QPlainTextEdit::textChanged, makePause(this, [this] { explain(); }),
                qOverload<>(&QTimer::start));
        connect(m_answer, &QTextBrowser::anchorClicked, this, [this] { emit m_hub.causeChosen(m_cause, m_target); });
        connect(&hub, &ViewHub::modelOpened, &m_job, &BackgroundJob::cancel);
    }

private:
    void explain()
    {
        m_answer->clear();
        if (m_input->toPlainText().trimmed().isEmpty())
            return;
        m_job.start(
            [model = m_hub.model, text = m_input->toPlainText().toStdString()](const BackgroundJob::Stop&) {
                return explainError(model->analysis, model->library, text);
            },
            [this, model = m_hub.model](const Explanation& explanation) { showExplanation(*model, explanation); });
    }

    void showExplanation(const Diagnosis& model, const Explanation& explanation)
    {
        const Analysis& analysis = *model.analysis;
        const TargetPtr target = model.library->targets().find(explanation.target).value_or(nullptr);
        QString html;
        if (explanation.node != kNoNode)
            html += "<p>The message is about " +
                    toHtml(analysis.graph(explanation.graph).index[explanation.node].name) + ".</p>";
        if (explanation.target != analysis.target().name)
            html += "<p>It comes from a runtime like " + toHtml(explanation.target) + ".</p>";
        if (explanation.causes.empty()) {
            m_answer->setHtml(html + toParagraph(explanation.advice));
            if (explanation.node != kNoNode)
                emit m_hub.nodeChosen({explanation.graph, explanation.node});
            return;
        }
        const Finding& cause = explanation.causes.front();
        m_cause = cause.cause;
        m_target = explanation.target;
        m_answer->setHtml(html + describeAsHtml(explanation) +
                          describeAsHtml(analysis.snapshot(), cause, target.get()));
        emit m_hub.findingChosen(cause);
    }

    ViewHub& m_hub;
    QPlainTextEdit* m_input = named(new QPlainTextEdit, "errorText", "The runtime's error");
    QTextBrowser* m_answer = makeBrowser("explanation", "Its cause");
    std::string m_cause;
    std::string m_target;
    BackgroundJob m_job{this};
};

} // namespace

QWidget* makeErrorPanel(ViewHub& hub)
{
    return new ErrorPanel(hub);
}

} // namespace gm
