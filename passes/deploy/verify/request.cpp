#include "deploy/verify/request.h"

#include "analysis/image_layouts.h"
#include "analysis/init_op.h"
#include "analysis/interface.h"
#include "analysis/loading.h"
#include "base/containers.h"
#include "base/system.h"
#include "base/text.h"
#include "checkpoint/checkpoint.h"
#include "deploy/verify/feeds.h"
#include "diagnosis/select_ops.h"
#include "edits/nodes/node_edits.h"
#include "formats/npy.h"
#include "formats/origin.h"
#include "formats/save.h"
#include "keys/key_matching.h"
#include "ops/dialect.h"

#include <algorithm>
#include <set>

namespace gm {
namespace fs = std::filesystem;
namespace {

/// The runtime gets the very file, unless that is not what the snapshot holds.
Result<Json> describeModel(const Analysis& model, const fs::path& folder)
{
    const Snapshot& snapshot = model.snapshot();
    const Origin& origin = *snapshot.origin;
    const std::shared_ptr<const Checkpoint>& checkpoint = snapshot.variables.checkpoint;
    fs::path path = origin.modelPath();
    fs::path prefix = checkpoint ? checkpoint->prefix : origin.checkpointBeside;
    Format format = origin.format;
    const bool isInFolder = format.container == Container::SavedModel;
    if (snapshot.isEdited() || path.empty() || format.container == Container::EventFile ||
        (isInFolder && (checkpoint != origin.ownCheckpoint || !fs::is_directory(path)))) {
        // Only a MetaGraph is saved with a checkpoint that has no file yet.
        if (format.container == Container::EventFile ||
            (format.container == Container::GraphDef && checkpoint && prefix.empty()))
            format = {checkpoint || snapshot.metadata ? Container::MetaGraph : Container::GraphDef};
        path = folder / "model.saved";
        prefix = checkpoint && prefix.empty() ? folder / "model" : prefix;
        if (const auto saved = saveModel(snapshot, path, {format, proposeSignature(model)}); !saved)
            return failure(saved);
    }
    return Json{{"model", fs::absolute(path).string()},
                {"kind", toString(Format{format.container})},
                {"is_text", format.isText},
                {"tags", snapshot.metadata ? snapshot.metadata->tags : std::vector<std::string>()},
                {"checkpoint", prefix.empty() ? "" : fs::absolute(prefix).string()}};
}

/// OpenVINO hands out only what a Result takes.
std::shared_ptr<const Analysis> withResultsFor(const Analysis& model, const std::vector<Port>& tensors)
{
    std::shared_ptr<const Analysis> same = model.forTarget(model.options().target);
    if (!model.dialect().declaresEnds)
        return same;
    Rewriter rewriter(same);
    for (const Port& tensor : tensors) {
        if (!contains(rewriter.endpoints().outputs, tensor))
            rewriter.main().add(rewriter.main()[tensor.node].name + "/Result", "Result", std::span(&tensor, 1));
    }
    if (rewriter.main().mark() == 0)
        return same;
    completeLayers(rewriter);
    return std::make_shared<const Analysis>(rewriter.commit(), model.options());
}

/// What a consumer that renames tensors or changes their layout has to know of one.
Json describeTensor(const Analysis& model, Port port, bool isInput, const std::set<Port>& channelsFirst)
{
    const GraphIndex& index = model.main().index;
    Json json{
        {"channels_first", channelsFirst.contains(port)}, {"key", ""}, {"rank", model.main().facts(port).shape.rank()}};
    for (Port source = port; source.exists() && json["sources"].size() < index.ids().size();) {
        json["sources"].push_back(index[source.node].name);
        source = index.is(source.node, OpKind::Identity | OpKind::BiasAdd | OpKind::Add) ? index.input(source.node, 0)
                                                                                         : Port();
    }
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        for (const ModelInterface::Entry& entry : isInput ? signature.inputs : signature.outputs) {
            if (entry.port == port && (!json.contains("signature") || signature.name == kDefaultSignature))
                json.update({{"key", entry.key}, {"signature", signature.name}});
        }
    }
    return json;
}

/// What a loader of TensorFlow has to know, or to do before the first run.
Json describeLoading(const Analysis& model)
{
    const GraphIndex& index = model.main().index;
    Json json{{"signatures", Json::object()}, {"variables", Json::object()}, {"initializers", Json::array()}};
    for (const ModelInterface::Signature& signature : interfaceOf(model).signatures) {
        for (const auto& [side, entries] : {std::pair("inputs", &signature.inputs), {"outputs", &signature.outputs}}) {
            Json& tensors = json["signatures"][signature.name][side] = Json::object();
            for (const auto& [key, port] : *entries)
                tensors[key] = fmt::format("{}:{}", index[port.node].name, port.index);
        }
    }
    // A SavedModel has to bring its own ways to do these.
    if (model.snapshot().origin->format.container == Container::SavedModel)
        return json;
    for (const NodeId id : tableInitializersOf(model))
        json["initializers"].push_back(index[id].name);
    if (!model.snapshot().variables.checkpoint)
        return json;
    const KeyMatching matching = matchKeys(model);
    for (const WantedKey& wanted : matching.wanted) {
        if (wanted.variable != kNoNode && matching.pairs.contains(wanted.key))
            json["variables"][index[wanted.variable].name] = {{"key", matching.pairs.at(wanted.key).stored},
                                                              {"slice", wanted.slice}};
    }
    return json;
}

/// The keys that the job has kept, or else the model's own, or else the name of the node.
void addNamesInConvertedFile(Json& request, const ConversionOptions& conversion)
{
    const auto add = [&](const std::string& tensor) {
        Json& described = request["tensors"][tensor];
        const std::string key = described.contains("key") ? described["key"].get<std::string>() : "";
        const std::string plain = tensor.ends_with(":0") ? tensor.substr(0, tensor.size() - 2) : tensor;
        const std::vector<std::string>* kept = findIn(conversion.keys, tensor);
        described.update({{"key", key}, {"names", kept != nullptr ? *kept : std::vector{key.empty() ? plain : key}}});
    };
    for (const Json& input : request["inputs"])
        add(input);
    for (const Json& output : request["outputs"])
        add(output["name"]);
}

/// By name, the place of each input that any run feeds.
std::map<std::string, std::size_t> placesOfInputs(const RunRequest& request)
{
    std::map<std::string, std::size_t> places;
    for (const std::vector<NamedTensors>* runs : {&request.feeds, &request.calibration}) {
        for (const auto& [name, value] : *runs | std::views::join)
            places.emplace(name, places.size());
    }
    return places;
}

Result<> stageArrays(const RunRequest& request, const std::vector<NamedTensors>& runs, std::string_view prefix,
                     const fs::path& folder)
{
    const std::map<std::string, std::size_t> places = placesOfInputs(request);
    for (std::size_t run = 0; run < runs.size(); ++run) {
        for (const auto& [name, value] : runs[run]) {
            const fs::path file = folder / fmt::format("{}-{}-{}.npy", prefix, run, places.at(name));
            if (Result<> written =
                    encodeNpy(value).and_then([&](const Rope& content) { return writeNewFile(file, content); });
                !written)
                return fail("the file for {} {}", name, written.error().message);
        }
    }
    return {};
}

} // namespace

Result<Json> stageRequest(const Analysis& model, const RunRequest& request, const fs::path& folder)
{
    const std::shared_ptr<const Analysis> served = withResultsFor(model, request.outputs);
    const std::set<Port> channelsFirst =
        request.channelsFirst ? *request.channelsFirst : tensorsWithChannelsFirst(ValueFlow(model, request.outputs));
    const Result<> staged = stageArrays(request, request.feeds, "input", folder).and_then([&] {
        return stageArrays(request, request.calibration, "calibration", folder);
    });
    return staged.and_then([&] { return describeModel(*served, folder); }).map([&](Json json) {
        json.update({{"runs", request.feeds.size()},
                     {"goes_on", request.continuesAfterFailure},
                     {"unfused", request.isUnfused},
                     {"object_loader", request.usesObjectLoader},
                     {"precision", request.conversion.precision ? toString(*request.conversion.precision) : ""},
                     {"converts", request.conversion.isWanted || request.conversion.isLossy()},
                     {"calibration_samples", request.calibration.size()},
                     {"select_tf_ops", request.conversion.allowsSelectOps || hasSelectOps(model.target())},
                     {"measures_layers", request.conversion.measuresLayers}});
        json.update(describeLoading(model));
        json["has_own_ops"] = hasOwnOps(model);
        json["inputs"] = json["outputs"] = Json::array();
        json["input_shapes"] = json["tensors"] = Json::object();
        for (const auto& [name, place] : placesOfInputs(request)) {
            json["inputs"][place] = name;
            if (const Port port = model.main().index.findTensor(name); port.exists())
                json["tensors"][name] = describeTensor(model, port, true, channelsFirst);
        }
        // A converter has to know the inputs, even where nothing can be fed to them.
        if (request.feeds.empty() && !request.outputs.empty()) {
            for (const NodeId id : inputsToFeed(model, request.outputs, {}))
                json["inputs"].push_back(model.main().index[id].name);
        }
        if (!request.feeds.empty() && !model.options().inputShapes.empty()) {
            for (const auto& [name, value] : request.feeds.front())
                json["input_shapes"][name] = value.shape.dims();
        }
        const std::vector<Port>& own = interfaceOf(*served).outputs;
        json["host_outputs"] = request.fetchesAsHost ? std::max(own.size(), request.outputs.size()) : 0;
        for (const Port& port : request.outputs) {
            const std::string name = fmt::format("{}:{}", model.main().index[port.node].name, port.index);
            json["tensors"][name] = describeTensor(model, port, false, channelsFirst);
            json["outputs"].push_back({{"name", name},
                                       {"position", std::ranges::find(own, port) - own.begin()},
                                       {"dtype", toString(model.main().facts(port).dtype)}});
        }
        addNamesInConvertedFile(json, request.conversion);
        return json;
    });
}

} // namespace gm
