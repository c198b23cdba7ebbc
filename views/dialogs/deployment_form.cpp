#include "dialogs/deployment_form.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "deploy/package/package.h"
#include "formats/origin.h"
#include "inspector/op_fields.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/theme.h"
#include "support/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QHeaderView>
#include <QTreeWidget>

namespace gm {
namespace {

/// In the order of Precision.
constexpr auto kPrecisionTitles =
    std::to_array({"fp32, as the original", "fp16, half the size", "int8, a quarter of the size, from your samples"});

QWidget* besideButton(QWidget* widget, QPushButton* button)
{
    return widgetOf(makeRow({{widget, 1}, button}, 0));
}

} // namespace

DeploymentForm::DeploymentForm(const Diagnosis& model, QString stem,
                               const std::optional<std::vector<std::string>>& cuts)
    : m_library(model.library), m_dialect(model.snapshot().dialect), m_stem(std::move(stem)), m_form(new QFormLayout),
      m_target(named(new QComboBox, "deploymentTarget")),
      m_splits(named(new QCheckBox("&Leave to the host what the target cannot compute"), "splits")),
      m_cuts(cuts.value_or(std::vector<std::string>())), m_precision(named(new QComboBox, "precision")),
      m_calibration(makeField("calibration", "An .npz with about 100 typical samples of each input")),
      m_selectOps(named(new QCheckBox("Run in TensorFlow's kernels what it lacks; the host links the Fle&x delegate"),
                        "selectOps")),
      m_detectionLayer(
          named(new QCheckBox("End in the target's own &detection layer, in place of a split"), "detectionLayer")),
      m_checkpoint(besideButton(new QLabel("The values of the variables are not in this file."),
                                makeButton("chooseCheckpoint", "Choose…", [this] { emit checkpointRequested(); }))),
      m_runtime(makePlainLabel("foundRuntime")),
      m_output(makeField("output", "The folder for the model, its sample, run.py and the report")),
      m_steps(named(new QTreeWidget, "plannedSteps")), m_status(makePlainLabel("planStatus"))
{
    for (const TargetPtr& target : m_library->targets().all()) {
        const TargetPtr first = firstTargetFor(m_dialect, target);
        if (!first)
            continue;
        m_targets.push_back(target);
        m_target->addItem(toQt(target->title + (first != target ? ", through " + first->title : "")));
        if (target->name == model.analysis->target().name)
            m_target->setCurrentIndex(m_target->count() - 1);
    }
    m_form->addRow("&Target", m_target);
    addEnds(*model.analysis);
    addConversion();
    m_splits->setChecked(cuts.has_value());
    m_form->addRow("Split",
                   besideButton(m_splits, makeButton("showCut", "Show the cut", [this] { emit cutRequested(); })));
    connect(m_splits, &QCheckBox::toggled, this, &DeploymentForm::choicesChanged);
    m_form->addRow("Detector", m_detectionLayer);
    m_form->setRowVisible(m_detectionLayer, false);
    connect(m_detectionLayer, &QCheckBox::clicked, this, &DeploymentForm::choicesChanged);
    m_form->addRow("Checkpoint", m_checkpoint);
    m_form->setRowVisible(m_checkpoint, false);
    m_form->addRow("Verified in", besideButton(m_runtime, makeButton("chooseRuntimes", "Runtimes…",
                                                                     [this] { emit runtimesRequested(); })));
    QPushButton* browse = makeButton("chooseOutput", "Browse…", [this] {
        const QString path =
            QFileDialog::getExistingDirectory(this, "The folder of the package", QFileInfo(m_output->text()).path());
        m_output->setText(path.isEmpty() ? m_output->text() : path);
    });
    m_form->addRow("Package", besideButton(m_output, browse));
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
        offerConversions();
        m_detectionLayer->setChecked(false);
        emit targetChanged();
        emit choicesChanged();
    });
    connect(m_output, &QLineEdit::textChanged, this, &DeploymentForm::readinessChanged);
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

void DeploymentForm::addConversion()
{
    m_form->addRow("P&recision", m_precision);
    m_form->addRow("Calibration", widgetOf(withBrowseButton(m_calibration)));
    m_form->addRow("Select TF ops", m_selectOps);
    connect(m_precision, &QComboBox::currentIndexChanged, this,
            [this] { m_form->setRowVisible(m_calibration->parentWidget(), m_precision->currentData() == "int8"); });
    connect(m_precision, &QComboBox::activated, this, &DeploymentForm::showStatus);
    connect(m_calibration, &QLineEdit::textChanged, this, &DeploymentForm::showStatus);
    connect(m_selectOps, &QCheckBox::clicked, this, &DeploymentForm::choicesChanged);
    offerConversions();
}

void DeploymentForm::offerConversions()
{
    const Target& target = *m_targets[m_target->currentIndex()];
    const auto isTaken = [&](const std::string& option) {
        return std::ranges::any_of(target.stagesFor(m_dialect),
                                   [&](const TargetStage* stage) { return contains(stage->options, option); });
    };
    m_precision->clear();
    for (const Precision precision : {Precision::Fp32, Precision::Fp16, Precision::Int8}) {
        if (precision == Precision::Fp32 || isTaken(toString(precision)))
            m_precision->addItem(kPrecisionTitles.at(static_cast<std::size_t>(precision)), toQt(toString(precision)));
    }
    m_precision->setCurrentIndex(m_precision->findData(toQt(toString(usualPrecisionOf(target, m_dialect)))));
    m_form->setRowVisible(m_precision, m_precision->count() > 1);
    m_selectOps->setChecked(false);
    m_form->setRowVisible(m_selectOps, isTaken("select-tf-ops"));
}

bool DeploymentForm::lacksCalibration() const
{
    return m_precision->currentData() == "int8" && !QFileInfo(m_calibration->text().trimmed()).isFile();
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
    choices.isForPackage = true;
    const std::optional<Precision> precision = parsePrecision(m_precision->currentData().toString().toStdString());
    if (precision != usualPrecisionOf(*choices.target, m_dialect))
        choices.conversion.precision = precision;
    if (precision == Precision::Int8)
        choices.conversion.calibration = pathIn(m_calibration);
    choices.conversion.allowsSelectOps = m_selectOps->isChecked();
    choices.endsInDetectionLayer = m_detectionLayer->isChecked();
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
           choices().shapes.size() == m_shapes.size() && !lacksConsent() && !lacksCalibration() &&
           !typedIn(m_output).empty();
}

bool DeploymentForm::mayReplaceFiles()
{
    return !QFileInfo::exists(toQtPath(output() / kReportOfPackage)) ||
           confirms(this, "Prepare for deployment",
                    "An earlier package in this folder will be replaced. Files that you have added or changed stay.",
                    QMessageBox::Yes);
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

void DeploymentForm::showPlan(const Result<DeploymentPlan>& plan, bool keepsEarlierRepairs)
{
    m_keepsEarlierRepairs = keepsEarlierRepairs;
    m_plan = plan ? std::optional(*plan) : std::nullopt;
    m_steps->clear();
    m_steps->setEnabled(true);
    if (plan) {
        m_form->setRowVisible(m_checkpoint, plan->needsCheckpoint);
        m_form->setRowVisible(m_splits->parentWidget(), plan->result.snapshot().dialect == Dialect::TensorFlow &&
                                                            !choices().target->isReferenceFor(Dialect::TensorFlow));
        m_form->setRowVisible(m_detectionLayer, m_detectionLayer->isChecked() || plan->fitsDetectionLayer ||
                                                    (plan->split && plan->split->fitsDetectionLayer));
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
        int row = 0;
        m_form->getWidgetPosition(m_precision, &row, nullptr);
        m_form->insertRow(row, "<qt>" + name.toHtmlEscaped() + " " + toHtml(toString(input.declared)) + "</qt>", field);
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
    m_proposedOutput = stem;
    for (int number = 2; QFileInfo::exists(m_proposedOutput); ++number)
        m_proposedOutput = stem + "-" + QString::number(number);
    m_output->setText(m_proposedOutput);
}

std::string DeploymentForm::describePackage() const
{
    if (m_plan->split)
        return fmt::format("{}. The {} parts will be written, run as a chain and compared with the original.",
                           m_plan->split->sentence(), m_plan->split->parts.size());
    const std::filesystem::path model = asPackage(*m_plan->result.analysis, {}).model;
    return fmt::format(
        "{}{} will be run and compared with the original, and written with a sample, run.py and a report.{}",
        m_plan->steps.empty() ? "The model needs no step. " : "",
        model.has_extension() ? model.string() : "The SavedModel",
        m_plan->result.isUncertain() ? " Only that run can tell whether it loads." : "");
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
    else if (lacksCalibration())
        text = "For int8, choose an .npz with about 100 typical samples of each input.";
    else
        text = describePackage();
    if (m_plan && m_keepsEarlierRepairs)
        text += " The repairs for an earlier target stay, since your later edits rest on them.";
    m_status->setText(toQt(text));
    QPalette colors;
    colors.setColor(QPalette::WindowText,
                    isReady() ? Theme::current().text : Theme::current().colorOf(Severity::Error));
    m_status->setPalette(colors);
    emit readinessChanged();
}

} // namespace gm
