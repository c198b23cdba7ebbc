#include "panels/panels.h"

#include "editors/code_editor.h"
#include "support/node_list.h"
#include "support/qt_text.h"
#include "support/theme.h"

#include <QSplitter>

namespace gm {
namespace {

constexpr int kLineRole = Qt::UserRole + 2;

template <typename Item>
std::span<const Item> listed(const std::vector<Item>& items, std::size_t most = 100)
{
    return std::span(items).first(std::min(items.size(), most));
}

/// What sets two states or two models apart: passes, findings and nodes as a list, and beside it a text diff.
class ChangesPanel : public QSplitter {
public:
    explicit ChangesPanel(ViewHub& hub) : m_hub(hub), m_list(new NodeList(hub, "Changes"))
    {
        constexpr int kNodeColumnWidth = 290;
        m_list->setColumnWidth(0, kNodeColumnWidth);
        m_list->setTextElideMode(Qt::ElideRight);
        m_text->setObjectName("textDiff");
        addWidget(m_list);
        addWidget(m_text);
        setSizes({600, 440});
        setFocusProxy(m_list);
        connect(&hub, &ViewHub::modelChanged, this, &ChangesPanel::fill);
        connect(m_list, &NodeList::currentItemChanged, this, [this](const QTreeWidgetItem* row) {
            if (row != nullptr && row->data(0, kLineRole).isValid())
                m_text->setFirstVisibleLine(row->data(0, kLineRole).toInt());
        });
    }

private:
    void showEvent(QShowEvent* event) override
    {
        QSplitter::showEvent(event);
        fill();
    }

    void listPasses()
    {
        if (!m_hub.reports || m_hub.reports->empty())
            return;
        QTreeWidgetItem* heading = m_list->addHeading("Passes");
        for (const PassReport& report : listed(*m_hub.reports)) {
            if (!report.changes.empty())
                m_list->addRow(
                    heading, toQt(report.pass),
                    toQt(describeExactness(report.exactness, report.condition) + "; " + summarize(report.changes)));
            for (const std::string& reason : listed(report.declined))
                m_list->addRow(heading, toQt(report.pass + " declined"), toQt(reason))
                    ->setIcon(0, badgeIcon(Severity::Warning));
            const std::vector<std::string> printed = split(trimmed(report.output), '\n');
            for (const std::string& line : listed(printed))
                m_list->addLine(heading, toQt(line));
        }
    }

    void listFindings()
    {
        for (const auto& [title, groups] : {std::pair("Findings that go", &m_hub.comparison->gone),
                                            std::pair("Findings that come", &m_hub.comparison->come)}) {
            QTreeWidgetItem* heading =
                groups->empty() ? nullptr : m_list->addHeading(QString("%1 (%2)").arg(title).arg(groups->size()));
            for (const FindingGroup& group : listed(*groups))
                m_list->addLine(heading, toQt(group.cause))->setIcon(0, badgeIcon(group.severity));
        }
    }

    /// Only while it is seen.
    void fill()
    {
        constexpr std::size_t kMostDifferences = 400;
        if (!isVisible())
            return;
        m_list->clear();
        m_text->setText({});
        listPasses();
        if (!m_hub.comparison) {
            m_list->addHeading("Nothing has changed. File > Compare shows how two models differ.");
            return;
        }
        listFindings();
        const Theme theme = Theme::current();
        const std::vector<Difference>& differences = m_hub.comparison->differences;
        QTreeWidgetItem* nodes = m_list->addHeading(toQt(summarize(m_hub.comparison->marks)));
        std::string text;
        qsizetype lineCount = 0;
        for (const Difference& difference : listed(differences, kMostDifferences)) {
            const QString name = signOf(difference.kind) + " " + toQt(difference.name());
            const QString details = toQt(join(difference.details(), ";  "));
            QTreeWidgetItem* row = difference.id == kNoNode
                                       ? m_list->addRow(nodes, name, details)
                                       : m_list->addLink(nodes, name, details, {difference.graph, difference.id});
            row->setForeground(0, theme.colorOf(difference.kind));
            row->setData(0, kLineRole, lineCount);
            const std::string part = difference.asTextDiff();
            lineCount += std::ranges::count(part, '\n');
            text += part;
        }
        if (differences.size() > kMostDifferences)
            m_list->addRow(nodes, QString("and %1 more").arg(differences.size() - kMostDifferences),
                           "\"graphmedic diff\" lists them all");
        m_text->setText(QString::fromStdString(text));
    }

    ViewHub& m_hub;
    NodeList* m_list;
    CodeEditor* m_text = new CodeEditor("The changes as text", CodeEditor::Language::Diff);
};

} // namespace

QWidget* makeChangesPanel(ViewHub& hub)
{
    return new ChangesPanel(hub);
}

} // namespace gm
