#include "support/node_list.h"

#include "support/qt_text.h"
#include "support/widgets.h"

namespace gm {

NodeList::NodeList(ViewHub& hub, const QString& name)
{
    named(this, name.toLower(), name);
    setColumnCount(2);
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setIndentation(14);
    setTextElideMode(Qt::ElideMiddle);
    setFrameShape(QFrame::NoFrame);
    const auto follow = [&hub](const QTreeWidgetItem* item) {
        // Later, since whoever listens may refill this list.
        if (item->data(0, Qt::UserRole).isValid())
            QMetaObject::invokeMethod(
                &hub, [&hub, node = nodeOf(*item)] { emit hub.nodeChosen(node); }, Qt::QueuedConnection);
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

QTreeWidgetItem* NodeList::addLink(QTreeWidgetItem* parent, const QString& name, const QString& value, NodeRef node)
{
    QTreeWidgetItem* item = addRow(parent, name, value);
    item->setData(0, Qt::UserRole, QVariant::fromValue(node));
    return item;
}

QTreeWidgetItem* NodeList::addLine(QTreeWidgetItem* parent, const QString& text)
{
    QTreeWidgetItem* item = addRow(parent, text);
    item->setFirstColumnSpanned(true);
    return item;
}

QTreeWidgetItem* NodeList::addHeading(const QString& title)
{
    QTreeWidgetItem* item = addLine(nullptr, title);
    QFont bold = font();
    bold.setBold(true);
    item->setFont(0, bold);
    item->setExpanded(true);
    return item;
}

} // namespace gm
