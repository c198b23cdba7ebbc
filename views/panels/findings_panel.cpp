#include "panels/findings_panel.h"

#include "panels/finding_text.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QScopedValueRollback>
#include <QSplitter>
#include <QStackedWidget>
#include <QTextBrowser>
#include <QTreeView>

namespace gm {
namespace {

QString describeRepairs(const Library& library, const FindingGroup& group)
{
    const Result<const Pass*> pass = group.repairs.empty() ? fail("") : library.findPass(group.repairs.front());
    if (!pass)
        return "No repair is on offer. The help below says what to do.";
    return QString("<b>Repair</b> (%1): %2").arg(toHtml(describeRepair(**pass, group)), toHtml((*pass)->summary));
}

} // namespace

FindingsPanel::FindingsPanel(QWidget* parent)
    : QWidget(parent), m_model(new FindingsModel(this)), m_pages(new QStackedWidget), m_list(new QTreeView),
      m_allClear(new QLabel)
{
    m_list->setObjectName("findings");
    m_list->setAccessibleName("Findings");
    m_list->setModel(m_model);
    m_list->setHeaderHidden(true);
    m_list->setUniformRowHeights(true);
    m_list->setStyleSheet("QTreeView::item { padding: 3px 0 }");
    m_allClear->setAlignment(Qt::AlignCenter);

    auto* splitter = new QSplitter;
    splitter->addWidget(m_list);
    splitter->addWidget(makeDetails());
    splitter->setSizes({500, 540});
    m_pages->addWidget(m_allClear);
    m_pages->addWidget(splitter);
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
    m_repair = new QLabel;
    m_repair->setTextFormat(Qt::RichText);
    m_repair->setWordWrap(true);

    m_buttons = {makeButton("preview", "&Preview", [this] { requestPreview(); }),
                 makeButton("apply", "&Apply", [this] { requestApply(); }),
                 makeButton("editPass", "E&dit pass", [this] {
                     if (const FindingGroup* group = repairableGroup())
                         emit editRequested(group->repairs.front(), group->rule);
                 })};
    QPushButton* newPass = makeButton("newPass", "Ne&w pass", [this] {
        if (const Finding* finding = m_model->findingAt(m_list->currentIndex()))
            emit newPassRequested(finding->check);
    });
    newPass->setToolTip("New pass from this finding");
    auto* row = new QHBoxLayout;
    for (QPushButton* button : m_buttons)
        row->addWidget(button);
    row->addWidget(newPass);
    row->addStretch();

    m_text = new QTextBrowser;
    m_text->setAccessibleName("About the finding");
    m_text->setObjectName("findingText");
    m_text->setOpenLinks(false);
    m_text->document()->setDefaultStyleSheet("p { margin: 0 0 6px 0 }");
    connect(m_text, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
        if (const Finding* finding = m_model->findingAt(m_list->currentIndex()))
            emit nodeChosen(finding->graph, link.fragment().toInt());
    });

    auto* details = new QWidget;
    auto* layout = new QVBoxLayout(details);
    layout->setContentsMargins(6, 4, 4, 0);
    layout->setSpacing(4);
    layout->addWidget(m_repair);
    layout->addLayout(row);
    layout->addWidget(m_text, 1);
    return details;
}

void FindingsPanel::setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis,
                                 std::shared_ptr<const FindingsModel::Groups> groups)
{
    const FindingGroup* current = m_model->groupAt(m_list->currentIndex());
    const std::string cause = current != nullptr ? current->cause : "";
    const QScopedValueRollback quiet(m_isQuiet, true);
    m_diagnosis = diagnosis;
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

const Finding& FindingsPanel::repairableMember(const FindingGroup& group) const
{
    return m_diagnosis->findings[*std::ranges::find_if(
        group.members, [&](int member) { return !m_diagnosis->findings[member].repairs.empty(); })];
}

void FindingsPanel::requestPreview()
{
    if (const FindingGroup* group = repairableGroup())
        emit previewRequested(repairableMember(*group));
}

void FindingsPanel::requestApply()
{
    if (const FindingGroup* group = repairableGroup())
        emit applyRequested(repairableMember(*group));
}

void FindingsPanel::showCurrent()
{
    const Finding* finding = m_model->findingAt(m_list->currentIndex());
    m_text->setHtml(
        finding != nullptr ? describeAsHtml(m_diagnosis->snapshot(), *finding, &m_diagnosis->analysis->target()) : "");
    m_repair->setText(
        finding != nullptr ? describeRepairs(*m_diagnosis->library, *m_model->groupAt(m_list->currentIndex())) : "");
    setRepairsEnabled(m_areRepairsEnabled);
}

void FindingsPanel::announceCurrent()
{
    if (const Finding* finding = m_model->findingAt(m_list->currentIndex()); finding != nullptr && !m_isQuiet)
        emit findingChosen(*finding);
}

} // namespace gm
