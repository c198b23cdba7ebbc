#include "dialogs/import_dialogs.h"

#include "support/qt_text.h"
#include "support/widgets.h"

#include <QDialogButtonBox>

namespace gm {
namespace {

constexpr int kImportDialogWidth = 640;

QBoxLayout* startImportDialog(QDialog& dialog, const QString& title, const std::string& message)
{
    dialog.setWindowTitle(title);
    dialog.setObjectName("import");
    dialog.setMinimumWidth(kImportDialogWidth);
    auto* column = new QVBoxLayout(&dialog);
    QLabel* text = makePlainLabel("importMessage", toQt(message));
    text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    column->addWidget(text);
    return column;
}

} // namespace

bool askToTrust(QWidget* parent, const std::string& message, const std::vector<std::string>& code)
{
    QDialog dialog(parent);
    QBoxLayout* column = startImportDialog(dialog, "Run the code in this model?", message);
    QPlainTextEdit* listing = makeReadOnlyText("importCode", "The code in the file");
    listing->setLineWrapMode(QPlainTextEdit::WidgetWidth);
    listing->setPlainText(toQtLines(code));
    column->addWidget(listing, 1);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton("Run it and open", QDialogButtonBox::AcceptRole)->setAutoDefault(false);
    column->addWidget(buttons);
    buttons->button(QDialogButtonBox::Cancel)->setDefault(true);
    buttons->button(QDialogButtonBox::Cancel)->setFocus();
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    return dialog.exec() == QDialog::Accepted;
}

std::filesystem::path askForMissingFile(QWidget* parent, const QString& title, const std::string& message,
                                        const QString& hint)
{
    QDialog dialog(parent);
    QLineEdit* field = makeField("importPath", hint);
    startImportDialog(dialog, title, message)->addLayout(withBrowseButton(field));
    field->setFocus();
    return isAccepted(dialog) ? pathIn(field) : std::filesystem::path();
}

} // namespace gm
