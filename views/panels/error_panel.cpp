#include "panels/error_panel.h"

#include "diagnosis/diagnosis.h"
#include "panels/finding_text.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QPlainTextEdit>
#include <QTextBrowser>
#include <QTimer>

namespace gm {

ErrorPanel::ErrorPanel(QWidget* parent) : QWidget(parent), m_input(new QPlainTextEdit), m_answer(new QTextBrowser)
{
    constexpr int kPauseMilliseconds = 200;
    m_input->setObjectName("errorText");
    m_input->setPlaceholderText("Paste the runtime's error message here, or the whole traceback.");
    m_input->setTabChangesFocus(true);
    m_answer->setObjectName("explanation");
    m_input->setAccessibleName("The runtime's error");
    m_answer->setAccessibleName("Its cause");
    m_answer->setOpenLinks(false);
    setLayout(makeRow({m_input, m_answer}));
    setFocusProxy(m_input);

    auto* pause = new QTimer(this);
    pause->setSingleShot(true);
    pause->setInterval(kPauseMilliseconds);
    connect(m_input, &QPlainTextEdit::textChanged, pause, qOverload<>(&QTimer::start));
    connect(pause, &QTimer::timeout, this, [this] {
        m_answer->clear();
        if (!m_input->toPlainText().trimmed().isEmpty())
            emit explainRequested(m_input->toPlainText().toStdString());
    });
    connect(m_answer, &QTextBrowser::anchorClicked, this, [this] { emit causeChosen(m_cause, m_target); });
}

void ErrorPanel::showExplanation(const Diagnosis& model, const Explanation& explanation)
{
    const Analysis& analysis = *model.analysis;
    const TargetPtr target = model.library->targets().find(explanation.target).value_or(nullptr);
    QString html;
    if (explanation.node != kNoNode)
        html += "<p>The message is about " + toHtml(analysis.graph(explanation.graph).index[explanation.node].name) +
                ".</p>";
    if (explanation.target != analysis.target().name)
        html += "<p>It comes from a runtime like " + toHtml(explanation.target) + ".</p>";
    m_target = explanation.target;
    if (!explanation.causes.empty()) {
        m_cause = explanation.causes.front().cause;
        html += linkToCause(explanation.causes.front());
    }
    html += explanation.advice.empty() ? "" : "<p>" + toHtml(explanation.advice) + "</p>";
    m_answer->setHtml(explanation.causes.empty()
                          ? html
                          : html + describeAsHtml(analysis.snapshot(), explanation.causes.front(), target.get()));
}

} // namespace gm
