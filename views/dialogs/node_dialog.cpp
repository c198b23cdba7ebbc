#include "dialogs/dialogs.h"

#include "inspector/op_fields.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QDialog>
#include <QFormLayout>

namespace gm {
namespace {

constexpr int kNodeDialogWidth = 520;

/// Makes the rows below the op anew.
void listFields(QFormLayout& form, const ShownNode& selected, const std::string& op)
{
    constexpr int kFixedRows = 2;
    while (form.rowCount() > kFixedRows)
        form.removeRow(kFixedRows);
    const OpFields fields = fieldsOf(selected.analysis(), op);
    for (const OpFields::Field& input : fields.inputs) {
        QLineEdit* field = makeField("input " + toQt(input.name), toQt(input.hint));
        if (&input == &fields.inputs.front() && selected.node() != nullptr)
            field->setText(toQt(selected.node()->name));
        addCompletion(*field, [any = ShownNode{selected.diagnosis, selected.graph}](const QString& text) {
            return tensorsLike(any, text);
        });
        form.addRow("<qt>" + toHtml(input.name) + "</qt>", field);
    }
    for (const OpFields::Field& attribute : fields.attributes)
        form.addRow("<qt>" + toHtml(attribute.name) + "</qt>",
                    makeField("attribute " + toQt(attribute.name), toQt(attribute.hint)));
}

} // namespace

std::optional<Step> askForNode(QWidget* parent, const ShownNode& selected, const std::string& op)
{
    QDialog dialog(parent);
    dialog.setWindowTitle(op == "Const" ? "Add a constant" : "Add a node");
    dialog.setMinimumWidth(kNodeDialogWidth);
    auto* form = new QFormLayout;
    (new QVBoxLayout(&dialog))->addLayout(form);
    QLineEdit* opField = makeField("op", "Such as Mul");
    QLineEdit* name = makeField("name", "By default that of the op");
    addCompletion(*opField, [&](const QString& text) { return opsLike(selected.analysis(), text); });
    form->addRow("Op", opField);
    form->addRow("Name", name);
    QObject::connect(opField, &QLineEdit::textChanged, &dialog, [&](const QString& text) {
        listFields(*form, selected, text.trimmed().toStdString());
        QWidget* previous = name;
        for (int row = 2; row < form->rowCount(); ++row)
            QWidget::setTabOrder(std::exchange(previous, form->itemAt(row, QFormLayout::FieldRole)->widget()),
                                 form->itemAt(row, QFormLayout::FieldRole)->widget());
    });
    opField->setText(toQt(op));
    if (!op.empty())
        name->setFocus();
    if (!isAccepted(dialog) || typedIn(opField).empty())
        return std::nullopt;
    PassArguments arguments;
    for (const QLineEdit* field : dialog.findChildren<QLineEdit*>()) {
        const std::string text = typedIn(field);
        const std::string kind = field->objectName().section(' ', 0, 0).toStdString();
        if (text.empty())
            continue;
        if (kind == "input")
            arguments["inputs"] += text + "\n";
        else if (kind == "attribute")
            arguments["attributes"] += field->objectName().section(' ', 1).toStdString() + "=" + text + "\n";
        else
            arguments[kind] = text;
    }
    return selected.inGraph({Step::Kind::Pass, "add-node", std::move(arguments)});
}

std::optional<std::string> askForExpression(QWidget* parent, const Analysis& analysis, const std::string& source,
                                            const std::string& text)
{
    QDialog dialog(parent);
    dialog.setWindowTitle("Insert");
    dialog.setMinimumWidth(kNodeDialogWidth);
    QLabel* about = makePlainLabel("about", "An op, or an expression in x, which is " + toQt(source));
    QLineEdit* field =
        makeField("op", analysis.snapshot().dialect == Dialect::OpenVino ? R"(Such as Convert(x, "f32") / 255)"
                                                                         : R"(Such as Cast(x, "float32") / 255)");
    field->setText(QString::fromStdString(text));
    field->selectAll();
    addCompletion(
        *field, [&](const QString& word) { return word.front().isUpper() ? opsLike(analysis, word) : QStringList(); },
        ",( +-*/");
    (new QVBoxLayout(&dialog))->addLayout(makeColumn({about, field}));
    QObject::connect(field, &QLineEdit::returnPressed, &dialog, &QDialog::accept);
    return isAccepted(dialog) && !typedIn(field).empty() ? std::optional(typedIn(field)) : std::nullopt;
}

} // namespace gm
