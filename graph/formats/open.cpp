#include "formats/open.h"

#include "base/containers.h"
#include "base/text.h"
#include "checkpoint/checkpoint.h"
#include "formats/model_files.h"
#include "formats/origin.h"
#include "tensorflow/meta_graph.h"
#include "tensorflow/text_codec.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

// Errors in this file are the rest of a sentence that starts with the name of the model.

using TagSet = std::vector<std::string>;

Result<> chooseMetaGraph(Origin& origin, const TagSet& wanted, std::vector<TagSet>& others)
{
    const std::vector<wire::Field> metaGraphs = wire::findAll(origin.message.view(), fields::SavedModel::kMetaGraph);
    if (metaGraphs.empty())
        return fail("is a SavedModel without a graph: export it again");
    others = mapped(metaGraphs, [](const wire::Field& metaGraph) { return decodeTags(metaGraph.bytes()); });
    const TagSet sought = wanted.empty() ? TagSet{kServingTag} : wanted;
    int chosen = indexOf(others, true, [&](const TagSet& tags) { return std::ranges::is_permutation(tags, sought); });
    if (chosen < 0 && !wanted.empty()) {
        const auto quoted = [](const TagSet& tags) { return "\"" + join(tags, ",") + "\""; };
        return fail("has no graph tagged {}: its tag sets are {}", quoted(wanted), join(mapped(others, quoted)));
    }
    if (chosen < 0)
        chosen = std::max(indexOf(others, true, [](const TagSet& tags) { return contains(tags, kServingTag); }), 0);
    origin.metaGraph = origin.message.share(metaGraphs[chosen].bytes());
    others.erase(others.begin() + chosen);
    return {};
}

Result<Snapshot> decodeWithWeights(Origin& origin)
{
    std::error_code ignored;
    origin.ir.weightsPath = weightsPathOf(origin.path.empty() ? "model" : origin.path);
    if (!origin.path.empty() && origin.ir.weightsPath != origin.path && fs::exists(origin.ir.weightsPath, ignored)) {
        Result<FileContent> weights = readFile(origin.ir.weightsPath);
        if (!weights)
            return fail("has a .bin that cannot be read: {}", weights.error().message);
        origin.ir.weights = *std::move(weights);
    }
    return decodeIr(origin.text, origin.ir);
}

Result<Snapshot> decode(Origin& origin, const OpenOptions& options)
{
    if (origin.format.container == Container::Ir)
        return decodeWithWeights(origin);
    Bytes graphDef = origin.message;
    std::vector<TagSet> otherTagSets;
    if (origin.format.container == Container::MetaGraph) {
        origin.metaGraph = origin.message;
    } else if (origin.format.container == Container::SavedModel) {
        if (const Result<> chosen = chooseMetaGraph(origin, options.tags, otherTagSets); !chosen)
            return failure(chosen);
    } else if (origin.format.container == Container::EventFile) {
        origin.logged = findLoggedGraph(origin.message.view());
        if (origin.logged.payload.empty())
            return fail("is a TensorBoard event file without a graph: open the log that the run wrote first");
        (origin.logged.isMetaGraph ? origin.metaGraph : graphDef) = origin.message.share(origin.logged.payload);
    }
    Snapshot snapshot =
        origin.metaGraph.empty() ? decodeGraphDef(graphDef) : decodeMetaGraph(origin.metaGraph, otherTagSets);
    if (snapshot.main().nodes.count() == 0 && snapshot.graphs.size() == 1)
        return fail("is a {} without nodes: export the model again", toString(origin.format));
    return snapshot;
}

Error describeDamage(const Origin& origin, const wire::Malformed& damage)
{
    const std::string_view bytes = origin.message.view();
    if (origin.format.isText)
        return {fmt::format("is a damaged {}: {}", toString(origin.format), damage.what())};
    if (wentThroughTextEditor(bytes))
        return {describeForeignFile(bytes)};
    const std::size_t offset = damage.position - bytes.data();
    bool isCutOff = damage.missingBytes > 0;
    if (origin.format.container != Container::EventFile) {
        // Only a field of the outermost message can run past the end of the file; inside, it is damage.
        std::string_view rest = bytes;
        try {
            while (rest.data() < damage.position)
                wire::takeField(rest);
            isCutOff &= rest.data() == damage.position;
        } catch (const wire::Malformed& outer) {
            isCutOff &= outer.position == damage.position;
        }
    }
    if (isCutOff)
        return {fmt::format("is a {} that is cut off: it ends at byte {}, at least {} short of the part that starts at "
                            "byte {}; copy or download it again",
                            toString(origin.format), bytes.size(), counted(damage.missingBytes, "byte"), offset)};
    return {fmt::format("is a damaged {}: {} at byte {}; get the original again", toString(origin.format),
                        damage.what(), offset)};
}

/// Parsing them would take more memory than the refusal is worth.
bool namesTooManyOps(std::string_view text)
{
    constexpr std::string_view kField = "op:";
    std::size_t count = 0;
    for (std::size_t at = text.find(kField); at != std::string_view::npos && count <= kMostNodes;
         at = text.find(kField, at + 1))
        ++count;
    return count > kMostNodes;
}

Result<> recognise(Origin& origin)
{
    const std::string_view bytes = origin.file.bytes.view();
    if (bytes.empty())
        return fail("is empty (0 bytes): export or download the model again");
    if (const std::optional<Container> container = sniffBinary(bytes); container && !looksLikeText(bytes)) {
        origin.format = {*container};
        origin.message = origin.file.bytes;
        return {};
    }
    const Result<TextFile> text = decodeText(origin.file.bytes);
    if (!text)
        return fail("cannot be read: {}", text.error().message);
    const std::optional<Container> container = sniffText(text->text.view());
    if (!container)
        return fail("{}", describeForeignFile(text->text.view()));
    origin.format = {*container, true};
    origin.text = *text;
    if (container == Container::Ir)
        return {};
    if (namesTooManyOps(text->text.view()))
        return fail("is past a limit of GraphMedic: it has more than 2 million nodes");
    const Result<Conversion> translated = textToWire(messageTypeOf(*container), text->text.view());
    if (!translated)
        return fail("is a {} with an error at {}", toString(origin.format), translated.error().message);
    origin.message = translated->bytes;
    origin.isPartial = translated->isPartial;
    return {};
}

void findVariables(Origin& origin)
{
    if (origin.format.container == Container::MetaGraph && origin.path.extension() == ".meta")
        origin.checkpointBeside = findCheckpoint(origin.path).value_or("");
    // The graph is worth seeing without them, and a check says that they are not there.
    if (origin.format.container == Container::SavedModel && !origin.path.empty())
        origin.ownCheckpoint = openCheckpoint(origin.path.parent_path() / "variables/variables").value_or(nullptr);
}

Snapshot graphOfVariables(const std::shared_ptr<const Checkpoint>& checkpoint)
{
    auto graph = std::make_shared<Graph>(Graph{.isEdited = false});
    for (const auto& [key, tensor] : checkpoint->tensors)
        graph->nodes.add({.name = key,
                          .op = "VariableV2",
                          .attrs = {{"dtype", Attr::ofType(tensor.dtype)}, {"shape", Attr::ofShape(tensor.shape)}}});
    // Old GraphDefs take an empty shape for an unknown one.
    constexpr int kVersionWithScalars = 26;
    return {.graphs = {std::move(graph)},
            .versions = {kVersionWithScalars},
            .variables = {checkpoint},
            .origin =
                std::make_shared<const Origin>(Origin{.path = checkpoint->prefix, .format = {Container::Checkpoint}})};
}

Result<Snapshot> openContent(FileContent file, const fs::path& path, const OpenOptions& options)
{
    auto origin = std::make_shared<Origin>(Origin{.path = path, .file = std::move(file)});
    if (const Result<> recognised = recognise(*origin); !recognised)
        return failure(recognised);
    if (!options.tags.empty() && origin->format.container != Container::SavedModel)
        return fail("is a {}, and only a SavedModel has tag sets to choose from", toString(origin->format));
    try {
        Result<Snapshot> snapshot = decode(*origin, options);
        if (!snapshot)
            return snapshot;
        findVariables(*origin);
        snapshot->variables.checkpoint = origin->ownCheckpoint;
        snapshot->origin = origin;
        return snapshot;
    } catch (const wire::PastLimit& excess) {
        return fail("is past a limit of GraphMedic: {}", excess.what());
    } catch (const wire::Malformed& damage) {
        return tl::unexpected(describeDamage(*origin, damage));
    }
}

Result<fs::path> fileInFolder(const fs::path& folder)
{
    const auto graphIn = [](const fs::path& place) {
        std::error_code ignored;
        return findIf(kSavedModelGraphs, [&](std::string_view name) { return fs::exists(place / name, ignored); });
    };
    if (const std::string_view* name = graphIn(folder))
        return folder / *name;
    if (const std::optional<fs::path> newest = newestVersionIn(folder))
        return fileInFolder(*newest);
    for (const fs::path& inner : filesIn(folder)) {
        if (graphIn(inner) != nullptr)
            return fail("is not a SavedModel itself, but holds one: open {}", inner.string());
    }
    return fail("is a folder without a saved_model.pb: name the model file in it");
}

Result<Snapshot> named(Result<Snapshot> result, std::string_view name)
{
    if (result)
        return result;
    const std::string& rest = result.error().message;
    return fail("{} {}{}", name, rest, rest.ends_with('.') ? "" : ".");
}

Result<Snapshot> openPath(const fs::path& path, const OpenOptions& options)
{
    std::error_code error;
    if (!fs::exists(path, error) && !error)
        return fail("does not exist");
    // The weights of IR have no header to tell them by.
    if (const fs::path xml = fs::path(path).replace_extension(".xml"); path.extension() == ".bin" && isFile(xml))
        return openPath(xml, options);
    const Result<fs::path> file = fs::is_directory(path, error) ? fileInFolder(path) : path;
    if (!file)
        return failure(file);
    constexpr std::uintmax_t kLargestGraphFile = std::uintmax_t{4} << 30;
    if (const std::uintmax_t size = fs::file_size(*file, error); !error && size > kLargestGraphFile)
        return fail(
            "is past a limit of GraphMedic: it is larger than 4 GiB, and no runtime reads a graph of half that");
    Result<FileContent> content = readFile(*file, options.isBrief ? kLargestCopiedFile / 16 : kLargestCopiedFile);
    if (!content)
        return fail("cannot be read: {}", content.error().message);
    return openContent(std::move(*content), *file, options);
}

Snapshot withSources(Snapshot snapshot, const std::vector<fs::path>& paths)
{
    std::vector<std::string> sources = snapshot.sources ? *snapshot.sources : std::vector<std::string>();
    for (const fs::path& path : paths)
        sources.push_back(fs::absolute(path));
    snapshot.sources = std::make_shared<const std::vector<std::string>>(std::move(sources));
    return snapshot;
}

} // namespace

Result<Snapshot> withCheckpoint(Snapshot snapshot, const fs::path& path)
{
    return openCheckpoint(path).map([&](const std::shared_ptr<const Checkpoint>& checkpoint) {
        snapshot.variables.checkpoint = checkpoint;
        snapshot.variables.chosenKeys.clear();
        return withSources(std::move(snapshot), sourcesOfCheckpoint(checkpoint->prefix, path));
    });
}

Result<Snapshot> openModel(const fs::path& path, const OpenOptions& options)
{
    Result<Snapshot> snapshot = named(openPath(path, options), path.string());
    if (!snapshot && path.extension() != ".meta" && !fileInFolder(path) && findCheckpoint(path))
        return openCheckpoint(path).map([&](const std::shared_ptr<const Checkpoint>& checkpoint) {
            return withSources(graphOfVariables(checkpoint), sourcesOfCheckpoint(checkpoint->prefix, path));
        });
    if (snapshot)
        snapshot = withSources(*snapshot, sourcesOf(*snapshot->origin));
    if (!snapshot || options.checkpoint.empty())
        return snapshot;
    if (snapshot->dialect != Dialect::TensorFlow)
        return fail("{} is IR, which has its weights in its .bin and takes no checkpoint.", path.string());
    return withCheckpoint(*std::move(snapshot), options.checkpoint);
}

Result<Snapshot> openBytes(const Bytes& content, std::string_view name, const OpenOptions& options)
{
    return named(openContent({content}, {}, options), name);
}

} // namespace gm
