#pragma once

#include "base/write_plan.h"
#include "checkpoint/checkpoint.h"

namespace gm {

/// A plan of the checkpoint alone, which spares its own source.
inline Result<> writeCheckpoint(const Checkpoint& checkpoint, const std::filesystem::path& prefix, bool writesStateFile)
{
    WritePlan plan;
    for (const std::filesystem::path& source : checkpoint.paths)
        plan.protect(source);
    return planCheckpoint(plan, checkpoint, {prefix, writesStateFile}).and_then([&] { return plan.commit(); });
}

} // namespace gm
