#include "script/modules.h"

#include "script/prelude.h"
#include "targets/target.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::string_view kMainFile = "rules.lua";
constexpr std::string_view kModuleFolder = "rules/";
constexpr std::string_view kModuleEnding = ".lua";

bool isModule(const std::pair<const std::string, Bytes>& file)
{
    return file.first.starts_with(kModuleFolder) && file.first.ends_with(kModuleEnding);
}

} // namespace

bool hasRules(const Target& target)
{
    return !target.file(std::string(kMainFile)).empty() || std::ranges::any_of(target.files, isModule);
}

void compileRules(lua_State* lua, const Target& target, Pass& pass)
{
    const std::string main = std::string(target.file(std::string(kMainFile))) + '\n';
    std::string requests;
    for (const auto& file : target.files) {
        if (!isModule(file))
            continue;
        const auto& [path, content] = file;
        const std::string name =
            path.substr(kModuleFolder.size(), path.size() - kModuleFolder.size() - kModuleEnding.size());
        pass.chunks.emplace_back(name, compileChunk(lua, content.view(), path));
        pass.source +=
            fmt::format("package.preload[{}] = function(...)\n{}\nend\n\n", stringLiteral(name), content.view());
        requests += fmt::format("require {}\n", stringLiteral(name));
    }
    pass.chunks.emplace_back("", compileChunk(lua, main, kMainFile));
    pass.chunks.emplace_back("", compileChunk(lua, requests, kMainFile));
    pass.source += main + requests;
}

void executeScript(lua_State* lua, const Pass& pass, std::string_view name)
{
    if (pass.chunks.empty())
        return Sandbox::execute(lua, pass.source, name);
    for (const auto& [module, code] : pass.chunks) {
        if (!module.empty()) {
            pushPreludeFunction(lua, "add_module");
            pushString(lua, module);
        }
        pushChunk(lua, code);
        lua_call(lua, module.empty() ? 0 : 2, 0);
    }
}

} // namespace gm
