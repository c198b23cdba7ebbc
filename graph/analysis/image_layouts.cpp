#include "analysis/image_layouts.h"

#include <array>

namespace gm {
namespace {

/// How many ops may lie between an image and the Reshape that gives it its shape again, as in a group norm.
constexpr int kMostOpsBetweenReshapes = 16;

/// For each axis of one tensor, the axis that it is in another.
using AxisMap = std::array<int, 4>;
constexpr AxisMap kSameAxes{0, 1, 2, 3};

struct LayoutEvidence {
    std::multimap<GraphPort, std::pair<GraphPort, AxisMap>> links;
    /// The axis of a tensor's channels: by a data_format, and by a Transpose alone, which counts less.
    std::vector<std::pair<GraphPort, int>> stated, suggested;

    void link(GraphPort source, GraphPort result, const AxisMap& order = kSameAxes)
    {
        AxisMap inverse{};
        for (const int axis : kSameAxes)
            inverse.at(order.at(axis)) = axis;
        links.insert({{source, {result, inverse}}, {result, {source, order}}});
    }

    void addReshape(const GraphAnalysis& graph, Port result)
    {
        Port earlier = result;
        for (int step = 0; step < kMostOpsBetweenReshapes && earlier.exists(); ++step) {
            if (graph.index.op(earlier.node) == "Transpose")
                return;
            earlier = graph.index.input(earlier.node, 0);
            if (earlier.exists() && graph.facts(earlier).shape == graph.facts(result).shape)
                return link({graph.id, earlier}, {graph.id, result});
        }
    }

    void addTranspose(GraphPort image, const Shape& shape, GraphPort result, const Numbers& given)
    {
        // One that moves the batch leaves no image.
        if (!std::ranges::is_permutation(given, kSameAxes) || given.front() != 0)
            return;
        AxisMap order{};
        std::ranges::copy(given, order.begin());
        link(image, result, order);
        if (order == AxisMap{0, 3, 1, 2})
            suggested.emplace_back(result, 1);
        else if (order == AxisMap{0, 2, 3, 1} && shape.dim(1) > 0 &&
                 shape.dim(1) < std::min(shape.dim(2), shape.dim(3)))
            suggested.emplace_back(image, 1);
    }

    void addUse(GraphPort image, const GraphAnalysis& graph, NodeId id, int slot)
    {
        const GraphPort result{graph.id, {id, 0}};
        const std::string& op = graph.index.op(id);
        if (const std::string* format = graph.index.attr(id, "data_format").string()) {
            const int axis = *format == "NCHW" ? 1 : 3;
            if (slot == (op.ends_with("BackpropInput") ? 2 : 0))
                stated.insert(stated.end(), {{image, axis}, {result, axis}});
        } else if (op == "Transpose") {
            if (const auto& order = graph.inputFacts(id, 1).values)
                addTranspose(image, graph.facts(image.port).shape, result, *order);
        } else if (op != "Reshape" && graph.facts(result.port).shape.rank() == 4) {
            link(image, result);
        }
    }
};

LayoutEvidence evidenceIn(const ValueFlow& flow)
{
    LayoutEvidence evidence;
    for (const GraphId graphId : flow.graphs()) {
        const GraphAnalysis& graph = flow.model().graph(graphId);
        // Also those that are fed, and so not needed.
        for (const Port port : graph.index.tensors()) {
            const GraphPort image{graphId, port};
            if (graph.facts(port).shape.rank() != 4 || graph.index.is(port.node, OpKind::Constant))
                continue;
            if (graph.index.op(port.node) == "Reshape")
                evidence.addReshape(graph, port);
            const auto onRead = [&](const GraphAnalysis&, NodeId user, int slot) {
                if (slot != kConditionSlot)
                    evidence.addUse(image, graph, user, slot);
            };
            flow.follow(image, [&](GraphPort copy) { evidence.link(image, copy); }, onRead);
        }
    }
    return evidence;
}

} // namespace

std::set<Port> tensorsWithChannelsFirst(const ValueFlow& flow)
{
    const LayoutEvidence evidence = evidenceIn(flow);
    std::set<GraphPort> decided;
    std::set<Port> tensors;
    // Breadth first, so that the nearest evidence decides.
    for (auto open : {evidence.stated, evidence.suggested}) {
        for (std::size_t next = 0; next < open.size(); ++next) { // NOLINT(modernize-loop-convert): it grows
            const auto [tensor, channelAxis] = open[next];
            if (!decided.insert(tensor).second)
                continue;
            if (channelAxis == 1 && tensor.graph == kMainGraph)
                tensors.insert(tensor.port);
            for (auto [link, last] = evidence.links.equal_range(tensor); link != last; ++link)
                open.emplace_back(link->second.first, link->second.second.at(channelAxis));
        }
    }
    return tensors;
}

} // namespace gm
