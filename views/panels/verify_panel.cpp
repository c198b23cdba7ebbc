#include "panels/verify_panel.h"

#include "panels/finding_text.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QCheckBox>
#include <QFormLayout>

namespace gm {

VerifyPanel::VerifyPanel(ViewHub& hub)
    : m_python(makeField("python", "A Python that has TensorFlow")),
      m_openVino(makeField("openVino", "OpenVINO's C library")),
      m_runtime(makeField("runtime", "The target's runtime")), m_form(new QFormLayout),
      m_inputs(makeField("inputs", "An .npz; by default seeded values")),
      m_compares(new QCheckBox("Compare the outputs with the original's")),
      m_result(makeBrowser("verification", "What was verified"))
{
    m_compares->setChecked(true);
    m_result->setPlaceholderText("Verify loads the model as it is shown in your own runtime, and runs it.");
    m_form->setVerticalSpacing(3);
    m_form->setContentsMargins(6, 4, 4, 0);
    m_form->addRow("Python", withBrowseButton(m_python));
    m_form->addRow("OpenVINO", withBrowseButton(m_openVino));
    m_form->addRow("Runtime", withBrowseButton(m_runtime));
    m_form->addRow("Inputs", withBrowseButton(m_inputs));
    m_form->addRow("", m_compares);
    m_form->addRow(
        "", makeRow({makeButton("verify", "Verify", [this] { emit verifyRequested(); }),
                     makeButton("addTarget", "Add this TensorFlow as a target…", [this] { emit addTargetRequested(); }),
                     nullptr}));
    setLayout(makeRow({{m_form, 2}, {makeResults(), 3}}));
    setFocusProxy(m_python);
    connect(m_result, &QTextBrowser::anchorClicked, this, [this, &hub](const QUrl& link) {
        if (link.fragment() == "difference")
            emit differenceChosen();
        else
            emit hub.causeChosen(m_explanation.causes.front().cause, m_explanation.target);
    });
    showVerification(nullptr);
}

QLayout* VerifyPanel::makeResults()
{
    auto* anonymizes = named(new QCheckBox("Anonymize"), "anonymize");
    anonymizes->setToolTip("Put noise for the weights of the part and neutral names, if the fault survives that");
    QBoxLayout* steps = makeRow(
        {makeButton("locate", "Find where it differs", [this] { emit locateRequested(); }),
         makeButton("reduce", "Cut it down", [this, anonymizes] { emit reduceRequested(anonymizes->isChecked()); }),
         anonymizes, makeButton("savePart", "Save the part…", [this] { emit savePartRequested(); }), nullptr},
        0);
    return makeColumn({m_result, steps});
}

VerifyOptions VerifyPanel::options() const
{
    return {{pathIn(m_python), pathIn(m_openVino), pathIn(m_runtime)}, pathIn(m_inputs)};
}

std::array<std::pair<QLineEdit*, std::string>, 2> VerifyPanel::keptFields() const
{
    return {{{m_python, m_pythonOwner}, {m_openVino, defaultTarget(Dialect::OpenVino)->name}}};
}

void VerifyPanel::rememberRuntimes() const
{
    for (const auto& [field, name] : keptFields()) {
        // A path that cannot be kept has been of no use either.
        if (!pathIn(field).empty())
            static_cast<void>(rememberRuntime(name, pathIn(field)));
    }
}

void VerifyPanel::setTarget(const Target& target, Dialect dialect)
{
    constexpr int kRuntimeRow = 2;
    if (std::exchange(m_targetName, target.name) != target.name)
        m_runtime->clear();
    const std::vector<const TargetStage*> stages = target.stagesFor(dialect);
    const bool needsOther = !stages.empty() && !target.isReferenceFor(dialect);
    m_runtime->setPlaceholderText(needsOther ? toQt(stages.front()->needs) : "");
    m_form->setRowVisible(kRuntimeRow, needsOther);
    m_pythonOwner =
        target.isReferenceFor(Dialect::TensorFlow) && target.runtimeName ? target.name : defaultTarget()->name;
    RuntimePaths remembered = rememberedRuntimes().value_or(RuntimePaths());
    for (const auto& [field, owner] : keptFields())
        field->setPlaceholderText(remembered.contains(owner) ? toQtPath(remembered[owner]) : field->accessibleName());
}

bool VerifyPanel::comparesWithOriginal() const
{
    return m_compares->isChecked();
}

void VerifyPanel::showVerification(const Verification* verification)
{
    const bool hasFailed = verification != nullptr && verification->verdict == Verification::Verdict::Failed;
    const bool failsAlone =
        hasFailed && (!verification->refusal.empty() || verification->reference == Verification::Reference::Itself);
    findChild<QWidget*>("locate")->setVisible(verification != nullptr && !verification->outputs.empty());
    for (const char* name : {"reduce", "anonymize"})
        findChild<QWidget*>(name)->setVisible(failsAlone);
    m_explanation = verification != nullptr ? verification->explanation : Explanation();
    m_verified = verification != nullptr ? describeAsHtml(*verification) : "";
    showOutcome({});
}

void VerifyPanel::showOutcome(const std::vector<std::string>& lines, Found found)
{
    const QString html = found == Found::Difference
                             ? "<p><a href=\"#difference\">Go to the first difference</a>. On the "
                               "graph, green agrees, and yellow to red differs.</p>"
                             : "";
    m_result->setHtml(html + toParagraphs(lines) + (lines.empty() ? "" : "<hr>") + m_verified);
    findChild<QWidget*>("savePart")->setVisible(found == Found::Part);
}

} // namespace gm
