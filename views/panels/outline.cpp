#include "panels/outline.h"

#include "analysis/endpoints.h"
#include "canvas/box_content.h"
#include "support/icons.h"
#include "support/qt_text.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QScrollBar>

namespace gm {
namespace {

constexpr int kScopeRole = Qt::UserRole + 2;
constexpr std::size_t kMostEndpoints = 50;
constexpr int kCountColumnWidth = 56;
/// More would push the graph itself out of sight.
constexpr std::size_t kMostOpenEndpoints = 8;

} // namespace

struct Outline::Content {
    /// The canvas leaves the same constants out, so that both have the same groups.
    Content(std::shared_ptr<const Diagnosis> shown, const Theme& theme)
        : diagnosis(std::move(shown)),
          tree(diagnosis->analysis->main().index, BoxContent(*diagnosis, kMainGraph, theme).inlineConstants()),
          scopeFaults(tree.countFaults(diagnosis->findings, kMainGraph)),
          endpoints(findEndpoints(*diagnosis->analysis)), nodeFaults(diagnosis->analysis->main().index.idLimit())
    {
        for (const Finding& finding : diagnosis->findings) {
            if (finding.severity == Severity::Note)
                continue;
            if (finding.graph != kMainGraph)
                functionFaults[finding.graph].add(finding.severity);
            else if (finding.node != kNoNode)
                nodeFaults[finding.node].add(finding.severity);
        }
    }

    std::shared_ptr<const Diagnosis> diagnosis;
    ScopeTree tree;
    std::vector<FaultCount> scopeFaults;
    Endpoints endpoints;
    std::vector<FaultCount> nodeFaults;
    std::map<GraphId, FaultCount> functionFaults;
};

Outline::Outline(QWidget* parent) : NodeList("Outline", parent)
{
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    setColumnWidth(1, kCountColumnWidth);
    const auto toggled = [this](QTreeWidgetItem* item) {
        const QVariant scope = item->data(0, kScopeRole);
        if (!scope.isValid())
            return;
        if (!m_isFilling)
            m_isExpanded[m_content->tree[scope.toInt()].key] = item->isExpanded();
        if (item->childCount() == 0)
            fill(item, scope.toInt());
    };
    connect(this, &QTreeWidget::itemExpanded, this, toggled);
    connect(this, &QTreeWidget::itemCollapsed, this, toggled);
}

void Outline::setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis)
{
    m_job.start([diagnosis = std::move(diagnosis), theme = Theme::current()](
                    const BackgroundJob::Stop&) { return std::make_shared<const Content>(diagnosis, theme); },
                [this](std::shared_ptr<const Content> content) { showContent(std::move(content)); });
}

void Outline::markFaults(QTreeWidgetItem* item, FaultCount faults) const
{
    if (faults.count == 0)
        return;
    item->setIcon(1, badgeIcon(faults.severity));
    item->setText(1, faults.count > 99 ? "99+" : QString::number(faults.count));
}

void Outline::showContent(std::shared_ptr<const Content> content)
{
    const int scrolled = verticalScrollBar()->value();
    clear();
    m_content = std::move(content);
    const Analysis& analysis = *m_content->diagnosis->analysis;
    for (const auto& [title, ports] : {std::pair("Inputs", firstOutputsOf(m_content->endpoints.inputs)),
                                       std::pair("Outputs", m_content->endpoints.outputs)}) {
        QTreeWidgetItem* heading = ports.empty() ? nullptr : addHeading(title);
        if (ports.size() > kMostOpenEndpoints) {
            heading->setText(0, QString("%1 (%2)").arg(title).arg(ports.size()));
            heading->setExpanded(false);
        }
        for (const Port& port : std::span(ports).first(std::min(ports.size(), kMostEndpoints))) {
            const std::string text =
                tensorName(analysis.main().index, port) + "  " + toString(analysis.main().facts(port).shape);
            addLink(heading, toQt(text), {}, kMainGraph, port.node)->setFirstColumnSpanned(true);
        }
    }
    fill(addHeading("Graph"), kRootScope);
    const std::vector<GraphId> graphs = analysis.snapshot().graphIds();
    QTreeWidgetItem* functions =
        graphs.size() > 1 ? addHeading(analysis.ops().isIr() ? "Bodies" : "Functions") : nullptr;
    for (const GraphId id : std::span(graphs).subspan(1)) {
        QTreeWidgetItem* item = addLink(functions, toQt(analysis.snapshot().graphs[id]->name), {}, id, kNoNode);
        if (const auto faults = m_content->functionFaults.find(id); faults != m_content->functionFaults.end())
            markFaults(item, faults->second);
    }
    verticalScrollBar()->setValue(scrolled);
}

void Outline::fill(QTreeWidgetItem* item, ScopeId scope)
{
    const QScopedValueRollback filling(m_isFilling, true);
    const ScopeTree& tree = m_content->tree;
    bool hasShownFault = false;
    for (const ScopeId child : tree[scope].children) {
        QTreeWidgetItem* row = addRow(item, toQt(tree[child].label));
        row->setData(0, kScopeRole, child);
        row->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
        markFaults(row, m_content->scopeFaults[child]);
        const bool leadsToFirstFault = scope == kRootScope && !hasShownFault && m_content->scopeFaults[child].count > 0;
        hasShownFault = hasShownFault || leadsToFirstFault;
        const auto chosen = m_isExpanded.find(tree[child].key);
        row->setExpanded(chosen != m_isExpanded.end() ? chosen->second : leadsToFirstFault);
    }
    for (const NodeId node : tree[scope].nodes)
        markFaults(addLink(item, toQt(tree.shortName(node)), {}, kMainGraph, node), m_content->nodeFaults[node]);
}

} // namespace gm
