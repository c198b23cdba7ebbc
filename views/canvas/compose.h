#pragma once

#include "canvas/drawing.h"
#include "layout/layout_client.h"
#include "pipeline/pipeline.h"
#include "support/theme.h"

namespace gm {

/// A way to see one node's part of a graph.
struct Lens {
    /// A trace dims all else, and a neighbourhood leaves it out.
    enum class Kind : std::uint8_t { None, Inputs, Outputs, Neighbourhood };

    Kind kind = Kind::None;
    NodeId node = kNoNode;

    friend bool operator==(const Lens&, const Lens&) = default;
};

struct DrawingRequest {
    std::shared_ptr<const Diagnosis> diagnosis;
    GraphId graph = kMainGraph;
    std::set<std::string> openScopes;
    /// The scopes around this node are opened too.
    NodeId reveal = kNoNode;
    /// Opens scopes for as long as the picture stays small.
    bool opensWhatFits = false;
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

    /// Lays out each open scope by itself, innermost first.
    Drawing draw(const DrawingRequest& request, const std::atomic<bool>& stop);

private:
    std::unique_ptr<LayoutClient> m_layouts;
    std::shared_ptr<const DrawingBasis> m_basis;
};

} // namespace gm
