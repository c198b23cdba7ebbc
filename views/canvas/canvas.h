#pragma once

#include "canvas/compose.h"
#include "canvas/items.h"
#include "layout/layout_client.h"
#include "support/background_job.h"

#include <QGraphicsView>

namespace gm {

/// Draws one graph of a model, with scopes that open in place.
class Canvas : public QGraphicsView {
    Q_OBJECT

public:
    explicit Canvas(QWidget* parent = nullptr);
    ~Canvas() override;

    /// Forgets the open scopes and the place, for another model.
    void reset();
    /// Keeps the user's place. `changes` are marked.
    void setModel(std::shared_ptr<const Diagnosis> diagnosis, std::vector<Change> changes = {});
    /// Opens the scopes around the node and brings it into view; with kNoNode, shows the whole graph.
    void reveal(GraphId graph, NodeId node, const std::vector<NodeId>& chain = {});
    void closeAllScopes();
    void fit();
    void zoomBy(double factor);

    GraphId graph() const { return m_graph; }
    const Drawing& drawing() const { return m_drawing; }
    bool isDrawing() const { return m_job.isRunning(); }

signals:
    void nodeSelected(gm::GraphId graph, gm::NodeId node);
    /// By a double click or Enter.
    void nodeActivated(gm::GraphId graph, gm::NodeId node);
    void drawingChanged();

protected:
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    /// QFrame has a Box too.
    using Box = gm::Box;
    enum class Place : std::uint8_t { Keep, Selection, Whole };

    void redraw(Place place);
    void showDrawing(Drawing drawing);
    void goToPlace();
    const Box* findBox(NodeId node, const std::string& scopeKey) const;
    const BoxItem* boxAt(QPoint position) const;
    const Box* anchorBox() const;
    void select(const Box* box, NodeId node);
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
    QGraphicsScene m_scene;
    LayoutClient m_layouts;
    BackgroundJob m_job;
};

} // namespace gm
