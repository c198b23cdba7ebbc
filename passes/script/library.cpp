#include "script/library.h"

#include "script/modules.h"

#include <algorithm>

namespace gm {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kRulesEnding = "-rules";

} // namespace

Library::Library(const fs::path& configuration)
    : m_passFolder(configuration.empty() ? "" : configuration / "passes"),
      m_targets(configuration.empty() ? "" : configuration / "targets")
{
}

const UserPasses& Library::userPasses() const
{
    const std::scoped_lock lock(m_mutex);
    return m_userPasses ? *m_userPasses : m_userPasses.emplace(loadUserPasses(m_passFolder));
}

std::vector<Result<const Pass*>> Library::rulesOf(const Target& target) const
{
    const std::scoped_lock lock(m_mutex);
    std::vector<Result<const Pass*>> all;
    for (const Target* owner = &target; owner != nullptr; owner = owner->base.get()) {
        const std::string name = owner->name + std::string(kRulesEnding);
        if (!hasRules(*owner))
            continue;
        if (!m_rules.contains(name))
            m_rules.emplace(name, loadRules(*owner, name));
        all.push_back(m_rules.at(name).map([](const Pass& pass) { return &pass; }));
    }
    return all;
}

UserPasses Library::allRules() const
{
    UserPasses all;
    for (const TargetPtr& target : m_targets.all()) {
        if (!hasRules(*target))
            continue;
        if (const Result<const Pass*> rules = rulesOf(*target).front())
            all.passes.push_back(**rules);
        else
            all.problems.push_back(errorInRules(*target, rules.error()));
    }
    return all;
}

std::string errorInRules(const Target& target, const Error& error)
{
    return fmt::format("The rules of {} have an error: {}", target.name, error.message);
}

std::vector<const Pass*> Library::passesThatRewrite(const Target& target) const
{
    std::vector<const Pass*> passes;
    for (const Pass& pass : userPasses().passes)
        passes.push_back(&pass);
    for (const Result<const Pass*>& rules : rulesOf(target)) {
        if (rules)
            passes.push_back(*rules);
    }
    for (const Pass& pass : builtInPasses()) {
        if (!pass.hasRules && !pass.replaces.empty())
            passes.push_back(&pass);
    }
    for (const Pass& pass : builtInRewrites())
        passes.push_back(&pass);
    return passes;
}

Result<const Pass*> Library::findPass(const std::string& name) const
{
    Result<const Pass*> builtIn = findBuiltInPass(name);
    if (builtIn)
        return builtIn;
    const std::vector<Pass>& own = userPasses().passes;
    if (const auto found = std::ranges::find(own, name, &Pass::name); found != own.end())
        return &*found;
    const Result<TargetPtr> owner =
        name.ends_with(kRulesEnding) ? m_targets.find(name.substr(0, name.size() - kRulesEnding.size())) : fail("");
    return owner && hasRules(**owner) ? rulesOf(**owner).front() : builtIn;
}

Result<Pass> Library::readPass(const std::string& name, const ScriptLimits& limits) const
{
    if (!findBuiltInPass(name) && hasUserPass(m_passFolder, name))
        return loadUserPass(m_passFolder, name, limits);
    return findPass(name).map([](const Pass* pass) { return *pass; });
}

} // namespace gm
