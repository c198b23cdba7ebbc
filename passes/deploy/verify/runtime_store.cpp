#include "deploy/verify/runtimes.h"

#include "base/json.h"
#include "base/system.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/write_plan.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

constexpr const char* kVersionKey = "graphmedic_runtimes";

fs::path runtimesFile()
{
    return configurationFolder() / "runtimes.json";
}

} // namespace

Result<RuntimePaths> rememberedRuntimes()
{
    if (std::error_code ignored; !fs::exists(runtimesFile(), ignored))
        return RuntimePaths();
    return readFile(runtimesFile())
        .and_then([](const FileContent& file) { return decodeText(file.bytes); })
        .and_then([](const TextFile& file) -> Result<RuntimePaths> {
            try {
                return parseVersionedJson(file.text.view(), kVersionKey, 1).at("runtimes").get<RuntimePaths>();
            } catch (const std::exception& error) {
                return fail("{}", reasonOf(error));
            }
        })
        .map_error([](const Error& error) {
            return Error{fmt::format("{} cannot be used: {}.", runtimesFile().string(), error.message)};
        });
}

Result<> rememberRuntime(const std::string& name, const std::string& runtime)
{
    return rememberedRuntimes().and_then([&](RuntimePaths paths) -> Result<> {
        // A bare name is looked up when it is used. A virtual environment's python is a link, and has to stay one.
        std::error_code ignored;
        const bool isPath = runtime.find('/') != std::string::npos || fs::exists(runtime, ignored);
        if (isPath && !fs::exists(runtime, ignored))
            return fail("{} does not exist.", runtime);
        if (printable(runtime) != runtime)
            return fail("The path of a runtime has to be plain UTF-8 text.");
        paths[name] = isPath ? fs::absolute(runtime, ignored).string() : runtime;
        if (runtime.empty())
            paths.erase(name);
        fs::create_directories(runtimesFile().parent_path(), ignored);
        return replaceFile(
            runtimesFile(),
            Json{{kVersionKey, 1}, {"runtimes", paths}}.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
    });
}

} // namespace gm
