#include "edits/lists/list_lowering.h"

#include "analysis/loops.h"
#include "analysis/reachability.h"
#include "edits/cleanup/pruning.h"
#include "edits/lists/list_versions.h"
#include "edits/nodes/node_builder.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <array>

namespace gm {
namespace {

/// The list's edges go on as the array's flow, and the handle is brought to each op that needs it.
class ListLowering {
public:
    ListLowering(Rewriter& rewriter, const std::vector<Loop>& loops, NodeId origin)
        : m_rewriter(rewriter), m_facts(rewriter.analysis().main()), m_index(m_facts.index), m_graph(rewriter.main()),
          m_loops(loops), m_origin(origin), m_name(m_index[origin].name), m_type(m_index[origin].attrs["element_dtype"])
    {
    }

    void run()
    {
        collect();
        const bool isSingle = isReserved() && m_facts.inputFacts(m_origin, 1).singleValue() == 1 &&
                              m_writes.size() == 1 && m_facts.inputFacts(m_writes.front(), 1).singleValue() == 0;
        if (m_type.type() == nullptr)
            decline("{} has no element type", m_name);
        std::vector<NodeId> loosened = nodesOf(m_graph.inputs(m_origin));
        for (const NodeId id : m_forwarders) {
            m_graph.setAttr(id, "T", isSingle ? m_type : Attr::ofType(DType::Float32));
            m_graph.removeAttr(id, kShapeNotes);
        }
        if (isSingle)
            startTensor();
        else
            startArray();
        for (const NodeId id : m_users) {
            std::ranges::copy(nodesOf(m_graph.inputs(id)), std::back_inserter(loosened));
            const std::vector<Port> awaited = m_rewriter.awaitedInputs(kMainGraph, id);
            if (isSingle)
                useTensor(id);
            else
                useArray(id);
            m_graph.addAnchorsUnlessTaken(id, awaited);
        }
        removeIfUnused(m_rewriter, kMainGraph, std::move(loosened));
    }

private:
    bool isReserved() const { return m_index[m_origin].op == "TensorListReserve"; }

    void collect()
    {
        std::set<NodeId> seen{m_origin};
        for (std::vector<NodeId> open{m_origin}; !open.empty();) {
            const NodeId id = open.back();
            open.pop_back();
            for (const Use& use : m_index.uses(id)) {
                if (use.isControl() || m_facts.facts({id, use.port}).dtype != DType::Variant ||
                    !seen.insert(use.node).second)
                    continue;
                const std::string& op = m_index[use.node].op;
                const bool isWrite = op == "TensorListSetItem" && use.slot == 0 && m_index.inputs(use.node).size() == 3;
                if (!isForwarder(op) && !isWrite &&
                    !isOneOf(op, {"TensorListGetItem", "TensorListStack", "TensorListGather", "TensorListLength"}))
                    decline("{} does {} with a list, which no TensorArray can", m_index[use.node].name, op);
                (isForwarder(op) ? m_forwarders : m_users).push_back(use.node);
                if (isWrite)
                    m_writes.push_back(use.node);
                if (isWrite || isForwarder(op))
                    open.push_back(use.node);
            }
        }
        for (const NodeId id : m_forwarders) {
            if (m_index.is(id, OpKind::Merge) &&
                !std::ranges::all_of(m_index.inputs(id), [&](Port port) { return seen.contains(port.node); }))
                decline("two lists meet at {}", m_index[id].name);
        }
    }

    Shape elementShape() const
    {
        const auto& declared = m_facts.facts({m_origin, 0}).contents;
        const Shape shape = declared ? declared->elementShape() : Shape();
        return m_writes.size() == 1 ? unify(shape, m_facts.inputFacts(m_writes.front(), 2).shape).value_or(shape)
                                    : shape;
    }

    NodeBuilder builderAt(NodeId id)
    {
        return {m_graph, m_index[id].name,
                m_rewriter.isGuarded(kMainGraph, id) ? m_graph.input(id, id == m_origin && isReserved() ? 1 : 0)
                                                     : Port()};
    }

    void startArray()
    {
        std::vector<NodeId> reads = m_users;
        std::erase_if(reads, [&](NodeId id) { return m_index[id].op == "TensorListSetItem"; });
        requireUseAsArray(m_facts, m_loops, m_origin, m_writes, reads);
        NodeBuilder build = builderAt(m_origin);
        const Port tensor = m_graph.input(m_origin, 0);
        const Port length = isReserved() ? m_graph.input(m_origin, 1) : build.first(build.add("Shape", {tensor}));
        const bool grows = std::ranges::any_of(m_writes, [&](NodeId id) {
            return m_index[id].attrs["resize_if_index_out_of_bounds"] == Attr::ofBool(true);
        });
        const Port array =
            build.add("TensorArrayV3", {length},
                      {{"dtype", m_type},
                       {"element_shape", Attr::ofShape(elementShape())},
                       {"dynamic_size", Attr::ofBool(grows)},
                       {"clear_after_read", Attr::ofBool(false)},
                       {"identical_element_shapes", Attr::ofBool(elementShape().hasRank() && isStacked())}});
        m_handles[m_facts.frames.of(m_origin)] = array;
        if (isReserved()) {
            m_graph.become(m_origin, "Identity", std::array{Port{array.node, 1}},
                           {{"T", Attr::ofType(DType::Float32)}});
            return;
        }
        // The converter swallows this length with the indices, and the array's with the loop.
        const Port indices =
            build.add("Range", {build.scalar(0), build.first(build.add("Shape", {tensor})), build.scalar(1)},
                      {{"Tidx", Attr::ofType(DType::Int32)}});
        m_graph.become(m_origin, "TensorArrayScatterV3", std::array{array, indices, tensor, Port{array.node, 1}},
                       {{"T", m_type}});
    }

    bool isStacked() const
    {
        return std::ranges::any_of(m_users, [&](NodeId id) { return m_index[id].op == "TensorListStack"; });
    }

    Port handleIn(FrameId frame)
    {
        std::vector<FrameId> missing;
        for (; !m_handles.contains(frame); frame = m_facts.frames[frame].parent) {
            if (frame == kRootFrame)
                decline("{} leaves the loop that made it", m_name);
            missing.push_back(frame);
        }
        for (; !missing.empty(); missing.pop_back()) {
            const Frame& inner = m_facts.frames[missing.back()];
            const Port outer = m_handles[std::exchange(frame, missing.back())];
            m_handles[frame] =
                NodeBuilder(m_graph, m_name)
                    .enter(outer, inner.name, true, m_index[inner.enters.front()].attrs["parallel_iterations"]);
        }
        return m_handles[frame];
    }

    void useArray(NodeId id)
    {
        const std::string& op = m_index[id].op;
        const Port handle = handleIn(m_facts.frames.of(id));
        const Port flow = m_graph.input(id, 0);
        NodeBuilder build = builderAt(id);
        if (op == "TensorListSetItem")
            return m_graph.become(id, "TensorArrayWriteV3",
                                  std::array{handle, m_graph.input(id, 1), m_graph.input(id, 2), flow},
                                  {{"T", m_type}});
        if (op == "TensorListGetItem")
            return m_graph.become(id, "TensorArrayReadV3", std::array{handle, m_graph.input(id, 1), flow},
                                  {{"dtype", m_type}});
        if (op == "TensorListLength")
            return m_graph.become(id, "TensorArraySizeV3", std::array{handle, flow});
        const Port indices =
            op == "TensorListGather"
                ? m_graph.input(id, 1)
                : build.add("Range", {build.scalar(0), build.add("TensorArraySizeV3", {handle, flow}), build.scalar(1)},
                            {{"Tidx", Attr::ofType(DType::Int32)}});
        m_graph.become(id, "TensorArrayGatherV3", std::array{handle, indices, flow},
                       {{"dtype", m_type}, {"element_shape", Attr::ofShape(m_facts.facts({id, 0}).shape.slice(1))}});
    }

    void startTensor()
    {
        // Nothing can read the element before it is written, unless all its sizes are known.
        Dims sizes = elementShape().dims();
        std::ranges::replace(sizes, kUnknownDim, 0);
        m_graph.become(m_origin, "Identity", std::array{builderAt(m_origin).zeros(*m_type.type(), sizes)},
                       {{"T", m_type}});
    }

    void useTensor(NodeId id)
    {
        const std::string& op = m_index[id].op;
        NodeBuilder build = builderAt(id);
        if (op == "TensorListStack")
            return m_graph.become(id, "ExpandDims", std::array{m_graph.input(id, 0), build.scalar(0)}, {{"T", m_type}});
        if (op != "TensorListSetItem" && op != "TensorListGetItem")
            decline("{} does {} with a list of one element", m_index[id].name, op);
        const Port list = m_graph.input(id, 0);
        m_graph.become(id, "Identity", std::array{op == "TensorListSetItem" ? m_graph.input(id, 2) : list},
                       {{"T", m_type}});
        if (op == "TensorListSetItem" && isEnter(m_graph[m_graph.input(id, 0).node].op))
            m_graph.addAnchor(id, list);
    }

    Rewriter& m_rewriter;
    const GraphAnalysis& m_facts;
    const GraphIndex& m_index;
    GraphEditor& m_graph;
    const std::vector<Loop>& m_loops;
    NodeId m_origin;
    std::string m_name;
    Attr m_type;
    std::vector<NodeId> m_forwarders;
    std::vector<NodeId> m_users;
    std::vector<NodeId> m_writes;
    std::map<FrameId, Port> m_handles;
};

} // namespace

void lowerTensorLists(Rewriter& rewriter)
{
    rewriter.refresh();
    const GraphIndex& index = rewriter.analysis().main().index;
    const std::vector<Loop> loops = findLoops(rewriter.analysis().main());
    for (const NodeId id : index.ids()) {
        if (!isOneOf(index[id].op, {"TensorListReserve", "TensorListFromTensor"}) || index.inputs(id).size() != 2)
            continue;
        removeIfUnused(rewriter, kMainGraph, {id});
        if (rewriter.main().has(id))
            ListLowering(rewriter, loops, id).run();
    }
    for (const NodeId id : rewriter.main().ids()) {
        if (const Node& node = rewriter.main()[id]; isTensorListOp(node.op))
            decline("{} does {} with a list, which no TensorArray can", node.name, node.op);
    }
}

} // namespace gm
