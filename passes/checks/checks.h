#pragma once

#include "checks/finding.h"

namespace gm {

class Analysis;

struct CheckOptions {
    /// Looks for NaN and infinity, which reads every weight.
    bool readsWeights = false;
    /// The consumer needs every size of every input.
    bool needsFixedShapes = false;
};

/// Every fault at once: errors, then warnings, then notes. `earlier` are those of the analysis that this one updates.
Findings runChecks(const Analysis& analysis, const CheckOptions& options = {}, const Findings* earlier = nullptr);

std::vector<std::string_view> checkNames();
/// Markdown: what the check means, the right repair, and the popular wrong one.
std::string_view helpOn(std::string_view check);

} // namespace gm
