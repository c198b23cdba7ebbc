#include "analysis/init_op.h"

#include "analysis/effects.h"
#include "analysis/interface.h"
#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "analysis/roots.h"

#include <set>

namespace gm {
namespace {

class MainOpReader {
public:
    MainOpReader(const Analysis& analysis, NodeId mainOp, std::vector<NodeId> served)
        : m_analysis(analysis), m_index(analysis.main().index), m_effects(analysis),
          m_isRun(upstreamOf(m_index, {mainOp})), m_outputs(served.begin(), served.end()),
          m_isServed(upstreamOf(m_index, std::move(served)))
    {
    }

    std::vector<InitializedVariable> read()
    {
        std::vector<NodeId> written = m_effects.stateWrittenBy(m_index, markedNodes(m_index, m_isRun));
        std::erase_if(written, [&](NodeId id) { return !m_index.is(id, OpKind::Variable); });
        if (written.empty())
            return {};
        m_writtenByRuns = m_effects.stateWrittenBy(m_index, markedNodes(m_index, m_isServed));
        for (const NodeId id : m_index.withKind(OpKind::Variable)) {
            ++m_namesakes[sharedNameOf(m_index[id])];
            if (m_isServed[id])
                m_servedNames.insert(sharedNameOf(m_index[id]));
        }
        const std::vector<bool> varies = downstreamOf(m_index, sourcesOfChange(written));
        std::vector<InitializedVariable> variables;
        for (const NodeId id : written) {
            InitializedVariable found{id, m_servedNames.contains(sharedNameOf(m_index[id])), onlyAssignmentOf(id)};
            found.isFixed =
                found.assignment != kNoNode &&
                std::ranges::none_of(std::span(m_index[found.assignment].inputs).subspan(1), [&](const Input& input) {
                    return m_index.find(input.node) == kNoNode || varies[m_index.find(input.node)];
                });
            if (found.isServed && !found.isFixed)
                found.assignment = kNoNode;
            variables.push_back(found);
        }
        return variables;
    }

private:
    /// The nodes whose value may be another in a run than it was on loading, or that do more than compute.
    std::vector<NodeId> sourcesOfChange(std::vector<NodeId> nodes) const
    {
        append(nodes, m_writtenByRuns);
        for (const Root::Kind kind : {Root::Kind::Asset, Root::Kind::Input})
            append(nodes, rootsOf(m_analysis.snapshot(), m_index, kind));
        for (const NodeId id : markedNodes(m_index, m_isRun)) {
            const std::string_view op = m_index.op(id);
            const bool isSteady = isVariable(op) ? m_namesakes.at(sharedNameOf(m_index[id])) == 1
                                                 : op == "ReadVariableOp" || m_effects.of(m_index[id]).isPure();
            if (!isSteady || op.starts_with("Placeholder"))
                nodes.push_back(id);
        }
        return nodes;
    }

    NodeId onlyAssignmentOf(NodeId variable) const
    {
        if (m_namesakes.at(sharedNameOf(m_index[variable])) > 1 || m_outputs.contains(variable) ||
            std::ranges::binary_search(m_writtenByRuns, variable))
            return kNoNode;
        const auto uses = filtered(m_index.uses(variable), [&](const Use& use) { return m_isRun[use.node]; });
        if (uses.size() != 1 || uses.front().slot != 0)
            return kNoNode;
        const NodeId write = uses.front().node;
        const bool isPlain = m_index.is(write, OpKind::Overwrite) && m_index.input(write, 1).exists() &&
                             std::ranges::all_of(m_index.uses(write), &Use::isControl);
        return isPlain ? write : kNoNode;
    }

    const Analysis& m_analysis;
    const GraphIndex& m_index;
    EffectAccount m_effects;
    std::vector<bool> m_isRun;
    std::set<NodeId> m_outputs;
    std::vector<bool> m_isServed;
    std::vector<NodeId> m_writtenByRuns;
    std::map<std::string_view, int> m_namesakes;
    std::set<std::string_view> m_servedNames;
};

/// A NoOp that runs them all, needs no feed, and leaves the served variables as they are.
NodeId groupOfFills(const GraphIndex& index, const EffectAccount& effects, const std::vector<NodeId>& fills,
                    const std::vector<bool>& isServed)
{
    const Use* group = findIf(index.uses(fills.front()), [&](const Use& use) { return index.op(use.node) == "NoOp"; });
    if (group == nullptr)
        return kNoNode;
    const std::vector<bool> isRun = upstreamOf(index, {group->node});
    const std::vector<NodeId> run = markedNodes(index, isRun);
    const bool fits = std::ranges::all_of(fills, [&](NodeId id) { return isRun[id]; }) &&
                      std::ranges::none_of(run, [&](NodeId id) { return index.op(id) == "Placeholder"; }) &&
                      std::ranges::none_of(effects.stateWrittenBy(index, run),
                                           [&](NodeId id) { return isServed[id] && index.is(id, OpKind::Variable); });
    return fits ? group->node : kNoNode;
}

} // namespace

std::vector<InitializedVariable> variablesSetByMainOp(const Analysis& analysis, std::span<const Port> alsoServed)
{
    const NodeId mainOp = mainOpOf(analysis);
    if (mainOp == kNoNode || analysis.main().index[mainOp].inputs.empty())
        return {};
    std::vector<NodeId> served = nodesOf(interfaceOf(analysis).outputs);
    append(served, nodesOf(alsoServed));
    return MainOpReader(analysis, mainOp, std::move(served)).read();
}

std::vector<NodeId> tableInitializersOf(const Analysis& analysis)
{
    const GraphIndex& index = analysis.main().index;
    const std::vector<NodeId> tables = index.withKind(OpKind::StaticTable);
    if (tables.empty())
        return {};
    const EffectAccount effects(analysis);
    const std::vector<bool>& isServed = interfaceOf(analysis).isNeeded;
    std::set<std::string_view> unfilled;
    for (const NodeId id : tables) {
        if (isServed[id])
            unfilled.insert(sharedNameOf(index[id]));
    }
    for (const NodeId id : effects.stateWrittenBy(index, markedNodes(index, isServed)))
        unfilled.erase(sharedNameOf(index[id]));
    std::vector<NodeId> fills;
    for (const NodeId id : markedNodes(index, downstreamOf(index, tables, Along::DataEdges))) {
        if (isServed[id] || !effects.of(index[id]).writesState)
            continue;
        const std::size_t before = unfilled.size();
        for (const NodeId table : effects.stateWrittenBy(index, std::span(&id, 1)))
            unfilled.erase(sharedNameOf(index[table]));
        if (unfilled.size() < before)
            fills.push_back(id);
    }
    const NodeId group = fills.empty() ? kNoNode : groupOfFills(index, effects, fills, isServed);
    return group == kNoNode ? fills : std::vector{group};
}

} // namespace gm
