#include "formats/format.h"

namespace gm {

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

} // namespace gm
