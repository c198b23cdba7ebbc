#pragma once

#include "deploy/isolate/scan.h"

namespace gm {

struct Culprit {
    /// It does not exist if no difference lasts.
    Port tensor;
    bool isRounding = false;
    bool isConfirmed = false;
    /// The outputs differ only while no inner tensor is asked for, so it was found by cutting alone.
    bool hides = false;
};

/// The first tensor whose difference lasts, and is not made up for downstream.
Culprit findCulprit(const Side& side, Scan& scan, double tolerance, bool doOutputsDiffer);

} // namespace gm
