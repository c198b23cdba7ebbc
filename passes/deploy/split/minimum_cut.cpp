#include "deploy/split/minimum_cut.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>

namespace gm {
namespace {

struct FlowArc {
    std::int64_t capacity = 0;
    std::int64_t residual = 0;
    boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor reverse;
};

using FlowGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, FlowArc>;

} // namespace

MinimumCut minimumCutOf(const CutProblem& problem)
{
    FlowGraph graph(problem.vertexCount);
    for (const CutProblem::Arc& arc : problem.arcs) {
        const auto forth = add_edge(arc.from, arc.to, {arc.cost}, graph).first;
        graph[forth].reverse = add_edge(arc.to, arc.from, {.reverse = forth}, graph).first;
    }
    std::vector<boost::default_color_type> colors(problem.vertexCount);
    MinimumCut cut{boost::boykov_kolmogorov_max_flow(
        graph, get(&FlowArc::capacity, graph), get(&FlowArc::residual, graph), get(&FlowArc::reverse, graph),
        colors.data(), get(boost::vertex_index, graph), CutProblem::kSource, CutProblem::kSink)};
    for (const boost::default_color_type color : colors)
        cut.isWithSink.push_back(color != boost::black_color);
    return cut;
}

} // namespace gm
