#include "script/run_pass.h"

#include "base/containers.h"
#include "base/stop.h"
#include "base/text.h"
#include "checks/tensors/open_inputs.h"
#include "edits/cleanup/pruning.h"
#include "edits/nodes/node_edits.h"
#include "ops/dialect.h"
#include "script/loaded_script.h"
#include "script/lua_attrs.h"

namespace gm {
namespace {

void pushArgument(lua_State* lua, const PassParameter& parameter, const std::string& text)
{
    const auto reject = [&](std::string_view expected) {
        throw ScriptError(fmt::format("{} must be {}, not \"{}\"", parameter.name, expected, text));
    };
    if (parameter.kind == "list") {
        pushList(lua, split(text, ','), [&](const std::string& item) { push(lua, trimmed(item)); });
    } else if (parameter.kind == "shape") {
        const std::optional<Shape> shape = parseShape(text);
        if (!shape)
            reject("sizes such as 1,5,24");
        push(lua, shape.value_or(Shape()));
    } else if (parameter.kind == "string") {
        push(lua, text);
    } else {
        const double number = parseNumber(text).value_or(isOneOf(text, {"true", "yes"}) ? 1 : 0);
        if (!parseNumber(text) && !isOneOf(text, {"true", "yes", "false", "no"}))
            reject(parameter.kind == "number" ? "a number" : "true or false");
        const DType numberType = number == std::trunc(number) ? DType::Int64 : DType::Float64;
        pushNumber(lua, parameter.kind == "boolean" ? DType::Bool : numberType, number);
    }
}

/// Throws for an argument that is missing, unknown or of the wrong kind.
LuaValue pushArguments(lua_State* lua, const Pass& pass, const PassArguments& arguments)
{
    const LuaValue table = LuaValue::newTable(lua);
    for (const PassParameter& parameter : pass.parameters) {
        if (const std::string* given = findIn(arguments, parameter.name))
            table.set(parameter.name.c_str(), [&] { pushArgument(lua, parameter, *given); });
        else if (parameter.isRequired)
            throw ScriptError(fmt::format("{} needs the parameter {}: {}", pass.name, parameter.name, parameter.help));
    }
    const std::vector<std::string> names = mapped(pass.parameters, &PassParameter::name);
    for (const auto& [name, text] : arguments) {
        if (!contains(names, name))
            throw ScriptError(fmt::format("{} has no parameter {}. It takes {}.", pass.name, name,
                                          names.empty() ? "none" : join(names)));
    }
    return table;
}

void pushFinding(lua_State* lua, const Finding& finding)
{
    constexpr int kMostFields = 8;
    LuaValue::newTable(lua, kMostFields)
        .set("check", finding.check)
        .set("kind", finding.kinds.empty() ? "" : finding.kinds.front())
        .set("severity", toString(finding.severity))
        .set("message", finding.message)
        .set("chain", mapped(finding.chain, [&](NodeId id) { return Handle::ofNode(finding.graph, id); }))
        .setUnlessEmpty("group", finding.group)
        .setUnlessEmpty("attribute", finding.attribute)
        .set("input", finding.input >= 0 ? &finding.input : nullptr)
        .set("output", finding.output >= 0 ? &finding.output : nullptr);
}

void addCaveats(const std::vector<Caveat>& caveats, PassReport& report)
{
    for (const Caveat& caveat : caveats) {
        report.exactness = std::max(report.exactness, caveat.isLossy ? Exactness::Lossy : Exactness::Conditional);
        if (!contains(report.condition, caveat.text))
            report.condition += (report.condition.empty() ? "" : "; ") + caveat.text;
    }
}

/// Calls whichever of `run`, the rules and `repair` the request is for.
class Dispatcher {
public:
    Dispatcher(lua_State* lua, LoadedScript& script, const PassRequest& request)
        : m_lua(lua), m_script(script), m_request(request), m_pass(*request.pass), m_original(originalOf(m_pass)),
          m_rewriter(ScriptRun::of(lua).rewriter), m_arguments(pushArguments(lua, m_pass, request.arguments)),
          m_excusesErrors(m_original != nullptr && request.isForFindingsOnly && m_original->source == m_pass.source)
    {
    }

    void dispatch()
    {
        const LuaValue run = LuaValue::global(m_lua, "run");
        const bool hasRules = !m_script.rules().empty();
        const bool takesFindings = hasRules || LuaValue::global(m_lua, "repair").isFunction();
        if (run.isFunction() && !(m_request.isForFindingsOnly && takesFindings)) {
            pushAll(m_lua, run, Handle::ofGraph(kMainGraph), m_arguments);
            attemptCall(m_lua, 2, m_excusesErrors ? "a node that it works on is damaged" : "");
        } else if (hasRules && !m_request.isForFindingsOnly &&
                   (!m_pass.isForFindingsOnly || m_request.arguments.contains("ops"))) {
            for (const GraphId graph : m_rewriter.graphIds())
                applyRulesIn(graph);
        } else {
            for (const Finding& finding : m_request.findings) {
                // An earlier repair may have taken the node with it, or its whole function.
                if (finding.node != kNoNode && m_rewriter.base().snapshot().graphs[finding.graph] &&
                    m_rewriter.graph(finding.graph).has(finding.node) &&
                    (!m_request.counts || m_request.counts(finding)) && takes(finding))
                    repair(finding);
            }
        }
    }

private:
    void applyRulesIn(GraphId graph)
    {
        std::vector<Rule> rules = m_script.rules();
        if (const auto named = m_request.arguments.find("ops"); named != m_request.arguments.end()) {
            const std::vector<std::string> ops = split(named->second, ',');
            std::erase_if(rules, [&](const Rule& rule) {
                return std::ranges::none_of(ops, [&](const std::string& word) {
                    return !trimmed(word).empty() && isOneOf(trimmed(word), {rule.name, rule.op});
                });
            });
        }
        for (const NodeId node : m_rewriter.graph(graph).ids()) {
            for (const Rule& rule : rules) {
                if (!m_rewriter.graph(graph).has(node) ||
                    (m_script.rewrites(rule, graph, node) && m_script.applyRule(rule, graph, node, "", true)))
                    break;
            }
        }
        for (const Rule& rule : rules) {
            if (!rule.isFault)
                continue;
            for (const NodeId node : m_script.matchesOf(rule, graph)) {
                if (m_rewriter.graph(graph).has(node))
                    m_script.applyRule(rule, graph, node);
            }
        }
    }

    const Rule* ruleThatRaised(const Finding& finding) const
    {
        return findIf(m_script.rules(), [&](const Rule& rule) { return finding.rule && rule.isSameAs(*finding.rule); });
    }

    /// A copy stands for its original, and gets all findings only of the checks that were added to it.
    bool takes(const Finding& finding) const
    {
        const auto isOffered = [&](const Pass* pass) {
            return pass != nullptr && contains(finding.repairs, pass->name);
        };
        const auto isListed = [&](std::string_view kind) {
            return contains(m_pass.repairs, fmt::format("{}/{}", finding.check, kind));
        };
        // "Repair all" hands each finding to the pass that was chosen for it, and to no other.
        if (isOffered(&m_pass) || m_request.isForFindingsOnly)
            return isOffered(&m_pass);
        if (isOffered(m_original) || ruleThatRaised(finding) != nullptr ||
            std::ranges::any_of(finding.kinds, isListed) ||
            (finding.isUnsupportedOp && m_pass.replacesOp(m_rewriter.graph(finding.graph)[finding.node].op)))
            return true;
        return std::ranges::any_of(m_pass.checks, [&](const std::string& name) { return finding.isOf(name); }) &&
               (m_original == nullptr || !contains(m_original->offeringChecks(), finding.check));
    }

    void repair(const Finding& finding)
    {
        const std::string& name = m_rewriter.graph(finding.graph)[finding.node].name;
        const std::string excuse = m_excusesErrors ? name + " or a node that it takes is damaged" : "";
        const Rule* rule = ruleThatRaised(finding);
        if (rule == nullptr)
            rule = findIf(m_script.rules(),
                          [&](const Rule& other) { return m_script.rewrites(other, finding.graph, finding.node); });
        const int top = lua_gettop(m_lua);
        if (rule != nullptr) {
            // Two checks may have asked for it.
            if (rule->isFault || m_script.rewrites(*rule, finding.graph, finding.node))
                m_script.applyRule(*rule, finding.graph, finding.node, excuse);
        } else if (LuaValue::global(m_lua, "repair").isFunction()) {
            setCurrentNode(m_lua, finding.graph, finding.node);
            pushAll(
                m_lua, Handle::ofGraph(finding.graph), Handle::ofNode(finding.graph, finding.node),
                [&] { pushFinding(m_lua, finding); }, m_arguments);
            attemptCall(m_lua, 4, excuse);
        }
        lua_settop(m_lua, top);
    }

    lua_State* m_lua;
    LoadedScript& m_script;
    const PassRequest& m_request;
    const Pass& m_pass;
    const Pass* m_original;
    Rewriter& m_rewriter;
    LuaValue m_arguments;
    /// Repairs count on nodes that are whole. One that is not has findings of its own, and must not stop the others.
    bool m_excusesErrors;
};

Result<PassResult> runWith(Rewriter& rewriter, const PassRequest& request)
{
    const Pass& pass = *request.pass;
    PassReport report{.pass = pass.name, .exactness = pass.exactness, .condition = pass.condition};
    if (pass.exactness == Exactness::Exact && !pass.isByHand)
        rewriter.guardExactness();
    LoadedScript script(pass, rewriter, report, request.limits, request.library);
    const Result<> outcome = script.run([&](lua_State* lua) {
        Dispatcher(lua, script, request).dispatch();
        if (rewriter.base().dialect().declaresPorts)
            completeLayers(rewriter);
        else if (request.isForFindingsOnly)
            removeOrphanedConstants(rewriter);
    });
    if (!outcome) {
        // The line of a built-in pass means nothing to someone who has only asked for it.
        const std::string& message = outcome.error().message;
        const bool namesLine = pass.isBuiltIn() && message.starts_with(pass.name + ":");
        return fail("{}", namesLine ? message.substr(message.find(' ') + 1) : message);
    }
    Snapshot snapshot = rewriter.finish();
    report.changes = changesBetween(rewriter.base().snapshot(), snapshot);
    report.output = script.output();
    for (const std::string& note : rewriter.notes())
        report.output += note + '\n';
    addCaveats(rewriter.caveats(), report);
    nameOpenInputs(report.declined, rewriter.base());
    return PassResult{std::move(snapshot), std::move(report)};
}

} // namespace

Result<PassResult> runPass(const std::shared_ptr<const Analysis>& analysis, const PassRequest& request)
{
    const Pass& pass = *request.pass;
    if (pass.dialect && pass.dialect != analysis->snapshot().dialect)
        return fail("{} is for {} only.", pass.name, rulesOf(*pass.dialect).title);
    auto rewriter = std::make_shared<Rewriter>(analysis);
    try {
        const StopScope scope(request.limits.stop);
        Result<PassResult> result = runWith(*rewriter, request);
        if (request.limits.stop != nullptr)
            rewriter->dismantle();
        return result;
    } catch (const Stopped& stopped) {
        leaveOver(std::move(rewriter));
        return fail("{}", stopped.what());
    }
}

} // namespace gm
