#pragma once

#include "deploy/job/export.h"

namespace gm {

struct DeliveryRequest {
    ExportRequest files;
    /// Its result is checked for the target, or for the converter that leads to it.
    Handover handover;
    TargetPtr target;
    VerifyOptions verifying;
    /// Writes even what has errors, or fails in the runtime.
    bool isForced = false;
};

struct Delivery {
    /// With the files read back and verified.
    Handover handover;
    /// Why nothing was written; empty if all was.
    std::string objection;
    std::vector<std::filesystem::path> files;
};

/// Writes a model, runs that file in the target's runtime against the original, and keeps what the runtime has
/// converted it to. Where that is an IR on its way to another target, it is repaired and verified too.
Result<Delivery> deliver(DeliveryRequest request);

} // namespace gm
