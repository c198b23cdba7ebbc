#pragma once

#include "canvas/painting.h"
#include "picture/picture_maker.h"
#include "support/background_job.h"

#include <QGraphicsView>

namespace gm {

class Minimap;

/// Draws the network of a model or one of its graphs, with scopes that open in place. The scene only holds the room:
/// items would take longer to make than the whole picture takes to paint. canvas_input.cpp has the mouse and the keys.
class Canvas : public QGraphicsView {
    Q_OBJECT

public:
    /// QFrame has a Box too.
    using Box = gm::Box;

    explicit Canvas(const char* name);

    /// Forgets the open scopes and the place, for another model.
    void reset();
    /// Keeps the user's place. `changes` are marked.
    void setModel(std::shared_ptr<const Diagnosis> diagnosis, std::shared_ptr<const SharedNetwork> network,
                  std::vector<Change> changes);
    /// Opens the scopes around the node and brings it into view; with kNoNode, shows the whole graph. What the network
    /// leaves aside is shown in Ops.
    void reveal(GraphId graph, NodeId node, const std::vector<NodeId>& chain = {});
    /// Brings the node into sight with as little movement as it takes, and leaves the selection alone.
    void seek(NodeRef node);
    /// Adds those that lie in the graph of the selection.
    void selectAlso(const std::vector<NodeRef>& nodes);
    /// Keeps the selection.
    void setView(View view);
    /// Goes over to Ops unless the network shows the fault plainly.
    void chooseViewFor(const Finding& fault);
    void setOpenScopes(std::set<std::string> keys);
    void openAll();
    /// Opens or closes the scope.
    void toggle(const std::string& key);
    /// Lights up the boxes of these nodes. Of several colours for one box, the last holds.
    void setGlows(std::vector<std::pair<NodeRef, QColor>> glows);
    void setGlows(const std::vector<NodeRef>& nodes, const QColor& color);
    /// Shades what the host runs, and marks the wires that cross. A box with nodes of both sides is the target's.
    /// Faults are not marked meanwhile, since the parts have none.
    void setSides(std::vector<std::pair<NodeRef, RunsIn>> sides);
    /// Is about the selected node.
    void setLens(Lens::Kind kind);
    void fit() { fitRect(boundsOf(m_picture)); }
    void fitScope(const std::string& key);
    void zoomBy(double factor);
    void lookAt(QPointF scenePosition, std::optional<double> zoom = std::nullopt);

    View view() const { return m_request.view; }
    /// That of the selection, which is also the one that Ops draws.
    GraphId graph() const { return m_look.graph; }
    NodeRef selected() const { return {m_look.graph, m_look.selectedNode}; }
    const Picture& picture() const { return m_picture; }
    /// Null until a model is set.
    const std::shared_ptr<const Diagnosis>& diagnosis() const { return m_request.diagnosis; }
    const std::shared_ptr<const SharedNetwork>& network() const { return m_request.network; }
    const CanvasLook& look() const { return m_look; }
    const Theme& theme() const { return m_look.theme; }
    Lens::Kind lens() const { return m_request.lens.kind; }
    QRectF visibleRect() const { return mapToScene(viewport()->rect()).boundingRect(); }
    Minimap& minimap() { return *m_minimap; }
    bool isDrawing() const { return m_job.isRunning(); }

signals:
    void nodeSelected(gm::NodeRef node);
    /// By a double click or Enter.
    void nodeActivated(gm::NodeRef node);
    /// An edge was dragged to another node, which should feed it from now on.
    void rewired(gm::Use edge, gm::NodeId source);
    void pictureChanged();
    /// It was panned or zoomed.
    void moved();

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
    void showPicture(Picture picture);
    bool hasGraph(GraphId graph) const { return diagnosis() && gm::hasGraph(diagnosis()->snapshot(), graph); }
    std::set<std::string>& openScopes() { return m_request.openScopes[view() == View::Network ? kNoGraph : graph()]; }
    void goToPlace();
    void bringIntoSight(const QRectF& rect);
    void centerNear(QPointF wanted);
    QPointF startOf(const QRectF& part) const;
    double zoomToFit(const QRectF& rect) const;
    void fitRect(const QRectF& rect) { lookAt(rect.center(), zoomToFit(rect)); }
    void noteMove();
    /// Also for a new picture, or new colours.
    void placeGlows();
    const Box* boxAt(QPoint position) const;
    const Wire* wireAt(QPoint position) const;
    const Box* anchorBox() const;
    void select(const Box* box, NodeRef node, bool adds = false);
    void selectTowards(QPointF direction);
    void activate(const Box& box);

    PictureRequest m_request;
    std::string m_selectedScope;
    /// What the next picture brings into sight.
    struct {
        NodeRef node;
        std::string scopeKey;
    } m_sought;
    /// Holds until the user moves the view, so that it survives a resize and a redraw that overtakes another.
    Place m_place = Place::Whole;
    std::vector<std::pair<NodeRef, QColor>> m_glows;
    std::vector<std::pair<NodeRef, RunsIn>> m_sides;
    Picture m_picture;
    CanvasLook m_look;
    /// Where the selected wire was taken, and where its loose end is while it is dragged.
    std::optional<QPoint> m_grip;
    std::optional<QPointF> m_looseEnd;
    QGraphicsScene m_scene;
    Minimap* m_minimap;
    PictureMaker m_maker;
    BackgroundJob m_job{this, BackgroundJob::Order::OneAtATime};
};

} // namespace gm
