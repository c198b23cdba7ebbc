#include "targets/op_catalog.h"

#include "base/containers.h"
#include "base/embedded.h"
#include "tensorflow/codec.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

#include <map>

namespace gm {

EmbeddedFiles embeddedSignatures();

namespace {

/// Their names sort from the oldest to the newest.
const auto& builtInCatalogs()
{
    static const auto all = [] {
        std::map<std::string_view, std::shared_ptr<const OpCatalog>> catalogs;
        for (const auto& [name, content] : embeddedSignatures()) {
            if (name.ends_with(".pb"))
                catalogs[name.substr(0, name.rfind('.'))] = std::make_shared<const OpCatalog>(Bytes(nullptr, content));
        }
        return catalogs;
    }();
    return all;
}

/// All of its tensors are float32.
OpSignature floatOp(const char* name, std::initializer_list<const char*> inputs,
                    std::initializer_list<const char*> outputs, std::vector<AttrSignature> attrs)
{
    const auto asFloats = [](const char* argument) { return ArgSignature{argument, DType::Float32}; };
    return {name, mapped(inputs, asFloats), mapped(outputs, asFloats), std::move(attrs)};
}

/// Its attribute lists the places of the operands that count.
OpSignature fusedLstmOp()
{
    constexpr int kInputCount = 20;
    OpSignature op = floatOp("UnidirectionalSequenceLstm", {"x"}, {"concat", "last_state", "output"},
                             {{"_tflite_input_indices", "list(int)"}});
    for (int nth = 1; nth < kInputCount; ++nth)
        op.inputs.push_back({"operand_" + std::to_string(nth), DType::Float32});
    return op;
}

/// Ops that no TensorFlow has, and that a consumer reads from a GraphDef.
const std::vector<OpSignature>& opsOfConsumers()
{
    static const std::vector<OpSignature> all{floatOp("DetectionOutput", {"codes", "scores", "anchors"}, {"detections"},
                                                      {{"num_classes", "int"},
                                                       {"share_location", "bool"},
                                                       {"background_label_id", "int"},
                                                       {"nms_threshold", "float"},
                                                       {"keep_top_k", "int"},
                                                       {"code_type", "string"},
                                                       {"confidence_threshold", "float", Attr::ofFloat(0)},
                                                       {"top_k", "int", Attr::ofInt(-1)},
                                                       {"clip", "bool", Attr::ofBool(false)},
                                                       {"loc_pred_transposed", "bool", Attr::ofBool(false)},
                                                       {"group_by_classes", "bool", Attr::ofBool(true)}}),
                                              floatOp("TFLite_Detection_PostProcess", {"codes", "scores", "anchors"},
                                                      {"boxes", "classes", "detected_scores", "count"},
                                                      {{"num_classes", "int"},
                                                       {"max_detections", "int"},
                                                       {"max_classes_per_detection", "int"},
                                                       {"nms_iou_threshold", "float"},
                                                       {"nms_score_threshold", "float"},
                                                       {"y_scale", "float"},
                                                       {"x_scale", "float"},
                                                       {"h_scale", "float"},
                                                       {"w_scale", "float"},
                                                       {"detections_per_class", "int", Attr::ofInt(100)},
                                                       {"use_regular_nms", "bool", Attr::ofBool(false)}}),
                                              fusedLstmOp()};
    return all;
}

} // namespace

void OpCatalog::buildIndex() const
{
    std::call_once(m_onceIndexed, [this] {
        for (const wire::Field& op : wire::Fields(m_opList.view()))
            m_entries[wire::findBytes(op.bytes(), fields::OpDef::kName)].message = op.bytes();
    });
}

const OpSignature* OpCatalog::find(std::string_view op) const
{
    buildIndex();
    Entry* entry = findIn(m_entries, op);
    if (entry == nullptr)
        return nullptr;
    std::call_once(entry->onceDecoded, [&] {
        entry->decoded = std::make_unique<const OpSignature>(decodeOpDef(m_opList.share(entry->message)));
    });
    return entry->decoded.get();
}

std::vector<std::string_view> OpCatalog::names() const
{
    buildIndex();
    return keysOf(m_entries);
}

std::shared_ptr<const OpCatalog> builtInSignatures(std::string_view name)
{
    return valueOr(findIn(builtInCatalogs(), name));
}

const OpSignature* findNewestSignature(std::string_view op)
{
    for (const auto& [name, catalog] : builtInCatalogs() | std::views::reverse) {
        if (const OpSignature* signature = catalog->find(op))
            return signature;
    }
    return findBy(opsOfConsumers(), op, &OpSignature::name);
}

} // namespace gm
