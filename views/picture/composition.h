#pragma once

#include "picture/picture_request.h"

namespace gm {

struct OpsBasis;

/// One edge of the model, on its way into a wire.
struct Edge {
    /// What a stub for either end stands for: a node in Ops, and a box of the network in Network.
    int source = 0;
    int target = 0;
    /// Tells the tensors of one source apart.
    int port = 0;
    /// Null for a control edge.
    const TensorFacts* facts = nullptr;
    /// Whether the label leaves out the dtype.
    bool hidesDType = false;
    /// The input that it is, if the user can edit it here.
    NodeRef consumer;
    int slot = 0;
    const Finding* fault = nullptr;
    /// It closes a loop.
    bool isBack = false;
};

using LayOut = std::function<Layout(const LayoutRequest&)>;

/// Makes a picture of the boxes and edges that a view names. It fits the words, joins edges into wires, puts stubs in
/// place of hubs, and lays out each open scope by itself, innermost first.
class Composition {
public:
    /// `boxOfEnd` gives the stub for an end of an edge, with its name as the subtitle.
    Composition(const PictureRequest& request, std::function<Box(int)> boxOfEnd);

    const Box& operator[](int position) const { return m_picture.boxes[position]; }
    Box fitted(Box box) const;
    /// These return the position of the box.
    int add(int parent, Box box);
    /// Says "WORD NAME". Those that agree in all arguments are one.
    int stub(int parent, std::string_view word, int end, int variant = 0);

    /// The two boxes, or the scopes around them, that have one parent.
    std::pair<int, int> siblingsAround(int from, int to) const;
    /// The boxes have one parent.
    void join(int from, int to, const Edge& edge);

    Picture finish(const LayOut& layOut);

private:
    struct Bundle {
        Wire wire;
        /// The one that matters most comes first.
        std::vector<Edge> edges;
    };

    /// The members of one open scope, and the wires among them.
    struct Level {
        std::vector<int> boxes;
        std::map<std::pair<int, int>, std::size_t> bundleBetween;
        std::vector<Bundle> bundles;
        Layout layout;
    };

    void word(Wire& wire, std::span<const Edge> edges) const;
    LayoutRequest layoutRequestOf(const Level& level) const;
    static void dropFansOfControlWires(Level& level);
    void replaceHubsByStubs(int parent);
    void place(Level& level, Point origin);

    const PictureRequest& m_request;
    std::function<Box(int)> m_boxOfEnd;
    Picture m_picture;
    /// By the position of their scope, so the outer come first.
    std::map<int, Level> m_levels;
    std::map<std::tuple<int, std::string_view, int, int>, int> m_stubs;
};

Picture composeNetwork(const std::shared_ptr<const Network>& network, const PictureRequest& request);
Picture composeOps(const std::shared_ptr<const OpsBasis>& basis, const PictureRequest& request, const LayOut& layOut);

} // namespace gm
