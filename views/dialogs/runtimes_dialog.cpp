#include "dialogs/runtimes_dialog.h"

#include "support/qt_text.h"
#include "support/widgets.h"

#include <QDialogButtonBox>
#include <QGridLayout>

namespace gm {

RuntimesDialog::RuntimesDialog(const TargetRegistry& targets, QWidget* parent)
    : QDialog(parent), m_problem(makePlainLabel("problem"))
{
    // With room for two lines of what a runtime says.
    constexpr QSize kSize(940, 400);
    setWindowTitle("Runtimes");
    setObjectName("runtimes");
    resize(kSize);
    const Result<RuntimePaths> remembered = rememberedRuntimes();
    m_problem->setText(remembered ? "A model is verified in these. Empty ones are looked for in the usual places."
                                  : toQt(remembered.error().message));
    auto* grid = new QGridLayout;
    std::vector<NeededRuntime> runtimes;
    for (const TargetPtr& target : targets.all())
        std::ranges::copy(ownRuntimesOf(target), std::back_inserter(runtimes));
    for (const NeededRuntime& runtime : runtimes) {
        const auto line = static_cast<int>(m_rows.size());
        const Row& row = m_rows.emplace_back(
            Row{runtime, makeField("runtime " + toQt(runtime.name()), toQt(runtime.stage->needs)), makePlainLabel("")});
        row.version->setObjectName("version " + toQt(runtime.name()));
        if (remembered && remembered->contains(runtime.name()))
            row.path->setText(toQtPath(remembered->at(runtime.name())));
        QLabel* title = makePlainLabel("");
        title->setText(toQt(runtime.title()));
        title->setWordWrap(false);
        title->setMinimumWidth(0);
        grid->addWidget(title, line, 0);
        grid->addLayout(withBrowseButton(row.path), line, 1);
        grid->addWidget(row.version, line, 2);
        connect(row.path, &QLineEdit::textChanged, this, [this, line] {
            m_rows[line].isAsked = false;
            m_rows[line].version->clear();
            m_job.cancel();
        });
        connect(row.path, &QLineEdit::editingFinished, this, &RuntimesDialog::askNext);
    }
    grid->setColumnStretch(1, 3);
    grid->setColumnStretch(2, 1);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, this, &RuntimesDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_problem);
    column->addLayout(grid);
    column->addWidget(buttons);
    askNext();
}

void RuntimesDialog::askNext()
{
    // One that runs in another's Python comes after them all.
    const auto row = std::ranges::min_element(
        m_rows, {}, [](const Row& one) { return std::pair(one.isAsked, one.runtime.stage->usesPythonOfBase); });
    if (row == m_rows.end() || row->isAsked || m_job.isRunning())
        return;
    Runtimes runtimes{.timeLimit = std::chrono::minutes(1)};
    for (const Row& other : m_rows) {
        if (!other.path->text().trimmed().isEmpty())
            runtimes.remembered[other.runtime.name()] = toPath(other.path->text().trimmed());
    }
    row->version->setText("Looking…");
    m_job.start(
        [needed = row->runtime, runtimes](const BackgroundJob::Stop& stop) {
            Runtimes stoppable = runtimes;
            stoppable.stop = &stop;
            return findRuntime(needed, stoppable);
        },
        [this, row](const FoundRuntime& found) {
            const bool isOther = !row->runtime.isMetBy(found.version);
            const bool wasEmpty = row->path->text().trimmed().isEmpty();
            if (wasEmpty && !found.version.empty() && !isOther)
                row->path->setText(toQtPath(found.path));
            if (found.version.empty())
                row->version->setText(wasEmpty ? "None was found" : "It does not start");
            else
                row->version->setText(toQt((isOther ? "Only " : "✓ ") + found.version));
            row->version->setToolTip(asToolTip(toQt(found.problem.empty() ? found.path : found.problem)));
            row->isAsked = true;
            askNext();
        });
}

void RuntimesDialog::accept()
{
    for (const Row& row : m_rows) {
        if (const Result<> kept = rememberRuntime(row.runtime.name(), toPath(row.path->text().trimmed())); !kept)
            return m_problem->setText(toQt(kept.error().message));
    }
    QDialog::accept();
}

} // namespace gm
