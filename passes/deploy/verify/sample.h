#pragma once

// One run of a verification, by which a host can check itself.

#include "deploy/verify/comparison.h"

namespace gm {

/// Its tensors have the model's names and layout.
struct Sample {
    struct Output {
        std::string name;
        Tensor value;
        /// A float may differ by this share of its magnitude, or of `unit` if that is more.
        double share = 0;
        double unit = 0;
        /// Otherwise only its shape is to be expected.
        bool isRepeatable = true;
    };

    NamedTensors inputs;
    std::vector<Output> outputs;
    /// The inputs and outputs that are NCHW already, where the original has told.
    std::optional<std::set<Port>> channelsFirst;
    /// Otherwise no original could be run, and the outputs are those of the model itself.
    bool isOfOriginal = false;
    /// The runtime that has run the original.
    std::string runtimeOfOriginal;
};

/// From a fresh start, with outputs that rounding leaves alone if any run has such. Null if the model has not run.
/// `reference` may be null, and otherwise has been compared.
std::shared_ptr<const Sample> takeSample(const ComparedRun& run, const Reference* reference);

} // namespace gm
