#include "dialogs/dialogs.h"

#include "deploy/verify/runtime_search.h"
#include "support/background_job.h"
#include "support/qt_text.h"
#include "support/widgets.h"
#include "targets/target_registry.h"

#include <QGridLayout>

namespace gm {
namespace {

/// The settings page for each target's runtime. It looks for those that are not set, and shows the version of each.
class RuntimesDialog : public QDialog {
public:
    RuntimesDialog(const TargetRegistry& targets, QWidget* parent) : QDialog(parent)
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
            append(runtimes, ownRuntimesOf(target));
        for (const NeededRuntime& runtime : runtimes) {
            const auto line = static_cast<int>(m_rows.size());
            const Row& row = m_rows.emplace_back(
                Row{runtime, makeField("runtime " + toQt(runtime.name()), toQt(runtime.stage->needs)),
                    makePlainLabel("version " + toQt(runtime.name()))});
            if (remembered && remembered->contains(runtime.name()))
                row.path->setText(toQtPath(remembered->at(runtime.name())));
            QLabel* title = makePlainLabel("", toQt(runtime.title()));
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
        auto* column = new QVBoxLayout(this);
        column->addWidget(m_problem);
        column->addLayout(grid);
        askNext();
    }

    void accept() override
    {
        for (const Row& row : m_rows) {
            if (const Result<> kept = rememberRuntime(row.runtime.name(), pathIn(row.path)); !kept)
                return m_problem->setText(toQt(kept.error().message));
        }
        QDialog::accept();
    }

private:
    struct Row {
        NeededRuntime runtime;
        QLineEdit* path = nullptr;
        QLabel* version = nullptr;
        bool isAsked = false;
    };

    void askNext()
    {
        // One that runs in another's Python comes after them all.
        const auto row = std::ranges::min_element(
            m_rows, {}, [](const Row& one) { return std::pair(one.isAsked, one.runtime.stage->usesPythonOfBase); });
        if (row == m_rows.end() || row->isAsked || m_job.isRunning())
            return;
        Runtimes runtimes{.timeLimit = std::chrono::minutes(1)};
        for (const Row& other : m_rows) {
            if (!pathIn(other.path).empty())
                runtimes.remembered[other.runtime.name()] = pathIn(other.path);
        }
        row->version->setText("Looking…");
        m_job.start(
            [needed = row->runtime, runtimes](const BackgroundJob::Stop& stop) mutable {
                runtimes.stop = &stop;
                return findRuntime(needed, runtimes);
            },
            [this, row](const FoundRuntime& found) {
                const bool isOther = !row->runtime.isMetBy(found.version);
                const bool wasEmpty = pathIn(row->path).empty();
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

    std::vector<Row> m_rows;
    QLabel* m_problem = makePlainLabel("problem");
    BackgroundJob m_job;
};

} // namespace

void askForRuntimes(QWidget* parent, const TargetRegistry& targets)
{
    RuntimesDialog dialog(targets, parent);
    isAccepted(dialog);
}

} // namespace gm
