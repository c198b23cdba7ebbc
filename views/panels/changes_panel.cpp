#include "panels/changes_panel.h"

#include "pipeline/pipeline.h"
#include "support/qt_text.h"
#include "support/theme.h"

namespace gm {

ChangesPanel::ChangesPanel(QWidget* parent) : NodeList("Changes", parent)
{
    constexpr int kNameColumnWidth = 420;
    setColumnWidth(0, kNameColumnWidth);
}

void ChangesPanel::showChanges(const Snapshot& before, const Snapshot& after, const std::vector<PassReport>& reports)
{
    constexpr std::size_t kMostListed = 1000;
    clear();
    QTreeWidgetItem* passes = reports.empty() ? nullptr : addHeading("Passes");
    for (const PassReport& report : reports) {
        if (!report.changes.empty())
            addRow(passes, toQt(report.pass),
                   toQt(describeExactness(report.exactness, report.condition) + "; " + summarize(report.changes)));
        for (const std::string& reason :
             std::span(report.declined).first(std::min(report.declined.size(), kMostListed)))
            addRow(passes, toQt(report.pass + " declined"), toQt(reason))->setIcon(0, badgeIcon(Severity::Warning));
    }
    const Theme theme = Theme::current();
    const std::vector<Change> changes = changesBetween(before, after);
    QTreeWidgetItem* nodes = addHeading(toQt(summarize(changes)));
    for (const Change& change : std::span(changes).first(std::min(changes.size(), kMostListed))) {
        const QString name = QString("+−~").at(static_cast<int>(change.kind)) + (" " + toQt(change.name));
        const QString details = toQt(join(describe(change, before, after), ";  "));
        QTreeWidgetItem* row = change.kind == ChangeKind::Removed
                                   ? addRow(nodes, name, details)
                                   : addLink(nodes, name, details, change.graph, change.node);
        row->setForeground(0, theme.colorOf(change.kind));
    }
    if (changes.size() > kMostListed)
        addRow(nodes, QString("and %1 more").arg(changes.size() - kMostListed));
}

} // namespace gm
