#pragma once

#include "deploy/verify/verify.h"
#include "network/node_ref.h"

namespace gm {

struct Location {
    struct Difference {
        NodeRef node;
        /// As they are called once calls are inlined and loops unrolled.
        std::string tensor;
        std::string originalTensor;
        /// It has grown over many nodes, and none makes a step.
        bool isRounding = false;
        /// It differs too with the model cut there.
        bool isConfirmed = false;
        /// As a share of the original's largest magnitude.
        double error = 0;
        /// Empty unless it is confirmed.
        Tensor value;
        Tensor original;
    };

    std::optional<Difference> first;
    /// Of each tensor that was compared.
    std::vector<std::pair<NodeRef, double>> errors;
    /// Names of tensors; empty for none.
    std::string firstNotFinite;
    std::string firstPastHalf;
    /// All of the above and what was left open, a sentence each.
    std::vector<std::string> lines;
};

/// Compares the inner tensors of what `verification` has compared the outputs of. `batchBytes` bounds the tensors of
/// one run.
Location locateDifference(const Analysis& model, const Analysis* original, const VerifyOptions& options,
                          const Verification& verification, std::size_t batchBytes = std::size_t{128} << 20);

} // namespace gm
