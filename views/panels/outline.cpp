#include "panels/panels.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "canvas/canvas.h"
#include "network/layer_names.h"
#include "ops/dialect.h"
#include "picture/call_tree.h"
#include "support/node_list.h"
#include "support/qt_text.h"
#include "support/theme.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace gm {
namespace {

enum Role : std::uint16_t { PartRole = Qt::UserRole + 2, FunctionRole, KeyRole, ShortFormRole };

constexpr std::size_t kMostEndpoints = 50;
/// The badge, and the margins around it and the count.
constexpr int kRoomBesideCount = 32;
/// More would push the graph itself out of sight.
constexpr std::size_t kMostOpenEndpoints = 4;
/// Qt takes longer to span a row with each that it has spanned.
constexpr std::size_t kMostSpannedRows = 200;
/// Stands for the list of those that nothing calls.
constexpr GraphId kUncalledFunctions = kNoGraph;

/// Where a name does not fit, it shows the form that keeps what sets it apart.
class DistinctNames : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        constexpr int kMargins = 8;
        QStyledItemDelegate::initStyleOption(option, index);
        for (const QString& shorter : index.data(ShortFormRole).toStringList()) {
            if (option->fontMetrics.horizontalAdvance(option->text) > option->rect.width() - kMargins)
                option->text = shorter;
        }
    }
};

struct OutlineRow {
    std::string name;
    /// Stands before the name.
    std::string title;
    NodeRef place;
    FaultCount faults;
    /// Its box or its scope.
    int part = -1;
    std::optional<GraphId> function;
    /// Empty for a row without children.
    std::string key;
};

struct OutlineContent {
    using Row = OutlineRow;

    explicit OutlineContent(const Picture& picture)
        : diagnosis(picture.diagnosis), network(picture.network), tree(picture.tree), graph(picture.graph),
          endpoints(network ? Endpoints() : Endpoints(interfaceOf(*diagnosis->analysis))), calls(*diagnosis->analysis),
          partFaults(picture.partFaults)
    {
        for (const Finding& finding : diagnosis->findings) {
            if (!isFault(finding))
                continue;
            functionFaults[finding.graph].add(finding.severity);
            if (finding.graph == graph && tree)
                nodeFaults[finding.node].add(finding.severity);
        }
    }

    std::vector<Row> rowsOfPart(int part) const { return network ? rowsOfBox(part) : rowsOfScope(part); }

    std::vector<Row> rowsOfBox(BoxId parent) const
    {
        std::vector<Row> rows;
        for (const BoxId id : (*network)[parent].members) {
            const NetworkBox& box = (*network)[id];
            const bool isInput = box.kind == NetworkBox::Kind::Input;
            if (isInput || box.kind == NetworkBox::Kind::Output)
                rows.push_back({box.title, isInput ? "Input" : "Output", box.head, partFaults[id], id});
            else
                rows.push_back({box.name, box.title, box.head, partFaults[id], id, {}, box.key});
        }
        return rows;
    }

    std::vector<Row> rowsOfScope(ScopeId scope) const
    {
        std::vector<Row> rows;
        for (const ScopeTree::Member& member : tree->membersOf(scope)) {
            if (member.node != kNoNode) {
                const FaultCount faults = valueOr(findIn(nodeFaults, member.node));
                rows.push_back({std::string(tree->shortName(member.node)), "", {graph, member.node}, faults});
            } else {
                const Scope& child = (*tree)[member.scope];
                rows.push_back({child.label, "", {}, partFaults[member.scope], member.scope, {}, child.key});
            }
        }
        return rows;
    }

    std::vector<Row> rowsOfCallees(GraphId caller) const
    {
        const Snapshot& snapshot = diagnosis->snapshot();
        std::vector<GraphId> uncalled = snapshot.graphIds();
        std::erase_if(uncalled, [&](GraphId id) { return id == kMainGraph || calls.callers[id].exists(); });
        std::vector<Row> rows;
        const std::vector<GraphId>& callees = caller == kUncalledFunctions ? uncalled : calls.callees[caller];
        for (const GraphId id : callees) {
            const std::string& name = snapshot.graphs[id]->name;
            // Only the first call of a function opens, which also ends a recursion.
            const bool opens = !calls.callees[id].empty() && calls.callers[id].graph == caller;
            const FaultCount faults = valueOr(findIn(functionFaults, id));
            rows.push_back({name, "", {id, kNoNode}, faults, -1, id, opens ? "\ncalls " + name : ""});
        }
        if (caller == kMainGraph && !uncalled.empty())
            rows.push_back({.name = "not called (" + std::to_string(uncalled.size()) + ")",
                            .function = kUncalledFunctions,
                            .key = "\nnot called"});
        return rows;
    }

    /// The boxes or scopes around the selection, outermost first.
    std::vector<int> partsAround(const CanvasLook& look) const
    {
        int part = look.selectedBox != nullptr ? look.selectedBox->part : -1;
        if (tree && part < 0 && look.selectedBox != nullptr)
            part = tree->scopeOf(look.selectedBox->node.node);
        std::vector<int> parts;
        for (; part > 0; part = network ? (*network)[part].parent : (*tree)[part].parent)
            parts.insert(parts.begin(), part);
        return parts;
    }

    std::shared_ptr<const Diagnosis> diagnosis;
    std::shared_ptr<const Network> network;
    std::shared_ptr<const ScopeTree> tree;
    GraphId graph;
    Endpoints endpoints;
    CallTree calls;
    std::vector<FaultCount> partFaults;
    std::unordered_map<NodeId, FaultCount> nodeFaults;
    std::unordered_map<GraphId, FaultCount> functionFaults;
};

/// What the canvas shows, as a list in the order of execution, with the model's inputs, outputs and functions. Rows
/// are made when their parent is expanded.
class Outline : public NodeList {
public:
    Outline(ViewHub& hub, const Canvas& canvas) : NodeList(hub, "Outline"), m_canvas(canvas)
    {
        header()->setStretchLastSection(false);
        header()->setSectionResizeMode(0, QHeaderView::Stretch);
        setColumnWidth(1, kRoomBesideCount + fontMetrics().horizontalAdvance("99+"));
        setItemDelegateForColumn(0, new DistinctNames(this));
        const auto toggled = [this](QTreeWidgetItem* item) {
            if (!m_isFilling)
                m_isExpanded[item->data(0, KeyRole).toString()] = item->isExpanded();
            if (item->childCount() == 0)
                fill(item);
        };
        connect(this, &QTreeWidget::itemExpanded, this, toggled);
        connect(this, &QTreeWidget::itemCollapsed, this, toggled);
        connect(&canvas, &Canvas::pictureChanged, this, &Outline::followPicture);
        connect(&canvas, &Canvas::nodeSelected, this, &Outline::followSelection);
    }

    QSize sizeHint() const override { return {260, 220}; }

private:
    void followPicture()
    {
        const Picture& picture = m_canvas.picture();
        if (m_canvas.isDrawing() || !picture.diagnosis)
            return;
        const std::shared_ptr<const void> subject =
            picture.network ? std::shared_ptr<const void>(picture.network) : picture.tree;
        if (std::exchange(m_subject, subject) == subject)
            return followSelection();
        Picture bare{picture.diagnosis, picture.network, picture.tree, picture.graph};
        bare.partFaults = picture.partFaults;
        m_job.start([bare](const BackgroundJob::Stop&) { return std::make_shared<const OutlineContent>(bare); },
                    [this](std::shared_ptr<const OutlineContent> content) { showContent(std::move(content)); });
    }

    void followSelection()
    {
        const CanvasLook& look = m_canvas.look();
        const Picture& picture = m_canvas.picture();
        if (!m_content || m_content->network != picture.network || m_content->tree != picture.tree ||
            look.selectedBox == nullptr)
            return;
        const QScopedValueRollback filling(m_isFilling, true);
        QTreeWidgetItem* item = m_graphHeading;
        const auto enter = [&](const std::function<bool(const QTreeWidgetItem&)>& isSought) {
            item->setExpanded(true);
            for (int row = 0; row < item->childCount(); ++row) {
                if (isSought(*item->child(row))) {
                    item = item->child(row);
                    return;
                }
            }
        };
        for (const int part : m_content->partsAround(look))
            enter([&](const QTreeWidgetItem& row) { return row.data(0, PartRole) == part; });
        if (look.selectedBox->part < 0)
            enter([&](const QTreeWidgetItem& row) { return nodeOf(row).node == look.selectedBox->node.node; });
        setCurrentItem(item);
    }

    void listEndpoints()
    {
        const GraphAnalysis& main = m_content->diagnosis->analysis->main();
        for (const auto& [title, ports] : {std::pair("Inputs", firstOutputsOf(m_content->endpoints.inputs)),
                                           std::pair("Outputs", m_content->endpoints.outputs)}) {
            if (ports.empty())
                continue;
            QTreeWidgetItem* heading = addHeading(title);
            if (ports.size() > kMostOpenEndpoints) {
                heading->setText(0, QString("%1 (%2)").arg(title).arg(ports.size()));
                heading->setExpanded(false);
            }
            std::vector<OutlineRow> rows;
            for (const Port& port : ports | std::views::take(kMostEndpoints))
                rows.push_back({tensorName(main.index, port) + "  " + toString(main.facts(port).shape),
                                "",
                                {kMainGraph, port.node}});
            addRows(heading, rows);
        }
    }

    void showContent(std::shared_ptr<const OutlineContent> content)
    {
        const QScopedValueRollback filling(m_isFilling, true);
        const int scrolled = verticalScrollBar()->value();
        clear();
        m_content = std::move(content);
        const Snapshot& snapshot = m_content->diagnosis->snapshot();
        listEndpoints();
        const std::string graph = m_content->graph == kMainGraph ? "Graph" : snapshot.graphs[m_content->graph]->name;
        m_graphHeading = addHeading(m_content->network ? "Layers" : toQt(graph));
        addRows(m_graphHeading, m_content->rowsOfPart(0));
        if (snapshot.graphIds().size() > 1)
            addRows(addHeading(toQt(rulesOf(snapshot.dialect).subgraphs)), m_content->rowsOfCallees(kMainGraph));
        verticalScrollBar()->setValue(scrolled);
        followSelection();
    }

    void fill(QTreeWidgetItem* item)
    {
        if (const QVariant function = item->data(0, FunctionRole); function.isValid())
            addRows(item, m_content->rowsOfCallees(function.toInt()));
        else if (const QVariant part = item->data(0, PartRole); part.isValid())
            addRows(item, m_content->rowsOfPart(part.toInt()));
    }

    void addRows(QTreeWidgetItem* parent, const std::vector<OutlineRow>& rows)
    {
        const QScopedValueRollback filling(m_isFilling, true);
        const std::vector<std::string> shortForms = distinctShortForms(mapped(rows, &OutlineRow::name));
        std::vector<QTreeWidgetItem*> spanned;
        std::vector<QTreeWidgetItem*> expanded;
        for (const OutlineRow& row : rows) {
            const QString text = toQt(trimmed(row.title + "  " + row.name));
            QTreeWidgetItem* item =
                row.place == NodeRef() ? addRow(parent, text) : addLink(parent, text, {}, row.place);
            if (const std::string& form = shortForms[&row - rows.data()]; !form.empty())
                item->setData(0, ShortFormRole, QStringList{toQt(trimmed(row.title + "  " + form)), toQt(form)});
            item->setData(0, row.function ? FunctionRole : PartRole, row.function.value_or(row.part));
            if (row.faults.count > 0) {
                item->setIcon(1, badgeIcon(row.faults.severity));
                item->setText(1, toQt(row.faults.text()));
            } else if (rows.size() <= kMostSpannedRows) {
                spanned.push_back(item);
            }
            if (row.key.empty())
                continue;
            const QString key = QString::fromStdString(row.key);
            item->setData(0, KeyRole, key);
            item->setChildIndicatorPolicy(QTreeWidgetItem::ShowIndicator);
            if (valueOr(findIn(m_isExpanded, key)))
                expanded.push_back(item);
        }
        // After a new row, each of these would lay out the whole list.
        for (QTreeWidgetItem* item : spanned)
            item->setFirstColumnSpanned(true);
        for (QTreeWidgetItem* item : expanded)
            item->setExpanded(true);
    }

    const Canvas& m_canvas;
    /// The network or the tree that the list is of.
    std::shared_ptr<const void> m_subject;
    std::shared_ptr<const OutlineContent> m_content;
    QTreeWidgetItem* m_graphHeading = nullptr;
    /// The user's own choices, which outlast an edit.
    std::map<QString, bool> m_isExpanded;
    bool m_isFilling = false;
    BackgroundJob m_job{this};
};

} // namespace

QWidget* makeOutline(ViewHub& hub, const Canvas& canvas)
{
    return new Outline(hub, canvas);
}

} // namespace gm
