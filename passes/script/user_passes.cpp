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

Result<Pass> findAnyPass(const std::string& name, const ScriptLimits& limits)
{
    const Result<const Pass*> builtIn = findPass(name);
    std::error_code ignored;
    if (builtIn || !isPlainFileName(name) || !fs::exists(userPassPath(name), ignored))
        return builtIn.map([](const Pass* pass) { return *pass; });
    return loadPassFile(userPassPath(name), limits).map([&](Pass pass) {
        pass.name = name;
        pass.isAutomatic = false;
        return pass;
    });
}

UserPasses loadUserPasses()
{
    // Only the head of each script runs here, and a list must not wait for one that never ends.
    const ScriptLimits brief{.time = std::chrono::milliseconds(200)};
    UserPasses all;
    for (const fs::path& file : filesIn(userPassPath("").parent_path(), ".lua")) {
        const std::string name = file.stem().string();
        if (Result<Pass> pass = findPass(name) ? fail("a built-in pass has that name") : findAnyPass(name, brief))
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
    if (findPass(name))
        return fail("A built-in pass is called {}. Choose another name.", name);
    std::error_code ignored;
    fs::create_directories(userPassPath(name).parent_path(), ignored);
    return replaceFile(userPassPath(name), source);
}

} // namespace gm
