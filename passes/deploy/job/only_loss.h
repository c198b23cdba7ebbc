#pragma once

// A host can fetch the logits of a GraphDef that ends in its loss, but of a converted file nothing but the outputs.

#include "diagnosis/diagnosis.h"

namespace gm {

constexpr std::string_view kOnlyLoss = "only-loss";

/// An error if the outputs are guessed, and are all losses. It asks the original, since a rewrite may have taken the
/// cross entropy apart.
std::optional<Finding> findOnlyLoss(const Analysis& original, const Analysis& edited);

} // namespace gm
