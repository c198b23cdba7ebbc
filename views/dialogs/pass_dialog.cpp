#include "dialogs/dialogs.h"

#include "inspector/op_fields.h"
#include "ops/op_kinds.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QCheckBox>
#include <QDialog>
#include <QFormLayout>
#include <QListWidget>
#include <QRegularExpression>

#include <set>

namespace gm {
namespace {

constexpr int kPassDialogWidth = 560;

void listWeights(QListWidget& list, const Analysis& unfrozen)
{
    const GraphAnalysis& graph = unfrozen.main();
    const auto add = [&](NodeId named, NodeId value, bool isTrainable) {
        auto* item =
            new QListWidgetItem(toQt(graph.index[named].name + "   " + toString(graph.facts({value, 0}))), &list);
        item->setData(Qt::UserRole, QString::fromStdString(graph.index[named].name));
        item->setData(Qt::UserRole + 1, isTrainable);
        item->setCheckState(isTrainable ? Qt::Checked : Qt::Unchecked);
    };
    std::set<NodeId> initialValues;
    for (const AddedVariables::Entry& entry : unfrozen.snapshot().variables.added.entries) {
        add(entry.variable, entry.initialValue, entry.isTrainable);
        initialValues.insert(entry.initialValue);
    }
    for (const NodeId id : graph.index.withOp(isConstant)) {
        if (isFloat(graph.facts({id, 0}).dtype) && !initialValues.contains(id) && graph.index.controls(id).empty())
            add(id, id, false);
    }
}

} // namespace

std::optional<PassArguments> askForArguments(QWidget* parent, const std::shared_ptr<const Diagnosis>& model,
                                             const Pass& pass, const PassArguments& suggested)
{
    if (pass.parameters.empty())
        return PassArguments();
    QDialog dialog(parent);
    dialog.setWindowTitle(toQt(pass.title.empty() ? pass.name : pass.title));
    dialog.setMinimumWidth(kPassDialogWidth);
    auto* form = new QFormLayout(&dialog);
    const std::string results = describeExactness(pass.exactness, pass.condition);
    form->addRow(makePlainLabel("", toQt(pass.summary) + "\nResults: " + toQt(results) + "."));
    PassArguments arguments;
    for (const PassParameter& parameter : pass.parameters) {
        QWidget* editor = nullptr;
        if (parameter.isRequired)
            arguments[parameter.name] = parameter.kind == "boolean" ? "false" : "";
        if (parameter.kind == "boolean") {
            auto* box = new QCheckBox(toQt(parameter.help));
            QObject::connect(box, &QCheckBox::toggled, box,
                             [&](bool isOn) { arguments[parameter.name] = isOn ? "true" : "false"; });
            editor = box;
        } else {
            QLineEdit* field = makeField(toQt(parameter.name), toQt(parameter.help));
            QObject::connect(field, &QLineEdit::textChanged, field, [&](const QString& text) {
                arguments[parameter.name] = text.trimmed().toStdString();
                if (text.trimmed().isEmpty() && !parameter.isRequired)
                    arguments.erase(parameter.name);
            });
            if (parameter.kind == "string" || parameter.kind == "list")
                addCompletion(*field, [&](const QString& text) { return tensorsLike({model}, text); });
            field->setText(QString::fromStdString(valueOr(findIn(suggested, parameter.name))));
            // The shape is a guess, so the user starts there.
            if (parameter.kind == "shape" && !field->text().isEmpty())
                QTimer::singleShot(0, field, [field] { field->setFocus(Qt::TabFocusReason); });
            editor = field;
        }
        form->addRow("<qt>" + toHtml(parameter.name) + "</qt>", editor);
    }
    return isAccepted(dialog) ? std::optional(arguments) : std::nullopt;
}

std::optional<PassArguments> askForWeights(QWidget* parent, const Analysis& unfrozen, const PassArguments& used)
{
    QDialog dialog(parent);
    dialog.setWindowTitle("Choose the weights to train");
    dialog.resize(kPassDialogWidth, kPassDialogWidth);
    auto* list = named(new QListWidget, "", "Weights");
    listWeights(*list, unfrozen);
    QLineEdit* pattern = makeField("pattern", "Regular expression");
    const auto setMatching = [&](Qt::CheckState state) {
        const QRegularExpression expression(pattern->text());
        if (!expression.isValid())
            return;
        for (int row = 0; row < list->count(); ++row) {
            if (list->item(row)->data(Qt::UserRole).toString().contains(expression))
                list->item(row)->setCheckState(state);
        }
    };
    QBoxLayout* choices = makeRow({pattern, makeButton("train", "Train these", [&] { setMatching(Qt::Checked); }),
                                   makeButton("leave", "Leave these", [&] { setMatching(Qt::Unchecked); })});
    (new QVBoxLayout(&dialog))->addLayout(makeColumn({choices, list}));
    if (!isAccepted(dialog))
        return std::nullopt;
    std::map<std::string, std::vector<std::string>> lists;
    for (const auto& [key, names] : used)
        lists[key] = split(names, ',');
    for (int row = 0; row < list->count(); ++row) {
        const bool isTrained = list->item(row)->checkState() == Qt::Checked;
        const std::string name = list->item(row)->data(Qt::UserRole).toString().toStdString();
        if (isTrained == list->item(row)->data(Qt::UserRole + 1).toBool())
            continue;
        lists[isTrained ? "also" : "except"].push_back(name);
        std::erase(lists[isTrained ? "except" : "also"], name);
    }
    PassArguments arguments;
    for (const auto& [key, names] : lists)
        arguments[key] = join(names, ",");
    return arguments;
}

} // namespace gm
