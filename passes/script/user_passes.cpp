#include "script/user_passes.h"

#include "base/system.h"
#include "base/text.h"
#include "base/write_plan.h"

namespace gm {
namespace fs = std::filesystem;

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

bool hasUserPass(const fs::path& folder, const std::string& name)
{
    std::error_code ignored;
    return !folder.empty() && isPlainFileName(name) && fs::exists(folder / (name + ".lua"), ignored);
}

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
