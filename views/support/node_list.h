#pragma once

#include "support/view_hub.h"

#include <QTreeWidget>

namespace gm {

/// A tree of two columns whose rows can lead to a node.
class NodeList : public QTreeWidget {

public:
    NodeList(ViewHub& hub, const QString& name);

    /// A null parent adds at the top.
    QTreeWidgetItem* addRow(QTreeWidgetItem* parent, const QString& name, const QString& value = {});
    /// With kNoNode, the row leads to the whole graph.
    QTreeWidgetItem* addLink(QTreeWidgetItem* parent, const QString& name, const QString& value, NodeRef node);
    /// Across both columns.
    QTreeWidgetItem* addLine(QTreeWidgetItem* parent, const QString& text);
    QTreeWidgetItem* addHeading(const QString& title);
    static NodeRef nodeOf(const QTreeWidgetItem& row) { return row.data(0, Qt::UserRole).value<NodeRef>(); }
};

} // namespace gm
