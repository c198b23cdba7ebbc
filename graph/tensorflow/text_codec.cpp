#include "tensorflow/text_codec.h"

#include "base/embedded.h"
#include "base/parallel.h"
#include "tensorflow/fields.h"
#include "tensorflow/text_schema.h"
#include "tensorflow/wire.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <set>

namespace gm {

EmbeddedFiles embeddedSchema();

namespace {

namespace pb = google::protobuf;

constexpr std::string_view kOpaque = "tensorflow.Opaque";
constexpr int kDeepestText = 100;

class Schema : public pb::TextFormat::Finder {
public:
    Schema()
    {
        // It would complain on the terminal of each name that is no UTF-8, which a check reports.
        pb::SetLogHandler(nullptr);
        const std::string_view bytes = embeddedSchema().front().content;
        pb::FileDescriptorSet files;
        files.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
        for (const pb::FileDescriptorProto& file : files.file())
            m_pool.BuildFile(file);
    }

    std::unique_ptr<ProtoMessage> make(std::string_view type)
    {
        const pb::Descriptor* descriptor = m_pool.FindMessageTypeByName(fmt::format("tensorflow.{}", type));
        return std::unique_ptr<ProtoMessage>(m_factory.GetPrototype(descriptor)->New());
    }

    const pb::Descriptor* FindAnyType(const ProtoMessage& /*message*/, const std::string& /*prefix*/,
                                      const std::string& name) const override
    {
        const pb::Descriptor* known = m_pool.FindMessageTypeByName(name);
        return known != nullptr ? known : m_pool.FindMessageTypeByName(std::string(kOpaque));
    }

private:
    pb::DescriptorPool m_pool;
    pb::DynamicMessageFactory m_factory;
};

Schema& schema()
{
    static Schema loaded;
    return loaded;
}

/// Unknown fields arrive as warnings. Outside opaque messages they are typing errors, which must not be skipped.
struct Complaints : pb::io::ErrorCollector {
    void AddError(int line, pb::io::ColumnNumber column, const std::string& message) override
    {
        if (firstError.empty())
            firstError = fmt::format("line {}, column {}: {}", line + 1, column + 1, message);
    }

    void AddWarning(int line, pb::io::ColumnNumber column, const std::string& message) override
    {
        if (message.find(kOpaque) == std::string::npos)
            AddError(line, column, message);
        else
            skippedParts = true;
    }

    std::string firstError;
    bool skippedParts = false;
};

Result<Conversion> wholeTextToWire(std::string_view type, std::string_view text)
{
    return parseTextMessage(type, text).map([](const ParsedText& parsed) {
        return Conversion{Bytes(parsed.message->SerializeAsString()), parsed.skippedParts};
    });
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

Result<ParsedText> parseTextMessage(std::string_view type, std::string_view text, ProtoLocations* locations)
{
    if (text.size() > INT32_MAX)
        return fail("the text is over 2 GiB, which protobuf cannot read");
    Complaints complaints;
    pb::TextFormat::Parser parser;
    parser.RecordErrorsTo(&complaints);
    parser.SetFinder(&schema());
    parser.AllowUnknownField(true);
    parser.SetRecursionLimit(kDeepestText);
    parser.WriteLocationsTo(locations);

    pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
    std::unique_ptr<ProtoMessage> message = schema().make(type);
    if (!parser.Parse(&stream, message.get()) || !complaints.firstError.empty())
        return fail("{}", complaints.firstError);
    return ParsedText{std::move(message), complaints.skippedParts};
}

Result<std::unique_ptr<ProtoMessage>> parseWireMessage(std::string_view type, std::string_view bytes)
{
    std::unique_ptr<ProtoMessage> message = schema().make(type);
    if (bytes.size() > INT32_MAX || !message->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        return fail("protobuf cannot read this {}, so it cannot be written as text", type);
    return message;
}

std::string printMessage(const ProtoMessage& message)
{
    pb::TextFormat::Printer printer;
    // TensorFlow cannot read fields that go by number.
    printer.SetHideUnknownFields(true);
    std::string text;
    printer.PrintToString(message, &text);
    return text;
}

Result<Conversion> textToWire(std::string_view type, std::string_view text)
{
    std::optional<Conversion> inPieces =
        type == "GraphDef" && text.size() <= INT32_MAX ? graphTextToWireInPieces(text) : std::nullopt;
    return inPieces ? *std::move(inPieces) : wholeTextToWire(type, text);
}

Result<Conversion> wireToText(std::string_view type, std::string_view bytes)
{
    return parseWireMessage(type, bytes).map([](const std::unique_ptr<ProtoMessage>& message) {
        const std::size_t wholeSize = message->ByteSizeLong();
        message->DiscardUnknownFields();
        return Conversion{Bytes(printMessage(*message)), message->ByteSizeLong() != wholeSize};
    });
}

} // namespace gm
