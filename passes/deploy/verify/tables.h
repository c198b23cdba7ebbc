#pragma once

// A large table has more rows than runs can try, so its values are compared to find those that matter.

#include "deploy/verify/input_roles.h"

namespace gm {

struct TableComparison {
    /// Each table that the original reads with the ids has known values, and the model has the same.
    bool areEqual = false;
    /// A few ids whose rows differ most. Only a run can tell whether that matters.
    std::vector<Dim> suspects;
};

TableComparison compareTables(const InputRole& original, const Snapshot& ofOriginal, const InputRole& model,
                              const Snapshot& ofModel);

} // namespace gm
