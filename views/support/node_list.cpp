#include "support/node_list.h"

#include "support/qt_text.h"

#include <QHeaderView>

namespace gm {
namespace {

constexpr int kGraphRole = Qt::UserRole;
constexpr int kNodeRole = Qt::UserRole + 1;

} // namespace

NodeList::NodeList(const QString& name, QWidget* parent) : QTreeWidget(parent)
{
    setObjectName(name.toLower());
    setAccessibleName(name);
    setColumnCount(2);
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setIndentation(14);
    setTextElideMode(Qt::ElideMiddle);
    setFrameShape(QFrame::NoFrame);
    const auto follow = [this](const QTreeWidgetItem* item) {
        if (!item->data(0, kGraphRole).isValid())
            return;
        // Later, since whoever listens may refill this list.
        QMetaObject::invokeMethod(
            this,
            [this, graph = item->data(0, kGraphRole).toInt(), node = item->data(0, kNodeRole).toInt()] {
                emit nodeChosen(graph, node);
            },
            Qt::QueuedConnection);
    };
    connect(this, &QTreeWidget::itemClicked, this, follow);
    connect(this, &QTreeWidget::itemActivated, this, follow);
}

QTreeWidgetItem* NodeList::addRow(QTreeWidgetItem* parent, const QString& name, const QString& value)
{
    auto* item = new QTreeWidgetItem(parent != nullptr ? parent : invisibleRootItem(), {name, value});
    for (const int column : {0, 1})
        item->setToolTip(column, asToolTip(value.isEmpty() ? name : name + "\n" + value));
    return item;
}

QTreeWidgetItem* NodeList::addLink(QTreeWidgetItem* parent, const QString& name, const QString& value, GraphId graph,
                                   NodeId node)
{
    QTreeWidgetItem* item = addRow(parent, name, value);
    item->setData(0, kGraphRole, graph);
    item->setData(0, kNodeRole, node);
    return item;
}

NodeId NodeList::nodeOf(const QTreeWidgetItem& row)
{
    return row.data(0, kNodeRole).isValid() ? row.data(0, kNodeRole).toInt() : kNoNode;
}

QTreeWidgetItem* NodeList::addHeading(const QString& title)
{
    QTreeWidgetItem* item = addRow(nullptr, title);
    QFont bold = font();
    bold.setBold(true);
    item->setFont(0, bold);
    item->setFirstColumnSpanned(true);
    item->setExpanded(true);
    return item;
}

} // namespace gm
