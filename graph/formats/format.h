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

// These tell what a file is by its content. A successful parse proves little, since most bytes parse as some message.

bool looksLikeText(std::string_view content);
std::optional<Container> sniffText(std::string_view text);
/// Also recognises the beginning of a file that was cut off.
std::optional<Container> sniffBinary(std::string_view bytes);

/// The rest of a sentence that starts with the file's name: what it is instead of a model, and what to do next.
std::string describeForeignFile(std::string_view content);
/// Whether a binary model shows the marks of having been saved as text.
bool wentThroughTextEditor(std::string_view bytes);

} // namespace gm
