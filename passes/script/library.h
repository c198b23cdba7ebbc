#pragma once

#include "script/pass.h"
#include "targets/target_registry.h"

#include <filesystem>

namespace gm {

struct UserPasses {
    /// Each goes by the name of its file.
    std::vector<Pass> passes;
    /// Why a file is not among them.
    std::vector<std::string> problems;
};

/// The targets and passes at hand: the built-in ones and the user's. Each is read on first use and then stays as it is,
/// so threads share a library, and whoever changes the user's files makes a new one.
class Library {
public:
    /// Without a configuration folder, it has only the built-in ones.
    explicit Library(const std::filesystem::path& configuration = {});

    const TargetRegistry& targets() const { return m_targets; }
    const UserPasses& userPasses() const;
    /// The text of each file that declares layers, by its path in that folder.
    const std::map<std::string, Result<std::string>>& userLayers() const;
    /// The rules of the target and of those that it extends, each as the pass TARGET-rules.
    std::vector<Result<const Pass*>> rulesOf(const Target& target) const;
    /// The pass TARGET-fast of the target, or of the nearest that it extends. Null if there is none.
    Result<const Pass*> fastFormsOf(const Target& target) const;
    /// The rules of every target, and its fast forms.
    UserPasses allRules() const;
    /// Those with rules or with `replaces`, in the order in which they are preferred.
    std::vector<const Pass*> passesThatRewrite(const Target& target) const;

    /// Any pass that a finding may offer.
    Result<const Pass*> findPass(const std::string& name) const;
    /// The same for one that the user asks for. It is read anew, and an error in it is told.
    Result<Pass> readPass(const std::string& name, const ScriptLimits& limits = {}) const;

private:
    std::filesystem::path m_passFolder;
    std::filesystem::path m_layerFolder;
    TargetRegistry m_targets;
    mutable std::mutex m_mutex;
    mutable std::optional<UserPasses> m_userPasses;
    mutable std::optional<std::map<std::string, Result<std::string>>> m_userLayers;
    mutable std::map<std::string, Result<Pass>> m_rules;
};

std::string errorInRules(const Target& target, const Error& error);
std::filesystem::path userPassPath(const std::string& name);
Result<Pass> loadPassFile(const std::filesystem::path& path, const ScriptLimits& limits = {});
Result<> saveUserPass(const std::string& name, std::string_view source);

} // namespace gm
