#include "script/pass.h"

#include "base/embedded.h"
#include "base/text.h"
#include "base/text_file.h"
#include "script/sandbox.h"

#include <algorithm>
#include <filesystem>
#include <mutex>

namespace gm {

EmbeddedFiles embeddedPasses();

namespace {

Exactness parseExactness(const LuaValue& value)
{
    // A script that does not say must not be taken for exact.
    const std::string word = value.isNil() ? "lossy" : value.string();
    for (const Exactness exactness : {Exactness::Exact, Exactness::Conditional, Exactness::Lossy}) {
        if (word == toString(exactness))
            return exactness;
    }
    throw ScriptError("pass.exactness must be exact, conditional or lossy");
}

void readHeader(const LuaValue& header, Pass& pass)
{
    constexpr int kApiVersion = 1;
    if (!header["api"].isNil() && header["api"].integer() != kApiVersion)
        throw ScriptError(fmt::format("the pass is for version {} of the API, and this GraphMedic has version {}",
                                      header["api"].integer(), kApiVersion));
    pass.isByHand = header["by_hand"].isTrue();
    pass.declaredName = header["name"].stringOr("");
    pass.name = header["name"].stringOr(pass.name);
    pass.summary = header["summary"].stringOr("");
    pass.exactness = parseExactness(header["exactness"]);
    pass.condition = header["condition"].stringOr("");
    pass.isAutomatic = header["automatic"].isTrue();
    const std::string models = header["models"].stringOr("all");
    if (!isOneOf(models, {"all", "tensorflow", "ir"}))
        throw ScriptError("pass.models must be all, tensorflow or ir");
    if (models != "all")
        pass.dialect = models == "ir" ? Dialect::OpenVino : Dialect::TensorFlow;
    header["checks"].forEachItem([&](const LuaValue& check) { pass.checks.push_back(check.string()); });
    header["parameters"].forEachItem([&](const LuaValue& entry) {
        pass.parameters.push_back({entry["name"].string(), entry["kind"].stringOr("string"), entry["help"].stringOr(""),
                                   entry["required"].isTrue()});
        if (!isOneOf(pass.parameters.back().kind, {"string", "list", "number", "boolean", "shape"}))
            throw ScriptError("a parameter's kind must be string, list, number, boolean or shape");
    });
}

/// Without its name, and without what an editor changes on saving.
std::string codeOf(const Pass& pass)
{
    std::string code = pass.source;
    if (const std::size_t at = code.find('"' + pass.declaredName + '"'); at != std::string::npos)
        code.erase(at, pass.declaredName.size() + 2);
    std::erase_if(code, [](unsigned char symbol) { return std::isspace(symbol) != 0; });
    return code;
}

/// Reads only that script, since reading them all takes longer than most commands.
const Pass* builtInPassNamed(std::string_view name)
{
    static std::mutex mutex;
    static std::map<std::string, Pass, std::less<>> loaded;
    const std::scoped_lock lock(mutex);
    if (const auto found = loaded.find(name); found != loaded.end())
        return &found->second;
    for (const EmbeddedFile& file : embeddedPasses()) {
        if (std::filesystem::path(file.name).stem() == name)
            return &loaded.emplace(name, loadPass(file.content, file.name).value()).first->second;
    }
    return nullptr;
}

} // namespace

std::string_view toString(Exactness exactness)
{
    if (exactness == Exactness::Exact)
        return "exact";
    return exactness == Exactness::Conditional ? "conditional" : "lossy";
}

Result<Pass> loadPass(std::string_view source, std::string_view fallbackName, const ScriptLimits& limits)
{
    const Result<TextFile> text = decodeText(Bytes(std::string(source)));
    if (!text)
        return failure(text);
    Pass pass{.name = std::string(fallbackName), .source = std::string(text->text.view())};
    Sandbox sandbox(limits);
    const Result<> loaded = sandbox.run([&](lua_State* lua) {
        sandbox.execute(pass.source, fallbackName);
        if (const LuaValue header = LuaValue::global(lua, "pass"); !header.isNil())
            readHeader(header, pass);
        pass.runsByItself = LuaValue::global(lua, "run").isFunction();
        if (!pass.runsByItself && !LuaValue::global(lua, "repair").isFunction())
            throw ScriptError(fmt::format("{} defines neither run(graph, parameters) nor repair(graph, node, finding)",
                                          fallbackName));
    });
    if (!loaded)
        return failure(loaded);
    return pass;
}

const std::vector<Pass>& builtInPasses()
{
    static const std::vector<Pass> all = [] {
        std::vector<Pass> passes;
        for (const EmbeddedFile& file : embeddedPasses())
            passes.push_back(loadPass(file.content, file.name).value());
        std::ranges::sort(passes, {}, &Pass::name);
        return passes;
    }();
    return all;
}

const Pass* originalOf(const Pass& pass)
{
    if (const Pass* named = builtInPassNamed(pass.declaredName))
        return named;
    const std::vector<Pass>& all = builtInPasses();
    auto found = std::ranges::find(all, codeOf(pass), codeOf);
    if (found == all.end())
        found = std::ranges::find(all, pass.name, &Pass::name);
    return found != all.end() ? &*found : nullptr;
}

Result<const Pass*> findPass(std::string_view name)
{
    if (const Pass* pass = builtInPassNamed(name))
        return pass;
    std::vector<std::string_view> names;
    for (const Pass& pass : builtInPasses())
        names.push_back(pass.name);
    const std::vector<std::string> near = closestNames(name, names);
    return fail("There is no pass \"{}\". {}", name,
                near.empty() ? "\"graphmedic passes\" lists them." : "Did you mean " + near.front() + "?");
}

} // namespace gm
