#include "panels/checkpoint_panel.h"

#include "formats/origin.h"
#include "support/icons.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QHeaderView>
#include <QTableWidget>

namespace gm {
namespace {

constexpr int kStoredColumn = 2;

} // namespace

CheckpointPanel::CheckpointPanel(QWidget* parent)
    : QWidget(parent), m_table(new QTableWidget(0, 4)), m_status(new QLabel),
      m_expression(makeField("keyExpression", "Regular expression on the graph's keys")),
      m_replacement(makeField("keyReplacement", "Replacement, with \\1; Enter pairs them")),
      m_open(makeButton("openCheckpoint", "", [this] { emit openRequested(m_offered); }))
{
    m_table->setObjectName("keys");
    m_table->setAccessibleName("Keys");
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    m_table->setHorizontalHeaderLabels(
        {"The graph asks for", "Dtype and shape", "The checkpoint's key (double-click to choose)", "Why"});
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_table->horizontalHeader()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    m_table->verticalHeader()->hide();
    m_table->setTextElideMode(Qt::ElideMiddle);
    m_table->setWordWrap(false);
    m_status->setObjectName("keyStatus");
    m_status->setTextFormat(Qt::PlainText);
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

    QPushButton* write = makeButton("writeCheckpoint", "Write a new checkpoint…", [this] { emit writeRequested(); });
    QPushButton* rename = makeButton("renameInGraph", "Change the graph", [this] { emit renameInGraphRequested(); });
    m_needCheckpoint = {m_expression, m_replacement, write, rename};
    setLayout(makeColumn({widgetOf(makeRow({m_open, m_expression, m_replacement, write, rename})), m_table, m_status}));
    setFocusProxy(m_table);

    for (const QLineEdit* field : {m_expression, m_replacement})
        connect(field, &QLineEdit::returnPressed, this, &CheckpointPanel::chooseByExpression);
    connect(m_table, &QTableWidget::currentCellChanged, this, &CheckpointPanel::showValues);
    connect(m_table, &QTableWidget::itemChanged, this, [this](const QTableWidgetItem* item) {
        const std::string stored = item->text().trimmed().toStdString();
        if (m_analysis->snapshot().variables.checkpoint &&
            m_analysis->snapshot().variables.checkpoint->tensors.contains(stored))
            emit keysChosen({{stored, m_wantedKeys[item->row()]}});
        else
            m_status->setText("The checkpoint has no key " + toQt(stored));
    });
}

void CheckpointPanel::setAnalysis(std::shared_ptr<const Analysis> analysis)
{
    m_analysis = std::move(analysis);
    const Snapshot& snapshot = m_analysis->snapshot();
    const std::filesystem::path beside = snapshot.variables.checkpoint ? "" : snapshot.origin->checkpointBeside;
    m_offered = toQtPath(beside);
    m_open->setText(beside.empty() ? "Open a checkpoint…" : "Use " + toMenuText(beside.filename().string()));
    for (QWidget* widget : m_needCheckpoint)
        widget->setEnabled(snapshot.variables.checkpoint != nullptr);
    if (isVisible())
        match();
}

void CheckpointPanel::showEvent(QShowEvent* /*event*/)
{
    if (m_analysis)
        match();
}

void CheckpointPanel::match()
{
    m_job.start(
        [shown = m_analysis](const BackgroundJob::Stop&) {
            return shown->snapshot().variables.checkpoint ? matchKeys(*shown) : KeyMatching{findWantedKeys(*shown)};
        },
        [this](const KeyMatching& matching) { showMatching(matching); });
}

void CheckpointPanel::showMatching(const KeyMatching& matching)
{
    const QSignalBlocker quiet(m_table);
    const auto& checkpoint = m_analysis->snapshot().variables.checkpoint;
    const QIcon fault = badgeIcon(Severity::Error);
    m_table->setRowCount(static_cast<int>(matching.wanted.size() + matching.unused.size()));
    m_wantedKeys.clear();
    const auto addRow = [&](const std::string& wanted, const TensorFacts& facts, const std::string& stored,
                            const std::string& why, bool isFaulty) {
        int column = 0;
        for (const std::string& text : {wanted, toString(facts), stored, why}) {
            auto* item = new QTableWidgetItem(column == 0 && isFaulty ? fault : QIcon(), toQt(text));
            item->setToolTip(asToolTip(item->text()));
            item->setFlags(
                item->flags().setFlag(Qt::ItemIsEditable, column == kStoredColumn && checkpoint && !wanted.empty()));
            m_table->setItem(static_cast<int>(m_wantedKeys.size()), column++, item);
        }
        m_wantedKeys.push_back(wanted);
    };
    for (const WantedKey& wanted : matching.wanted) {
        const auto pair = matching.pairs.find(wanted.key);
        const auto candidates = matching.candidates.find(wanted.key);
        if (pair == matching.pairs.end()) {
            const bool hasAny = candidates != matching.candidates.end() && !candidates->second->empty();
            addRow(wanted.key, {wanted.dtype, wanted.shape}, "",
                   hasAny ? "could be " + joinFirst(*candidates->second, 6) : "", checkpoint != nullptr);
            continue;
        }
        const StoredTensor& stored = checkpoint->tensors.at(pair->second.stored);
        const bool isFaulty = !fits(wanted, stored);
        addRow(wanted.key, {wanted.dtype, wanted.shape}, pair->second.stored,
               isFaulty ? "but that is " + toString(TensorFacts{stored.dtype, stored.shape}) : pair->second.rule,
               isFaulty);
    }
    for (const std::string& key : matching.unused)
        addRow("", {checkpoint->tensors.at(key).dtype, checkpoint->tensors.at(key).shape}, key, "not used", false);
    m_status->setText(checkpoint
                          ? toQt(fmt::format("{} paired, {} missing, {} not used. Select a key to see its values.",
                                             matching.pairs.size(), matching.candidates.size(), matching.unused.size()))
                          : "");
}

void CheckpointPanel::showValues(int row)
{
    const auto& checkpoint = m_analysis->snapshot().variables.checkpoint;
    const std::string key =
        m_table->item(row, kStoredColumn) != nullptr ? m_table->item(row, kStoredColumn)->text().toStdString() : "";
    if (checkpoint && !key.empty())
        m_reading.start(
            [checkpoint, key](const BackgroundJob::Stop&) { return key + ": " + describeValues(*checkpoint, key); },
            [this](const std::string& text) { m_status->setText(toQt(text)); });
}

void CheckpointPanel::chooseByExpression()
{
    const QRegularExpression expression(m_expression->text());
    if (!expression.isValid())
        return m_status->setText("That is no regular expression: " + expression.errorString());
    std::map<std::string, std::string> chosen;
    for (const std::string& wanted : m_wantedKeys) {
        const std::string stored =
            QString::fromStdString(wanted).replace(expression, m_replacement->text()).toStdString();
        if (!wanted.empty() && stored != wanted &&
            m_analysis->snapshot().variables.checkpoint->tensors.contains(stored))
            chosen[stored] = wanted;
    }
    if (chosen.empty())
        m_status->setText("That turns none of the graph's keys into one of the checkpoint's.");
    else
        emit keysChosen(chosen);
}

} // namespace gm
