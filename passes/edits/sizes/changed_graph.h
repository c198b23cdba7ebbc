#pragma once

#include "analysis/axis_flow.h"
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
[[noreturn]] void declineResize(std::string_view reason);

/// What differs in one graph. It compares inferred shapes, so it also sees what the flow has missed.
class ChangedGraph {
public:
    ChangedGraph(const SizeChange& sizeChange, GraphId graph);

    const std::vector<ChangedAxis>& axesOf(Port port) const;
    bool isChanged(Port port, int position) const;
    bool followsInput(Port port) const { return port.exists() && m_followsInput[port.node]; }
    const DialectRules& dialect() const { return change.before.dialect(); }

    /// The values of a tensor that the model does not measure while it runs; NaN for the elements that it does.
    Numbers written(Port port) const;
    double writtenAt(NodeId id, int slot, int at) const;
    /// The value of all elements, if the graph has it written in.
    std::optional<double> uniformValue(Port port) const;
    /// A list of integers in an attribute, of TensorFlow or of IR.
    Dims integers(NodeId id, std::string_view name) const;

    [[noreturn]] void refuseNumber(NodeId user, int slot, double value, Dim formerSize) const;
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

} // namespace gm
