#include "panels/targets_panel.h"

#include "support/qt_text.h"
#include "support/theme.h"

#include <QHeaderView>

namespace gm {

TargetsPanel::TargetsPanel(ViewHub& hub) : NodeList(hub, "Targets")
{
    setRootIsDecorated(false);
    setTextElideMode(Qt::ElideRight);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    const auto choose = [this](QTreeWidgetItem* item) {
        emit targetChosen(TargetPtr(m_statuses[indexOfTopLevelItem(item)].target));
    };
    connect(this, &QTreeWidget::itemClicked, this, choose);
    connect(this, &QTreeWidget::itemActivated, this, choose);
}

void TargetsPanel::showPending(const Diagnosis& diagnosis)
{
    m_job.cancel();
    m_statuses = mapped(targetsThatRead(diagnosis.snapshot(), *diagnosis.library),
                        [](const TargetPtr& target) { return TargetStatus{target}; });
    listTargets(diagnosis.analysis->target());
}

void TargetsPanel::listTargets(const Target& chosen)
{
    clear();
    for (const TargetStatus& status : m_statuses) {
        auto* item = new QTreeWidgetItem(this, {"…  " + toQt(status.target->title), "checking"});
        for (const int column : {0, 1})
            item->setForeground(column, Theme::current().faintText);
        if (status.target->name == chosen.name)
            setCurrentItem(item);
    }
}

void TargetsPanel::showStatuses(std::shared_ptr<const Diagnosis> diagnosis, std::vector<TargetStatus> statuses)
{
    m_job.cancel();
    m_diagnosis = std::move(diagnosis);
    m_statuses = std::move(statuses);
    listTargets(m_diagnosis->analysis->target());
    for (int row = 0; row < std::ssize(m_statuses); ++row)
        showRow(row, m_statuses[row]);
    if (!isTooLargeToTry(m_diagnosis->snapshot()))
        tryRepairsFrom(0);
}

void TargetsPanel::showRow(int row, const TargetStatus& status)
{
    const Theme theme = Theme::current();
    const QColor bad = theme.colorOf(Severity::Error);
    // In the order of TargetStatus::Kind.
    const std::array<std::pair<const char*, QColor>, 7> marks{{{"✓", theme.colorOf(ChangeKind::Added)},
                                                               {"●", theme.accent},
                                                               {"◐", theme.colorOf(Severity::Warning)},
                                                               {"◐", theme.colorOf(Severity::Warning)},
                                                               {"?", theme.colorOf(Severity::Warning)},
                                                               {"✗", bad},
                                                               {"✗", bad}}};
    const auto& [mark, color] = marks.at(static_cast<std::size_t>(status.kind));
    const Target& target = *status.target;
    QTreeWidgetItem* item = topLevelItem(row);
    item->setText(0, mark + toQt("  " + target.title));
    item->setText(1, toQt(status.text()));
    item->setForeground(0, theme.text);
    item->setForeground(1, color);
    for (const int column : {0, 1})
        item->setToolTip(column, asToolTip(toQt(target.title + ": " + status.text()) + "\n" + toQt(target.caveat)));
}

void TargetsPanel::tryRepairsFrom(int row)
{
    while (row < std::ssize(m_statuses) && m_statuses[row].kind == TargetStatus::Kind::Loads)
        ++row;
    if (row == std::ssize(m_statuses))
        return;
    m_job.start([model = m_diagnosis, first = m_statuses[row]](
                    const BackgroundJob::Stop& stop) { return afterTrial(*model, first, {.stop = &stop}); },
                [this, row](const TargetStatus& status) {
                    showRow(row, status);
                    tryRepairsFrom(row + 1);
                });
}

} // namespace gm
