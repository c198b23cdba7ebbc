#pragma once

#include "support/view_hub.h"

#include <QWidget>

class QLabel;
class QTabWidget;

namespace gm {

class Canvas;

/// All that is known of one node, and the ways to edit it. While none is selected, it is about the model.
class Inspector : public QWidget {
public:
    Inspector(ViewHub& hub, const Canvas& canvas);

    void showNode(NodeRef node);
    /// Under Values, whenever that node is selected.
    void showCompared(ComparedTensors compared);
    /// Puts the cursor in the node's name.
    void startEditing();
    QSize sizeHint() const override { return {310, 420}; }

private:
    void refresh();

    ViewHub& m_hub;
    NodeRef m_node;
    QLabel* m_title;
    QTabWidget* m_pages;
    QWidget* m_form;
    QWidget* m_values;
};

} // namespace gm
