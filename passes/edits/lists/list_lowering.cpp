#include "edits/lists/lists.h"

#include "edits/primitive.h"
#include "ops/op_kinds.h"

#include <array>

namespace gm {
namespace {

/// The list's edges go on as the array's flow, and the handle is brought to each op that needs it.
class ListLowering : Primitive {
public:
    ListLowering(Rewriter& rewriter, const std::vector<Loop>& loops, NodeId origin)
        : Primitive(rewriter, rewriter.analysis().main()), m_loops(loops), m_origin(origin),
          m_name(m_index[origin].name), m_type(m_index[origin].attrs["element_dtype"])
    {
    }

    void run()
    {
        collect();
        const bool isSingle = isReserved() && m_facts.inputFacts(m_origin, 1).singleValue() == 1 &&
                              m_writes.size() == 1 && m_facts.inputFacts(m_writes.front(), 1).singleValue() == 0;
        if (m_type.type() == nullptr)
            decline("{} has no element type", m_name);
        loosenInputsOf(m_origin);
        for (const NodeId id : m_forwarders) {
            m_graph.setAttr(id, "T", isSingle ? m_type : Attr::ofType(DType::Float32));
            m_graph.removeAttr(id, kShapeNotes);
        }
        if (isSingle)
            startTensor();
        else
            startArray();
        for (const NodeId id : m_users) {
            loosenInputsOf(id);
            const std::vector<Port> awaited = m_rewriter.awaitedInputs(kMainGraph, id);
            if (isSingle)
                useTensor(id);
            else
                useArray(id);
            m_graph.addAnchorsUnlessTaken(id, awaited);
        }
        sweep(std::move(m_loosened));
    }

private:
    bool isReserved() const { return m_index[m_origin].op == "TensorListReserve"; }

    void collect()
    {
        std::set<NodeId> seen{m_origin};
        for (std::vector<NodeId> open{m_origin}; !open.empty();) {
            const NodeId id = takeLast(open);
            for (const Use& use : m_index.uses(id)) {
                if (use.isControl() || m_facts.facts({id, use.port}).dtype != DType::Variant ||
                    !seen.insert(use.node).second)
                    continue;
                const std::string& op = m_index[use.node].op;
                const bool isWrite = op == "TensorListSetItem" && use.slot == 0 && m_index.inputs(use.node).size() == 3;
                const bool forwards = isForwarder(op) || op == "StopGradient";
                if (!forwards && !isWrite &&
                    !isOneOf(op, {"TensorListGetItem", "TensorListStack", "TensorListGather", "TensorListLength"}))
                    decline("{} does {} with a list, which no TensorArray can", m_index[use.node].name, op);
                (forwards ? m_forwarders : m_users).push_back(use.node);
                if (isWrite)
                    m_writes.push_back(use.node);
                if (isWrite || forwards)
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

    NodeBuilder builderAt(NodeId id) { return beside(id, m_graph.input(id, id == m_origin && isReserved() ? 1 : 0)); }

    void startArray()
    {
        const std::vector<NodeId> reads =
            filtered(m_users, [&](NodeId id) { return m_index[id].op != "TensorListSetItem"; });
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
        if (isReserved())
            return m_graph.becomeIdentity(m_origin, {array.node, 1}, Attr::ofType(DType::Float32));
        // The converter swallows this length with the indices, and the array's with the loop.
        const Port start = build.scalar(0);
        const Port indices = build.range(start, build.first(build.add("Shape", {tensor})));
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
        Port indices = m_graph.input(id, 1);
        if (op != "TensorListGather") {
            const Port start = build.scalar(0);
            indices = build.range(start, build.add("TensorArraySizeV3", {handle, flow}));
        }
        m_graph.become(id, "TensorArrayGatherV3", std::array{handle, indices, flow},
                       {{"dtype", m_type}, {"element_shape", Attr::ofShape(m_facts.outputShape(id).slice(1))}});
    }

    void startTensor()
    {
        // Nothing can read the element before it is written, unless all its sizes are known.
        Dims sizes = elementShape().dims();
        std::ranges::replace(sizes, kUnknownDim, 0);
        m_graph.becomeIdentity(m_origin, builderAt(m_origin).zeros(*m_type.type(), sizes), m_type);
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
        m_graph.becomeIdentity(id, op == "TensorListSetItem" ? m_graph.input(id, 2) : list, m_type);
        if (op == "TensorListSetItem" && isEnter(m_graph[m_graph.input(id, 0).node].op))
            m_graph.addAnchor(id, list);
    }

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
    for (const NodeId id : index.withOp({"TensorListReserve", "TensorListFromTensor"})) {
        if (index.inputs(id).size() != 2)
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
