#include "tensorflow/event_file.h"

#include "base/digest.h"
#include "base/little_endian.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

namespace gm {
namespace {

constexpr std::size_t kLengthSize = sizeof(std::uint64_t);
constexpr std::size_t kChecksumSize = sizeof(std::uint32_t);
constexpr std::size_t kHeaderSize = kLengthSize + kChecksumSize;

bool hasChecksum(std::string_view rest, std::size_t size)
{
    return maskedCrc32c(rest.substr(0, size)) == loadLittleEndian<std::uint32_t>(rest.substr(size));
}

std::string_view takeEvent(std::string_view& rest)
{
    if (rest.size() < kHeaderSize + kChecksumSize)
        throw wire::Malformed("a record is incomplete", rest.data(), kHeaderSize + kChecksumSize - rest.size());
    if (!hasChecksum(rest, kLengthSize))
        throw wire::Malformed("the length of a record does not match its checksum", rest.data());
    const auto length = loadLittleEndian<std::uint64_t>(rest);
    const std::size_t available = rest.size() - kHeaderSize - kChecksumSize;
    if (length > available)
        throw wire::Malformed("a record is incomplete", rest.data(), length - available);
    const std::string_view event = rest.substr(kHeaderSize, length);
    rest.remove_prefix(kHeaderSize + length + kChecksumSize);
    return event;
}

} // namespace

bool isEventFile(std::string_view file)
{
    return file.size() >= kHeaderSize && hasChecksum(file, kLengthSize);
}

LoggedGraph findLoggedGraph(std::string_view file)
{
    LoggedGraph graph;
    try {
        for (std::string_view rest = file; !rest.empty();) {
            const std::string_view event = takeEvent(rest);
            for (const wire::Field& field : wire::Fields(event)) {
                const bool isMetaGraph = field.number == fields::Event::kMetaGraph;
                if (isMetaGraph || field.number == fields::Event::kGraph)
                    graph = {event, field.bytes(), isMetaGraph};
            }
        }
    } catch (const wire::Malformed&) {
        if (graph.payload.empty())
            throw;
    }
    if (!graph.payload.empty() && !hasChecksum(file.substr(graph.event.data() - file.data()), graph.event.size()))
        throw wire::Malformed("the graph does not match its checksum", graph.event.data());
    return graph;
}

Rope replaceLoggedGraph(const Bytes& file, const LoggedGraph& graph, const Rope& replacement)
{
    const std::string event = wire::replacePayload(file.share(graph.event), graph.payload, replacement).flatten();
    std::string record;
    appendLittleEndian<std::uint64_t>(record, event.size());
    appendLittleEndian(record, maskedCrc32c(record));
    record += event;
    appendLittleEndian(record, maskedCrc32c(event));

    const std::size_t start = graph.event.data() - file.view().data();
    Rope out(file.share(file.view().substr(0, start - kHeaderSize)));
    out.append(Bytes(std::move(record)));
    out.append(file.share(file.view().substr(start + graph.event.size() + kChecksumSize)));
    return out;
}

} // namespace gm
