#pragma once

#include "canvas/drawing.h"
#include "support/theme.h"

namespace gm {

/// What sets parts of a drawing apart for the moment.
struct CanvasLook {
    Theme theme;
    const Box* selectedBox = nullptr;
    const Wire* selectedWire = nullptr;
    /// Of the selection and the chain.
    GraphId graph = kMainGraph;
    /// The one that the inspector shows, and all that an edit would take.
    NodeId selectedNode = kNoNode;
    std::set<NodeId> selection;
    /// The nodes from the cause of the current finding to its symptom.
    std::set<NodeId> chain;
    /// By position among the boxes: a colour that lights it up. Shorter if the rest have none.
    std::vector<QColor> glows;
    /// Whether a drawing that is seen from afar gets titles that can be read.
    bool hasFarTitles = true;
};

/// Serves the screen, the minimap and exports. Far out, it paints plain boxes with their titles alone.
void paintDrawing(QPainter& painter, const Drawing& drawing, const CanvasLook& look, const QRectF& visible);

QColor colorOf(const Box& box, const Theme& theme);
QRectF rowRect(const Box& box, int row);

} // namespace gm
