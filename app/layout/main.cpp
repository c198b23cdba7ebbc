// Lays out one scope of a picture with Graphviz. All numbers are points, with y downwards.
//
// Standard input:  BOXES LINKS, then per box WIDTH HEIGHT, then per link FROM TO LABEL_WIDTH LABEL_HEIGHT WEIGHT.
//                  Links avoid crossing one of a weight above 8.
// Standard output: WIDTH HEIGHT, then per box its centre X Y, then per link its label's centre X Y, COUNT, and that
//                  many points of a cubic spline.
//
// With the argument svg or png, it draws the DOT on its standard input instead.

#include <graphviz/gvc.h>

#include <iostream>
#include <string>
#include <vector>

namespace {

constexpr double kPointsPerInch = 72;
constexpr int kHeaviestPlainLink = 8;

/// Graphviz takes its strings as mutable, and copies them.
void set(void* object, std::string name, std::string value, std::string fallback = "")
{
    agsafeset(object, name.data(), value.data(), fallback.data());
}

void setDefault(Agraph_t* graph, int kind, std::string name, std::string value)
{
    agattr(graph, kind, name.data(), value.data());
}

/// An empty table reserves room for a label without Graphviz having to load fonts.
void reserveLabel(Agraph_t* graph, Agedge_t* edge, int width, int height)
{
    std::string table = R"(<TABLE BORDER="0" CELLPADDING="0" CELLSPACING="0" FIXEDSIZE="TRUE" WIDTH=")" +
                        std::to_string(width) + R"(" HEIGHT=")" + std::to_string(height) +
                        R"("><TR><TD></TD></TR></TABLE>)";
    std::string name = "label";
    agset(edge, name.data(), agstrdup_html(graph, table.data()));
}

bool readGraph(Agraph_t* graph, std::vector<Agnode_t*>& nodes, std::vector<Agedge_t*>& edges)
{
    std::size_t boxCount = 0;
    std::size_t linkCount = 0;
    std::cin >> boxCount >> linkCount;
    for (double width = 0, height = 0; nodes.size() < boxCount && std::cin >> width >> height;) {
        nodes.push_back(agnode(graph, std::to_string(nodes.size()).data(), 1));
        set(nodes.back(), "width", std::to_string(width / kPointsPerInch));
        set(nodes.back(), "height", std::to_string(height / kPointsPerInch));
    }
    while (edges.size() < linkCount) {
        std::size_t from = 0;
        std::size_t to = 0;
        int width = 0;
        int height = 0;
        int weight = 0;
        if (!(std::cin >> from >> to >> width >> height >> weight) || from >= nodes.size() || to >= nodes.size())
            return false;
        edges.push_back(agedge(graph, nodes[from], nodes[to], nullptr, 1));
        set(edges.back(), "weight", std::to_string(weight), "1");
        // Graphviz counts a crossing within a group as many.
        if (weight > kHeaviestPlainLink) {
            set(nodes[from], "group", "faults");
            set(nodes[to], "group", "faults");
        }
        if (width > 0)
            reserveLabel(graph, edges.back(), width, height);
    }
    return !std::cin.fail();
}

void writeLayout(Agraph_t* graph, const std::vector<Agnode_t*>& nodes, const std::vector<Agedge_t*>& edges)
{
    const boxf bounds = GD_bb(graph);
    const auto write = [&](pointf spot) { std::cout << spot.x - bounds.LL.x << ' ' << bounds.UR.y - spot.y << '\n'; };
    std::cout << std::fixed << bounds.UR.x - bounds.LL.x << ' ' << bounds.UR.y - bounds.LL.y << '\n';
    for (Agnode_t* node : nodes)
        write(ND_coord(node));
    for (Agedge_t* edge : edges) {
        write(ED_label(edge) != nullptr ? ED_label(edge)->pos : pointf{});
        const bezier spline = ED_spl(edge) != nullptr && ED_spl(edge)->size > 0 ? ED_spl(edge)->list[0] : bezier{};
        std::cout << spline.size << '\n';
        for (decltype(spline.size + 0) at = 0; at < spline.size; ++at)
            write(spline.list[at]);
    }
}

int render(GVC_t* context, const std::string& format)
{
    Agraph_t* graph = agread(stdin, nullptr);
    if (graph != nullptr && format == "png")
        setDefault(graph, AGRAPH, "size", "160,160");
    const bool isDrawn = graph != nullptr && gvLayout(context, graph, "dot") == 0 &&
                         gvRender(context, graph, format.c_str(), stdout) == 0;
    return isDrawn && std::fflush(stdout) == 0 ? 0 : 2;
}

} // namespace

int main(int argc, char** argv)
{
    GVC_t* context = gvContext();
    if (argc > 1)
        std::_Exit(render(context, argv[1]));
    Agraph_t* graph = agopen(std::string("scope").data(), Agdirected, nullptr);
    setDefault(graph, AGRAPH, "ranksep", "0.3");
    setDefault(graph, AGRAPH, "nodesep", "0.22");
    // Bounds the slowest phase, at little cost to the picture.
    setDefault(graph, AGRAPH, "nslimit", "6");
    setDefault(graph, AGNODE, "shape", "box");
    setDefault(graph, AGNODE, "fixedsize", "true");
    setDefault(graph, AGNODE, "label", "");
    setDefault(graph, AGEDGE, "dir", "none");
    setDefault(graph, AGEDGE, "label", "");

    std::vector<Agnode_t*> nodes;
    std::vector<Agedge_t*> edges;
    if (!readGraph(graph, nodes, edges) || gvLayout(context, graph, "dot") != 0) {
        std::cerr << "graphmedic-layout: no graph could be laid out. This program serves GraphMedic.\n";
        return 2;
    }
    writeLayout(graph, nodes, edges);
    // Freeing the layout would only delay the answer.
    std::cout.flush();
    std::_Exit(std::cout.good() ? 0 : 2);
}
