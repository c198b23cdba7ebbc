#include "panels/pass_dialog.h"

#include "pipeline/pipeline.h"
#include "support/qt_text.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>

namespace gm {

std::optional<PassArguments> askForArguments(QWidget* parent, const Pass& pass)
{
    constexpr int kFieldWidth = 440;
    if (pass.parameters.empty())
        return PassArguments();
    QDialog dialog(parent);
    dialog.setWindowTitle(toQt(pass.name));
    auto* form = new QFormLayout(&dialog);
    form->addRow(new QLabel("<p>" + toHtml(pass.summary) +
                            "<br>Results: " + toHtml(describeExactness(pass.exactness, pass.condition)) + ".</p>"));
    std::map<std::string, const QLineEdit*> fields;
    for (const PassParameter& parameter : pass.parameters) {
        auto* field = new QLineEdit;
        field->setPlaceholderText(toQt(parameter.help));
        field->setMinimumWidth(kFieldWidth);
        form->addRow(toQt(parameter.name), field);
        fields[parameter.name] = field;
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    form->addRow(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    if (dialog.exec() != QDialog::Accepted)
        return std::nullopt;

    PassArguments arguments;
    for (const PassParameter& parameter : pass.parameters) {
        if (const QString text = fields[parameter.name]->text().trimmed(); !text.isEmpty() || parameter.isRequired)
            arguments[parameter.name] = text.toStdString();
    }
    return arguments;
}

} // namespace gm
