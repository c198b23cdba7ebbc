#pragma once

// Reads the folder of a target. docs/targets.md describes it.

#include "base/result.h"
#include "targets/target.h"

#include <filesystem>
#include <functional>

namespace gm {

/// Of target.json.
constexpr int kTargetVersion = 2;

/// By their paths within the folder.
using TargetFiles = std::map<std::string, Bytes>;
/// Gives null for a name that is no target.
using TargetFinder = std::function<TargetPtr(const std::string&)>;

Result<TargetFiles> readTargetFiles(const std::filesystem::path& folder);
/// The files that a .target file stands for. That has a line "graphmedic-target 1", a line with the TensorFlow version,
/// one with its GraphDef version, and then its OpList.
Result<TargetFiles> readTargetFile(const std::filesystem::path& file);
/// The files for an installation of TensorFlow.
TargetFiles describeTensorFlow(const std::string& name, const std::string& version, int graphVersion, Bytes opList);

/// The error names the file at fault.
Result<TargetPtr> readTarget(const std::string& name, TargetFiles files, const TargetFinder& findOther);

} // namespace gm
