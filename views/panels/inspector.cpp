#include "panels/inspector.h"

#include "analysis/calls.h"
#include "formats/origin.h"
#include "model/layer.h"
#include "model/op_kinds.h"
#include "panels/node_list.h"
#include "support/qt_text.h"
#include "support/theme.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QToolTip>

namespace gm {
namespace {

constexpr int kMostListed = 100;
constexpr int kNameColumnWidth = 150;

/// Lets a long name wrap at its slashes.
QString breakable(std::string_view name)
{
    constexpr std::size_t kLongestTitle = 300;
    return toHtml(name.substr(0, kLongestTitle)).replace("/", "/&#8203;");
}

} // namespace

Inspector::Inspector(QWidget* parent)
    : QWidget(parent), m_title(new QLabel), m_shape(new QLineEdit), m_list(new NodeList("Inspector"))
{
    m_title->setObjectName("inspectorTitle");
    m_title->setTextFormat(Qt::RichText);
    m_title->setWordWrap(true);
    m_title->setMargin(6);
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_shape->setObjectName("tryShape");
    m_shape->setPlaceholderText("Try a shape, such as 1,5,24");
    m_shape->hide();
    m_list->setColumnWidth(0, kNameColumnWidth);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(2);
    layout->addWidget(m_title);
    layout->addWidget(m_shape);
    layout->addWidget(m_list, 1);
    setFocusProxy(m_list);
    connect(m_list, &NodeList::nodeChosen, this, &Inspector::nodeChosen);
    connect(m_shape, &QLineEdit::returnPressed, this, &Inspector::tryShape);
}

void Inspector::setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis)
{
    m_diagnosis = std::move(diagnosis);
    refresh();
}

void Inspector::showNode(GraphId graph, NodeId node)
{
    m_graph = graph;
    m_node = node;
    refresh();
}

void Inspector::refresh()
{
    m_list->clear();
    if (!m_diagnosis)
        return;
    const auto& graphs = m_diagnosis->snapshot().graphs;
    const Node* node = m_graph < std::ssize(graphs) && graphs[m_graph] ? graphs[m_graph]->nodes.find(m_node) : nullptr;
    m_shape->setVisible(node != nullptr && m_graph == kMainGraph && isPlaceholder(node->op));
    if (node == nullptr)
        return listModel();
    m_title->setText("<b>" + toHtml(node->op) + "</b><br>" + breakable(node->name));
    const auto& tried = m_diagnosis->analysis->options().inputShapes;
    m_shape->setText(tried.contains(node->name) ? toQt(toString(tried.at(node->name))) : "");
    const GraphAnalysis& graph = m_diagnosis->analysis->graph(m_graph);
    listInputs(graph);
    listOutputs(graph);
    listAttributes(*node);
    const std::vector<GraphId> functions = functionsUsedBy(*node, m_diagnosis->analysis->ops());
    QTreeWidgetItem* calls = functions.empty() ? nullptr : m_list->addHeading("Calls");
    for (const GraphId function : functions)
        m_list->addLink(calls, toQt(graphs[function]->name), {}, function, kNoNode)->setFirstColumnSpanned(true);
}

void Inspector::listModel()
{
    const Snapshot& snapshot = m_diagnosis->snapshot();
    m_title->setText("<b>" + toHtml(toString(snapshot.origin->format)) + "</b><br>Version " +
                     QString::number(snapshot.versions.producer));
    for (const ServingSignature& signature :
         snapshot.metadata ? std::span(snapshot.metadata->signatures) : std::span<const ServingSignature>()) {
        QTreeWidgetItem* heading = m_list->addHeading("Signature " + toQt(signature.name));
        for (const auto& [side, tensors] :
             {std::pair("in: ", &signature.inputs), std::pair("out: ", &signature.outputs)}) {
            for (const SignatureTensor& tensor : *tensors) {
                const NodeId node =
                    m_diagnosis->analysis->main().index.find(snapshot.presentName(parseInput(tensor.tensor).node));
                m_list->addLink(heading, side + toQt(tensor.key), toQt(tensor.tensor), kMainGraph, node);
            }
        }
    }
    QTreeWidgetItem* ops = m_list->addHeading("Ops");
    for (const auto& [op, count] : countOps(snapshot))
        m_list->addRow(ops, toQt(op), QString::number(count));
}

void Inspector::listInputs(const GraphAnalysis& graph)
{
    const std::span<const Port> inputs = graph.index.inputs(m_node);
    const std::vector<DType> expected = graph.expectedTypes(m_node).value_or(std::vector<DType>());
    QTreeWidgetItem* heading = graph.index[m_node].inputs.empty() ? nullptr : m_list->addHeading("Inputs");
    for (int slot = 0; slot < std::min<std::ptrdiff_t>(std::ssize(inputs), kMostListed); ++slot) {
        if (!inputs[slot].exists()) {
            m_list->addRow(heading, "missing")->setIcon(0, badgeIcon(Severity::Error));
            continue;
        }
        const TensorFacts& facts = graph.facts(inputs[slot]);
        QTreeWidgetItem* row = m_list->addLink(heading, toQt(tensorName(graph.index, inputs[slot])),
                                               toQt(toString(facts)), m_graph, inputs[slot].node);
        if (slot < std::ssize(expected) && expected[slot] != DType::Unknown && facts.dtype != DType::Unknown &&
            !accepts(expected[slot], facts.dtype)) {
            m_list->addRow(row, "expected", toQt(toString(expected[slot])))->setIcon(0, badgeIcon(Severity::Error));
            row->setExpanded(true);
        }
    }
    const std::span<const NodeId> controls = graph.index.controls(m_node);
    for (const NodeId source : controls.first(std::min<std::size_t>(controls.size(), kMostListed)))
        m_list->addLink(heading, toQt(graph.index[source].name), "control", m_graph, source);
}

void Inspector::listOutputs(const GraphAnalysis& graph)
{
    const auto count = static_cast<int>(std::min<std::size_t>(graph.index.outputTypes(m_node).size(), kMostListed));
    QTreeWidgetItem* heading = count == 0 ? nullptr : m_list->addHeading("Outputs");
    for (int output = 0; output < count; ++output) {
        const TensorFacts& facts = graph.facts({m_node, output});
        QTreeWidgetItem* row = m_list->addRow(heading, QString::number(output), toQt(toString(facts)));
        if (const Node& node = graph.index[m_node]; m_diagnosis->analysis->ops().isIr()) {
            m_list->addRow(row, "declared",
                           toQt(toString(TensorFacts{layer::declaredType(node, layer::kOutputs, output),
                                                     layer::declaredShape(node, layer::kOutputs, output)})));
            row->setText(0,
                         QString::number(output) + (graph.imported.isDerived[graph.index.tensorNumber({m_node, output})]
                                                        ? ", inferred"
                                                        : ", as declared"));
        }
        if (facts.hasAllValues() && facts.constant == nullptr)
            m_list->addRow(row, "value", toQt(toString(makeTensor(facts.dtype, facts.shape, *facts.values))));
        for (const Use& use : graph.index.uses(m_node)) {
            if (use.port == output && row->childCount() < kMostListed)
                m_list->addLink(row, "→ " + toQt(graph.index[use.node].name), {}, m_graph, use.node)
                    ->setFirstColumnSpanned(true);
        }
        row->setExpanded(true);
    }
}

void Inspector::listAttributes(const Node& node)
{
    QTreeWidgetItem* heading =
        node.attrs.size() == 0 && node.device.empty() ? nullptr : m_list->addHeading("Attributes");
    std::map<std::string_view, const Attr*> sorted;
    for (const Attribute& attribute : node.attrs)
        sorted[attribute.name] = &attribute.value;
    for (const auto& [name, value] : sorted) {
        QTreeWidgetItem* row = m_list->addRow(heading, toQt(name), toQt(toString(*value)));
        for (const Attr& item : value->items().first(std::min<std::size_t>(value->items().size(), kMostListed))) {
            if (item.string() != nullptr)
                m_list->addRow(row, toQt(*item.string()))->setFirstColumnSpanned(true);
        }
    }
    if (!node.device.empty())
        m_list->addRow(heading, "device", toQt(node.device));
}

void Inspector::tryShape()
{
    const std::optional<Shape> shape =
        m_shape->text().trimmed().isEmpty() ? Shape() : parseShape(m_shape->text().toStdString());
    if (shape)
        emit shapeTried(m_diagnosis->snapshot().main().nodes[m_node].name, *shape);
    else
        QToolTip::showText(m_shape->mapToGlobal(m_shape->rect().bottomLeft()),
                           "Write sizes with commas between them, and ? for an open one.", m_shape);
}

} // namespace gm
