#include "canvas/drawing_basis.h"

#include "analysis/endpoints.h"

namespace gm {
namespace {

std::vector<bool> nodesInLens(const GraphIndex& index, const Lens& lens)
{
    constexpr int kReach = 2;
    constexpr std::size_t kMostNeighbours = 60;
    const bool isPlain = lens.kind == Lens::Kind::None || index.graph().nodes.find(lens.node) == nullptr;
    if (!isPlain && lens.kind != Lens::Kind::Neighbourhood)
        return lens.kind == Lens::Kind::Inputs ? upstreamOf(index, {lens.node}) : downstreamOf(index, {lens.node});
    std::vector<bool> isNear(index.idLimit(), isPlain);
    for (const NodeId id :
         isPlain ? std::vector<NodeId>() : neighbourhoodOf(index, {lens.node}, kReach, kMostNeighbours))
        isNear[id] = true;
    return isNear;
}

} // namespace

DrawingBasis::DrawingBasis(const DrawingRequest& request)
    : diagnosis(request.diagnosis), graph(request.graph), lens(request.lens), isDark(request.theme.isDark),
      index(diagnosis->analysis->graph(graph).index), content(*diagnosis, graph, request.theme),
      isInLens(nodesInLens(index, lens)), tree(index, nodesWithoutBox()),
      faults(tree.countFaults(*diagnosis->analysis, diagnosis->findings, graph))
{
}

bool DrawingBasis::serves(const DrawingRequest& request) const
{
    return diagnosis == request.diagnosis && graph == request.graph && lens == request.lens &&
           isDark == request.theme.isDark;
}

std::vector<bool> DrawingBasis::nodesWithoutBox() const
{
    std::vector<bool> lacksBox = content.inlineConstants();
    for (const NodeId id : index.ids())
        lacksBox[id] = lacksBox[id] || isLeftOut(id);
    return lacksBox;
}

} // namespace gm
