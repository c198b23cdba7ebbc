#pragma once

#include "model/snapshot.h"

#include <QTreeWidget>

namespace gm {

/// A tree of two columns whose rows can lead to a node.
class NodeList : public QTreeWidget {
    Q_OBJECT

public:
    explicit NodeList(const QString& name, QWidget* parent = nullptr);

    /// A null parent adds at the top.
    QTreeWidgetItem* addRow(QTreeWidgetItem* parent, const QString& name, const QString& value = {});
    /// With kNoNode, the row leads to the whole graph.
    QTreeWidgetItem* addLink(QTreeWidgetItem* parent, const QString& name, const QString& value, GraphId graph,
                             NodeId node);
    QTreeWidgetItem* addHeading(const QString& title);
    /// kNoNode for a row that leads to none.
    static NodeId nodeOf(const QTreeWidgetItem& row);

signals:
    void nodeChosen(gm::GraphId graph, gm::NodeId node);
};

} // namespace gm
