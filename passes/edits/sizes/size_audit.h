#pragma once

#include "analysis/axis_flow.h"
#include "base/containers.h"
#include "edits/graph_editor.h"
#include "ops/dialect.h"

namespace gm {

/// A model before and after one axis of an input was resized. After, an open size has a certain other one.
struct SizeChange {
    const Analysis& before;
    const Analysis& after;
    const AxisFlow& flow;
    Resize ofInput;
    bool isBatch = false;
    bool isOpen = false;
};

/// An axis that is no longer what it was. Sizes are unknown where an open size hides them.
struct ChangedAxis {
    int position = 0;
    Dim from = kUnknownDim;
    Dim to = kUnknownDim;
};

/// Declines the change, and says how to go on.
template <typename... Args>
[[noreturn]] void declineResize(fmt::format_string<Args...> reason, Args&&... args)
{
    decline("{}. Export the model again at the new size, or change that and the shape of the input with set-attribute",
            fmt::format(reason, std::forward<Args>(args)...));
}

/// Zero unless the number is close to a positive integer.
Dim nearestCount(double number);

/// What differs in one graph. It compares inferred shapes, so it also sees what the flow has missed.
class ChangedGraph {
public:
    ChangedGraph(const SizeChange& sizeChange, GraphId graph);

    const std::vector<ChangedAxis>& axesOf(Port port) const;
    bool isChanged(Port port, int position) const { return contains(axesOf(port), position, &ChangedAxis::position); }
    bool followsInput(Port port) const { return port.exists() && m_followsInput[port.node]; }
    const DialectRules& dialect() const { return change.before.dialect(); }

    /// The values of a tensor that the model does not measure while it runs; NaN for the elements that it does.
    Numbers written(Port port) const;
    double writtenAt(NodeId id, int slot, int at) const;
    /// The value of all elements, if the graph has it written in.
    std::optional<double> uniformValue(Port port) const;
    /// A list of integers in an attribute, of TensorFlow or of IR.
    Dims integers(NodeId id, std::string_view name) const { return dialect().integersIn(index.attr(id, name)); }

    /// Without a former size, it names that of the input.
    [[noreturn]] void refuseNumber(NodeId user, int slot, double value, Dim formerSize = kUnknownDim) const;
    void refuseIfHolds(NodeId user, int slot, Dim formerSize) const;

    const SizeChange& change;
    const GraphAnalysis& before;
    const GraphAnalysis& after;
    const GraphIndex& index;

private:
    void compareOutputs(NodeId id);

    std::vector<bool> m_followsInput;
    /// By tensor number.
    std::vector<std::vector<ChangedAxis>> m_axes;
};

/// A changed axis where it enters a node.
struct AxisUse {
    NodeId node = kNoNode;
    int slot = 0;
    ChangedAxis axis;
    int rank = 0;

    /// Negative axes count from the end.
    bool isAxis(double given) const { return given == axis.position || given == axis.position - rank; }
};

/// Declines unless every op that meets a changed axis is known to take any size there, and no constant on the way may
/// be derived from the former size.
void requireSafeResize(const SizeChange& change);

/// Declines where the graph cannot tell whether something came from the former sizes. `before` has the new batch
/// already, and `after` all new sizes.
void requireUnambiguousResize(const Analysis& before, const Analysis& after);

/// Declines where the same graph could come from code that uses the input's sizes, and from code that does not: for a
/// number that looks like a former size, a resize that may keep the aspect ratio, and a Reshape with two readings.
/// `graph` holds the change of all axes but the batch.
void requireNoAmbiguity(const ChangedGraph& graph, const std::vector<NodeId>& nodes);

/// Declines for a constant that was computed from the former size and meets the data away from the axis itself: the
/// divisor of a sum, the width that an index is divided by, a Range, a depth, or the number of steps of a loop.
void requireNoDerivedConstants(const ChangedGraph& graph, const std::vector<NodeId>& nodes,
                               const std::vector<AxisUse>& uses);

// Each of these knows a family of ops. It returns false for any other op, and true for one that takes the new size.
// It declines where an operand or an attribute may hold the former size and no shape would show it.

/// Slices, gathers, splits and Reshapes, and ops that are told a count along the axis.
bool acceptsIndexing(const ChangedGraph& graph, const AxisUse& use);
/// Convolutions, pools, pads and resizes.
bool acceptsWindow(const ChangedGraph& graph, const AxisUse& use);

} // namespace gm
