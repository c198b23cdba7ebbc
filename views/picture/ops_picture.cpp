#include "picture/composition.h"

#include "analysis/reachability.h"
#include "base/containers.h"
#include "ops/op_kinds.h"
#include "picture/ops_boxes.h"

#include <queue>

namespace gm {
namespace {

std::vector<bool> nodesInLens(const GraphIndex& index, const Lens& lens)
{
    constexpr std::size_t kMostNeighbours = 60;
    const NodeId center = lens.node.node;
    const bool isPlain = lens.kind == Lens::Kind::None || index.graph().nodes.find(center) == nullptr;
    std::vector<bool> isInLens(index.idLimit(), isPlain);
    if (isPlain)
        return isInLens;
    if (lens.kind != Lens::Kind::Neighbourhood)
        return lens.kind == Lens::Kind::Inputs ? upstreamOf(index, {center}) : downstreamOf(index, {center});
    for (const NodeId id : neighbourhoodOf(index, {center}, lens.reach, kMostNeighbours))
        isInLens[id] = true;
    return isInLens;
}

std::vector<bool> nodesWhere(const GraphIndex& index, const std::function<bool(NodeId)>& holds)
{
    std::vector<bool> marks(index.idLimit());
    for (const NodeId id : index.ids())
        marks[id] = holds(id);
    return marks;
}

std::size_t memberCountOf(const Scope& scope)
{
    return scope.nodes.size() + scope.children.size();
}

/// A lone scope at the top says nothing while it is closed.
void openLoneScopes(const ScopeTree& tree, std::set<std::string>& keys)
{
    constexpr std::size_t kMostBoxes = 24;
    std::size_t shown = memberCountOf(tree[kRootScope]);
    for (const Scope* scope = &tree[kRootScope]; scope->children.size() == 1;) {
        scope = &tree[scope->children.front()];
        if (scope->isNonInference || (shown > 3 && shown + memberCountOf(*scope) > kMostBoxes))
            return;
        shown += memberCountOf(*scope);
        keys.insert(scope->key);
    }
}

/// From the outside in, for as long as the picture stays readable.
void openWhatFits(const ScopeTree& tree, std::set<std::string>& keys)
{
    constexpr std::size_t kMostBoxes = 160;
    std::size_t shown = 0;
    for (std::queue<ScopeId> next({kRootScope}); !next.empty(); next.pop()) {
        const Scope& scope = tree[next.front()];
        if (next.front() != kRootScope && shown + memberCountOf(scope) > kMostBoxes)
            continue;
        shown += memberCountOf(scope);
        keys.insert(scope.key);
        for (const ScopeId child : scope.children)
            next.push(child);
    }
}

class OpsComposer {
public:
    OpsComposer(const OpsBasis& basis, const PictureRequest& request)
        : m_basis(basis), m_index(basis.graph.index), m_tree(basis.tree), m_positions(m_index.idLimit(), kNoPosition),
          m_composition(request, [this](NodeId node) { return stubOf(node); })
    {
        if (const std::set<std::string>* chosen = findIn(request.openScopes, basis.graph.id))
            m_openKeys = *chosen;
        else if (request.isForFile)
            openWhatFits(m_tree, m_openKeys);
        else
            openLoneScopes(m_tree, m_openKeys);
        if (m_index.graph().nodes.find(request.reveal.node) == nullptr)
            return;
        for (ScopeId id = m_tree.scopeOf(hostOf(request.reveal.node)); id > kRootScope; id = m_tree[id].parent)
            m_openKeys.insert(m_tree[id].key);
    }

    Picture compose(const LayOut& layOut)
    {
        // Scopes would only cut the few edges of a neighbourhood.
        if (isNeighbourhood())
            m_tree.forEachNodeIn(kRootScope, [&](NodeId node) { addNode(node, m_index[node].name, kNoPosition); });
        else
            addMembers(kRootScope, kNoPosition);
        for (const NodeId producer : m_index.ids()) {
            for (const Use& use : m_index.uses(producer))
                addEdge(producer, use);
        }
        for (const auto& [result, parameter] : m_basis.boxes.backEdges())
            addBackEdge(result, parameter);
        Picture picture = m_composition.finish(layOut);
        for (const NodeId node : m_index.ids())
            m_positions[node] = m_positions[hostOf(node)];
        picture.graph = m_basis.graph.id;
        picture.positions.resize(picture.graph + 1);
        picture.positions.back() = std::move(m_positions);
        picture.openScopes = std::move(m_openKeys);
        return picture;
    }

private:
    /// The node itself, or for an inline constant its first consumer.
    NodeId hostOf(NodeId node) const { return m_basis.isInline[node] ? m_index.uses(node).front().node : node; }
    bool isNeighbourhood() const { return m_basis.lens.kind == Lens::Kind::Neighbourhood; }

    Box stubOf(NodeId node) const
    {
        return {.node = {m_basis.graph.id, node},
                .subtitle = m_index[node].name + (m_index.is(node, OpKind::Constant) ? " (constant)" : ""),
                .color = colorOfOp(m_index.op(node)),
                .isDimmed = !m_basis.isInLens[node] && !isNeighbourhood()};
    }

    void addNode(NodeId node, std::string_view name, int parent)
    {
        Box box = m_basis.boxes.nodeBox(node, name);
        box.isDimmed = !m_basis.isInLens[node];
        m_positions[node] = m_composition.add(parent, std::move(box));
    }

    void addMembers(ScopeId id, int parent)
    {
        for (const NodeId node : m_tree[id].nodes)
            addNode(node, m_tree.shortName(node), parent);
        for (const ScopeId child : m_tree[id].children)
            addScope(child, parent);
    }

    void addScope(ScopeId id, int parent)
    {
        Box box{.kind = Box::Kind::OpenScope,
                .node = {m_basis.graph.id, kNoNode},
                .part = id,
                .scopeKey = m_tree[id].key,
                .title = m_tree[id].label,
                .color = kAccentColor,
                .faults = m_basis.faults[id]};
        if (m_openKeys.contains(box.scopeKey))
            return addMembers(id, m_composition.add(parent, std::move(box)));
        box.kind = Box::Kind::ClosedScope;
        box.details = m_tree.summaryOf(id);
        box.isDimmed = true;
        m_tree.forEachNodeIn(id, [&](NodeId node) { box.isDimmed = box.isDimmed && !m_basis.isInLens[node]; });
        const int position = m_composition.add(parent, std::move(box));
        m_tree.forEachNodeIn(id, [&](NodeId node) { m_positions[node] = position; });
    }

    void addBackEdge(NodeId result, NodeId parameter)
    {
        if (m_positions[result] == kNoPosition || m_positions[parameter] == kNoPosition)
            return;
        if (const auto [from, to] = m_composition.siblingsAround(m_positions[result], m_positions[parameter]);
            from != to)
            m_composition.join(from, to, {.source = result, .target = parameter, .isBack = true});
    }

    void addEdge(NodeId producer, const Use& use)
    {
        const int source = m_positions[producer];
        const int target = m_positions[use.node];
        if (target == kNoPosition || source == target || m_basis.boxes.isRow(producer, use))
            return;
        Edge edge{.source = producer,
                  .target = use.node,
                  .port = use.port,
                  .facts = use.isControl() ? nullptr : &m_basis.graph.facts({producer, use.port}),
                  .consumer = {m_basis.graph.id, use.node},
                  .slot = use.slot,
                  .fault = m_basis.boxes.faultAt(use),
                  .isBack = m_index.isBackEdge(producer, use.node)};
        const auto [from, to] =
            source == kNoPosition ? std::pair(source, source) : m_composition.siblingsAround(source, target);
        if (source != kNoPosition)
            m_composition.join(from, to, edge);
        if (use.isControl())
            return;
        // A stub tells where an edge comes from or goes to that crosses the border of a scope, or of the neighbourhood.
        edge.isBack = false;
        if (target != to)
            m_composition.join(m_composition.stub(m_composition[target].parent, "from", producer), target, edge);
        edge.consumer = {};
        edge.fault = nullptr;
        if (source != from && m_leaving.emplace(source, to).second)
            m_composition.join(source, m_composition.stub(m_composition[source].parent, "to", use.node, source), edge);
    }

    const OpsBasis& m_basis;
    const GraphIndex& m_index;
    const ScopeTree& m_tree;
    std::set<std::string> m_openKeys;
    /// By node: its own box, or the closed scope around it.
    std::vector<int> m_positions;
    /// A box gets one stub for all that it feeds in another.
    std::set<std::pair<int, int>> m_leaving;
    Composition m_composition;
};

} // namespace

OpsBasis::OpsBasis(const PictureRequest& request)
    : diagnosis(request.diagnosis), graph(diagnosis->analysis->graph(request.reveal.graph)), lens(request.lens),
      boxes(request), isInLens(nodesInLens(graph.index, lens)),
      isInline(nodesWhere(graph.index, [&](NodeId id) { return boxes.isInline(id); })),
      tree(graph.index, nodesWhere(graph.index,
                                   [&](NodeId id) {
                                       return isInline[id] || (lens.kind == Lens::Kind::Neighbourhood && !isInLens[id]);
                                   })),
      faults(boxes.countFaults(tree, diagnosis->findings))
{
}

Picture composeOps(const std::shared_ptr<const OpsBasis>& basis, const PictureRequest& request, const LayOut& layOut)
{
    Picture picture = OpsComposer(*basis, request).compose(layOut);
    picture.tree = {basis, &basis->tree};
    picture.partFaults = basis->faults;
    return picture;
}

} // namespace gm
