#include "dialogs/deployment_form.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "formats/origin.h"
#include "inspector/op_fields.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/theme.h"
#include "support/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDir>
#include <QFileDialog>
#include <QFormLayout>
#include <QHeaderView>
#include <QTreeWidget>

namespace gm {
namespace {

/// The model, and all that is written beside it.
QStringList filesNamedLike(const QString& path)
{
    const QFileInfo file(path);
    const QString stem = file.completeBaseName();
    QStringList names = file.dir().entryList(QDir::AllEntries | QDir::NoDotAndDotDot);
    names.removeIf([&](const QString& name) { return name != file.fileName() && !name.startsWith(stem + "."); });
    return names;
}

QWidget* besideButton(QWidget* widget, QPushButton* button)
{
    return widgetOf(makeRow({{widget, 1}, button}, 0));
}

} // namespace

DeploymentForm::DeploymentForm(const Diagnosis& model, QString stem,
                               const std::optional<std::vector<std::string>>& cuts)
    : m_library(model.library), m_stem(std::move(stem)), m_form(new QFormLayout),
      m_target(named(new QComboBox, "deploymentTarget")),
      m_splits(named(new QCheckBox("&Leave to the host what the target cannot compute"), "splits")),
      m_cuts(cuts.value_or(std::vector<std::string>())),
      m_checkpoint(besideButton(new QLabel("The values of the variables are not in this file."),
                                makeButton("chooseCheckpoint", "Choose…", [this] { emit checkpointRequested(); }))),
      m_runtime(makePlainLabel("foundRuntime")), m_output(makeField("output", "The file to write")),
      m_steps(named(new QTreeWidget, "plannedSteps")), m_status(makePlainLabel("planStatus"))
{
    const Dialect dialect = model.snapshot().dialect;
    for (const TargetPtr& target : m_library->targets().all()) {
        const TargetPtr first = firstTargetFor(dialect, target);
        if (!first)
            continue;
        m_targets.push_back(target);
        m_target->addItem(toQt(target->title + (first != target ? ", through " + first->title : "")));
        if (target->name == model.analysis->target().name)
            m_target->setCurrentIndex(m_target->count() - 1);
    }
    m_form->addRow("&Target", m_target);
    addEnds(*model.analysis);
    m_splits->setChecked(cuts.has_value());
    m_form->addRow("Split",
                   besideButton(m_splits, makeButton("showCut", "Show the cut", [this] { emit cutRequested(); })));
    connect(m_splits, &QCheckBox::toggled, this, &DeploymentForm::choicesChanged);
    m_form->addRow("Checkpoint", m_checkpoint);
    m_form->setRowVisible(m_checkpoint, false);
    m_form->addRow("Verified in", besideButton(m_runtime, makeButton("chooseRuntimes", "Runtimes…",
                                                                     [this] { emit runtimesRequested(); })));
    QPushButton* browse = makeButton("chooseOutput", "Browse…", [this] {
        const QString path = QFileDialog::getSaveFileName(this, "Save as", m_output->text(), {}, nullptr,
                                                          QFileDialog::DontConfirmOverwrite);
        m_output->setText(path.isEmpty() ? m_output->text() : path);
    });
    m_form->addRow("Save as", besideButton(m_output, browse));
    m_steps->setHeaderLabels({"Step", "Its results"});
    m_steps->setRootIsDecorated(false);
    m_steps->setWordWrap(true);
    // The style's own empty box is lost on a dark ground.
    m_steps->setStyleSheet(
        "QTreeView::indicator:unchecked { border: 1px solid palette(text); width: 11px; height: 11px }");
    m_steps->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    m_status->setMargin(4);
    QBoxLayout* column = makeColumn({m_steps, m_status});
    column->insertLayout(0, m_form);
    setLayout(column);

    connect(m_target, &QComboBox::activated, this, [this] {
        // What another target needed, this one may not.
        for (const auto& [name, field] : std::exchange(m_shapes, {}))
            m_form->removeRow(field);
        emit targetChanged();
        emit choicesChanged();
    });
    connect(m_output, &QLineEdit::textChanged, this, [this] {
        // The ending says which format is written, and that may take other steps.
        const std::filesystem::path named = choices().output;
        const std::optional<std::string> ending =
            named.empty() ? std::nullopt : std::optional(named.extension().string());
        if (std::exchange(m_plannedEnding, ending) != ending)
            emit choicesChanged();
        emit readinessChanged();
    });
    connect(m_steps, &QTreeWidget::itemChanged, this, [this](const QTreeWidgetItem* item) {
        m_consents[item->text(0) + item->text(1)] = item->checkState(0) == Qt::Checked;
        showStatus();
    });
}

void DeploymentForm::addEnds(const Analysis& model)
{
    const std::vector<std::string> signatures = callableSignatures(model.snapshot());
    if (signatures.size() > 1) {
        m_signature = named(new QComboBox, "deploymentSignature");
        m_signature->addItem("All");
        for (const std::string& name : signatures)
            m_signature->addItem("Only " + toQt(name), QByteArray::fromStdString(name));
        m_form->addRow("&Signature", m_signature);
        connect(m_signature, &QComboBox::activated, this, &DeploymentForm::choicesChanged);
    } else if (signatures.empty()) {
        const auto nameOf = [&](Port port) { return tensorName(model.main().index, port); };
        m_outputs = makeField("deploymentOutputs", "The tensors that the host will fetch");
        m_outputs->setText(m_usualOutputs = toQt(join(mapped(interfaceOf(model).outputs, nameOf))));
        m_form->addRow("&Outputs", m_outputs);
        addCompletion(*m_outputs, [this](const QString& text) {
            return m_plan ? tensorsLike({std::make_shared<const Diagnosis>(m_plan->result)}, text) : QStringList();
        });
        connect(m_outputs, &QLineEdit::textChanged, this, &DeploymentForm::choicesChanged);
    }
}

DeploymentChoices DeploymentForm::choices() const
{
    DeploymentChoices choices{m_targets[m_target->currentIndex()],
                              m_signature != nullptr ? m_signature->currentData().toByteArray().toStdString() : ""};
    if (m_outputs != nullptr && m_outputs->text() != m_usualOutputs)
        choices.outputs = split(m_outputs->text().toStdString(), ',');
    for (const auto& [name, field] : m_shapes) {
        if (const std::optional<Shape> shape = parseShape(field->text().toStdString());
            shape && !typedIn(field).empty() && !field->text().contains('?'))
            choices.shapes[name] = *shape;
    }
    if (m_output->text() != m_proposedOutput && !typedIn(m_output).empty())
        choices.output = output();
    choices.splits = m_splits->isChecked() && !choices.target->isReferenceFor(Dialect::TensorFlow);
    choices.cuts = m_cuts;
    return choices;
}

std::filesystem::path DeploymentForm::output() const
{
    return toPath(QFileInfo(m_output->text().trimmed()).absoluteFilePath());
}

bool DeploymentForm::lacksConsent() const
{
    for (int row = 0; row < m_steps->topLevelItemCount(); ++row) {
        if (m_steps->topLevelItem(row)->data(0, Qt::CheckStateRole) == Qt::Unchecked)
            return true;
    }
    return false;
}

bool DeploymentForm::isReady() const
{
    return m_plan && m_plan->errorCount == 0 && !m_plan->needsCheckpoint &&
           choices().shapes.size() == m_shapes.size() && !lacksConsent() && !typedIn(m_output).empty();
}

bool DeploymentForm::mayReplaceFiles()
{
    const QStringList names = filesNamedLike(m_output->text().trimmed());
    return names.isEmpty() || confirms(this, "Prepare for deployment",
                                       "These may be replaced: " + names.mid(0, 8).join(", "), QMessageBox::Yes);
}

void DeploymentForm::showRuntime(const QString& text)
{
    m_runtime->setText(text);
}

void DeploymentForm::showPlanning()
{
    m_status->setText("Trying the steps…");
    m_status->setPalette({});
    m_steps->setEnabled(false);
}

void DeploymentForm::showPlan(const Result<DeploymentPlan>& plan)
{
    m_plan = plan ? std::optional(*plan) : std::nullopt;
    m_steps->clear();
    m_steps->setEnabled(true);
    if (plan) {
        m_form->setRowVisible(m_checkpoint, plan->needsCheckpoint);
        m_form->setRowVisible(m_splits->parentWidget(), plan->result.snapshot().dialect == Dialect::TensorFlow &&
                                                            !choices().target->isReferenceFor(Dialect::TensorFlow));
        listInputs();
        listSteps();
        proposeOutput();
    }
    showStatus();
    if (!plan)
        m_status->setText(toQt(plan.error().message));
}

void DeploymentForm::listInputs()
{
    for (const SizedInput& input : m_plan->inputs) {
        if (m_shapes.contains(input.name))
            continue;
        QLineEdit* field = m_shapes[input.name] =
            makeField("shape " + toQt(input.name), "Its sizes, batch included, as in 1,224,224,3");
        field->setText(input.chosen.hasRank() ? toQt(toString(input.chosen)) : "");
        const QString name = fontMetrics().elidedText(toQt(input.name), Qt::ElideLeft, 170);
        m_form->insertRow(m_form->rowCount() - 4,
                          "<qt>" + name.toHtmlEscaped() + " " + toHtml(toString(input.declared)) + "</qt>", field);
        setTabOrder(m_target, field);
        connect(field, &QLineEdit::textChanged, this, &DeploymentForm::choicesChanged);
    }
}

void DeploymentForm::listSteps()
{
    const QSignalBlocker quiet(m_steps);
    std::vector<PerformedStep> steps = m_plan->steps;
    if (m_plan->split)
        append(steps, m_plan->split->steps);
    for (const PerformedStep& performed : steps) {
        for (const PassReport& report : performed.reports) {
            const QString title = toQt(titleOfPass(*m_library, report.pass));
            const QString results = toQt(describeExactness(report.exactness, report.condition));
            const QList<QTreeWidgetItem*> namesakes = m_steps->findItems(title, Qt::MatchExactly);
            const auto same =
                std::ranges::find(namesakes, results, [](const QTreeWidgetItem* item) { return item->text(1); });
            if (same != namesakes.end() && performed.step.kind != Step::Kind::Repair)
                continue;
            auto* item = same != namesakes.end() ? *same : new QTreeWidgetItem(m_steps, {title, results});
            item->setToolTip(1, asToolTip(results));
            const bool isAutomatic = performed.step.kind != Step::Kind::Repair && report.exactness != Exactness::Lossy;
            // Giving a shape is consent enough to that.
            if ((isAutomatic && report.exactness == Exactness::Exact) || report.pass == "set-input-shape")
                continue;
            const bool isGiven = valueOr(findIn(m_consents, title + results), isAutomatic);
            item->setCheckState(0, isGiven ? Qt::Checked : Qt::Unchecked);
        }
    }
}

void DeploymentForm::proposeOutput()
{
    if (m_output->text() != m_proposedOutput)
        return;
    const QString stem = m_stem + "-" + toQt(choices().target->name).replace('.', '_');
    const QString extension = toQt(usualEndingOf(m_plan->format));
    m_proposedOutput = stem + extension;
    for (int number = 2; !filesNamedLike(m_proposedOutput).isEmpty(); ++number)
        m_proposedOutput = stem + "-" + QString::number(number) + extension;
    m_output->setText(m_proposedOutput);
}

void DeploymentForm::showStatus()
{
    std::string text;
    if (!m_plan)
        text = "";
    else if (m_plan->needsCheckpoint)
        text = "Choose the checkpoint that holds the values.";
    else if (choices().shapes.size() != m_shapes.size())
        text = "Give the sizes of each input, with commas between them, and a number for each ?.";
    else if (!m_plan->proposal.empty())
        text = m_plan->proposal + ". To write those parts, tick Split.";
    else if (m_plan->errorCount > 0)
        text =
            fmt::format("No repair brings it into {}: {}.", m_plan->result.analysis->target().title, m_plan->blocker);
    else if (lacksConsent())
        text = "The target needs all these steps. Tick those whose results you accept.";
    else if (m_plan->split)
        text = fmt::format("{}. The {} parts will be written, run as a chain and compared with the original.",
                           m_plan->split->sentence(), m_plan->split->parts.size());
    else
        text = fmt::format("{} will be written as {}, run and compared with the original.{}",
                           m_plan->steps.empty() ? "The model needs no step. It" : "The result",
                           toString(m_plan->format) +
                               (namesConvertedFile(*m_plan->result.analysis, {output()}) ? " for the converter" : ""),
                           m_plan->result.isUncertain() ? " Only that can tell whether it loads." : "");
    m_status->setText(toQt(text));
    QPalette colors;
    colors.setColor(QPalette::WindowText,
                    isReady() ? Theme::current().text : Theme::current().colorOf(Severity::Error));
    m_status->setPalette(colors);
    emit readinessChanged();
}

} // namespace gm
