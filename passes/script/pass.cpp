#include "script/pass.h"

#include "base/containers.h"
#include "base/embedded.h"
#include "base/text.h"
#include "base/text_file.h"
#include "checks/check.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"
#include "script/prelude.h"
#include "script/sandbox.h"
#include "targets/target.h"

namespace gm {

EmbeddedFiles embeddedPasses();

namespace {

constexpr std::string_view kRules = "rules";
constexpr std::string_view kFastForms = "fast";
constexpr std::string_view kScriptEnding = ".lua";

std::string mainFileOf(std::string_view script)
{
    return fmt::format("{}{}", script, kScriptEnding);
}

/// Empty unless the path is that of a module of the script.
std::string moduleNameOf(const std::string& path, std::string_view script)
{
    const std::string folder = fmt::format("{}/", script);
    return path.starts_with(folder) && path.ends_with(kScriptEnding)
               ? path.substr(folder.size(), path.size() - folder.size() - kScriptEnding.size())
               : "";
}

/// Sets the pass's `chunks` and `source`. The modules of the rules are at hand in either script.
void compileScript(lua_State* lua, const Target& target, std::string_view script, Pass& pass)
{
    const std::string mainFile = mainFileOf(script);
    const std::string main = std::string(target.file(mainFile)) + '\n';
    std::string requests;
    for (const auto& [path, content] : target.files) {
        const std::string own = moduleNameOf(path, script);
        const std::string name = own.empty() ? moduleNameOf(path, kRules) : own;
        if (name.empty())
            continue;
        pass.chunks.emplace_back(name, compileChunk(lua, content.view(), path));
        pass.source +=
            fmt::format("package.preload[{}] = function(...)\n{}\nend\n\n", stringLiteral(name), content.view());
        if (!own.empty())
            requests += fmt::format("require {}\n", stringLiteral(name));
    }
    pass.chunks.emplace_back("", compileChunk(lua, main, mainFile));
    pass.chunks.emplace_back("", compileChunk(lua, requests, mainFile));
    pass.source += main + requests;
}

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
    constexpr int kApiVersion = 2;
    if (!header["api"].isNil() && (header["api"].integer() < 1 || header["api"].integer() > kApiVersion))
        throw ScriptError(fmt::format("the pass is for version {} of the API, and this GraphMedic has version {}",
                                      header["api"].integer(), kApiVersion));
    pass.isByHand = header["by_hand"].isTrue();
    pass.declaredName = header["name"].stringOr("");
    pass.name = header["name"].stringOr(pass.name);
    pass.title = header["title"].stringOr("");
    pass.isForFindingsOnly = header["findings_only"].isTrue();
    pass.summary = header["summary"].stringOr("");
    pass.exactness = parseExactness(header["exactness"]);
    pass.condition = header["condition"].stringOr("");
    pass.isAutomatic = header["automatic"].isTrue();
    const std::string models = header["models"].stringOr("all");
    if (!isOneOf(models, {"all", "tensorflow", "ir"}))
        throw ScriptError("pass.models must be all, tensorflow or ir");
    if (models != "all")
        pass.dialect = models == "ir" ? Dialect::OpenVino : Dialect::TensorFlow;
    pass.checks = header["checks"].strings();
    pass.repairs = header["repairs"].strings();
    pass.comesFirst = header["first"].isTrue();
    pass.firstFor = header["first_for"].strings();
    pass.advisedFor = header["advised_for"].strings();
    pass.replaces = header["replaces"].strings();
    header["parameters"].forEachItem([&](const LuaValue& entry) {
        pass.parameters.push_back({entry["name"].string(), entry["kind"].stringOr("string"), entry["help"].stringOr(""),
                                   entry["required"].isTrue(), entry["example"].stringOr("")});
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

/// Each starts with its `pass` table. Reading the rest too would take longer than most commands.
std::vector<Pass> readBuiltInHeaders()
{
    std::vector<Pass> passes;
    Sandbox sandbox({});
    for (const EmbeddedFile& file : embeddedPasses()) {
        const std::string_view source = file.content;
        Pass& pass = passes.emplace_back(
            Pass{.group = std::string(file.name.substr(0, file.name.find('/'))), .source = std::string(source)});
        const Result<> read = sandbox.run([&](lua_State* lua) {
            Sandbox::execute(lua, source.substr(0, source.find("\n}\n") + 2), file.name);
            readHeader(LuaValue::global(lua, "pass"), pass);
        });
        if (!read)
            throw std::logic_error(read.error().message);
        pass.hasRules = source.find("\nrewrite \"") != std::string_view::npos;
        pass.runsByItself =
            source.find("\nfunction run(") != std::string_view::npos || (pass.hasRules && !pass.isForFindingsOnly);
    }
    std::ranges::sort(passes, {}, &Pass::name);
    return passes;
}

const Pass* builtInPassNamed(std::string_view name)
{
    return findBy(builtInPasses(), name, &Pass::name);
}

void readScript(lua_State* lua, Pass& pass, std::string_view name)
{
    executeScript(lua, pass, name);
    if (const LuaValue header = LuaValue::global(lua, "pass"); !header.isNil())
        readHeader(header, pass);
    const bool hasRun = LuaValue::global(lua, "run").isFunction();
    const bool hasFunction = hasRun || LuaValue::global(lua, "repair").isFunction();
    pass.rules = readRules(lua, pass);
    pass.hasRules = !pass.rules.empty();
    pass.runsByItself = hasRun || (pass.hasRules && !pass.isForFindingsOnly);
    if (!hasFunction && !pass.hasRules)
        throw ScriptError(fmt::format(
            "{} defines neither run(graph, parameters) nor repair(graph, node, finding), and has no rewrite", name));
    // Each rule then owns up to being less exact than the best.
    if (!hasFunction && pass.exactness == Exactness::Lossy)
        pass.exactness = std::ranges::min(pass.rules, {}, &Rule::exactness).exactness;
}

Result<Pass> loadScriptOf(const Target& target, std::string_view script, const std::string& name)
{
    Pass pass{.target = target.name};
    const auto read = [&](lua_State* lua) {
        compileScript(lua, target, script, pass);
        readScript(lua, pass, name);
        pass.name = name;
    };
    return Sandbox({}).run(read).map([&] { return std::move(pass); });
}

} // namespace

std::string_view toString(Exactness exactness)
{
    if (exactness == Exactness::Exact)
        return "exact";
    return exactness == Exactness::Conditional ? "conditional" : "lossy";
}

bool Pass::isBuiltIn() const
{
    const Pass* builtIn = builtInPassNamed(name);
    return builtIn != nullptr && builtIn->source == source;
}

bool Pass::replacesOp(std::string_view op) const
{
    return std::ranges::any_of(replaces, [&](const std::string& entry) {
        const OpFamily* family = findBy(kOpFamilies, entry, &OpFamily::name);
        return family != nullptr ? family->has(op) : entry == op;
    });
}

std::vector<std::string> Pass::offeringChecks() const
{
    const bool hasOnlyFaults = !rules.empty() && std::ranges::all_of(rules, &Rule::isFault);
    const bool replacesOps = (hasRules && !hasOnlyFaults) || !replaces.empty();
    std::vector<std::string> names;
    for (const Check& check : allChecks()) {
        const bool readsSuchModels = !dialect || !check.dialect || check.dialect == dialect;
        if (replacesOps && check.is(CheckProperty::OffersRewrites) && readsSuchModels)
            names.emplace_back(check.name);
    }
    for (const std::string& entry : repairs) {
        if (std::string check = entry.substr(0, entry.find('/')); !contains(names, check))
            names.push_back(std::move(check));
    }
    return names;
}

bool rewritesOp(const Rule& rule, Dialect dialect, std::string_view op)
{
    return !rule.isFault && (rule.op == op || rule.op == rulesOf(dialect).canonicalName(op));
}

Result<Pass> loadPass(std::string_view source, std::string_view fallbackName, const ScriptLimits& limits)
{
    const Result<TextFile> text = decodeText(Bytes(std::string(source)));
    if (!text)
        return failure(text);
    Pass pass{.name = std::string(fallbackName), .source = std::string(text->text.view())};
    return Sandbox(limits).run([&](lua_State* lua) { readScript(lua, pass, fallbackName); }).map([&] {
        return std::move(pass);
    });
}

bool hasRules(const Target& target)
{
    const auto isModule = [](const auto& file) { return !moduleNameOf(file.first, kRules).empty(); };
    return !target.file(mainFileOf(kRules)).empty() || std::ranges::any_of(target.files, isModule);
}

bool hasFastForms(const Target& target)
{
    return !target.file(mainFileOf(kFastForms)).empty();
}

Result<Pass> loadRules(const Target& target, const std::string& name)
{
    return loadScriptOf(target, kRules, name);
}

Result<Pass> loadFastForms(const Target& target, const std::string& name)
{
    return loadScriptOf(target, kFastForms, name);
}

const std::vector<Pass>& builtInPasses()
{
    static const std::vector<Pass> all = readBuiltInHeaders();
    return all;
}

const std::vector<Pass>& builtInRewrites()
{
    static const std::vector<Pass> all =
        mapped(builtInPasses() | std::views::filter(&Pass::hasRules),
               [](const Pass& pass) { return loadPass(pass.source, pass.name).value(); });
    return all;
}

const Pass* originalOf(const Pass& pass)
{
    if (const Pass* named = builtInPassNamed(pass.declaredName))
        return named;
    const Pass* withSameCode = findBy(builtInPasses(), codeOf(pass), codeOf);
    return withSameCode != nullptr ? withSameCode : builtInPassNamed(pass.name);
}

Result<const Pass*> findBuiltInPass(std::string_view name)
{
    if (const Pass* pass = builtInPassNamed(name))
        return pass;
    const std::vector<std::string> near =
        closestNames(name, mapped(builtInPasses(), [](const Pass& pass) -> std::string_view { return pass.name; }));
    return fail("There is no pass \"{}\". {}", name,
                near.empty() ? "\"graphmedic passes\" lists them." : "Did you mean " + near.front() + "?");
}

} // namespace gm
