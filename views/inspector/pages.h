#pragma once

// The parts of the inspector.

#include "inspector/shown_node.h"
#include "support/view_hub.h"

#include <QWidget>

namespace gm {

class Canvas;

/// The widget of each page is one of these too.
class NodePage {
public:
    virtual ~NodePage() = default;
    virtual void showNode(const ShownNode& shown) = 0;
};

QWidget* makeFactsPage(ViewHub& hub);
QWidget* makeFormPage(ViewHub& hub);
QWidget* makeSourcePage(ViewHub& hub);
QWidget* makeValuesPage(ViewHub& hub);
/// Sums up what is selected on the canvas, or else the model: parameters, bytes and multiply-adds. For a layer it also
/// links to its ops and weights.
QWidget* makePartSummary(ViewHub& hub, const Canvas& canvas);

} // namespace gm
