#pragma once

#include "deploy/verify/runtimes.h"
#include "targets/target_registry.h"

namespace gm {

/// Stores the op signatures of the TensorFlow in the user's Python as a target, and remembers that Python for it.
Result<TargetPtr> addTargetFromPython(const TargetRegistry& targets, const std::string& name, const Runtimes& runtimes);

} // namespace gm
