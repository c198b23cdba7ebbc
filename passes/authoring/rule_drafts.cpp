#include "authoring/rule_drafts.h"

#include "analysis/loops.h"
#include "base/containers.h"
#include "base/text.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"
#include "script/loaded_script.h"

namespace gm {
namespace {

/// As many as a `match` is given.
constexpr std::size_t kMostVariables = 12;
constexpr std::size_t kMostOps = 24;

constexpr std::string_view kRule = R"(pass = {{ api = 2, summary = {0} }}

fault "my-rule" {{
  match = function({1})
    return {2}
  end,
  cause = {0},
  -- What is computed in its place. Add `exact = true,` if the results stay.
  fix = function({1})
    return {3}
  end,
}}
)";

/// The expression stands on the first line, and text from the model comes only as parameters.
constexpr std::string_view kInsertion = R"(local function expression(x) return {}
end

pass = {{
  api = 2, summary = "Insert an expression.", by_hand = true,
  parameters = {{ {{ name = "node" }}, {{ name = "input", kind = "number" }}, {{ name = "graph" }} }},
}}

function run(model, parameters)
  local node = model:graph(parameters.graph):node(parameters.node)
  local source, uses = node:output(0), {{ {{ node = node, input = parameters.input }} }}
  if parameters.input then
    source = node:input(parameters.input) or error(node.name .. " has no such input", 0)
  else
    uses = source:uses()
  end
  lib.beside(node)
  local result = expression(source)
  result = type(result) == "userdata" and result or Constant(result or error("that gives no tensor", 0), source.dtype)
  for _, use in ipairs(uses) do
    use.node:set_input(use.input, result)
  end
end
)";

bool isIdentifier(std::string_view name)
{
    return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
           !isOneOf(name,
                    {"end", "in", "do", "then", "else", "function", "local", "repeat", "until", "and", "or", "not"}) &&
           std::ranges::all_of(name, [](unsigned char symbol) { return std::isalnum(symbol) != 0 || symbol == '_'; });
}

/// Empty for a kind of value that a pattern cannot hold.
std::string literalOf(const Attr& attr)
{
    if (attr.string() != nullptr)
        return stringLiteral(*attr.string());
    if (attr.type() != nullptr)
        return stringLiteral(toString(*attr.type()));
    if (attr.real() != nullptr)
        return std::isfinite(*attr.real()) ? fmt::format("{}", *attr.real()) : "";
    if (attr.integer() != nullptr || attr.boolean() != nullptr)
        return toString(attr);
    const std::vector<std::string> items = mapped(attr.items(), literalOf);
    return items.empty() || std::ranges::count(items, "") > 0 ? "" : "{ " + join(items) + " }";
}

class RuleWriter {
public:
    RuleWriter(const GraphAnalysis& graph, const std::vector<NodeId>& nodes, const DialectRules& dialect)
        : m_index(graph.index), m_dialect(dialect), m_chosen(nodes.begin(), nodes.end())
    {
        std::erase_if(m_chosen, [&](NodeId id) { return m_index.inputs(id).empty() || m_index.op(id) == "Identity"; });
    }

    Result<std::string> write()
    {
        std::set<NodeId> roots = m_chosen;
        for (const NodeId id : m_chosen) {
            if (!isIdentifier(m_index.op(id)) || !m_dialect.defines(m_index.op(id)))
                return fail("{} is no op that a pattern can name. A rule with ops = {} matches it.", m_index.op(id),
                            stringLiteral(m_index.op(id)));
            for (const Port& port : m_index.inputs(id))
                roots.erase(skipIdentities(m_index, port).node);
        }
        if (roots.size() != 1 || m_chosen.size() > kMostOps)
            return fail(
                "Select up to {} ops that feed each other and end in one. Inputs, constants and Identity do not count.",
                kMostOps);
        const std::string pattern = expressionOf(*roots.begin(), true);
        const std::string fix = expressionOf(*roots.begin(), false);
        if (m_variables.size() > kMostVariables)
            return fail("The selection takes {} tensors, and a pattern can take {}.", m_variables.size(),
                        kMostVariables);
        const std::vector<std::string> names = mapped(m_variables, [&](Port port) { return variableFor(port); });
        return fmt::format(kRule, stringLiteral("Rewrite " + m_index.op(*roots.begin()) + "."), join(names), pattern,
                           fix);
    }

private:
    std::string variableFor(Port port)
    {
        constexpr std::string_view kNames = "xyzabcdefghi";
        const auto position = static_cast<std::size_t>(std::ranges::find(m_variables, port) - m_variables.begin());
        if (position == m_variables.size())
            m_variables.push_back(port);
        return std::string(kNames.substr(std::min(position, kNames.size()), 1));
    }

    std::string attributesOf(NodeId id) const
    {
        const OpSignature* op = m_index.signature(id);
        std::vector<std::string> entries;
        for (const Attribute& attribute : m_index[id].attrs) {
            const AttrSignature* declared = op != nullptr ? op->findAttr(attribute.name) : nullptr;
            const bool isImplied =
                declared != nullptr &&
                (declared->defaultValue == attribute.value ||
                 std::ranges::any_of(op->inputs, [&](const ArgSignature& input) {
                     return isOneOf(attribute.name, {input.typeAttr, input.numberAttr, input.typeListAttr});
                 }));
            if (const std::string value = literalOf(attribute.value);
                !isImplied && !value.empty() && !attribute.name.starts_with('_'))
                entries.push_back(
                    (isIdentifier(attribute.name) ? attribute.name : "[" + stringLiteral(attribute.name) + "]") +
                    " = " + value);
        }
        std::ranges::sort(entries);
        return entries.empty() ? "" : ", { " + join(entries) + " }";
    }

    /// A pattern may list all inputs in a row, but a constructor takes a list where the op does.
    void bracketLists(NodeId id, std::vector<std::string>& inputs) const
    {
        const OpSignature& op = *m_index.signature(id);
        std::size_t first = 0;
        for (const ArgSignature& argument : op.inputs) {
            const auto count = static_cast<std::size_t>(op.lengthOf(argument, m_index[id]).value_or(1));
            if (argument.isList() && count > 0 && first + count <= inputs.size()) {
                inputs[first].insert(0, "{ ");
                inputs[first + count - 1] += " }";
            }
            first += count;
        }
    }

    std::string expressionOf(NodeId id, bool isPattern)
    {
        m_open.insert(id);
        std::vector<std::string> inputs;
        for (const Port& input : m_index.inputs(id)) {
            const Port source = skipIdentities(m_index, input);
            // Written out again at each use, shared ops could double the text with every level.
            if (source.index == 0 && m_chosen.contains(source.node) && !m_open.contains(source.node) &&
                ++m_written[isPattern] < 4 * kMostOps)
                inputs.push_back(expressionOf(source.node, isPattern));
            else if (isPattern && source.exists() && isConstant(m_index.op(source.node)))
                inputs.push_back("Constant(" + variableFor(source) + ")");
            else
                inputs.push_back(variableFor(source));
        }
        m_open.erase(id);
        if (!isPattern && m_index.signature(id) != nullptr)
            bracketLists(id, inputs);
        return fmt::format("{}({}{})", m_dialect.canonicalName(m_index.op(id)), join(inputs), attributesOf(id));
    }

    const GraphIndex& m_index;
    const DialectRules& m_dialect;
    std::set<NodeId> m_chosen;
    std::set<NodeId> m_open;
    std::vector<Port> m_variables;
    std::map<bool, std::size_t> m_written;
};

} // namespace

Result<std::string> draftRule(const GraphAnalysis& graph, const std::vector<NodeId>& nodes, const DialectRules& dialect)
{
    return RuleWriter(graph, nodes, dialect).write();
}

Step stepToInsert(std::string_view expression, const std::string& node, std::optional<int> input)
{
    Step step{Step::Kind::Script, "insert-expression", {{"node", node}}, fmt::format(kInsertion, expression)};
    if (input)
        step.arguments["input"] = std::to_string(*input);
    return step;
}

Result<RuleMatches> matchesOfScript(const std::shared_ptr<const Analysis>& model, std::string_view source,
                                    const ScriptLimits& limits, NodeRef asked)
{
    const Result<Pass> pass = loadPass(source, "script", limits);
    if (!pass || !pass->hasRules)
        return pass ? fail("") : failure(pass);
    if (!pass->isFor(model->snapshot().dialect))
        return RuleMatches();
    Rewriter rewriter(model);
    PassReport unread;
    LoadedScript script(*pass, rewriter, unread, limits);
    const std::vector<GraphId> graphs = model->snapshot().graphIds();
    std::set<NodeRef> nodes;
    const auto findAll = [&](lua_State*) {
        for (const Rule& rule : pass->rules) {
            for (const GraphId graph : graphs) {
                for (const NodeId node : script.matchesOf(rule, graph))
                    nodes.insert({graph, node});
            }
        }
    };
    return script.run(findAll).map([&] {
        RuleMatches matches{{nodes.begin(), nodes.end()}};
        if (std::ranges::count(graphs, asked.graph) > 0 && rewriter.graph(asked.graph).has(asked.node)) {
            const Result<std::vector<std::string>> lines = script.explain(asked.graph, asked.node);
            matches.askedName = model->graph(asked.graph).index[asked.node].name;
            matches.explanation = lines ? *lines : std::vector{lines.error().message};
        }
        return matches;
    });
}

} // namespace gm
