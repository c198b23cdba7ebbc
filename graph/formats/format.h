#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gm {

enum class Container : std::uint8_t { GraphDef, MetaGraph, SavedModel, EventFile, Ir, Checkpoint };

struct Format {
    Container container = Container::GraphDef;
    bool isText = false;

    friend bool operator==(const Format&, const Format&) = default;
};

/// "text GraphDef"
std::string toString(Format format);
/// Takes the names of the command line: pb, pbtxt, meta, saved-model, ir.
std::optional<Format> parseFormat(std::string_view name);
/// The message in schema.proto that a text file of this container holds.
std::string_view messageTypeOf(Container container);

} // namespace gm
