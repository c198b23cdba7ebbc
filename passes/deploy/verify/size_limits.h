#pragma once

// The sizes at which a model may start to behave otherwise, and what a run at some size costs.

#include "analysis/value_flow.h"

namespace gm {

/// The constants that open sizes and loop counters are compared with, clamped by, divided into or sliced at.
std::set<Dim> sizeLimitsOf(const ValueFlow& flow);

/// A rough count of the elements that a run computes and hands back, if the inputs' open axes get these sizes.
double costOfRun(const ValueFlow& flow, const std::vector<Port>& outputs, const Dims& openSizes);

} // namespace gm
