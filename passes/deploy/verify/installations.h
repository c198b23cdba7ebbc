#pragma once

// Where runtimes are usually installed. Nothing is started here.

#include "targets/target.h"

#include <filesystem>

namespace gm {

struct Candidate {
    std::string path;
    /// The user has named it, or has activated its environment.
    bool isChosen = false;
};

/// The stage's files in all installations, each once. A program that came along with a model must not be started, so
/// none lies in the working directory or beside `model`, unless the user has activated it.
std::vector<Candidate> installedFor(const TargetStage& stage, const std::filesystem::path& model);
/// `first`, then the stage's usual runtime, and then those.
std::vector<Candidate> candidatesFor(const TargetStage& stage, std::vector<Candidate> first,
                                     const std::filesystem::path& model);

} // namespace gm
