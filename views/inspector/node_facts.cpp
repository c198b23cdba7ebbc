#include "inspector/pages.h"

#include "analysis/calls.h"
#include "analysis/interface.h"
#include "model/layer.h"
#include "ops/dialect.h"
#include "ops/op_kinds.h"
#include "support/node_list.h"
#include "support/qt_text.h"
#include "support/theme.h"
#include "support/widgets.h"

#include <QToolTip>

namespace gm {
namespace {

constexpr int kMostListed = 100;
constexpr int kNameColumnWidth = 150;

/// A node's inputs, outputs and attributes, with links to its neighbours.
class NodeFacts : public QWidget, public NodePage {
public:
    explicit NodeFacts(ViewHub& hub) : m_hub(hub), m_list(new NodeList(hub, "Inspector"))
    {
        m_list->setColumnWidth(0, kNameColumnWidth);
        setLayout(makeColumn({m_shape, m_list}));
        setFocusProxy(m_list);
        connect(m_shape, &QLineEdit::returnPressed, this, &NodeFacts::tryShape);
    }

    void showNode(const ShownNode& shown) override
    {
        m_shown = shown;
        m_list->clear();
        const auto& graphs = m_shown.diagnosis->snapshot().graphs;
        const Node* node = shown.node();
        m_shape->setVisible(node != nullptr && m_shown.graph == kMainGraph && isPlaceholder(node->op));
        if (node == nullptr)
            return listModel();
        const auto& tried = m_shown.analysis().options().inputShapes;
        m_shape->setText(tried.contains(node->name) ? toQt(toString(tried.at(node->name))) : "");
        const GraphAnalysis& graph = m_shown.analysis().graph(m_shown.graph);
        listInputs(graph);
        listOutputs(graph);
        listAttributes(*node);
        if (const OpSignature* op = graph.index.signature(m_shown.id))
            listSignature(*op);
        const std::vector<GraphId> functions = functionsUsedBy(*node, m_shown.analysis().ops());
        QTreeWidgetItem* calls = functions.empty() ? nullptr : m_list->addHeading("Calls");
        for (const GraphId function : functions)
            m_list->addLink(calls, toQt(graphs[function]->name), {}, {function})->setFirstColumnSpanned(true);
    }

private:
    void listSignatures(const Snapshot& snapshot)
    {
        for (const ServingSignature& signature : snapshot.metadata->signatures) {
            QTreeWidgetItem* heading = m_list->addHeading("Signature " + toQt(signature.name));
            for (const auto& [side, tensors] :
                 {std::pair("in: ", &signature.inputs), std::pair("out: ", &signature.outputs)}) {
                for (const SignatureTensor& tensor : *tensors) {
                    const NodeId node = tensorOf(m_shown.analysis(), tensor).node;
                    m_list->addLink(heading, side + toQt(tensor.key), toQt(tensor.tensor), {kMainGraph, node});
                }
            }
        }
    }

    void listModel()
    {
        const Snapshot& snapshot = m_shown.diagnosis->snapshot();
        if (snapshot.metadata)
            listSignatures(snapshot);
        QTreeWidgetItem* ops = m_list->addHeading("Ops");
        for (const auto& [op, count] : countOps(snapshot))
            m_list->addRow(ops, toQt(op), QString::number(count));
    }

    void listInputs(const GraphAnalysis& graph)
    {
        const std::span<const Port> inputs = graph.index.inputs(m_shown.id);
        const std::vector<DType> expected = graph.expectedTypes(m_shown.id).value_or(std::vector<DType>());
        QTreeWidgetItem* heading = graph.index[m_shown.id].inputs.empty() ? nullptr : m_list->addHeading("Inputs");
        for (int slot = 0; slot < std::min<std::ptrdiff_t>(std::ssize(inputs), kMostListed); ++slot) {
            if (!inputs[slot].exists()) {
                m_list->addRow(heading, "missing")->setIcon(0, badgeIcon(Severity::Error));
                continue;
            }
            const TensorFacts& facts = graph.facts(inputs[slot]);
            QTreeWidgetItem* row = m_list->addLink(heading, toQt(tensorName(graph.index, inputs[slot])),
                                                   toQt(toString(facts)), {m_shown.graph, inputs[slot].node});
            if (slot < std::ssize(expected) && expected[slot] != DType::Unknown && facts.dtype != DType::Unknown &&
                !accepts(expected[slot], facts.dtype)) {
                m_list->addRow(row, "expected", toQt(toString(expected[slot])))->setIcon(0, badgeIcon(Severity::Error));
                row->setExpanded(true);
            }
        }
        for (const NodeId source : graph.index.controls(m_shown.id) | std::views::take(kMostListed))
            m_list->addLink(heading, toQt(graph.index[source].name), "control", {m_shown.graph, source});
    }

    void listOutputs(const GraphAnalysis& graph)
    {
        const auto count =
            static_cast<int>(std::min<std::size_t>(graph.index.outputTypes(m_shown.id).size(), kMostListed));
        QTreeWidgetItem* heading = count == 0 ? nullptr : m_list->addHeading("Outputs");
        for (int output = 0; output < count; ++output) {
            const TensorFacts& facts = graph.facts({m_shown.id, output});
            QTreeWidgetItem* row = m_list->addRow(heading, QString::number(output), toQt(toString(facts)));
            if (const Node& node = graph.index[m_shown.id]; m_shown.analysis().dialect().declaresPorts) {
                m_list->addRow(row, "declared",
                               toQt(toString(TensorFacts{layer::declaredType(node, layer::kOutputs, output),
                                                         layer::declaredShape(node, layer::kOutputs, output)})));
                row->setText(0, QString::number(output) +
                                    (graph.imported.isDerived[graph.index.tensorNumber({m_shown.id, output})]
                                         ? ", inferred"
                                         : ", as declared"));
            }
            if (facts.hasAllValues() && facts.constant == nullptr)
                m_list->addRow(row, "value", toQt(toString(makeTensor(facts.dtype, facts.shape, *facts.values))));
            for (const Use& use : graph.index.uses(m_shown.id)) {
                if (use.port == output && row->childCount() < kMostListed)
                    m_list->addLink(row, "→ " + toQt(graph.index[use.node].name), {}, {m_shown.graph, use.node})
                        ->setFirstColumnSpanned(true);
            }
            row->setExpanded(true);
        }
    }

    void listAttributes(const Node& node)
    {
        QTreeWidgetItem* heading =
            node.attrs.size() == 0 && node.device.empty() ? nullptr : m_list->addHeading("Attributes");
        std::map<std::string_view, const Attr*> sorted;
        // A layer keeps its ports in attributes of ours, which the lists above show.
        const bool declaresPorts = m_shown.analysis().dialect().declaresPorts;
        for (const Attribute& attribute : node.attrs) {
            const std::string_view name = attribute.name;
            if (!declaresPorts || !name.starts_with('_'))
                sorted[name] = &attribute.value;
            else if (isOneOf(name, {"_id", "_version"}))
                sorted[name.substr(1)] = &attribute.value;
        }
        for (const auto& [name, value] : sorted) {
            QTreeWidgetItem* row = m_list->addRow(heading, toQt(name), toQt(toString(*value)));
            for (const Attr& item : value->items() | std::views::take(kMostListed)) {
                if (item.string() != nullptr)
                    m_list->addLine(row, toQt(*item.string()));
            }
        }
        if (!node.device.empty())
            m_list->addRow(heading, "device", toQt(node.device));
    }

    void listSignature(const OpSignature& op)
    {
        QTreeWidgetItem* heading = m_list->addHeading("Signature");
        for (const auto& [side, arguments] : {std::pair("in: ", &op.inputs), std::pair("out: ", &op.outputs)}) {
            for (const ArgSignature& argument : *arguments) {
                const std::string type = argument.type != DType::Unknown ? toString(argument.type)
                                                                         : argument.typeAttr + argument.typeListAttr;
                m_list->addRow(heading, side + toQt(argument.name),
                               toQt((argument.numberAttr.empty() ? "" : argument.numberAttr + " × ") + type +
                                    (argument.isRef ? " (ref)" : "")));
            }
        }
        for (const AttrSignature& attribute : op.attrs) {
            std::string text = attribute.kind;
            if (attribute.defaultValue.isSet())
                text = fmt::format("default {}, {}", toString(attribute.defaultValue), text);
            if (attribute.allowedValues.isSet())
                text += ", one of " + toString(attribute.allowedValues);
            m_list->addRow(heading, toQt(attribute.name), toQt(text));
        }
    }

    void tryShape()
    {
        const std::optional<Shape> shape = typedIn(m_shape).empty() ? Shape() : parseShape(typedIn(m_shape));
        if (shape)
            emit m_hub.shapeTried(m_shown.node()->name, *shape);
        else
            QToolTip::showText(m_shape->mapToGlobal(m_shape->rect().bottomLeft()),
                               "Write sizes with commas between them, and ? for an open one.", m_shape);
    }

    ViewHub& m_hub;
    ShownNode m_shown;
    QLineEdit* m_shape = makeField("tryShape", "Try a shape, such as 1,5,24");
    NodeList* m_list;
};

} // namespace

QWidget* makeFactsPage(ViewHub& hub)
{
    return new NodeFacts(hub);
}

} // namespace gm
