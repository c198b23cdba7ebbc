#include "script/layers.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "base/containers.h"
#include "base/embedded.h"
#include "base/stop.h"
#include "script/library.h"
#include "script/loaded_script.h"
#include "script/prelude.h"

namespace gm {

EmbeddedFiles embeddedLayers();

namespace {

const std::map<std::string, Result<std::string>>& userLayersOf(lua_State* lua)
{
    static const std::map<std::string, Result<std::string>> none;
    const Library* library = ScriptRun::of(lua).library;
    return library != nullptr ? library->userLayers() : none;
}

/// The built-in ones first, so that theirs is the description of a layer to which the user adds a spelling.
int listLayerFiles(lua_State* lua)
{
    std::vector<std::string> paths =
        mapped(embeddedLayers(), [](const EmbeddedFile& file) { return std::string(file.name); });
    for (const auto& [path, source] : userLayersOf(lua)) {
        if (!contains(paths, path))
            paths.push_back(path);
    }
    return pushAll(lua, paths);
}

int compileLayerFile(lua_State* lua)
{
    const std::string path = LuaValue(lua, 1).string();
    if (const Result<std::string>* source = findIn(userLayersOf(lua), path)) {
        if (!*source)
            throw ScriptError(fmt::format("layers/{} cannot be read: {}", path, source->error().message));
        pushSource(lua, **source, "layers/" + path);
        return 1;
    }
    static const std::map<std::string, std::string, std::less<>> chunks = [&] {
        std::map<std::string, std::string, std::less<>> all;
        for (const EmbeddedFile& file : embeddedLayers())
            all.emplace(file.name, compileChunk(lua, file.content, fmt::format("layers/{}", file.name)));
        return all;
    }();
    pushChunk(lua, chunks.at(path));
    return 1;
}

Family layerFamilyNamed(std::string_view name)
{
    // In the order of Family.
    constexpr auto kNames = std::to_array<std::string_view>(
        {"", "convolution", "dense", "recurrent", "pooling", "normalization", "activation", "arithmetic", "reshaping"});
    const auto* found = std::ranges::find(kNames, name);
    return found != kNames.end() ? static_cast<Family>(found - kNames.begin()) : Family::Other;
}

RecognisedLayer readRecognisedLayer(const LuaValue& entry, GraphId graph)
{
    const auto nodeIn = [&](const LuaValue& value) {
        const Handle* handle = Handle::in(value, ObjectType::Node);
        if (handle == nullptr || handle->graph != graph)
            value.reject("a node of the layer's graph");
        return handle->port.node;
    };
    RecognisedLayer layer{.graph = graph,
                          .title = entry["title"].string(),
                          .details = entry["details"].string(),
                          .notes = entry["notes"].strings(),
                          .family = layerFamilyNamed(entry["family"].string()),
                          .opens = entry["opens"].isTrue(),
                          .head = nodeIn(entry["head"]),
                          .last = nodeIn(entry["last"])};
    entry["nodes"].forEachItem([&](const LuaValue& node) { layer.nodes.push_back(nodeIn(node)); });
    return layer;
}

} // namespace

void defineLayerFiles(lua_State* lua)
{
    hostTable(lua).set("layer_files", &guarded<listLayerFiles>).set("compile_layer_file", &guarded<compileLayerFile>);
}

RecognisedLayers recogniseLayers(const std::shared_ptr<const Analysis>& analysis, const Library* library)
{
    const Pass empty{.name = "layers"};
    Rewriter rewriter(analysis);
    PassReport unread;
    ScriptLimits limits{.stop = StopScope::current(), .mayLoop = library != nullptr && !library->userLayers().empty()};
    limits.time += std::chrono::milliseconds(analysis->snapshot().main().nodes.count());
    const std::vector<bool> isNeeded = graphsCalledBy(*analysis, interfaceOf(*analysis).isNeeded);
    RecognisedLayers layers;
    const Result<> done = LoadedScript(empty, rewriter, unread, limits, library).run([&](lua_State* lua) {
        const int top = lua_gettop(lua);
        for (const GraphId graph :
             filtered(analysis->snapshot().graphIds(), [&](GraphId id) { return isNeeded[id]; })) {
            callPrelude(lua, "layers_to_draw", Handle::ofGraph(graph)).forEachItem([&](const LuaValue& entry) {
                layers.all.push_back(readRecognisedLayer(entry, graph));
            });
            lua_settop(lua, top);
        }
        layers.problems = hostTable(lua)["problems_of_layers"].strings();
    });
    throwIfStopped();
    // The editor has ids for nodes that a layer has added by mistake, and the analysis has none.
    const bool isEdited = std::ranges::any_of(
        layers.all, [&](const RecognisedLayer& layer) { return rewriter.graph(layer.graph).mark() > 0; });
    if (!done || isEdited)
        return {.problems = {done ? "A layer edits the graph while it is read." : done.error().message}};
    return layers;
}

} // namespace gm
