#pragma once

#include "deploy/isolate/cutting.h"
#include "deploy/isolate/trials.h"
#include "network/node_ref.h"

namespace gm {

class TemporaryFolder;

struct Reduction {
    /// The smallest that has failed so far; null if the whole model does not fail.
    AnalysisPtr part;
    /// Those of the whole model that it has come from, without its new inputs.
    std::vector<NodeRef> nodes;
    int wholeNodes = 0;
    int runs = 0;
    /// Of the part.
    std::string failure;
    std::vector<std::string> notes;
    /// Where the files of the part are, if it has any.
    std::shared_ptr<const TemporaryFolder> folder;

    /// "6 of 230 nodes still fail, after 14 runs"
    std::string summary() const;
};

struct ReduceOptions {
    Trial trial;
    /// The trial takes a SavedModel or a MetaGraph as it is, so that is what has to fail first.
    bool triesOwnFormat = false;
    /// Puts noise for weights and neutral names, as far as the fault survives that.
    bool anonymizes = false;
    std::shared_ptr<const Library> library;
    const std::atomic<bool>* stop = nullptr;
    /// After each run, once the whole model has failed. An error ends the work.
    std::function<Result<>(const Reduction&, bool isSmaller)> report;
};

/// Cuts a failing model down, from its outputs and then from its inputs.
Result<Reduction> reduceModel(const Analysis& model, const ReduceOptions& options);

} // namespace gm
