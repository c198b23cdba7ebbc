#pragma once

// Copies of a model that mean the same, and show what in its outputs is chance.

#include "analysis/analysis.h"

namespace gm {

/// With one seed for all random ops that have none.
std::shared_ptr<const Analysis> withSeeds(const Analysis& model);
/// An operand of each MatMul and convolution is off by a few units of the last place, so that every sum rounds
/// otherwise, as in another runtime. So is each sigmoid and tanh. IR stays as it is.
std::shared_ptr<const Analysis> withOtherRounding(const Analysis& model, unsigned seed);

} // namespace gm
