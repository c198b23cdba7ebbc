#include "inspector/part_summary.h"

#include "canvas/canvas.h"
#include "support/qt_text.h"

#include <fmt/core.h>

#include <QLocale>

#include <ranges>

namespace gm {
namespace {

QString describe(const Cost& cost)
{
    const QLocale english(QLocale::English);
    QStringList parts;
    if (cost.parameters > 0)
        parts << english.toString(cost.parameters, 'f', 0) + (cost.parameters > 1 ? " parameters" : " parameter")
              << english.formattedDataSize(static_cast<qint64>(std::min(cost.bytes, 1e18)), 1,
                                           QLocale::DataSizeSIFormat);
    if (cost.multiplyAdds > 0)
        parts << toQt(
            fmt::format("{}{} multiply-adds", cost.isPartial ? "at least " : "", abbreviated(cost.multiplyAdds)));
    else if (cost.isPartial)
        parts << "multiply-adds not known";
    if (cost.elementwiseOps > 0)
        parts << toQt(abbreviated(cost.elementwiseOps) + " elementwise operations");
    return parts.isEmpty() ? "no parameters"
                           : parts.replaceInStrings(" ", "&nbsp;").replaceInStrings("-", "&#8209;").join(" · ");
}

QString linksTo(const QString& title, const std::vector<NodeRef>& nodes,
                const std::function<std::string(NodeRef)>& textOf)
{
    constexpr std::size_t kMostLinks = 8;
    QStringList links;
    for (const NodeRef& node : nodes | std::views::take(kMostLinks))
        links << linkTo(node, toQt(textOf(node)));
    return links.isEmpty() ? "" : "<br>" + title + links.join(", ") + (nodes.size() > kMostLinks ? ", …" : "");
}

QString describeBox(const Network& network, BoxId id)
{
    const NetworkBox& box = network[id];
    const Analysis& analysis = *network.analysis;
    if (box.kind == NetworkBox::Kind::Side)
        return "<b>Not on the path:</b> " + toHtml(box.name);
    if (!box.opens() && box.kind != NetworkBox::Kind::Layer)
        return {};
    if (box.opens()) {
        const std::vector<BoxId> leaves = network.leavesOf(id);
        const auto layers =
            std::ranges::count(leaves, NetworkBox::Kind::Layer, [&](BoxId leaf) { return network[leaf].kind; });
        return "<b>" + toHtml(counted(layers, "layer")) + ":</b> " + describe(box.cost);
    }
    const auto shapeOf = [&](NodeRef node) {
        const TensorFacts& facts = analysis.graph(node.graph).facts({node.node, 0});
        return toString(facts.contents ? facts.contents->shape : facts.shape);
    };
    const auto opOf = [&](NodeRef node) { return analysis.graph(node.graph).index.op(node.node); };
    std::vector<NodeRef> weights = box.weights;
    std::erase(weights, box.head);
    return "<b>Layer:</b> " + describe(box.cost) + (box.ops.size() > 1 ? linksTo("Ops: ", box.ops, opOf) : "") +
           linksTo("Weights: ", weights, shapeOf);
}

QString describeScope(const Analysis& analysis, const std::vector<NodeRef>& nodes)
{
    Cost cost;
    std::set<NodeRef> counted(nodes.begin(), nodes.end());
    for (const NodeRef& node : nodes) {
        const GraphAnalysis& graph = analysis.graph(node.graph);
        Cost work = workOf(graph, node.node);
        // The steps of a loop are not counted here.
        work.isPartial = work.isPartial || (work.multiplyAdds > 0 && graph.frames.of(node.node) != kRootFrame);
        (cost += work) += sizeOf(graph, node.node);
        // A constant that is drawn as a row is in no scope.
        for (const Port& port : graph.index.inputs(node.node)) {
            if (port.exists() && graph.index.is(port.node, OpKind::Constant) &&
                counted.insert({node.graph, port.node}).second)
                cost += sizeOf(graph, port.node);
        }
    }
    return "<b>Scope of " + toHtml(gm::counted(nodes.size(), "op")) + ":</b> " + describe(cost);
}

} // namespace

PartSummary::PartSummary(QWidget* parent) : QLabel(parent)
{
    setObjectName("summary");
    setTextFormat(Qt::RichText);
    setWordWrap(true);
    setContentsMargins(6, 0, 6, 2);
    setMinimumWidth(1);
    connect(this, &QLabel::linkActivated, this,
            [this](const QString& link) { emit nodeChosen(nodeOfLink(link).graph, nodeOfLink(link).node); });
}

void PartSummary::showSelection(const Canvas& canvas, const std::shared_ptr<const SharedNetwork>& whole)
{
    const Picture& picture = canvas.picture();
    const gm::Box* box = canvas.look().selectedBox;
    if (canvas.isDrawing() || !picture.diagnosis)
        return;
    const auto show = [this](const QString& text) {
        setText(text);
        setVisible(!text.isEmpty());
    };
    m_job.cancel();
    if (box != nullptr && picture.network)
        show(describeBox(*picture.network, box->part));
    else if (box != nullptr && box->part >= 0)
        m_job.start([model = picture.diagnosis, nodes = picture.nodesOf(*box)](
                        const BackgroundJob::Stop&) { return describeScope(*model->analysis, nodes); },
                    show);
    else if (box != nullptr || canvas.look().selectedWire != nullptr)
        show({});
    else
        m_job.start([whole](const BackgroundJob::Stop&) { return describeBox(*whole->get(), kWholeNetwork); }, show);
}

} // namespace gm
