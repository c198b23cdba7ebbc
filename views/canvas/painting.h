#pragma once

#include "base/result.h"
#include "picture/picture.h"
#include "support/theme.h"

#include <QPainterPath>

namespace gm {

inline QPointF toQt(Point point)
{
    return {point.x, point.y};
}

inline QRectF toQt(const Rect& rect)
{
    return {rect.corner.x, rect.corner.y, rect.size.width, rect.size.height};
}

inline QRectF boundsOf(const Picture& picture)
{
    return toQt(Rect{{}, picture.size});
}

inline QRectF grown(const QRectF& rect, double margin)
{
    return rect.adjusted(-margin, -margin, margin, margin);
}

enum class RunsIn : std::uint8_t { Host, Target };

/// What sets parts of a picture apart for the moment.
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
    /// The same for a split: where the box runs. Nothing for one that any part may have.
    std::vector<std::optional<RunsIn>> sides;
    /// Whether a picture that is seen from afar gets titles that can be read.
    bool hasFarTitles = true;
};

/// Serves the screen, the minimap and exports. Far out, it paints plain boxes with their titles alone.
void paintPicture(QPainter& painter, const Picture& picture, const CanvasLook& look, const QRectF& visible);
/// Titles at a size that can be read, whatever the zoom: inside its box where one fits, and else as many as find room.
void paintFarTitles(QPainter& painter, const Picture& picture, const Theme& theme);

/// The whole picture, with the scopes open that are open on the screen.
std::string pictureAsSvg(const Picture& picture, const Theme& theme);
Result<std::string> pictureAsPng(const Picture& picture, const Theme& theme);

QPainterPath pathOf(const Wire& wire);
QRectF rowRect(const Box& box, int row);

} // namespace gm
