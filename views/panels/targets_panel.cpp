#include "panels/targets_panel.h"

#include "formats/origin.h"
#include "support/qt_text.h"
#include "support/theme.h"

#include <QHeaderView>

namespace gm {

TargetsPanel::TargetsPanel(QWidget* parent) : QTreeWidget(parent)
{
    setObjectName("targets");
    setAccessibleName("Targets");
    setColumnCount(2);
    setHeaderHidden(true);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    const auto choose = [this](QTreeWidgetItem* item) {
        emit targetChosen(TargetPtr(m_verdicts[indexOfTopLevelItem(item)].target));
    };
    connect(this, &QTreeWidget::itemClicked, this, choose);
    connect(this, &QTreeWidget::itemActivated, this, choose);
}

void TargetsPanel::forget()
{
    m_job.cancel();
    for (int row = 0; row < topLevelItemCount(); ++row) {
        topLevelItem(row)->setText(0, "…  " + toQt(m_verdicts[row].target->title));
        topLevelItem(row)->setText(1, "checking");
        for (const int column : {0, 1}) {
            topLevelItem(row)->setToolTip(column, {});
            topLevelItem(row)->setForeground(column, Theme::current().faintText);
        }
    }
}

void TargetsPanel::showVerdicts(std::shared_ptr<const Diagnosis> diagnosis, std::vector<Verdict> verdicts)
{
    m_diagnosis = std::move(diagnosis);
    m_verdicts = std::move(verdicts);
    clear();
    for (int row = 0; row < std::ssize(m_verdicts); ++row) {
        addTopLevelItem(new QTreeWidgetItem);
        showRow(row, outlookOf(m_verdicts[row]));
        if (m_verdicts[row].target->name == m_diagnosis->analysis->target().name)
            setCurrentItem(topLevelItem(row));
    }
    if (!isTooLargeToTry(m_diagnosis->snapshot()))
        tryRepairsFrom(0);
}

void TargetsPanel::showRow(int row, const Outlook& outlook)
{
    const Theme theme = Theme::current();
    const QColor bad = theme.colorOf(Severity::Error);
    // In the order of Outlook::Kind.
    const std::array<std::pair<const char*, QColor>, 6> marks{{{"✓", theme.colorOf(ChangeKind::Added)},
                                                               {"●", theme.accent},
                                                               {"◐", theme.colorOf(Severity::Warning)},
                                                               {"?", theme.colorOf(Severity::Warning)},
                                                               {"✗", bad},
                                                               {"✗", bad}}};
    const auto& [mark, color] = marks.at(static_cast<std::size_t>(outlook.kind));
    const Target& target = *outlook.target;
    QTreeWidgetItem* item = topLevelItem(row);
    item->setText(0, mark + toQt("  " + target.title));
    item->setText(1, toQt(outlook.text()));
    item->setForeground(0, theme.text);
    item->setForeground(1, color);
    for (const int column : {0, 1})
        item->setToolTip(column, asToolTip(toQt(target.title + ": " + outlook.text()) + "\n" + toQt(target.caveat)));
}

void TargetsPanel::tryRepairsFrom(int row)
{
    while (row < std::ssize(m_verdicts) && m_verdicts[row].firstError.empty())
        ++row;
    if (row == std::ssize(m_verdicts))
        return;
    m_job.start([model = m_diagnosis, verdict = m_verdicts[row]](
                    const BackgroundJob::Stop& stop) { return outlookOf(*model, verdict, {.stop = &stop}); },
                [this, row](const Outlook& outlook) {
                    showRow(row, outlook);
                    tryRepairsFrom(row + 1);
                });
}

} // namespace gm
