#include "panels/panels.h"

#include "formats/origin.h"
#include "keys/key_matching.h"
#include "support/background_job.h"
#include "support/qt_text.h"
#include "support/theme.h"
#include "support/widgets.h"

#include <QHeaderView>
#include <QTableWidget>

namespace gm {
namespace {

constexpr int kStoredColumn = 2;

/// The keys that the graph asks for, beside those of the checkpoint.
class CheckpointPanel : public QWidget {
public:
    explicit CheckpointPanel(ViewHub& hub) : m_hub(hub)
    {
        m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
        m_table->setHorizontalHeaderLabels(
            {"The graph asks for", "Dtype and shape", "The checkpoint's key (double-click to choose)", "Why"});
        m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
        m_table->horizontalHeader()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
        m_table->verticalHeader()->hide();
        m_table->setTextElideMode(Qt::ElideMiddle);
        m_table->setWordWrap(false);
        m_status->setTextFormat(Qt::PlainText);
        m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

        QPushButton* write =
            makeButton("writeCheckpoint", "Write a new checkpoint…", [this] { emit m_hub.newCheckpointRequested(); });
        QPushButton* rename = makeButton("renameInGraph", "Change the graph", [this] {
            emit m_hub.editRequested({Step::Kind::Pass, "rename-restored-keys"});
        });
        m_needCheckpoint = {m_expression, m_replacement, write, rename};
        setLayout(makeColumn({makeRow({m_open, m_expression, m_replacement, write, rename}), m_table, m_status}));
        setFocusProxy(m_table);

        connect(&hub, &ViewHub::modelChanged, this, &CheckpointPanel::showModel);
        for (const QLineEdit* field : {m_expression, m_replacement})
            connect(field, &QLineEdit::returnPressed, this, &CheckpointPanel::chooseByExpression);
        connect(m_table, &QTableWidget::currentCellChanged, this, &CheckpointPanel::showValues);
        connect(m_table, &QTableWidget::itemChanged, this, [this](const QTableWidgetItem* item) {
            const std::string stored = item->text().trimmed().toStdString();
            if (checkpoint() && checkpoint()->tensors.contains(stored))
                emit m_hub.editRequested({Step::Kind::PairKeys, "", {{stored, m_wantedKeys[item->row()]}}});
            else
                m_status->setText("The checkpoint has no key " + toQt(stored));
        });
    }

private:
    const std::shared_ptr<const Checkpoint>& checkpoint() const { return m_hub.model->snapshot().variables.checkpoint; }

    void showModel()
    {
        const std::filesystem::path beside = checkpoint() ? "" : m_hub.model->snapshot().origin->checkpointBeside;
        m_offered = toQtPath(beside);
        m_open->setText(beside.empty() ? "Open a checkpoint…" : "Use " + toMenuText(beside.filename().string()));
        for (QWidget* widget : m_needCheckpoint)
            widget->setEnabled(checkpoint() != nullptr);
        m_job.cancel();
        if (isVisible())
            match();
    }

    void showEvent(QShowEvent* /*event*/) override
    {
        if (m_hub.model)
            match();
    }

    void match()
    {
        m_job.start(
            [shown = m_hub.model->analysis](const BackgroundJob::Stop&) {
                return shown->snapshot().variables.checkpoint ? matchKeys(*shown) : KeyMatching{findWantedKeys(*shown)};
            },
            [this](const KeyMatching& matching) { showMatching(matching); });
    }

    void showMatching(const KeyMatching& matching)
    {
        const QSignalBlocker quiet(m_table);
        const QIcon fault = badgeIcon(Severity::Error);
        m_table->setRowCount(static_cast<int>(matching.wanted.size() + matching.unused.size()));
        m_wantedKeys.clear();
        const auto addRow = [&](const std::string& wanted, const TensorFacts& facts, const std::string& stored,
                                const std::string& why, bool isFaulty) {
            int column = 0;
            for (const std::string& text : {wanted, toString(facts), stored, why}) {
                auto* item = new QTableWidgetItem(column == 0 && isFaulty ? fault : QIcon(), toQt(text));
                item->setToolTip(asToolTip(item->text()));
                item->setFlags(item->flags().setFlag(Qt::ItemIsEditable,
                                                     column == kStoredColumn && checkpoint() && !wanted.empty()));
                m_table->setItem(static_cast<int>(m_wantedKeys.size()), column++, item);
            }
            m_wantedKeys.push_back(wanted);
        };
        for (const WantedKey& wanted : matching.wanted) {
            const auto* pair = findIn(matching.pairs, wanted.key);
            if (pair == nullptr) {
                const auto candidates = valueOr(findIn(matching.candidates, wanted.key));
                addRow(wanted.key, {wanted.dtype, wanted.shape}, "",
                       candidates && !candidates->empty() ? "could be " + joinFirst(*candidates, 6) : "",
                       checkpoint() != nullptr);
                continue;
            }
            const StoredTensor& stored = checkpoint()->tensors.at(pair->stored);
            const bool isFaulty = !fits(wanted, stored);
            addRow(wanted.key, {wanted.dtype, wanted.shape}, pair->stored,
                   isFaulty ? "but that is " + toString(TensorFacts{stored.dtype, stored.shape}) : pair->rule,
                   isFaulty);
        }
        for (const std::string& key : matching.unused)
            addRow("", {checkpoint()->tensors.at(key).dtype, checkpoint()->tensors.at(key).shape}, key, "not used",
                   false);
        m_status->setText(
            checkpoint() ? toQt(fmt::format("{} paired, {} missing, {} not used. Select a key to see its values.",
                                            matching.pairs.size(), matching.candidates.size(), matching.unused.size()))
                         : "");
    }

    void showValues(int row)
    {
        const std::string key =
            m_table->item(row, kStoredColumn) != nullptr ? m_table->item(row, kStoredColumn)->text().toStdString() : "";
        if (checkpoint() && !key.empty())
            m_reading.start([checkpoint = checkpoint(),
                             key](const BackgroundJob::Stop&) { return key + ": " + describeValues(*checkpoint, key); },
                            [this](const std::string& text) { m_status->setText(toQt(text)); });
    }

    void chooseByExpression()
    {
        const QRegularExpression expression(m_expression->text());
        if (!expression.isValid())
            return m_status->setText("That is no regular expression: " + expression.errorString());
        PassArguments chosen;
        for (const std::string& wanted : m_wantedKeys) {
            const std::string stored =
                QString::fromStdString(wanted).replace(expression, m_replacement->text()).toStdString();
            if (!wanted.empty() && stored != wanted && checkpoint()->tensors.contains(stored))
                chosen[stored] = wanted;
        }
        if (chosen.empty())
            m_status->setText("That turns none of the graph's keys into one of the checkpoint's.");
        else
            emit m_hub.editRequested({Step::Kind::PairKeys, "", chosen});
    }

    ViewHub& m_hub;
    std::vector<std::string> m_wantedKeys;
    QString m_offered;
    QTableWidget* m_table = named(new QTableWidget(0, 4), "keys", "Keys");
    QLabel* m_status = named(new QLabel, "keyStatus");
    QLineEdit* m_expression = makeField("keyExpression", "Regular expression on the graph's keys");
    QLineEdit* m_replacement = makeField("keyReplacement", "Replacement, with \\1; Enter pairs them");
    QPushButton* m_open = makeButton("openCheckpoint", "", [this] { emit m_hub.checkpointChosen(m_offered); });
    std::vector<QWidget*> m_needCheckpoint;
    BackgroundJob m_job{this};
    BackgroundJob m_reading{this};
};

} // namespace

QWidget* makeCheckpointPanel(ViewHub& hub)
{
    return new CheckpointPanel(hub);
}

} // namespace gm
