#include "tensorflow/text_codec.h"

#include "base/parallel.h"
#include "tensorflow/fields.h"
#include "tensorflow/text_schema.h"
#include "tensorflow/wire.h"

#include <set>

namespace gm {
namespace {

Result<Conversion> wholeTextToWire(std::string_view type, std::string_view text)
{
    const Result<ParsedText> parsed = parseTextMessage(type, text);
    if (!parsed)
        return failure(parsed);
    return Conversion{Bytes(parsed->message->SerializeAsString()), parsed->skippedParts};
}

/// Messages that follow each other are one message. A cut inside a node leaves a piece that does not parse, and then
/// there is no result.
std::optional<Conversion> graphTextToWireInPieces(std::string_view text)
{
    constexpr std::size_t kPieceSize = std::size_t{1} << 18;
    std::vector<std::string_view> pieces;
    for (; !text.empty(); text.remove_prefix(pieces.back().size()))
        pieces.push_back(text.substr(0, text.find("\nnode {", kPieceSize)));
    if (pieces.size() < 2)
        return std::nullopt;
    std::vector<Result<Conversion>> converted(pieces.size());
    forEachInParallel(pieces.size(), true,
                      [&](std::size_t nth) { converted[nth] = wholeTextToWire("GraphDef", pieces[nth]); });
    Rope joined;
    bool isPartial = false;
    std::set<int> singleFields;
    for (const Result<Conversion>& piece : converted) {
        if (!piece)
            return std::nullopt;
        for (const wire::Field& field : wire::Fields(piece->bytes.view())) {
            if (field.number != fields::GraphDef::kNode && !singleFields.insert(field.number).second)
                return std::nullopt;
        }
        joined.append(piece->bytes);
        isPartial = isPartial || piece->isPartial;
    }
    return Conversion{Bytes(joined.flatten()), isPartial};
}

} // namespace

Result<Conversion> textToWire(std::string_view type, std::string_view text)
{
    std::optional<Conversion> inPieces =
        type == "GraphDef" && text.size() <= INT32_MAX ? graphTextToWireInPieces(text) : std::nullopt;
    return inPieces ? *std::move(inPieces) : wholeTextToWire(type, text);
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
