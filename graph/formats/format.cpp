#include "formats/format.h"

#include "base/containers.h"
#include "base/text.h"
#include "checkpoint/table.h"
#include "tensorflow/event_file.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

#include <array>

namespace gm {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kSampleSize = 4096;

bool isControl(char byte)
{
    return static_cast<unsigned char>(byte) < ' ' && "\t\n\r\f"sv.find(byte) == std::string_view::npos;
}

bool isWordCharacter(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// The first few fields. One that is cut off comes with as much of its payload as there is.
std::vector<wire::Field> leadingFields(std::string_view bytes)
{
    constexpr std::size_t kEnough = 16;
    std::vector<wire::Field> found;
    try {
        while (!bytes.empty() && found.size() < kEnough) {
            std::string_view rest = bytes;
            const std::uint64_t tag = wire::takeVarint(rest);
            if (static_cast<wire::Type>(tag & 7) == wire::Type::Delimited && wire::takeVarint(rest) > rest.size()) {
                found.push_back({.number = static_cast<int>(tag >> 3), .type = wire::Type::Delimited, .payload = rest});
                break;
            }
            found.push_back(wire::takeField(bytes));
        }
    } catch (const wire::Malformed&) {
        return found;
    }
    return found;
}

/// Whether a payload at the end of that path of nested messages passes the test.
bool leadsTo(std::string_view message, const std::vector<int>& path, bool (*test)(std::string_view))
{
    if (path.empty())
        return test(message);
    return std::ranges::any_of(leadingFields(message), [&](const wire::Field& field) {
        return field.number == path.front() && field.type == wire::Type::Delimited &&
               leadsTo(field.payload, {path.begin() + 1, path.end()}, test);
    });
}

bool isName(std::string_view text)
{
    return !text.empty() &&
           std::ranges::none_of(text, [](char byte) { return static_cast<unsigned char>(byte) < ' '; });
}

bool looksLikeNode(std::string_view message)
{
    return leadsTo(message, {fields::NodeDef::kName}, isName) && leadsTo(message, {fields::NodeDef::kOp}, isName);
}

bool looksLikeMetaGraph(std::string_view message)
{
    using namespace fields;
    // Its list of ops is all that is left of one that was cut off before its graph.
    return leadsTo(message, {MetaGraph::kGraph, GraphDef::kNode}, looksLikeNode) ||
           leadsTo(message, {MetaGraph::kInfo, MetaInfo::kOps, OpList::kOp, OpDef::kName}, isName);
}

bool looksLikeOnnx(std::string_view bytes)
{
    constexpr int kGraphField = 7;
    return bytes.starts_with('\x08') && leadsTo(bytes, {kGraphField, 1}, [](std::string_view) { return true; });
}

struct Signature {
    std::size_t offset;
    std::string_view magic;
    std::string_view description;
};

constexpr std::string_view kUnpackAdvice = "is an archive: unpack it and open the model inside";
constexpr auto kSignatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "is a Git LFS pointer, not the model itself: run `git lfs pull` to fetch the model"},
    {4, "TFL3", "is a TensorFlow Lite model: open the SavedModel or GraphDef that it was converted from"},
    {0, "\x93NUMPY", "is a NumPy array, not a model: open the file that holds the graph"},
    {0, "7z\xbc\xaf", kUnpackAdvice},
    {0, "Rar!", kUnpackAdvice},
});

std::string describeText(std::string_view text)
{
    const std::string start = lowered(trimmed(text.substr(0, kSampleSize)));
    if (start.empty())
        return "holds only blank space: export or download the model again";
    if (start.starts_with('<') && (contains(start, "<html") || contains(start, "<!doctype html")))
        return "is a web page (HTML), which a failed download leaves behind: download the raw file again";

    if (start.starts_with("model_checkpoint_path"))
        return "is the state file of a checkpoint that is not there: copy its .index and .data files beside it";
    return "is text, but no GraphDef, MetaGraph, SavedModel or IR: check that it is the file you meant";
}

} // namespace

std::string toString(Format format)
{
    const std::string prefix = format.isText ? "text " : "";
    switch (format.container) {
    case Container::GraphDef:
        return prefix + "GraphDef";
    case Container::MetaGraph:
        return prefix + "MetaGraph";
    case Container::SavedModel:
        return prefix + "SavedModel";
    case Container::Ir:
        return "OpenVINO IR";
    case Container::Checkpoint:
        return "checkpoint";
    case Container::EventFile:
        return "TensorBoard event file";
    }
    return {};
}

std::optional<Format> parseFormat(std::string_view name)
{
    if (name == "pb" || name == "pbtxt")
        return Format{Container::GraphDef, name == "pbtxt"};
    if (name == "ir")
        return Format{Container::Ir, true};
    if (name == "meta")
        return Format{Container::MetaGraph};
    if (name == "saved-model")
        return Format{Container::SavedModel};
    return std::nullopt;
}

std::string_view messageTypeOf(Container container)
{
    if (container == Container::GraphDef)
        return "GraphDef";
    return container == Container::MetaGraph ? "MetaGraphDef" : "SavedModel";
}

bool looksLikeText(std::string_view content)
{
    return std::ranges::none_of(content.substr(0, kSampleSize), isControl);
}

std::optional<Container> sniffText(std::string_view text)
{
    if (const std::string_view start = trimmed(text).substr(0, 16 * kSampleSize);
        start.starts_with('<') && !contains(start, "<html") && (contains(start, "<net") || contains(start, "<Net")))
        return Container::Ir;
    for (text = trimmed(text); text.starts_with('#');)
        text = trimmed(text.substr(std::min(text.find('\n'), text.size())));
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, isWordCharacter));
    const std::string_view rest = trimmed(text.substr(word.size()));
    if (!rest.empty() && ":{<[#"sv.find(rest.front()) == std::string_view::npos)
        return std::nullopt;
    if (isOneOf(word, {"node", "library", "versions", "version", "debug_info"}))
        return Container::GraphDef;
    if (isOneOf(word, {"meta_info_def", "graph_def", "saver_def", "collection_def", "signature_def"}))
        return Container::MetaGraph;
    if (isOneOf(word, {"saved_model_schema_version", "meta_graphs"}))
        return Container::SavedModel;
    return std::nullopt;
}

std::optional<Container> sniffBinary(std::string_view bytes)
{
    if (isEventFile(bytes))
        return Container::EventFile;
    if (leadsTo(bytes, {fields::GraphDef::kNode}, looksLikeNode))
        return Container::GraphDef;
    if (leadsTo(bytes, {fields::SavedModel::kMetaGraph}, looksLikeMetaGraph))
        return Container::SavedModel;
    if (looksLikeMetaGraph(bytes))
        return Container::MetaGraph;
    if (leadsTo(bytes, {fields::GraphDef::kLibrary, fields::Library::kFunction, fields::FunctionDef::kNode},
                looksLikeNode))
        return Container::GraphDef;
    return std::nullopt;
}

std::string describeForeignFile(std::string_view content)
{
    for (const Signature& signature : kSignatures) {
        if (content.size() > signature.offset && content.substr(signature.offset).starts_with(signature.magic))
            return std::string(signature.description);
    }
    if (content.ends_with(kTableMagic))
        return "is the index of a checkpoint: give it back its name, which ends in .index";
    if (looksLikeText(content))
        return describeText(content);
    if (looksLikeOnnx(content))
        return "is an ONNX model: open the TensorFlow model that it was converted from, or use an ONNX tool";
    if (wentThroughTextEditor(content))
        return "is a binary model that was saved by a text editor or copied as text, which destroyed bytes for good: "
               "get the original again";
    return "is not a TensorFlow model (Keras file, GraphDef, MetaGraph, SavedModel or event file): check that it is "
           "the file you "
           "meant";
}

bool wentThroughTextEditor(std::string_view bytes)
{
    constexpr std::size_t kShortestJudged = 512;
    bytes = bytes.substr(0, 256 * kSampleSize);
    if (bytes.size() < kShortestJudged || !contains(bytes, "dtype"))
        return false;
    std::size_t lineEnds = 0;
    std::size_t bareLineEnds = 0;
    std::size_t replacements = 0;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        lineEnds += bytes[at] == '\n' ? 1 : 0;
        bareLineEnds += bytes[at] == '\n' && (at == 0 || bytes[at - 1] != '\r') ? 1 : 0;
        replacements += bytes.substr(at).starts_with("\xef\xbf\xbd") ? 1 : 0;
    }
    return !contains(bytes, "\0"sv) || (lineEnds > 0 && bareLineEnds == 0) || replacements > 3;
}

} // namespace gm
