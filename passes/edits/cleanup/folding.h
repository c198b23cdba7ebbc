#pragma once

#include "edits/rewriter.h"

namespace gm {

/// How much is folded.
struct FoldLimits {
    /// Of a tensor that is read or computed.
    Dim mostElements = Dim{1} << 20;
    /// A constant may outgrow what it was computed from up to here, so that a Fill does not become gigabytes.
    Dim mostNewElements = 64;
    /// Weights that are quantized, or stored in fewer than 32 bits, may become plain ones.
    bool expandsWeights = false;
    /// It also takes what inference knows: fixed sizes, and constants that reach into loops, branches and functions.
    bool usesInference = true;
};

constexpr FoldLimits kWithWeights{.mostElements = INT64_MAX, .mostNewElements = Dim{1} << 22, .expandsWeights = true};

/// Replaces by constants what depends only on constants and on sizes that are fixed. Returns whether it found any.
bool foldConstants(Rewriter& rewriter, const FoldLimits& limits = {});

} // namespace gm
