#pragma once

// What the window, `render` and the report draw, in either view: boxes and wires, worded and laid out.

#include "diagnosis/diagnosis.h"
#include "layout/layout.h"
#include "network/network.h"
#include "picture/faults.h"
#include "picture/palette.h"
#include "picture/scope_tree.h"

#include <set>

namespace gm {

constexpr double kBoxPadding = 9;
constexpr double kLineHeight = 15;
constexpr double kBadgeSize = 16;
constexpr double kArrowLength = 7;
/// How far the ground of a loop reaches beyond its boxes.
constexpr double kLoopMargin = 13;

/// A box goes by its position in the picture. This is none, and what a box at the top has for its parent.
constexpr int kNoPosition = -1;

/// The layers from input to output, or every node of one graph.
enum class View : std::uint8_t { Network, Ops };

inline bool hasGraph(const Snapshot& snapshot, GraphId graph)
{
    return graph >= 0 && graph < std::ssize(snapshot.graphs) && snapshot.graphs[graph];
}

struct Box {
    /// A stub stands for a box that is drawn elsewhere, and saves a long wire.
    enum class Kind : std::uint8_t { Node, Stub, ClosedScope, OpenScope };

    /// A weight, or an op that is stacked on the box's own.
    struct Row {
        NodeRef node;
        std::string text;
        bool isStacked = false;
        bool isFaulty = false;
        /// A name may lose its middle. Values may not, since two would read as one.
        bool endsInName = false;
    };

    /// That of its fault or its change, if it has one.
    Color frameColor() const;
    /// How strongly the ground around it shows that it runs in loops.
    double loopTint() const { return 0.11 * std::min(loopDepth, 3); }

    Kind kind = Kind::Node;
    /// What a click selects.
    NodeRef node;
    /// Its box in the network, or its scope in the tree.
    int part = -1;
    std::string scopeKey;
    std::string title;
    /// In the line of the title.
    std::string details;
    std::string subtitle;
    std::vector<Row> rows;
    /// An input or an output.
    bool isRound = false;
    Color color;
    FaultCount faults;
    std::optional<ChangeKind> change;
    bool isDimmed = false;
    /// How many loops it runs in.
    int loopDepth = 0;
    /// The open scope around it, and how many there are.
    int parent = kNoPosition;
    int depth = 0;
    Rect rect;
};

/// Stands for all edges between two boxes.
struct Wire {
    int from = kNoPosition;
    int to = kNoPosition;
    std::string label;
    /// What is wrong, in a few words.
    std::string fault;
    Severity severity = Severity::Note;
    bool isControl = false;
    bool isDimmed = false;
    /// The one data input that it stands for, if it stands for just one.
    std::optional<Use> edge;
    GraphId graph = kMainGraph;
    /// A start, and then three points per cubic curve.
    std::vector<Point> points;
    Rect labelRect;
    /// With its label and its arrow.
    Rect bounds;
};

struct Picture {
    View view() const { return network ? View::Network : View::Ops; }
    /// Of the box that shows or hides the node.
    int positionOf(NodeRef node) const;
    /// The scope of that key if one is given. Else the node's own box, or the one that hides it.
    const Box* boxShowing(NodeRef node, const std::string& scopeKey = {}) const;
    /// The nodes of a scope, or those that head the layers of a box.
    std::vector<NodeRef> nodesOf(const Box& box) const;
    /// The whole name, what a double click does, and the first faults, each in a line.
    std::vector<std::string> describe(const Box& box) const;
    /// A box is added or removed if its own node is, or if all its ops are.
    void markChanges(std::span<const Change> changes);

    std::shared_ptr<const Diagnosis> diagnosis;
    /// It has one of the two. The tree is that of `graph`.
    std::shared_ptr<const Network> network;
    std::shared_ptr<const ScopeTree> tree;
    GraphId graph = kMainGraph;
    /// A scope comes before its members.
    std::vector<Box> boxes;
    std::vector<Wire> wires;
    /// By graph and node.
    std::vector<std::vector<int>> positions;
    /// By box of the network or by scope of the tree, drawn or not.
    std::vector<FaultCount> partFaults;
    std::set<std::string> openScopes;
    Size size;
    bool isFallback = false;
};

} // namespace gm
