#pragma once

#include "deploy/verify/runner.h"

namespace gm {

/// Cuts the arrays of an .npz into samples, each as a run would be fed. It refuses arrays that the inputs cannot take,
/// and those from which no range can be learned.
Result<std::vector<NamedTensors>> readCalibration(const std::filesystem::path& file, const Analysis& model,
                                                  const std::vector<NodeId>& inputs);

} // namespace gm
