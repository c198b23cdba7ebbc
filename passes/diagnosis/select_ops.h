#pragma once

// With --select-tf-ops, TensorFlow's own kernels compute what a target lacks. Its select-ops.txt lists those that may.

#include "analysis/analysis.h"
#include "checks/finding.h"

namespace gm {

/// The target as it is with those ops. The same one if it has none.
TargetPtr withSelectOps(const TargetPtr& target);
/// Whether the target has come from there.
bool hasSelectOps(const Target& target);

/// Makes warnings of the errors that such an op ends. Their repairs stay, since a built-in op is better.
void allowSelectOps(const Analysis& model, Findings& findings);

} // namespace gm
