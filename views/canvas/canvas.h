#pragma once

#include "canvas/compose.h"
#include "canvas/painting.h"
#include "support/background_job.h"

#include <QGraphicsView>

namespace gm {

class Minimap;

/// Draws one graph of a model, with scopes that open in place. The scene only holds the room: items would take longer
/// to make than the whole drawing takes to paint. canvas_input.cpp has the mouse and the keys.
class Canvas : public QGraphicsView {
    Q_OBJECT

public:
    /// QFrame has a Box too.
    using Box = gm::Box;

    explicit Canvas(QWidget* parent = nullptr);
    ~Canvas() override;

    /// Forgets the open scopes and the place, for another model.
    void reset();
    /// Keeps the user's place. `changes` are marked.
    void setModel(std::shared_ptr<const Diagnosis> diagnosis, std::vector<Change> changes = {});
    /// Opens the scopes around the node and brings it into view; with kNoNode, shows the whole graph.
    void reveal(GraphId graph, NodeId node, const std::vector<NodeId>& chain = {});
    void setOpenScopes(std::set<std::string> keys);
    /// Is about the selected node.
    void setLens(Lens::Kind kind);
    void fit();
    void fitScope(const std::string& key);
    void zoomBy(double factor);
    void lookAt(QPointF scenePosition);

    GraphId graph() const { return m_graph; }
    const Drawing& drawing() const { return m_drawing; }
    /// Null until a model is set.
    const std::shared_ptr<const Diagnosis>& diagnosis() const { return m_request.diagnosis; }
    const CanvasLook& look() const { return m_look; }
    const Theme& theme() const { return m_look.theme; }
    Lens::Kind lens() const { return m_request.lens.kind; }
    QRectF visibleRect() const { return mapToScene(viewport()->rect()).boundingRect(); }
    Minimap& minimap() { return *m_minimap; }
    bool isDrawing() const { return m_job.isRunning(); }

signals:
    void nodeSelected(gm::GraphId graph, gm::NodeId node);
    /// By a double click or Enter.
    void nodeActivated(gm::GraphId graph, gm::NodeId node);
    /// An edge was dragged to another node, which should feed it from now on.
    void rewired(gm::Use edge, gm::NodeId source);
    void drawingChanged();

protected:
    void drawBackground(QPainter* painter, const QRectF& rect) override;
    void scrollContentsBy(int dx, int dy) override;
    bool viewportEvent(QEvent* event) override;
    void changeEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    enum class Place : std::uint8_t { Keep, Selection, Whole };

    void redraw(Place place);
    void showDrawing(Drawing drawing);
    void goToPlace();
    void fitRect(const QRectF& rect);
    const Box* findBox(NodeId node, const std::string& scopeKey) const;
    const Box* boxAt(QPoint position) const;
    const Wire* wireAt(QPoint position) const;
    const Box* anchorBox() const;
    void select(const Box* box, NodeId node, bool adds = false);
    void selectTowards(QPointF direction);
    void activate(const Box& box);

    DrawingRequest m_request;
    GraphId m_graph = kMainGraph;
    std::map<GraphId, std::set<std::string>> m_openScopes;
    std::string m_selectedScope;
    /// Holds until the user moves the view, so that it survives a resize and a redraw that overtakes another.
    Place m_place = Place::Whole;
    Drawing m_drawing;
    CanvasLook m_look;
    /// Where the selected wire was taken, and where its loose end is while it is dragged.
    std::optional<QPoint> m_grip;
    std::optional<QPointF> m_looseEnd;
    QGraphicsScene m_scene;
    Minimap* m_minimap;
    DrawingComposer m_composer;
    BackgroundJob m_job{BackgroundJob::Order::OneAtATime};
};

} // namespace gm
