#include "base/text_file.h"

#include "base/containers.h"
#include "base/system.h"

#include <array>

namespace gm {
namespace {

struct Mark {
    TextEncoding encoding;
    std::string_view bytes;
    const char* charset;
};

constexpr auto kMarks = std::to_array<Mark>({
    {TextEncoding::Utf8WithMark, "\xef\xbb\xbf", nullptr},
    {TextEncoding::Utf16Little, "\xff\xfe", "UTF-16LE"},
    {TextEncoding::Utf16Big, "\xfe\xff", "UTF-16BE"},
});

} // namespace

Result<TextFile> decodeText(const Bytes& file)
{
    const Mark* mark = findIf(kMarks, [&](const Mark& each) { return file.view().starts_with(each.bytes); });
    if (mark == nullptr)
        return TextFile{file};
    const std::string_view content = file.view().substr(mark->bytes.size());
    if (mark->charset == nullptr)
        return TextFile{file.share(content), mark->encoding};
    return transcode(content, mark->charset, "UTF-8").map([&](std::string text) {
        return TextFile{Bytes(std::move(text)), mark->encoding};
    });
}

Result<std::string> encodeText(std::string_view text, TextEncoding encoding)
{
    const Mark mark = valueOr(findBy(kMarks, encoding, &Mark::encoding));
    if (mark.charset == nullptr)
        return std::string(mark.bytes).append(text);
    return transcode(text, "UTF-8", mark.charset).map([&](std::string content) {
        return content.insert(0, mark.bytes);
    });
}

} // namespace gm
