#include "panels/banner.h"

#include "support/theme.h"
#include "support/widgets.h"

namespace gm {

Banner::Banner(const QString& name) : m_message(makePlainLabel("message")), m_buttons(new QHBoxLayout)
{
    setObjectName(name);
    setAutoFillBackground(true);
    m_message->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 5, 6, 5);
    layout->addWidget(m_message, 1);
    layout->addLayout(m_buttons);
    hide();
}

void Banner::announce(Tone tone, const QString& message, const std::vector<Choice>& choices)
{
    const Theme theme = Theme::current();
    QColor color = tone == Tone::Good ? theme.colorOf(ChangeKind::Added) : theme.accent;
    if (tone == Tone::Bad)
        color = theme.colorOf(Severity::Error);
    QPalette tinted;
    tinted.setColor(QPalette::Window, theme.tint(color, 0.16));
    setPalette(tinted);
    constexpr qsizetype kLongestMessage = 600;
    m_message->setText(message.size() > kLongestMessage ? message.left(kLongestMessage) + "…" : message);
    while (const std::unique_ptr<QLayoutItem> old{m_buttons->takeAt(0)}) {
        // The button may be the one whose click led here.
        old->widget()->hide();
        old->widget()->setObjectName("");
        old->widget()->deleteLater();
    }
    for (const Choice& choice : choices)
        m_buttons->addWidget(makeButton(QString(choice.text).remove('&'), choice.text, choice.action));
    show();
}

} // namespace gm
