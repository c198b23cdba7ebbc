#pragma once

#include "script/pass.h"

#include <filesystem>

namespace gm {

struct UserPasses {
    /// Each goes by the name of its file.
    std::vector<Pass> passes;
    /// Why a file is not among them.
    std::vector<std::string> problems;
};

std::filesystem::path userPassPath(const std::string& name);
UserPasses loadUserPasses(const std::filesystem::path& folder);
bool hasUserPass(const std::filesystem::path& folder, const std::string& name);
Result<Pass> loadUserPass(const std::filesystem::path& folder, const std::string& name, const ScriptLimits& limits);
Result<Pass> loadPassFile(const std::filesystem::path& path, const ScriptLimits& limits = {});
Result<> saveUserPass(const std::string& name, std::string_view source);

} // namespace gm
