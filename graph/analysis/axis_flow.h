#pragma once

// Follows one axis of an input through a model. Each op's own shape rule is asked where the axis goes, so equal sizes
// alone never tie two axes.

#include "analysis/analysis.h"

namespace gm {

/// One of a tensor; of a TensorList or a TensorArray, one of its elements.
struct Axis {
    GraphId graph = kMainGraph;
    Port tensor;
    int position = 0;

    friend auto operator<=>(const Axis&, const Axis&) = default;
};

/// An axis has the size `outer * from * inner`, and gets `outer * to * inner`.
struct Resize {
    Dim from = 1;
    Dim to = 1;
    Dim outer = 1;
    Dim inner = 1;

    Dim oldSize() const { return outer * from * inner; }
    Dim newSize() const { return outer * to * inner; }
};

struct AxisFlow {
    std::map<Axis, Resize> resized;
    /// A node that makes a list of the axis, for a loop to walk along it; else empty.
    std::string walker;
    /// Whether the model asks for the size while it runs.
    bool isMeasured = false;
};

/// All axes that change with this one, and those that then have to.
AxisFlow followAxis(const Analysis& analysis, const Axis& start, const Resize& resize);

} // namespace gm
