#pragma once

// The protobuf library's text parser, set up for schema.proto. Only the text codec includes this.

#include "base/result.h"

#include <google/protobuf/text_format.h>

namespace gm {

using ProtoMessage = google::protobuf::Message;
using ProtoLocations = google::protobuf::TextFormat::ParseInfoTree;

struct ParsedText {
    std::unique_ptr<ProtoMessage> message;
    /// The text held parts that the schema skips.
    bool skippedParts = false;
};

/// `type` is the name of a message in schema.proto.
Result<ParsedText> parseTextMessage(std::string_view type, std::string_view text, ProtoLocations* locations = nullptr);
Result<std::unique_ptr<ProtoMessage>> parseWireMessage(std::string_view type, std::string_view bytes);
std::string printMessage(const ProtoMessage& message);

} // namespace gm
