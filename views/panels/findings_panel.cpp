#include "panels/findings_panel.h"

#include "panels/finding_text.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QScopedValueRollback>
#include <QSplitter>
#include <QStackedWidget>
#include <QTreeView>

namespace gm {
namespace {

QString describeRepairs(const Library& library, const FindingGroup& group, const std::string* remark)
{
    const Result<const Pass*> pass = group.repairs.empty() ? fail("") : library.findPass(group.repairs.front());
    if (!pass && remark != nullptr)
        return toHtml(*remark) + ".";
    if (!pass)
        return "No repair is on offer. The help below says what to do.";
    return QString("<b>Repair</b> (%1): %2").arg(toHtml(describeRepair(**pass, group)), toHtml((*pass)->summary));
}

} // namespace

FindingsPanel::FindingsPanel(ViewHub& hub)
    : m_hub(hub), m_model(new FindingsModel(this)), m_pages(new QStackedWidget),
      m_list(named(new QTreeView, "findings", "Findings")), m_allClear(new QLabel),
      m_text(makeBrowser("findingText", "About the finding")), m_repair(makeRichLabel(""))
{
    m_list->setModel(m_model);
    m_list->setHeaderHidden(true);
    m_list->setUniformRowHeights(true);
    m_list->setStyleSheet("QTreeView::item { padding: 3px 0 }");
    m_allClear->setAlignment(Qt::AlignCenter);

    m_pages->addWidget(m_allClear);
    m_pages->addWidget(makeSplitter({m_list, 500}, {makeDetails(), 540}));
    setLayout(makeColumn({m_pages}));
    setFocusProxy(m_list);

    connect(m_list->selectionModel(), &QItemSelectionModel::currentChanged, this, [this] {
        showCurrent();
        announceCurrent();
    });
    connect(m_list, &QTreeView::clicked, this, &FindingsPanel::announceCurrent);
    connect(m_list, &QTreeView::activated, this, &FindingsPanel::announceCurrent);
}

QWidget* FindingsPanel::makeDetails()
{
    m_buttons = {makeButton("preview", "&Preview", [this] { requestRepair(EditMode::Preview); }),
                 makeButton("apply", "&Apply", [this] { requestRepair(EditMode::Apply); }),
                 makeButton("editPass", "E&dit pass", [this] {
                     if (const FindingGroup* group = repairableGroup())
                         emit editRequested(group->repairs.front(), group->rule);
                 })};
    QPushButton* newPass = makeButton("newPass", "Ne&w pass", [this] {
        if (const Finding* finding = currentFinding())
            emit newPassRequested(finding->check);
    });
    newPass->setToolTip("New pass from this finding");
    connect(m_text, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        if (const Finding* finding = currentFinding())
            emit m_hub.nodeChosen({finding->graph, link.fragment().toInt()});
    });

    QBoxLayout* column =
        makeColumn({m_repair, makeRow({m_buttons[0], m_buttons[1], m_buttons[2], newPass, nullptr}, 0), {m_text, 1}});
    column->setContentsMargins(6, 4, 4, 0);
    return widgetOf(column);
}

void FindingsPanel::setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis,
                                 std::shared_ptr<const FindingsModel::Groups> groups,
                                 std::map<std::string, std::string> remarks)
{
    const FindingGroup* current = m_model->groupAt(m_list->currentIndex());
    const std::string cause = current != nullptr ? current->cause : "";
    const QScopedValueRollback quiet(m_isQuiet, true);
    m_diagnosis = diagnosis;
    m_remarks = std::move(remarks);
    m_model->setDiagnosis(std::move(diagnosis), std::move(groups));
    if (!goToCause(cause))
        m_list->setCurrentIndex(m_model->index(0, 0));
    m_pages->setCurrentIndex(m_diagnosis->findings.empty() ? 0 : 1);
    m_allClear->setText(
        "No faults for " + toHtml(m_diagnosis->analysis->target().title) +
        ", by GraphMedic's own checks.<br>Targets says how it stands elsewhere, and Verify asks the real runtime.");
    showCurrent();
}

bool FindingsPanel::goToCause(const std::string& cause)
{
    const QModelIndex index = m_model->indexOfCause(cause);
    if (index == m_list->currentIndex())
        announceCurrent();
    else if (index.isValid())
        m_list->setCurrentIndex(index);
    return index.isValid();
}

void FindingsPanel::goToNext(int step)
{
    const QModelIndex current = m_list->currentIndex();
    const int count = m_model->rowCount();
    const int row = current.parent().isValid() ? current.parent().row() : std::max(current.row(), 0);
    if (count > 0)
        goToCause(m_model->groupAt(m_model->index((row + step + count) % count, 0))->cause);
}

void FindingsPanel::setRepairsEnabled(bool isEnabled)
{
    m_areRepairsEnabled = isEnabled;
    for (QPushButton* button : m_buttons)
        button->setEnabled(repairableGroup() != nullptr);
}

const FindingGroup* FindingsPanel::repairableGroup() const
{
    const FindingGroup* group = m_model->groupAt(m_list->currentIndex());
    return group != nullptr && !group->repairs.empty() && m_areRepairsEnabled ? group : nullptr;
}

const Finding* FindingsPanel::currentFinding() const
{
    return m_model->findingAt(m_list->currentIndex());
}

void FindingsPanel::requestRepair(EditMode mode)
{
    const auto hasRepair = [&](int member) { return !m_diagnosis->findings[member].repairs.empty(); };
    if (const FindingGroup* group = repairableGroup())
        emit m_hub.repairRequested(m_diagnosis->findings[*findIf(group->members, hasRepair)], mode);
}

void FindingsPanel::showCurrent()
{
    const Finding* finding = currentFinding();
    m_text->setHtml(
        finding != nullptr ? describeAsHtml(m_diagnosis->snapshot(), *finding, &m_diagnosis->analysis->target()) : "");
    m_repair->setText(finding != nullptr
                          ? describeRepairs(*m_diagnosis->library, *m_model->groupAt(m_list->currentIndex()),
                                            findIn(m_remarks, finding->cause))
                          : "");
    setRepairsEnabled(m_areRepairsEnabled);
}

void FindingsPanel::announceCurrent()
{
    if (const Finding* finding = currentFinding(); finding != nullptr && !m_isQuiet)
        emit m_hub.findingChosen(*finding);
}

} // namespace gm
