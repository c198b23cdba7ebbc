#include "checks/check_context.h"

#include "analysis/loops.h"

namespace gm {
namespace {

/// Model Optimizer matches fixed patterns, and says "cycle" for any loop that misses one.
class LoopPattern {
public:
    LoopPattern(CheckContext& context, const Loop& loop) : m_context(context), m_index(context.index), m_loop(loop) {}

    void check()
    {
        bool hasIdentities = true;
        for (const LoopVariable& variable : m_loop.variables)
            hasIdentities = checkIdentity(variable) && hasIdentities;
        // Counters are told by their Identity, so without it they would be reported a second time.
        if (hasIdentities)
            checkCondition();
        for (const NodeId id : m_loop.nodes) {
            if (m_context.graph.frames.of(id) == m_loop.frame && m_index.op(id) == "TensorArrayReadV3")
                checkSequenceInput(id);
            if (m_index.uses(id).empty() && !m_index.is(id, OpKind::Exit) &&
                m_loop.variableAt(producer(id, 0)) == nullptr)
                report(id, "is used by nothing, so it would become an output inside the loop");
        }
        for (const LoopVariable& variable : m_loop.variables) {
            if (producerIs(variable.next, 0, "TensorArrayWriteV3"))
                checkSequenceOutput(variable);
        }
        if (m_context.graph.frames[m_loop.frame].parent != kRootFrame)
            report(m_loop.condition, "lies in a loop inside another loop", "irregular-loop");
    }

private:
    NodeId producer(NodeId id, int slot) const { return m_index.producer(id, slot); }
    bool producerIs(NodeId id, int slot, std::string_view op) const { return m_index.op(producer(id, slot)) == op; }

    void report(NodeId id, std::string_view lack, std::string_view kind = "loop-form")
    {
        Finding& finding = m_context.error(id, "{} {}", m_context.nameOf(id), lack);
        finding.cause =
            fmt::format("Model Optimizer will not recognise the loop {}", m_context.graph.frames[m_loop.frame].name);
        finding.runtimeMessage = "Graph contains a cycle";
        finding.kinds = {kind};
    }

    bool checkIdentity(const LoopVariable& variable)
    {
        const auto uses = filtered(m_index.uses(variable.branch), [](const Use& use) { return use.port == 1; });
        const bool hasAny =
            std::ranges::any_of(uses, [&](const Use& use) { return m_index.op(use.node) == "Identity"; });
        if (hasAny && uses.size() == 1)
            return true;
        report(variable.branch, "needs one Identity between it and the loop's body",
               hasAny ? "loop-form" : "lost-identity");
        return false;
    }

    void checkCounter(NodeId less)
    {
        const LoopVariable* counter = m_loop.variableAt(producer(less, 0));
        if (counter == nullptr)
            return report(less, "must take a counter straight from its Merge");
        const NodeId sum = producer(counter->next, 0);
        if (!producerIs(counter->enter, 0, "Const"))
            report(counter->enter, "must start its counter from a Const");
        if (!m_index.is(sum, OpKind::Add) || producer(producer(sum, 0), 0) != counter->branch ||
            !producerIs(sum, 1, "Const"))
            report(counter->next, "must take the sum of its counter's Identity and a Const");
        if (!producerIs(less, 1, "Enter"))
            report(less, "must take its bound straight from an Enter");
    }

    void checkCondition()
    {
        const NodeId test = producer(m_loop.condition, 0);
        const std::vector<NodeId> tests =
            m_index.op(test) == "LogicalAnd" ? std::vector{producer(test, 0), producer(test, 1)} : std::vector{test};
        const auto ops = mapped(tests, [&](NodeId id) { return m_index.op(id); });
        // A decoder's "not all finished" has a pattern of its own.
        if (tests.size() == 2 && contains(ops, "LogicalNot"))
            return;
        if (std::ranges::count(ops, "Less") != std::ssize(ops))
            return report(m_loop.condition, "must take a Less, or the LogicalAnd of two");
        for (const NodeId less : tests)
            checkCounter(less);
        if (std::ranges::none_of(tests, [&](NodeId less) { return producerIs(producer(less, 1), 0, "StridedSlice"); }))
            report(tests.back(), "must have a bound that comes from a StridedSlice, which constant folding removes");
    }

    bool countsFromZero(NodeId id, int slot, std::string_view lengthOp) const
    {
        const NodeId range = producer(id, slot);
        return producerIs(id, slot, "Range") && producerIs(range, 1, lengthOp) && producerIs(range, 0, "Const") &&
               producerIs(range, 2, "Const") && m_context.graph.inputFacts(range, 0).singleValue() == 0 &&
               m_context.graph.inputFacts(range, 2).singleValue() == 1;
    }

    void checkSequenceInput(NodeId read)
    {
        const NodeId scatter = producer(producer(read, 2), 0);
        if (!producerIs(read, 2, "Enter") || !producerIs(producer(read, 2), 0, "TensorArrayScatterV3"))
            report(read, "must take its flow through an Enter from a TensorArrayScatterV3");
        else if (!countsFromZero(scatter, 1, "StridedSlice"))
            report(scatter, "must take its indices from Range(0, StridedSlice, 1), which constant folding removes");
    }

    void checkSequenceOutput(const LoopVariable& flow)
    {
        for (const NodeId exit : flow.exits) {
            for (const Use& use : m_index.uses(exit)) {
                const std::string& op = m_index.op(use.node);
                if (op == "TensorArrayGatherV3" && !countsFromZero(use.node, 1, "TensorArraySizeV3"))
                    report(use.node, "must take its indices from Range(0, TensorArraySizeV3, 1)");
                else if (!use.isControl() && !op.starts_with("TensorArray"))
                    report(use.node, "stands between the Exit of an array's flow and the op that reads the array");
            }
        }
    }

    CheckContext& m_context;
    const GraphIndex& m_index;
    const Loop& m_loop;
};

} // namespace

void checkConverterLoop(CheckContext& context)
{
    for (const Loop& loop : findLoops(context.graph))
        LoopPattern(context, loop).check();
}

} // namespace gm
