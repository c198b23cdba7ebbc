#include "inspector/pages.h"

#include "analysis/loading.h"
#include "edits/nodes/node_edits.h"
#include "formats/attr_text.h"
#include "inspector/op_fields.h"
#include "ops/dialect.h"
#include "support/qt_text.h"
#include "support/theme.h"
#include "support/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QRegularExpressionValidator>
#include <QScrollArea>
#include <QScrollBar>
#include <QToolButton>

namespace gm {
namespace {

constexpr int kMostInputFields = 12;

/// Empty where any value will do.
QStringList choicesFor(const std::string& kind, const AttrSignature* declared)
{
    QStringList choices;
    if (declared != nullptr && !kind.starts_with("list")) {
        for (const Attr& allowed : declared->allowedValues.items())
            choices << toQt(typedText(allowed, kind).value_or(""));
    }
    if (kind == "type" && choices.isEmpty()) {
        for (int number = 1; number <= static_cast<int>(DType::UInt64); ++number)
            choices << toQt(toString(static_cast<DType>(number)));
    }
    return choices;
}

QLabel* labelOf(const QString& text)
{
    constexpr int kWidestLabel = 105;
    auto* label = makePlainLabel("");
    label->setWordWrap(false);
    label->setMinimumWidth(0);
    label->setText(label->fontMetrics().elidedText(text, Qt::ElideMiddle, kWidestLabel));
    label->setToolTip(asToolTip(text));
    return label;
}

/// A node's name, op, inputs and attributes, each in an editor that fits. Without a node, the model's tags and
/// signatures. Enter applies all that has been typed, as one step of the history.
class NodeForm : public QScrollArea, public NodePage {
public:
    explicit NodeForm(ViewHub& hub) : m_hub(hub)
    {
        setUpScrolling(*this, "Edit the node");
        connect(&hub, &ViewHub::editFailed, this, &NodeForm::showError);
        setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    }

    void showNode(const ShownNode& shown) override
    {
        const bool isSameNode = shown.id == m_shown.id && shown.graph == m_shown.graph;
        const QString focused =
            isSameNode && focusWidget() != nullptr && focusWidget()->hasFocus() ? focusWidget()->objectName() : "";
        const int scrolled = isSameNode ? verticalScrollBar()->value() : 0;
        // What has been typed outlasts another edit, and goes into the model when the user moves on.
        if (!isSameNode && m_applied.isEmpty() && m_shown.diagnosis == shown.diagnosis)
            apply();
        std::map<QString, QString> typed;
        for (const Field& field : std::exchange(m_fields, {})) {
            if (isSameNode && field.editor->text() != field.original && !m_applied.contains(field.editor->objectName()))
                typed[field.editor->objectName()] = field.editor->text();
        }
        m_applied.clear();
        m_shown = shown;
        m_form = new QFormLayout;
        m_form->setContentsMargins(6, 4, 4, 4);
        m_form->setVerticalSpacing(3);
        if (const Node* node = shown.node()) {
            addField("Name", "editName", node->name, [this](const std::string& name) {
                return m_shown.inGraph({Step::Kind::Pass, "rename", {{"from", m_shown.node()->name}, {"to", name}}});
            });
            addCompletion(*addField("Op", "editOp", node->op,
                                    [this](const std::string& op) { return m_shown.edit("set-op", {{"op", op}}); }),
                          [this](const QString& text) { return opsLike(m_shown.analysis(), text); });
            addInputs();
            addAttributes();
        } else {
            m_form->addRow(new QLabel("Select a node to edit it."));
            addMetadata();
        }
        for (const Field& field : m_fields) {
            if (const QString* kept = findIn(typed, field.editor->objectName()))
                field.editor->setText(*kept);
        }
        setWidget(widgetOf(m_form));
        verticalScrollBar()->setValue(scrolled);
        if (QWidget* field = fieldNamed(focused))
            field->setFocus(Qt::ShortcutFocusReason);
    }

private:
    struct Field {
        QLineEdit* editor = nullptr;
        QString original;
        std::function<Step(const std::string&)> stepFor;
    };

    QWidget* fieldNamed(const QString& name) const
    {
        return name.isEmpty() ? nullptr : widget()->findChild<QWidget*>(name);
    }

    QLineEdit* addField(const QString& label, const QString& name, const std::string& text,
                        const std::function<Step(const std::string&)>& stepFor)
    {
        QLineEdit* field = named(new QLineEdit(toQt(text)), name, label);
        watch(field, stepFor);
        m_form->addRow(labelOf(label), field);
        return field;
    }

    void watch(QLineEdit* editor, const std::function<Step(const std::string&)>& stepFor)
    {
        editor->setToolTip("Enter applies the changes");
        m_fields.push_back({editor, editor->text(), stepFor});
        connect(editor, &QLineEdit::returnPressed, this, [this] { apply(); });
    }

    /// With the steps of all fields that were typed in.
    void apply(std::optional<Step> further = std::nullopt)
    {
        qDeleteAll(findChildren<QLabel*>("fieldError"));
        std::vector<std::pair<Step, QString>> asked;
        for (const Field& field : m_fields) {
            if (field.editor->text() != field.original)
                asked.emplace_back(field.stepFor(field.editor->text().toStdString()), field.editor->objectName());
        }
        if (further)
            asked.emplace_back(*std::move(further), "");
        // The other steps go by the names as they were, and a key by the name of its signature.
        std::ranges::stable_sort(asked, {}, [](const auto& entry) {
            const Step& step = entry.first;
            return step.name == "rename" || (step.name == "rename-in-signature" && step.arguments.size() == 2);
        });
        const std::vector<QString> names = mapped(asked, &std::pair<Step, QString>::second);
        m_applied = {names.begin(), names.end()};
        if (!asked.empty())
            emit m_hub.editsRequested(mapped(asked, &std::pair<Step, QString>::first));
    }

    /// Beside the field whose step has failed.
    void showError(std::size_t step, const std::string& message)
    {
        QWidget* field = fieldNamed(std::exchange(m_applied, {}).value(static_cast<qsizetype>(step)));
        if (field == nullptr)
            return;
        for (int row = 0; row < m_form->rowCount(); ++row) {
            QLayoutItem* item = m_form->itemAt(row, QFormLayout::FieldRole);
            if (item == nullptr ||
                (item->widget() != field && (item->layout() == nullptr || item->layout()->indexOf(field) < 0)))
                continue;
            QLabel* error = makePlainLabel("fieldError", toQt(message));
            error->setStyleSheet("color: " + Theme::current().colorOf(Severity::Error).name());
            m_form->insertRow(row + 1, error);
            field->setFocus();
            return ensureWidgetVisible(field);
        }
    }

    void addMetadata()
    {
        const Snapshot& snapshot = m_shown.diagnosis->snapshot();
        if (!snapshot.metadata)
            return;
        addField("Tags", "editTags", join(snapshot.metadata->tags, ","),
                 [](const std::string& tags) { return Step{Step::Kind::Pass, "set-tags", {{"tags", tags}}}; });
        for (const std::string& name : callableSignatures(snapshot)) {
            const auto addName = [&](const QString& label, const std::string& side, const std::string& text) {
                addField(label, toQt(join(std::vector{name, side, text}, " ")), text, [=](const std::string& to) {
                    Step step{Step::Kind::Pass, "rename-in-signature", {{"signature", name}, {"to", to}}};
                    if (side != "name")
                        step.arguments[side] = text;
                    return step;
                });
            };
            const auto& signature = *std::ranges::find(snapshot.metadata->signatures, name, &ServingSignature::name);
            addName("Signature", "name", name);
            for (const SignatureTensor& input : signature.inputs)
                addName("Input key", "input", input.key);
            for (const SignatureTensor& output : signature.outputs)
                addName("Output key", "output", output.key);
        }
    }

    void addInputs()
    {
        const GraphIndex& index = m_shown.index();
        const auto tensors = [this](const QString& text) { return tensorsLike(m_shown, text); };
        std::vector<std::string> names =
            mapped(index.inputs(m_shown.id), [&](Port port) { return port.exists() ? tensorName(index, port) : ""; });
        const std::vector<std::string> roles = inputNamesOf(m_shown.analysis(), *m_shown.node(), names.size());
        for (int slot = 0; slot < std::min<std::ptrdiff_t>(std::ssize(roles), kMostInputFields); ++slot) {
            QLineEdit* field =
                addField(toQt(roles[slot]), QString("editInput%1").arg(slot),
                         slot < std::ssize(names) ? names[slot] : "", [this, slot](const std::string& source) {
                             return m_shown.edit("set-input", {{"input", std::to_string(slot)}, {"source", source}});
                         });
            field->setPlaceholderText("a tensor, a number or a list");
            addCompletion(*field, tensors);
        }
        for (const NodeId control : index.controls(m_shown.id))
            names.push_back("^" + index[control].name);
        QLineEdit* all = addField("All inputs", "editInputs", join(names), [this](const std::string& list) {
            return m_shown.edit("set-inputs", {{"inputs", list}});
        });
        all->setPlaceholderText("a, b:1, ^control");
        addCompletion(*all, tensors);
    }

    Step setAttribute(const std::string& name, const std::string& text) const
    {
        return m_shown.edit("set-attribute", {{"name", name}, {"value", text}});
    }

    void addAttributes()
    {
        const Node& node = *m_shown.node();
        const OpSignature* op = m_shown.index().signature(m_shown.id);
        const bool declaresPorts = m_shown.analysis().dialect().declaresPorts;
        std::map<std::string, Attr> all;
        for (const Attribute& attribute : node.attrs) {
            if (!declaresPorts || !attribute.name.starts_with('_'))
                all[attribute.name] = attribute.value;
        }
        if (op != nullptr) {
            for (const AttrSignature& declared : op->attrs)
                all.emplace(declared.name, declared.defaultValue);
        }
        for (const auto& [name, value] : all)
            addAttribute(name, value, op != nullptr ? op->findAttr(name) : nullptr);
        if (!declaresPorts)
            addField("Device", "editDevice", node.device,
                     [this](const std::string& device) { return setAttribute("device", device); });
        addField("New attribute", "editNew", "", [this](const std::string& text) {
            const std::size_t equals = std::min(text.find('='), text.size());
            return setAttribute(std::string(trimmed(text.substr(0, equals))),
                                std::string(trimmed(text.substr(std::min(equals + 1, text.size())))));
        })->setPlaceholderText("name=value");
    }

    void addAttribute(const std::string& name, const Attr& value, const AttrSignature* declared)
    {
        const std::string kind = declared != nullptr ? declared->kind : kindOfAttribute(*m_shown.node(), nullptr, name);
        const std::optional<std::string> text = value.isSet() ? typedText(value, kind) : "";
        const auto ask = [this, name](const QString& chosen) { apply(setAttribute(name, chosen.toStdString())); };
        QWidget* editor = nullptr;
        if (const QStringList choices = choicesFor(kind, declared); !choices.isEmpty()) {
            auto* box = new QComboBox;
            box->addItems(choices);
            box->setPlaceholderText(value.isSet() ? toQt(toString(value)) : "missing");
            box->setCurrentIndex(static_cast<int>(choices.indexOf(toQt(text.value_or("")))));
            box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
            connect(box, &QComboBox::textActivated, this, ask);
            editor = box;
        } else if (kind == "bool") {
            auto* box = new QCheckBox;
            box->setChecked(text == "true");
            connect(box, &QCheckBox::clicked, this, [ask](bool isOn) { ask(isOn ? "true" : "false"); });
            editor = box;
        } else {
            QLineEdit* field = makeField("", text ? toQt(kind) : toQt(toString(value)));
            field->setText(toQt(text.value_or("")));
            field->setCursorPosition(0);
            if (kind == "int" || kind == "float")
                field->setValidator(new QRegularExpressionValidator(
                    QRegularExpression(kind == "int" ? R"(-?\d+)" : R"(-?(\d*\.?\d+(e[-+]?\d+)?|inf|nan))"), field));
            watch(field, [this, name](const std::string& typed) { return setAttribute(name, typed); });
            editor = field;
        }
        named(editor, "attribute " + toQt(name), toQt(name));
        auto* remove = named(new QToolButton, "remove " + toQt(name), "Remove " + toQt(name));
        remove->setText("×");
        remove->setAutoRaise(true);
        remove->setToolTip("Remove the attribute");
        remove->setEnabled(m_shown.node()->attrs.find(name) != nullptr);
        connect(remove, &QToolButton::clicked, this,
                [this, name] { apply(m_shown.edit("set-attribute", {{"name", name}})); });
        m_form->addRow(labelOf(toQt(name)), makeRow({{editor, 1}, remove}, 0));
    }

    ViewHub& m_hub;
    ShownNode m_shown;
    QFormLayout* m_form = nullptr;
    std::vector<Field> m_fields;
    /// The names of the fields whose steps are under way, in their order.
    QStringList m_applied;
};

} // namespace

QWidget* makeFormPage(ViewHub& hub)
{
    return new NodeForm(hub);
}

} // namespace gm
