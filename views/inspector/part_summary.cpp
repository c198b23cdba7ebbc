#include "inspector/pages.h"

#include "canvas/canvas.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <fmt/core.h>

#include <QLocale>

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

void showSelection(QLabel& summary, BackgroundJob& job, const Canvas& canvas)
{
    const Picture& picture = canvas.picture();
    const Box* box = canvas.look().selectedBox;
    if (canvas.isDrawing() || !picture.diagnosis)
        return;
    const auto show = [&summary](const QString& text) {
        summary.setText(text);
        summary.setVisible(!text.isEmpty());
    };
    job.cancel();
    if (box != nullptr && picture.network)
        show(describeBox(*picture.network, box->part));
    else if (box != nullptr && box->part >= 0)
        job.start([model = picture.diagnosis, nodes = picture.nodesOf(*box)](
                      const BackgroundJob::Stop&) { return describeScope(*model->analysis, nodes); },
                  show);
    else if (box != nullptr || canvas.look().selectedWire != nullptr)
        show({});
    else
        job.start([whole = canvas.network()](
                      const BackgroundJob::Stop&) { return describeBox(*whole->get(), kWholeNetwork); },
                  show);
}

} // namespace

QWidget* makePartSummary(ViewHub& hub, const Canvas& canvas)
{
    QLabel* summary = makeRichLabel("summary");
    summary->setContentsMargins(6, 0, 6, 2);
    const auto refresh = [summary, job = new BackgroundJob(summary), &canvas] {
        showSelection(*summary, *job, canvas);
    };
    QObject::connect(&canvas, &Canvas::nodeSelected, summary, refresh);
    QObject::connect(&canvas, &Canvas::pictureChanged, summary, refresh);
    QObject::connect(summary, &QLabel::linkActivated, &hub,
                     [&hub](const QString& link) { emit hub.nodeChosen(nodeOfLink(link)); });
    return summary;
}

} // namespace gm
