#pragma once

#include "pipeline/pipeline.h"

namespace gm {

/// A variable that expose-state has left to the host.
struct ExposedState {
    Port input;
    /// The output that is to be fed to it in the next run.
    Port next;
    /// Nothing if the model no longer has that value.
    std::optional<Tensor> start;
};

/// Those that the model still has under the names that the steps gave them.
std::vector<ExposedState> exposedStatesOf(const Analysis& model, const std::vector<PerformedStep>& steps);

} // namespace gm
