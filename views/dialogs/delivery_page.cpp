#include "dialogs/delivery_page.h"

#include "panels/finding_text.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QClipboard>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QPlainTextEdit>
#include <QTextBrowser>

namespace gm {

DeliveryPage::DeliveryPage(QWidget* parent) : QWidget(parent), m_text(new QTextBrowser), m_code(new QPlainTextEdit)
{
    m_text->setObjectName("delivery");
    m_text->setAccessibleName("How it has ended");
    m_text->setOpenLinks(false);
    m_text->document()->setDefaultStyleSheet("p { margin: 0 0 6px 0 }");
    m_code->setObjectName("loadingCode");
    m_code->setAccessibleName("The code that loads it");
    m_code->setReadOnly(true);
    m_code->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_code->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    QPushButton* copy =
        makeButton("copyCode", "Copy", [this] { QGuiApplication::clipboard()->setText(m_code->toPlainText()); });
    m_codePart = widgetOf(makeColumn({widgetOf(makeRow({new QLabel("<b>To load it</b>"), nullptr, copy})), m_code}));
    QBoxLayout* column = makeColumn({m_text, m_codePart});
    column->setStretch(0, 3);
    column->setStretch(1, 2);
    setLayout(column);
}

void DeliveryPage::showMessage(const QString& text)
{
    m_text->setPlainText(text);
    m_codePart->hide();
}

void DeliveryPage::showDelivery(const Delivery& delivery)
{
    QString html;
    if (!delivery.objection.empty())
        html += "<p><b>Nothing was written, since " + toHtml(delivery.objection) + ".</b></p>";
    if (delivery.handover.verification->verdict == Verification::Verdict::Failed)
        html += "<p>Close this and press F6: Verify then offers to find where it differs, or to cut it down.</p>";
    for (const Handover* part = &delivery.handover; part != nullptr; part = part->next.get()) {
        if (delivery.handover.next)
            html += "<p><b>" + toHtml(part->output.filename().string()) + "</b></p>";
        html += describeAsHtml(*part->verification);
    }
    for (const std::string& warning : delivery.handover.warnings)
        html += "<p>" + toHtml(warning) + "</p>";
    std::vector<std::string> names;
    for (const std::filesystem::path& file : delivery.files)
        names.push_back(file.filename());
    if (!names.empty())
        html += "<p><b>Written</b> to " + toHtml(delivery.files.front().parent_path().string()) + ": " +
                toHtml(join(names)) + "</p>";
    m_text->setHtml(html);
    m_code->setPlainText(QString::fromStdString(codeToLoad(delivery.handover)));
    m_codePart->setVisible(!names.empty() && !m_code->toPlainText().isEmpty());
}

} // namespace gm
