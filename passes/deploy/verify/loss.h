#pragma once

// What an output loses to a lossy precision, over many samples.

#include "deploy/verify/agreement.h"
#include "deploy/verify/conversion.h"

namespace gm {

/// Past these, a conversion has ruined an output.
struct LossLimits {
    /// `tolerance` is the user's own, if there is one.
    static LossLimits of(Precision precision, std::optional<double> tolerance);

    /// As Agreement::loss.
    double error = 0;
    /// The share of rows that may get another top class, near ties aside, or of integers that may differ.
    double changedClasses = 0;
};

/// `values` and `originals` have one tensor for each sample.
Agreement compareLossy(const std::vector<Tensor>& values, const std::vector<Tensor>& originals,
                       const LossLimits& limits);

} // namespace gm
