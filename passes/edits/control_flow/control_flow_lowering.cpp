#include "edits/control_flow/control_flow.h"

#include "analysis/calls.h"
#include "analysis/loops.h"
#include "edits/primitive.h"
#include "ops/op_kinds.h"

namespace gm {
namespace {

constexpr int kDeepestNesting = 32;

class Lowering : Primitive {
public:
    Lowering(Rewriter& rewriter, NodeId node, Call call)
        : Primitive(rewriter, rewriter.analysis().main()), m_node(node), m_name(m_graph[node].name),
          m_call(std::move(call)), m_inputs(m_graph.inputs(node)), m_controls(m_graph.controls(node)),
          m_build(m_graph, m_name)
    {
        if (contains(m_call.functions, kNoGraph) || m_inputs.empty() || !std::ranges::all_of(m_inputs, &Port::exists))
            decline("{} lacks a function or an input", m_name);
        m_awaited = rewriter.awaitedInputs(kMainGraph, node);
        m_depths = mapped(m_index.inputs(node), [&](Port input) { return guardDepth(input.node); });
    }

    void lowerWhile()
    {
        std::vector<Port> current;
        std::vector<std::size_t> carried;
        for (std::size_t at = 0; at < m_inputs.size(); ++at) {
            const bool isInvariant = isHandedBack(at);
            current.push_back(inPlaceOfNode(m_build.enter(m_inputs[at], m_name + "/frame", isInvariant), m_depths[at]));
            if (isInvariant)
                continue;
            carried.push_back(at);
            current.back() = m_build.add("Merge", {current.back(), current.back()}, {{"N", Attr::ofInt(2)}});
        }
        if (carried.empty())
            decline("{} changes none of its variables", m_name);
        const std::vector<Port> merges = current;
        const BodyCopy test = copyUnder(m_call.functions[1], "cond", merges, merges[carried.front()].node);
        if (test.results.size() != 1 || m_graph.typeOf(test.results.front()) != DType::Bool)
            decline("the condition of {} is no boolean", m_name);
        const Port condition = m_build.add("LoopCond", test.results);
        m_graph.addControls(condition.node, test.sideEffects);
        if (isInvariantEnter(m_graph[test.results.front().node]))
            m_graph.addControl(condition.node, merges[carried.front()].node);

        std::vector<Port> results = m_inputs;
        for (std::size_t at = 0; at < results.size(); ++at) {
            if (!std::ranges::binary_search(carried, at) && hasMoreToWaitFor(m_depths[at]))
                results[at] = inPlaceOfNode(m_build.add("Identity", {results[at]}), m_depths[at]);
        }
        for (const std::size_t at : carried) {
            const NodeId branch = m_build.add("Switch", {merges[at], condition}).node;
            current[at] = m_build.add("Identity", {{branch, 1}});
            results[at] = m_build.add("Exit", {{branch, 0}});
        }
        const NodeId pivot = current[carried.front()].node;
        const BodyCopy body = copyUnder(m_call.functions[0], "body", current, pivot);
        for (const std::size_t at : carried) {
            const Port next = m_build.add("NextIteration", {body.results.at(at)});
            if (isInvariantEnter(m_graph[body.results[at].node]))
                m_graph.addControl(next.node, pivot);
            m_graph.addControls(next.node, body.sideEffects);
            m_graph.setInput(merges[at].node, 1, next);
        }
        // What nothing takes would pass for an output, and keep the converter from recognising the loop.
        std::vector<NodeId> takers;
        for (const Use& use : m_graph.uses(m_node)) {
            if (m_graph[use.node].op == "Identity")
                takers.push_back(use.node);
        }
        const bool hasSideEffects = !body.sideEffects.empty() || !test.sideEffects.empty();
        finish(results, hasSideEffects ? results[carried.front()].node : kNoNode);
        sweep(std::move(takers));
        sweep(nodesOf(body.results));
        sweep(nodesOf(current));
    }

    void lowerIf()
    {
        const Port predicate = m_inputs.front();
        if (m_graph.typeOf(predicate) != DType::Bool || m_rewriter.facts(kMainGraph, predicate).shape.rank() > 0)
            decline("the predicate of {} is no scalar boolean", m_name);
        const std::vector<NodeId> switches = switchInputsBy(predicate);
        lowerBranches({{m_call.functions[1], "else", switches, 0}, {m_call.functions[0], "then", switches, 1}});
    }

    void lowerCase()
    {
        if (m_call.functions.empty())
            decline("{} has no branches", m_name);
        // A chain of two-way choices, which converters can turn into If again. The last branch takes any other index.
        NodeBuilder build(m_graph, m_name, m_inputs.front());
        const auto isIndex = [&](Port index, int number) { return build.add("Equal", {index, build.scalar(number)}); };
        std::vector<NodeId> switches = switchInputsBy(isIndex(m_inputs.front(), 0));
        std::vector<Branch> branches{{m_call.functions.front(), "branch0", switches, 1}};
        for (int number = 1; number + 1 < std::ssize(m_call.functions); ++number) {
            const Port isTaken = isIndex({switches.front(), 0}, number);
            for (NodeId& gate : switches)
                gate = m_build.add("Switch", {{gate, 0}, isTaken}).node;
            branches.push_back({m_call.functions[number], fmt::format("branch{}", number), switches, 1});
        }
        branches.push_back({m_call.functions.back(), fmt::format("branch{}", branches.size()), switches, 0});
        lowerBranches(branches);
    }

private:
    struct Branch {
        GraphId function;
        std::string scope;
        /// One for each input, with the output that leads into this branch.
        std::vector<NodeId> switches;
        int side;
    };

    std::vector<NodeId> switchInputsBy(Port predicate)
    {
        std::vector<NodeId> switches;
        for (std::size_t at = 0; at < m_inputs.size(); ++at) {
            const Port gate = m_build.add("Switch", {m_inputs[at], predicate});
            switches.push_back(inPlaceOfNode(gate, std::max(m_depths[at], m_depths.front())).node);
        }
        return switches;
    }

    void lowerBranches(const std::vector<Branch>& branches)
    {
        std::vector<std::vector<Port>> choices(m_index.outputTypes(m_node).size());
        std::vector<Port> done;
        bool hasSideEffects = false;
        for (const auto& [function, scope, switches, side] : branches) {
            std::vector<Port> arguments;
            for (const NodeId gate : std::span(switches).subspan(1))
                arguments.push_back({gate, side});
            const Port pivot = m_build.add("Identity", {{switches.front(), side}});
            const BodyCopy copy = copyUnder(function, scope, arguments, pivot.node);
            if (copy.results.size() != choices.size())
                decline("{} does not fit its branches", m_name);
            for (const NodeId id : copy.nodes)
                shieldSumOf(arguments, id);
            for (std::size_t at = 0; at < choices.size(); ++at)
                choices[at].push_back(copy.results[at]);
            done.push_back(m_build.add("Identity", {pivot}));
            m_graph.addControls(done.back().node, copy.sideEffects);
            hasSideEffects = hasSideEffects || !copy.sideEffects.empty();
        }
        const auto merge = [&](const std::vector<Port>& ports) {
            Port joined = ports.back();
            for (auto port = ports.rbegin() + 1; port != ports.rend(); ++port)
                joined = m_build.add("Merge", {*port, joined}, {{"N", Attr::ofInt(2)}});
            return joined;
        };
        const std::vector<Port> merged = mapped(choices, merge);
        finish(merged, hasSideEffects || merged.empty() ? merge(done).node : kNoNode);
        sweep(nodesOf(done));
        for (const Branch& branch : branches)
            sweep(branch.switches);
    }

    /// Grappler turns x + x into 2 * x, and hangs the 2 on output 0 of a Switch, whichever output x is.
    void shieldSumOf(const std::vector<Port>& arguments, NodeId id)
    {
        const std::vector<Port> terms = m_graph.inputs(id);
        const auto isOnTrueSide = [&](Port term) { return term.index == 1 && contains(arguments, term); };
        if (!isOneOf(m_graph[id].op, {"Add", "AddV2", "AddN"}) || !std::ranges::all_of(terms, isOnTrueSide))
            return;
        for (int slot = 0; slot < std::ssize(terms); ++slot)
            m_graph.setInput(id, slot, m_build.add("Identity", {terms[slot]}));
    }

    /// Whether the loop's body returns this argument as it got it.
    bool isHandedBack(std::size_t position) const
    {
        const GraphIndex& body = m_rewriter.analysis().graph(m_call.functions[0]).index;
        const std::vector<NodeId>& arguments = m_rewriter.endsOf(m_call.functions[0], NodeRole::Argument);
        const std::vector<NodeId>& results = m_rewriter.endsOf(m_call.functions[0], NodeRole::Result);
        if (arguments.size() != m_inputs.size() || results.size() != m_inputs.size())
            decline("{} does not fit its body", m_name);
        return skipIdentities(body, body.input(results[position], 0)).node == arguments[position];
    }

    bool hasMoreToWaitFor(int depth) const
    {
        return !m_controls.empty() || !m_awaited.empty() || depth < std::ranges::max(m_depths);
    }

    /// Has a new node run when and where the old one did. Its own inputs may lie outside the loop's body or the branch:
    /// a Switch on what a loop never changes would fire in the loop's last test too, and start another round.
    Port inPlaceOfNode(Port port, int depthOfInputs)
    {
        m_graph.addControls(port.node, m_controls);
        m_graph.addAnchorsUnlessTaken(port.node, m_awaited);
        if (const auto deepest = std::ranges::max_element(m_depths); depthOfInputs < *deepest)
            m_graph.addAnchor(port.node, m_inputs[deepest - m_depths.begin()]);
        return port;
    }

    /// Nodes that no tensor ties to this iteration or branch wait for its pivot.
    BodyCopy copyUnder(GraphId function, const std::string& scope, const std::vector<Port>& arguments, NodeId pivot)
    {
        BodyCopy copy(m_rewriter, m_graph, function, m_name + "/" + scope, arguments);
        const auto isInvariantArgument = [&](NodeId source) {
            return isInvariantEnter(m_graph[source]) && contains(arguments, source, &Port::node);
        };
        for (const NodeId id : copy.nodes) {
            const std::vector<NodeId> sources = nodesOf(m_graph.inputs(id));
            // Grappler hands each input of these on by itself.
            const bool fallsApart =
                isOneOf(m_graph[id].op, {"IdentityN", "ShapeN"}) && std::ranges::any_of(sources, isInvariantArgument);
            if (fallsApart || (std::ranges::all_of(sources, isInvariantArgument) &&
                               std::ranges::all_of(m_graph.controls(id), isInvariantArgument)))
                m_graph.addControl(id, pivot);
        }
        return copy;
    }

    void finish(const std::vector<Port>& results, NodeId sideEffects)
    {
        m_graph.takeControls(m_node);
        if (sideEffects != kNoNode)
            m_graph.addControl(m_node, sideEffects);
        replaceByResults(m_rewriter, m_graph, m_node, results);
    }

    NodeId m_node;
    std::string m_name;
    Call m_call;
    std::vector<Port> m_inputs;
    std::vector<NodeId> m_controls;
    NodeBuilder m_build;
    std::vector<Port> m_awaited;
    /// By input: in how many branches and loops it lies.
    std::vector<int> m_depths;
};

} // namespace

void lowerControlFlow(Rewriter& rewriter)
{
    const GraphEditor& graph = rewriter.main();
    for (int depth = 0; depth < kDeepestNesting; ++depth) {
        const std::size_t before = graph.mark();
        for (const NodeId id : graph.ids()) {
            const std::optional<Call> call =
                graph.has(id) ? callOf(graph[id], rewriter.analysis().ops()) : std::nullopt;
            if (!call)
                continue;
            if (call->kind == CallKind::Plain)
                inlineCall(rewriter, kMainGraph, id, call->functions.front());
            else if (call->kind == CallKind::Loop)
                Lowering(rewriter, id, *call).lowerWhile();
            else if (isIf(graph[id].op))
                Lowering(rewriter, id, *call).lowerIf();
            else
                Lowering(rewriter, id, *call).lowerCase();
        }
        if (graph.mark() == before)
            return;
        rewriter.removeUnusedFunctions();
        rewriter.refresh();
    }
    decline("the functions call each other without end");
}

} // namespace gm
