#include "inspector/op_fields.h"

#include "model/layer.h"
#include "ops/dialect.h"
#include "support/qt_text.h"
#include "support/widgets.h"
#include "targets/op_catalog.h"
#include "targets/opsets.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QStringListModel>

namespace gm {
namespace {

constexpr qsizetype kMostOffered = 50;
constexpr const char* kInputHint = "A tensor, a number or a list";

OpFields fieldsOfLayer(std::string_view type, int opset)
{
    const LayerSignature* signature = findLayerSignature(type, opset);
    OpFields fields;
    if (signature == nullptr)
        return {{{"0", kInputHint}, {"1", "If it takes a second"}, {"2", "If it takes a third"}}};
    for (std::size_t slot = 0; slot < signature->operands.size(); ++slot)
        fields.inputs.push_back(
            {std::to_string(slot), slot < signature->fewestOperands ? kInputHint : "May be left out"});
    for (const LayerSignature::Attribute& attribute : signature->attributes)
        fields.attributes.push_back({attribute.name, attribute.isRequired ? join(attribute.words) : "May be left out"});
    return fields;
}

} // namespace

OpFields fieldsOf(const Analysis& analysis, const std::string& op)
{
    if (op == "Const")
        return {
            {},
            {{"value", "Such as 0.5 or [1, 2]"}, {"dtype", "By default float32 or int32, as the value is written"}}};
    if (analysis.dialect().declaresPorts)
        return canonicalLayerType(op).empty() ? OpFields() : fieldsOfLayer(canonicalLayerType(op), firstOpsetOf(op));
    const OpSignature* signature = analysis.ops().findSignature(op);
    OpFields fields;
    if (signature == nullptr)
        return fields;
    for (const ArgSignature& input : signature->inputs)
        fields.inputs.push_back({input.name, input.isList() ? "Tensors, with commas between them" : kInputHint});
    for (const AttrSignature& attribute : signature->attrs) {
        const auto tellsIt = [&](const ArgSignature& input) {
            return isOneOf(attribute.name, {input.typeAttr, input.numberAttr, input.typeListAttr});
        };
        if (!attribute.defaultValue.isSet() && std::ranges::none_of(signature->inputs, tellsIt))
            fields.attributes.push_back(
                {attribute.name, attribute.allowedValues.isSet() ? toString(attribute.allowedValues) : attribute.kind});
    }
    return fields;
}

std::vector<std::string> inputNamesOf(const Analysis& analysis, const Node& node, std::size_t present)
{
    constexpr int kLongestList = 64;
    std::vector<std::string> names;
    if (analysis.dialect().declaresPorts) {
        if (const LayerSignature* layer = findLayerSignature(canonicalLayerType(node.op), layer::opsetOf(node)))
            present = std::max(present, layer->fewestOperands);
    } else if (const OpSignature* signature = analysis.ops().findSignature(node.op)) {
        for (const ArgSignature& input : signature->inputs) {
            for (int nth = 0; nth < std::min(signature->lengthOf(input, node).value_or(1), kLongestList); ++nth)
                names.push_back(input.isList() ? input.name + " " + std::to_string(nth) : input.name);
        }
    }
    while (names.size() < present)
        names.push_back("Input " + std::to_string(names.size()));
    return names;
}

void addCompletion(QLineEdit& field, std::function<QStringList(const QString&)> matchesOf, const QString& separators)
{
    const auto startOfLast = [separators](const QString& text) {
        return std::find_first_of(text.rbegin(), text.rend(), separators.begin(), separators.end()).base() -
               text.begin();
    };
    QCompleter* popup = makePopup(field);
    QObject::connect(&field, &QLineEdit::textEdited, popup, [=, matchesOf = std::move(matchesOf)](const QString& text) {
        const QString last = text.mid(startOfLast(text)).trimmed();
        qobject_cast<QStringListModel*>(popup->model())
            ->setStringList(last.isEmpty() ? QStringList() : matchesOf(last));
        popup->complete();
        // Enter takes what was typed until the user picks a line.
        popup->popup()->setCurrentIndex({});
    });
    QObject::connect(popup->popup()->selectionModel(), &QItemSelectionModel::currentChanged, &field,
                     [&field, popup, startOfLast](const QModelIndex& line) {
                         if (line.isValid() && popup->popup()->isVisible() &&
                             popup->popup()->selectionModel()->hasSelection())
                             field.setText(field.text().left(startOfLast(field.text())) + line.data().toString());
                     });
}

QStringList opsLike(const Analysis& analysis, const QString& text)
{
    QStringList ops;
    const auto known = analysis.dialect().declaresPorts ? layerTypes() : analysis.target().signatures->names();
    for (const std::string_view op : known) {
        if (const QString name = toQt(op); name.contains(text, Qt::CaseInsensitive) && !name.startsWith('_'))
            ops << name;
    }
    std::sort(ops.begin(), ops.end(), [](const QString& left, const QString& right) {
        return std::pair(left.size(), left) < std::pair(right.size(), right);
    });
    return ops.mid(0, kMostOffered);
}

QStringList tensorsLike(const ShownNode& consumer, const QString& text)
{
    const GraphIndex& index = consumer.index();
    const std::string part = parseInput(text.toStdString()).node;
    QStringList names;
    for (const NodeId id : index.ids()) {
        const int count = text.startsWith('^') ? 1 : static_cast<int>(index.outputTypes(id).size());
        for (int output = 0;
             output < count && names.size() < kMostOffered && id != consumer.id && contains(index[id].name, part);
             ++output)
            names << (text.startsWith('^') ? "^" : "") + toQt(tensorName(index, {id, output}));
    }
    return names;
}

} // namespace gm
