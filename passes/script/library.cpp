#include "script/library.h"

#include "base/containers.h"
#include "base/system.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/write_plan.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kRulesEnding = "-rules";
constexpr std::string_view kFastFormsEnding = "-fast";

Result<Pass> loadUserPass(const fs::path& folder, const std::string& name, const ScriptLimits& limits)
{
    return loadPassFile(folder / (name + ".lua"), limits).map([&](Pass pass) {
        pass.name = name;
        // One that no finding offers is never applied unasked.
        pass.isAutomatic = pass.isAutomatic && !pass.offeringChecks().empty();
        return pass;
    });
}

UserPasses loadUserPasses(const fs::path& folder)
{
    // Only the head of each script runs here, and a list must not wait for one that never ends.
    const ScriptLimits brief{.time = std::chrono::milliseconds(200)};
    UserPasses all;
    for (const fs::path& file : filesIn(folder, ".lua")) {
        const std::string name = file.stem().string();
        if (Result<Pass> pass =
                findBuiltInPass(name) ? fail("a built-in pass has that name") : loadUserPass(folder, name, brief))
            all.passes.push_back(*std::move(pass));
        else
            all.problems.push_back(fmt::format("{} is left out: {}", file.string(), pass.error().message));
    }
    return all;
}

std::map<std::string, Result<std::string>> loadUserLayers(const fs::path& folder)
{
    std::map<std::string, Result<std::string>> sources;
    if (folder.empty())
        return sources;
    for (const fs::path& place : {folder, folder / "parts"}) {
        for (const fs::path& file : filesIn(place, ".lua")) {
            sources.emplace(file.lexically_relative(folder).generic_string(),
                            readFile(file)
                                .and_then([](const FileContent& content) { return decodeText(content.bytes); })
                                .map([](const TextFile& text) { return std::string(text.text.view()); }));
        }
    }
    return sources;
}

} // namespace

Library::Library(const fs::path& configuration)
    : m_passFolder(configuration.empty() ? "" : configuration / "passes"),
      m_layerFolder(configuration.empty() ? "" : configuration / "layers"),
      m_targets(configuration.empty() ? "" : configuration / "targets")
{
}

const UserPasses& Library::userPasses() const
{
    const std::scoped_lock lock(m_mutex);
    return m_userPasses ? *m_userPasses : m_userPasses.emplace(loadUserPasses(m_passFolder));
}

const std::map<std::string, Result<std::string>>& Library::userLayers() const
{
    const std::scoped_lock lock(m_mutex);
    return m_userLayers ? *m_userLayers : m_userLayers.emplace(loadUserLayers(m_layerFolder));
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

Result<const Pass*> Library::fastFormsOf(const Target& target) const
{
    if (!hasFastForms(target))
        return target.base ? fastFormsOf(*target.base) : nullptr;
    const std::scoped_lock lock(m_mutex);
    const std::string name = target.name + std::string(kFastFormsEnding);
    if (!m_rules.contains(name))
        m_rules.emplace(name, loadFastForms(target, name));
    return m_rules.at(name).map([](const Pass& pass) { return &pass; });
}

UserPasses Library::allRules() const
{
    UserPasses all;
    for (const TargetPtr& target : m_targets.all()) {
        const auto add = [&](const Result<const Pass*>& pass) {
            if (pass)
                all.passes.push_back(**pass);
            else
                all.problems.push_back(errorInRules(*target, pass.error()));
        };
        if (hasRules(*target))
            add(rulesOf(*target).front());
        if (hasFastForms(*target))
            add(fastFormsOf(*target));
    }
    return all;
}

std::string errorInRules(const Target& target, const Error& error)
{
    return fmt::format("The rules of {} have an error: {}", target.name, error.message);
}

std::vector<const Pass*> Library::passesThatRewrite(const Target& target) const
{
    std::vector<const Pass*> passes = mapped(userPasses().passes, [](const Pass& pass) { return &pass; });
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
    if (const Pass* own = findBy(userPasses().passes, name, &Pass::name))
        return own;
    const auto ownerBy = [&](std::string_view ending) {
        return name.ends_with(ending) ? m_targets.find(name.substr(0, name.size() - ending.size())) : fail("");
    };
    if (const Result<TargetPtr> owner = ownerBy(kFastFormsEnding); owner && hasFastForms(**owner))
        return fastFormsOf(**owner);
    const Result<TargetPtr> owner = ownerBy(kRulesEnding);
    return owner && hasRules(**owner) ? rulesOf(**owner).front() : builtIn;
}

Result<Pass> Library::readPass(const std::string& name, const ScriptLimits& limits) const
{
    std::error_code ignored;
    if (!findBuiltInPass(name) && !m_passFolder.empty() && isPlainFileName(name) &&
        fs::exists(m_passFolder / (name + ".lua"), ignored))
        return loadUserPass(m_passFolder, name, limits);
    return findPass(name).map([](const Pass* pass) { return *pass; });
}

fs::path userPassPath(const std::string& name)
{
    return configurationFolder() / "passes" / (name + ".lua");
}

Result<Pass> loadPassFile(const fs::path& path, const ScriptLimits& limits)
{
    return readFile(path)
        .map_error([&](const Error& error) {
            return Error{fmt::format("{} cannot be read: {}.", path.string(), error.message)};
        })
        .and_then(
            [&](const FileContent& file) { return loadPass(file.bytes.view(), path.filename().string(), limits); });
}

Result<> saveUserPass(const std::string& name, std::string_view source)
{
    if (!isPlainFileName(name))
        return fail("The name of a pass is made of letters, digits, '.', '-' and '_'.");
    if (findBuiltInPass(name))
        return fail("A built-in pass is called {}. Choose another name.", name);
    std::error_code ignored;
    fs::create_directories(userPassPath(name).parent_path(), ignored);
    return replaceFile(userPassPath(name), source);
}

} // namespace gm
