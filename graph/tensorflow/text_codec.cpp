#include "tensorflow/text_codec.h"

#include "tensorflow/text_schema.h"

namespace gm {

Result<Conversion> textToWire(std::string_view type, std::string_view text)
{
    const Result<ParsedText> parsed = parseTextMessage(type, text);
    if (!parsed)
        return failure(parsed);
    return Conversion{Bytes(parsed->message->SerializeAsString()), parsed->skippedParts};
}

Result<Conversion> wireToText(std::string_view type, std::string_view bytes)
{
    const auto parsed = parseWireMessage(type, bytes);
    if (!parsed)
        return failure(parsed);
    ProtoMessage& message = **parsed;
    const std::size_t wholeSize = message.ByteSizeLong();
    message.DiscardUnknownFields();
    return Conversion{Bytes(printMessage(message)), message.ByteSizeLong() != wholeSize};
}

} // namespace gm
