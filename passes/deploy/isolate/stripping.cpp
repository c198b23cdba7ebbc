#include "deploy/isolate/anonymize.h"

#include "base/containers.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "formats/encode.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "openvino/ir_extras.h"
#include "tensorflow/codec.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

#include <set>

namespace gm {
namespace {

AnalysisPtr analysedLike(Snapshot snapshot, const Analysis& part)
{
    snapshot.sources = part.snapshot().sources;
    return std::make_shared<const Analysis>(std::move(snapshot), part.options());
}

Result<AnalysisPtr> repacked(const Analysis& part, const TemporaryFolder& folder, Packing packing)
{
    const Origin& origin = *part.snapshot().origin;
    const std::filesystem::path stem = folder.path() / std::to_string(filesIn(folder.path(), ".xml").size());
    return encodeIr(part.snapshot(), origin.text, origin.ir)
        .and_then([&](const EncodedIr& whole) {
            const EncodedIr packed = packIr(whole, packing);
            return writeNewFile(stem.string() + ".xml", Rope(Bytes(packed.xml))).and_then([&] {
                return writeNewFile(stem.string() + ".bin", packed.weights);
            });
        })
        .and_then([&] { return openModel(stem.string() + ".xml"); })
        .map([&](Snapshot snapshot) { return analysedLike(std::move(snapshot), part); });
}

/// Gives every name a number, the same wherever it is met.
class Renamer {
public:
    Renamer(const Snapshot& snapshot, Names names) : m_keepsNames(names == Names::Keep)
    {
        for (const GraphId id : snapshot.graphIds())
            m_functions.insert(snapshot.graphs[id]->name);
    }

    Graph renamed(Graph graph)
    {
        std::set<std::string> calls;
        for (const NodeId id : graph.nodes.ids()) {
            if (m_functions.contains(graph.nodes[id].op))
                calls.insert(graph.nodes[id].name);
        }
        for (const NodeId id : graph.nodes.ids())
            graph.nodes.put(id, std::make_shared<const Node>(renamed(graph.nodes[id], calls)));
        graph.name = neutral(graph.name);
        graph.source = Bytes((graph.isFunction() ? bareFunction(graph.source) : bareGraph(graph.source)).flatten());
        graph.isEdited = true;
        return graph;
    }

private:
    static Rope fieldsAmong(std::string_view message, std::initializer_list<int> numbers)
    {
        Rope kept;
        for (const wire::Field& field : wire::Fields(message)) {
            if (contains(numbers, field.number))
                kept.append(field.whole);
        }
        return kept;
    }

    /// The writer takes from the source all that the model does not hold.
    static Rope bareGraph(const Bytes& graphDef)
    {
        Rope kept = fieldsAmong(graphDef.view(), {fields::GraphDef::kVersions});
        for (const wire::Field& field : wire::Fields(graphDef.view())) {
            if (field.number == fields::GraphDef::kLibrary)
                wire::putMessage(kept, field.number, fieldsAmong(field.bytes(), {fields::Library::kFunction}));
        }
        return kept;
    }

    static Rope bareFunction(const Bytes& function)
    {
        using Arg = fields::ArgDef;
        Rope signature;
        for (const wire::Field& field :
             wire::Fields(wire::findBytes(function.view(), fields::FunctionDef::kSignature))) {
            if (field.number == fields::OpDef::kInput || field.number == fields::OpDef::kOutput)
                wire::putMessage(signature, field.number,
                                 fieldsAmong(field.bytes(), {Arg::kType, Arg::kTypeAttr, Arg::kNumberAttr,
                                                             Arg::kTypeListAttr, Arg::kIsRef}));
            else if (field.number == fields::OpDef::kAttr)
                wire::putMessage(signature, field.number,
                                 fieldsAmong(field.bytes(), {fields::AttrDef::kName, fields::AttrDef::kKind}));
            else if (field.number == fields::OpDef::kIsStateful)
                signature.append(field.whole);
        }
        Rope kept;
        wire::putMessage(kept, fields::FunctionDef::kSignature, signature);
        for (const wire::Field& field : wire::Fields(function.view())) {
            if (field.number == fields::FunctionDef::kAttr &&
                decodeAttribute(function.share(field.bytes())).value.boolean() != nullptr)
                kept.append(field.whole);
        }
        return kept;
    }

    std::string neutral(const std::string& name)
    {
        if (name.empty() || m_keepsNames)
            return name;
        return m_names.try_emplace(name, fmt::format("n{}", m_names.size())).first->second;
    }

    Attr renamed(const Attr& attr)
    {
        if (const FunctionRef* function = attr.function()) {
            FunctionRef plain{neutral(function->name)};
            for (const Attribute& attribute : function->attrs) {
                if (attribute.value.type() != nullptr || attribute.value.integer() != nullptr)
                    plain.attrs.set(attribute.name, attribute.value);
            }
            return Attr::ofFunction(std::move(plain));
        }
        std::vector<Attr> items = mapped(attr.items(), [&](const Attr& item) { return renamed(item); });
        return items.empty() ? attr : Attr::ofList(std::move(items));
    }

    /// Made anew, so that it takes nothing from the file. The outputs of `calls` have the names of a function's
    /// results.
    Node renamed(const Node& node, const std::set<std::string>& calls)
    {
        Node plain{.name = neutral(node.name),
                   .op = m_functions.contains(node.op) ? neutral(node.op) : node.op,
                   .inputs = node.inputs,
                   .role = node.role};
        for (Input& input : plain.inputs)
            input = {neutral(input.node), input.port,
                     calls.contains(input.node) ? neutral(input.outputName) : input.outputName};
        for (const Attribute& attribute : node.attrs) {
            if (const std::string* text = attribute.value.string(); text != nullptr && holdsName(attribute.name))
                plain.attrs.set(attribute.name, Attr::ofString(neutral(*text)));
            else if (attribute.name != "debug_name" &&
                     (!attribute.name.starts_with('_') || attribute.value.boolean() != nullptr))
                plain.attrs.set(attribute.name, renamed(attribute.value));
        }
        return plain;
    }

    bool m_keepsNames;
    std::set<std::string> m_functions;
    std::map<std::string, std::string> m_names;
};

} // namespace

Result<AnalysisPtr> withOwnWeightsOnly(const AnalysisPtr& part, const TemporaryFolder& folder)
{
    return part->ops().isIr() && part->snapshot().isEdited() ? repacked(*part, folder, {}) : part;
}

Result<AnalysisPtr> withNoiseForBlobs(const AnalysisPtr& part, const TemporaryFolder& folder)
{
    return repacked(*part, folder, {.replacesBlobs = true});
}

bool holdsName(std::string_view attribute)
{
    return isOneOf(attribute, {"frame_name", "shared_name", "tensor_array_name", "container", "variable_id"});
}

Result<AnalysisPtr> withoutNotes(const AnalysisPtr& part, Names names, const TemporaryFolder& folder)
{
    if (part->ops().isIr())
        return repacked(*part, folder, {.dropsNotes = true, .replacesNames = names == Names::Replace});
    Snapshot snapshot = part->snapshot();
    Renamer renamer(snapshot, names);
    for (const GraphId id : snapshot.graphIds())
        snapshot.graphs[id] = std::make_shared<const Graph>(renamer.renamed(*snapshot.graphs[id]));
    return encodeModel(snapshot, Format())
        .and_then([](const Encoded& file) { return openBytes(Bytes(file.content.flatten()), "The part"); })
        .map([&](Snapshot reread) { return analysedLike(std::move(reread), *part); });
}

} // namespace gm
