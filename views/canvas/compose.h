#pragma once

#include "canvas/drawing.h"
#include "layout/layout_client.h"
#include "picture/shared_network.h"
#include "support/theme.h"

namespace gm {

/// A way to see one node's part of a graph.
struct Lens {
    /// A trace dims all else, and a neighbourhood leaves it out.
    enum class Kind : std::uint8_t { None, Inputs, Outputs, Neighbourhood };

    Kind kind = Kind::None;
    NodeId node = kNoNode;
    GraphId graph = kMainGraph;

    friend bool operator==(const Lens&, const Lens&) = default;
};

struct DrawingRequest {
    std::shared_ptr<const Diagnosis> diagnosis;
    /// Of the same diagnosis. Without one, the view is Ops.
    std::shared_ptr<const SharedNetwork> network;
    View view = View::Network;
    /// Whether Ops takes over if the network shows nothing of the node to reveal, or of the model.
    bool mayLeaveNetwork = false;
    /// Ops takes over unless the network shows this plainly.
    std::optional<Finding> fault;
    /// Of the node to reveal, and the one that Ops draws.
    GraphId graph = kMainGraph;
    /// By graph, and under kNoGraph those of the network. Where there are none, what fits is opened.
    std::map<GraphId, std::set<std::string>> openScopes;
    /// The scopes around this node are opened too.
    NodeId reveal = kNoNode;
    std::vector<Change> changes;
    Lens lens;
    Theme theme;
};

struct DrawingBasis;

/// Makes drawings, one at a time, and keeps what the next may need again. Slow, so it is for workers.
class DrawingComposer {
public:
    explicit DrawingComposer(std::unique_ptr<LayoutClient> layouts = std::make_unique<LayoutClient>())
        : m_layouts(std::move(layouts))
    {
    }

    Drawing draw(const DrawingRequest& request, const std::atomic<bool>& stop);

private:
    std::unique_ptr<LayoutClient> m_layouts;
    std::shared_ptr<const DrawingBasis> m_basis;
};

} // namespace gm
