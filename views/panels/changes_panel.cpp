#include "panels/changes_panel.h"

#include "editors/code_editor.h"
#include "support/icons.h"
#include "support/node_list.h"
#include "support/qt_text.h"

namespace gm {
namespace {

constexpr int kLineRole = Qt::UserRole + 2;

template <typename Item>
std::span<const Item> listed(const std::vector<Item>& items, std::size_t most = 100)
{
    return std::span(items).first(std::min(items.size(), most));
}

} // namespace

ChangesPanel::ChangesPanel(QWidget* parent)
    : QSplitter(parent), m_list(new NodeList("Changes")),
      m_text(new CodeEditor("The changes as text", CodeEditor::Language::Diff))
{
    constexpr int kNodeColumnWidth = 290;
    m_list->setColumnWidth(0, kNodeColumnWidth);
    m_list->setTextElideMode(Qt::ElideRight);
    m_text->setObjectName("textDiff");
    addWidget(m_list);
    addWidget(m_text);
    setSizes({600, 440});
    setFocusProxy(m_list);
    connect(m_list, &NodeList::nodeChosen, this, &ChangesPanel::nodeChosen);
    connect(m_list, &NodeList::currentItemChanged, this, [this](const QTreeWidgetItem* row) {
        if (row != nullptr && row->data(0, kLineRole).isValid())
            m_text->setFirstVisibleLine(row->data(0, kLineRole).toInt());
    });
}

void ChangesPanel::showChanges(std::shared_ptr<const Comparison> comparison,
                               std::shared_ptr<const std::vector<PassReport>> reports)
{
    m_comparison = std::move(comparison);
    m_reports = std::move(reports);
    if (isVisible())
        fill();
}

void ChangesPanel::showEvent(QShowEvent* event)
{
    QSplitter::showEvent(event);
    fill();
}

void ChangesPanel::listPasses()
{
    if (!m_reports || m_reports->empty())
        return;
    QTreeWidgetItem* heading = m_list->addHeading("Passes");
    for (const PassReport& report : listed(*m_reports)) {
        if (!report.changes.empty())
            m_list->addRow(
                heading, toQt(report.pass),
                toQt(describeExactness(report.exactness, report.condition) + "; " + summarize(report.changes)));
        for (const std::string& reason : listed(report.declined))
            m_list->addRow(heading, toQt(report.pass + " declined"), toQt(reason))
                ->setIcon(0, badgeIcon(Severity::Warning));
        const std::vector<std::string> printed = split(trimmed(report.output), '\n');
        for (const std::string& line : listed(printed))
            m_list->addRow(heading, toQt(line))->setFirstColumnSpanned(true);
    }
}

void ChangesPanel::listFindings()
{
    for (const auto& [title, groups] :
         {std::pair("Findings that go", &m_comparison->gone), std::pair("Findings that come", &m_comparison->come)}) {
        QTreeWidgetItem* heading =
            groups->empty() ? nullptr : m_list->addHeading(QString("%1 (%2)").arg(title).arg(groups->size()));
        for (const FindingGroup& group : listed(*groups)) {
            QTreeWidgetItem* row = m_list->addRow(heading, toQt(group.cause));
            row->setIcon(0, badgeIcon(group.severity));
            row->setFirstColumnSpanned(true);
        }
    }
}

void ChangesPanel::fill()
{
    constexpr std::size_t kMostListed = 400;
    m_list->clear();
    m_text->setText({});
    listPasses();
    if (!m_comparison) {
        m_list->addHeading("Nothing has changed. File > Compare shows how two models differ.");
        return;
    }
    listFindings();
    const Theme theme = Theme::current();
    const std::vector<Difference>& differences = m_comparison->differences;
    QTreeWidgetItem* nodes = m_list->addHeading(toQt(summarize(m_comparison->marks)));
    std::string text;
    qsizetype lineCount = 0;
    for (const Difference& difference : listed(differences, kMostListed)) {
        const QString name = signOf(difference.kind) + " " + toQt(difference.name());
        const QString details = toQt(join(difference.details(), ";  "));
        QTreeWidgetItem* row = difference.id == kNoNode
                                   ? m_list->addRow(nodes, name, details)
                                   : m_list->addLink(nodes, name, details, difference.graph, difference.id);
        row->setForeground(0, theme.colorOf(difference.kind));
        row->setData(0, kLineRole, lineCount);
        const std::string part = difference.asTextDiff();
        lineCount += std::ranges::count(part, '\n');
        text += part;
    }
    if (differences.size() > kMostListed)
        m_list->addRow(nodes, QString("and %1 more").arg(differences.size() - kMostListed),
                       "\"graphmedic diff\" lists them all");
    m_text->setText(QString::fromStdString(text));
}

} // namespace gm
