#pragma once

// What the canvas shows, as plain data that a worker can make.

#include "diff/changes.h"
#include "picture/network_picture.h"
#include "picture/scope_tree.h"

#include <QColor>
#include <QPainterPath>
#include <QStringList>

#include <set>

namespace gm {

/// The layers from input to output, or every node of one graph.
enum class View : std::uint8_t { Network, Ops };

struct Box {
    /// A stub stands for a node that is drawn elsewhere, and saves a long edge.
    enum class Kind : std::uint8_t { Node, Stub, ClosedScope, OpenScope };

    /// A weight, or an op that is stacked on the box's own.
    struct Row {
        NodeId node = kNoNode;
        QString text;
        GraphId graph = kMainGraph;
        bool isStacked = false;
        bool isFaulty = false;
    };

    Kind kind = Kind::Node;
    GraphId graph = kMainGraph;
    NodeId node = kNoNode;
    /// Its box in the network, or its scope in the tree.
    int part = -1;
    std::string scopeKey;
    QString title;
    /// Behind the title.
    QString details;
    QString subtitle;
    std::vector<Row> rows;
    /// An input or an output.
    bool isRound = false;
    QString toolTip;
    QColor color;
    FaultCount faults;
    std::optional<ChangeKind> change;
    bool isDimmed = false;
    /// How many loops it runs in.
    int loopDepth = 0;
    int depth = 0;
    QRectF rect;
};

struct Wire {
    /// Sets the path and the bounds. It takes a start, and then three points per cubic curve.
    void follow(std::span<const QPointF> points);

    QPainterPath path;
    QString label;
    /// What is wrong, in a few words.
    QString fault;
    Severity severity = Severity::Note;
    QRectF labelRect;
    /// With its label and its arrow.
    QRectF bounds;
    bool isControl = false;
    bool isDimmed = false;
    /// The one data input that it stands for, if it stands for just one.
    std::optional<Use> edge;
    GraphId graph = kMainGraph;
};

struct Drawing {
    View view() const { return network ? View::Network : View::Ops; }
    /// The scope of that key if one is given. Else the node's own box, or the one that hides it.
    const Box* boxShowing(NodeRef node, const std::string& scopeKey = {}) const;
    const Box* boxOfPart(int part) const;
    /// For each node, the position of the box that shows or hides it; -1 for none.
    std::vector<int> positionsOf(std::span<const NodeRef> nodes) const;
    /// The nodes of a scope, or those that head the layers of a box.
    std::vector<NodeRef> nodesOf(const Box& box) const;

    std::shared_ptr<const Diagnosis> diagnosis;
    /// It has one of the two. The tree is that of `graph`.
    std::shared_ptr<const Network> network;
    std::shared_ptr<const ScopeTree> tree;
    GraphId graph = kMainGraph;
    std::vector<Box> boxes;
    std::vector<Wire> wires;
    std::set<std::string> openScopes;
    QRectF bounds;
    bool isFallback = false;
};

constexpr double kArrowLength = 7;

} // namespace gm
