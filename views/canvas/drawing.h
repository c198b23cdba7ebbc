#pragma once

// What the canvas shows, as plain data that a worker can make.

#include "diff/changes.h"
#include "picture/scope_tree.h"

#include <QColor>
#include <QPainterPath>
#include <QStringList>

#include <set>

namespace gm {

struct Box {
    /// A stub stands for a node that is drawn elsewhere, and saves a long edge.
    enum class Kind : std::uint8_t { Node, Stub, ClosedScope, OpenScope };

    /// A constant, shown inside its consumer.
    struct Row {
        NodeId node = kNoNode;
        QString text;
    };

    Kind kind = Kind::Node;
    NodeId node = kNoNode;
    std::string scopeKey;
    QString title;
    QString subtitle;
    std::vector<Row> rows;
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
};

struct Drawing {
    GraphId graph = kMainGraph;
    std::vector<Box> boxes;
    std::vector<Wire> wires;
    std::set<std::string> openScopes;
    QRectF bounds;
    bool isFallback = false;
};

// Shared by what measures boxes and what paints them.
constexpr double kBoxPadding = 9;
constexpr double kLineHeight = 15;
constexpr double kBadgeSize = 16;
constexpr double kScopeHeader = 28;
constexpr double kArrowLength = 7;

} // namespace gm
