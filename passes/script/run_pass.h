#pragma once

#include "checks/finding.h"
#include "diff/changes.h"
#include "script/limits.h"
#include "script/pass.h"

#include <functional>

namespace gm {

class Analysis;
class Library;

struct PassReport {
    std::string pass;
    Exactness exactness = Exactness::Lossy;
    std::string condition;
    std::vector<Change> changes;
    /// What it left alone, a reason each.
    std::vector<std::string> declined;
    /// What the script printed.
    std::string output;
};

struct PassResult {
    Snapshot snapshot;
    PassReport report;
};

struct PassRequest {
    const Pass* pass = nullptr;
    PassArguments arguments;
    /// The pass takes those that are meant for it.
    std::span<const Finding> findings;
    /// Without it, all of them count.
    std::function<bool(const Finding&)> counts;
    /// Repair just these findings, even if the pass also has a `run` for the whole graph.
    bool isForFindingsOnly = false;
    ScriptLimits limits;
    /// For the user's layers.
    const Library* library = nullptr;
};

/// One transaction: a script that fails or is stopped changes nothing.
Result<PassResult> runPass(const std::shared_ptr<const Analysis>& analysis, const PassRequest& request);

} // namespace gm
