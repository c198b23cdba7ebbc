#include "checks/check_context.h"

#include "analysis/loops.h"

#include <set>

namespace gm {
namespace {

/// A loop becomes a TensorIterator, which has no counter and no condition: it runs once for each element of the
/// sequences that it reads.
class IteratorRules {
public:
    IteratorRules(CheckContext& context, const Loop& loop) : m_context(context), m_index(context.index), m_loop(loop) {}

    void check()
    {
        const auto reads = filtered(m_loop.nodes, [&](NodeId id) { return m_index.op(id) == "TensorArrayReadV3"; });
        // Lists are reported as such, and say nothing yet of the loop that they will be part of.
        if (std::ranges::any_of(m_loop.nodes, [&](NodeId id) { return m_index.is(id, OpKind::TensorList); }))
            return;
        if (reads.empty())
            return report(m_loop.condition, "ends a loop that reads no sequence, which gives no number of steps");
        for (const NodeId read : reads)
            checkRead(read);
        for (const LoopVariable& variable : m_loop.variables) {
            if (!counterOf(m_context.graph, variable))
                continue;
            for (const NodeId exit : variable.exits) {
                if (!onlyFindsLastElement(exit))
                    report(exit, "outputs the loop counter");
            }
        }
        if (std::ranges::none_of(m_loop.variables, [&](const LoopVariable& variable) { return isState(variable); }))
            report(m_loop.condition, "ends a loop that carries no state from one step to the next", "no-state");
    }

private:
    void report(NodeId id, std::string_view fault, std::string_view kind = "irregular-loop")
    {
        Finding& finding = m_context.error(id, "{} {}", m_context.nameOf(id), fault);
        finding.cause = fmt::format("The loop {} does not iterate over whole sequences, as a TensorIterator does",
                                    m_context.graph.frames[m_loop.frame].name);
        finding.kinds = {kind};
    }

    bool isState(const LoopVariable& variable) const
    {
        const NodeId last = m_index.source(variable.next, 0);
        return !counterOf(m_context.graph, variable) && last != kNoNode && m_index.op(last) != "TensorArrayWriteV3";
    }

    /// Older Keras reads its last output at the final count less one, which the converter knows.
    bool onlyFindsLastElement(NodeId exit) const
    {
        const auto readsArray = [&](const Use& use) { return m_index.op(use.node) == "TensorArrayReadV3"; };
        return std::ranges::all_of(m_index.uses(exit), [&](const Use& use) {
            return !m_context.isNeeded(use.node) ||
                   (m_index.op(use.node) == "Sub" && std::ranges::all_of(m_index.uses(use.node), readsArray));
        });
    }

    void checkRead(NodeId read)
    {
        const LoopVariable* variable = m_loop.variableAt(m_index.source(read, 1));
        const std::optional<Counter> counter =
            variable != nullptr ? counterOf(m_context.graph, *variable) : std::nullopt;
        if (!counter || counter->start != 0 || counter->step != 1)
            return report(read, "does not read its sequence from the first element on, one by one");
        const std::vector<NodeId> users = usersOfCounter(*variable);
        // This is how dynamic_rnn skips the steps past a sequence's length, and the converter keeps it.
        const bool masksSteps = std::ranges::any_of(users, [&](NodeId id) { return m_index.op(id) == "GreaterEqual"; });
        const auto& array = m_context.graph.inputFacts(read, 0).contents;
        const std::optional<std::int64_t> trips = tripCount(m_context.graph, m_loop);
        if (!masksSteps && array && trips && array->length != kUnknownDim && *trips != array->length)
            return report(read, fmt::format("reads {} of {} elements", *trips, array->length));
        const int rank = m_context.graph.outputShape(read).rank();
        if (rank == 0)
            return report(read, "reads scalars");
        if (rank > 3) {
            Finding& finding = m_context.warning(read, "{} reads images", m_context.nameOf(read));
            finding.cause = "Model Optimizer may mix up the axes of images that a loop carries";
            finding.kinds = {"irregular-loop"};
        }
        for (const NodeId id : users) {
            if (!m_index.hasOp(id, {"TensorArrayReadV3", "TensorArrayWriteV3", "GreaterEqual"}) &&
                m_reported.insert(id).second)
                report(id, "computes with the loop counter");
        }
    }

    /// Those in the body, other than the sum that advances it.
    std::vector<NodeId> usersOfCounter(const LoopVariable& counter) const
    {
        const NodeId sum = m_index.source(counter.next, 0);
        std::vector<NodeId> users;
        for (std::vector<Port> open{{counter.branch, 1}}; !open.empty();) {
            const Port port = takeLast(open);
            for (const Use& use : m_index.uses(port.node)) {
                if (use.port != port.index || use.node == sum || !m_context.isNeeded(use.node))
                    continue;
                if (m_index.op(use.node) == "Identity" && use.slot == 0)
                    open.push_back({use.node, 0});
                else
                    users.push_back(use.node);
            }
        }
        return users;
    }

    CheckContext& m_context;
    const GraphIndex& m_index;
    const Loop& m_loop;
    std::set<NodeId> m_reported;
};

} // namespace

void checkConverterIterator(CheckContext& context)
{
    for (const Loop& loop : findLoops(context.graph)) {
        if (context.isNeeded(loop.condition))
            IteratorRules(context, loop).check();
    }
}

} // namespace gm
