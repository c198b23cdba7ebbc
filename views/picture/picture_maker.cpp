#include "picture/picture_maker.h"

#include "base/parallel.h"
#include "ops/op_kinds.h"
#include "picture/composition.h"
#include "picture/ops_boxes.h"
#include "script/layers.h"

namespace gm {
namespace {

/// The network draws no edge from a constant, and that can be told before it is projected.
bool liesAtConstant(const Analysis& analysis, const Finding& finding)
{
    const GraphIndex& index = analysis.graph(finding.graph).index;
    const Port source = finding.node != kNoNode ? index.input(finding.node, finding.input) : Port();
    return source.exists() && index.is(source.node, OpKind::Constant);
}

bool suitsRequest(const Network& network, const PictureRequest& request)
{
    if (request.fault && !showsPlainly(network, nodeOf(*request.fault), request.fault->input))
        return false;
    if (!request.mayLeaveNetwork)
        return true;
    if (!request.reveal.exists())
        return request.reveal.graph == kMainGraph && !network.links.empty();
    const BoxId id = network.boxOf(request.reveal);
    return id != kNoBox && network[id].kind != NetworkBox::Kind::Side;
}

} // namespace

Network networkOf(const Diagnosis& diagnosis, NetworkOptions options)
{
    for (const Finding& finding : diagnosis.findings) {
        if (isFault(finding) && finding.node != kNoNode)
            options.faulty.push_back(nodeOf(finding));
    }
    options.layers = recogniseLayers(diagnosis.analysis, diagnosis.library.get());
    return projectNetwork(diagnosis.analysis, options);
}

const OpsBasis& PictureMaker::basisFor(const PictureRequest& request)
{
    if (!m_basis || m_basis->diagnosis != request.diagnosis || m_basis->graph.id != request.reveal.graph ||
        m_basis->lens != request.lens)
        m_basis = std::make_shared<const OpsBasis>(request);
    return *m_basis;
}

std::shared_ptr<const Network> PictureMaker::networkFor(const PictureRequest& request)
{
    if (request.view == View::Ops || (request.fault && liesAtConstant(*request.diagnosis->analysis, *request.fault)))
        return nullptr;
    // A window often opens at a fault that only Ops shows, so both are made ready.
    if (request.network && !m_basis && request.diagnosis->hasErrors())
        forEachInParallel(
            2, true, [&](std::size_t part) { part == 0 ? void(basisFor(request)) : void(request.network->get()); });
    auto network =
        request.network ? request.network->get() : std::make_shared<const Network>(networkOf(*request.diagnosis));
    return suitsRequest(*network, request) ? network : nullptr;
}

Picture PictureMaker::make(const PictureRequest& request, const std::atomic<bool>& stop)
{
    const std::shared_ptr<const Network> network = networkFor(request);
    if (!network)
        basisFor(request);
    if (stop)
        return {};
    const auto layOut = [&](const LayoutRequest& scope) { return m_graphviz.layOut(scope, stop); };
    Picture picture = network ? composeNetwork(network, request) : composeOps(m_basis, request, layOut);
    picture.markChanges(request.changes);
    return picture;
}

Picture pictureForFile(const Diagnosis& diagnosis, PictureRequest request, Censor censor)
{
    request.diagnosis = std::make_shared<const Diagnosis>(diagnosis);
    request.isForFile = true;
    request.censor = std::move(censor);
    return PictureMaker().make(request);
}

} // namespace gm
