#include "formats/npy.h"

#include "base/containers.h"
#include "base/little_endian.h"
#include "base/system.h"
#include "base/text.h"
#include "model/elements.h"

#include <fmt/format.h>
#include <minizip/unzip.h>
#include <minizip/zip.h>

namespace gm {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// What stands between `open` and `close` behind a key of the header.
std::string_view entryOf(std::string_view header, std::string_view key, char open, char close)
{
    const std::size_t colon = header.find(':', header.find(key));
    const std::size_t start = header.find(open, colon);
    return start == std::string_view::npos ? "?" : header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

std::string inRowOrder(std::string_view columns, const Shape& shape, Dim size)
{
    std::string rows;
    for (Dim at = 0; at < shape.elementCount(); ++at) {
        Dim source = 0;
        Dim rest = at;
        for (int axis = shape.rank() - 1; axis >= 0; rest /= shape.dim(axis--))
            source = (source * shape.dim(axis)) + (rest % shape.dim(axis));
        rows += columns.substr(source * size, size);
    }
    return rows;
}

std::string withBytesReversed(std::string_view data, Dim width)
{
    std::string reversed(data);
    for (auto word = reversed.begin(); word != reversed.end(); word += width)
        std::reverse(word, word + width);
    return reversed;
}

/// NumPy pads strings with zeros, and keeps those of Python in UTF-32.
Result<Tensor> withStringsUnpacked(Tensor tensor, Dim size, bool isUnicode)
{
    for (std::string_view rest = tensor.data.view(); !rest.empty(); rest.remove_prefix(size)) {
        const Result<std::string> text =
            isUnicode ? transcode(rest.substr(0, size), "UTF-32LE", "UTF-8") : std::string(rest.substr(0, size));
        if (!text)
            return fail("holds a string that is no Unicode");
        tensor.strings.push_back(text->substr(0, text->find_last_not_of('\0') + 1));
    }
    tensor.data = {};
    return tensor;
}

} // namespace

Result<Tensor> decodeNpy(const Bytes& file)
{
    constexpr std::size_t kLengthAt = 8;
    const std::string_view bytes = file.view();
    if (!bytes.starts_with(kMagic) || bytes.size() < kLengthAt + 4)
        return fail("is no .npy file");
    const bool isShort = bytes[kMagic.size()] == 1;
    const std::size_t start = kLengthAt + (isShort ? 2 : 4);
    const std::string_view header =
        bytes.substr(start, isShort ? loadLittleEndian<std::uint16_t>(bytes.substr(kLengthAt))
                                    : loadLittleEndian<std::uint32_t>(bytes.substr(kLengthAt)));
    const std::string_view code = entryOf(header, "descr", '\'', '\'');
    const DTypeRow* known = code.size() > 1 ? findBy(dtypeTable(), code.substr(1), &DTypeRow::npyCode) : nullptr;
    const bool isUnicode = code.starts_with("<U") || code.starts_with(">U");
    const bool isText = isUnicode || code.starts_with("|S");
    if (code == "|O")
        return fail("holds Python objects, which are never unpickled; save it with a dtype such as float32 or str");
    if (known == nullptr && !isText)
        return fail("holds {}, and only numbers and strings can be read", code);
    std::string_view sizes = trimmed(entryOf(header, "shape", '(', ')'));
    sizes.remove_suffix(sizes.ends_with(',') ? 1 : 0);
    Tensor tensor{.dtype = isText ? DType::String : known->type,
                  .shape = parseShape(fmt::format("[{}]", sizes)).value_or(Shape()),
                  .data = file.share(bytes.substr(start + header.size()))};
    const Dim size =
        isText ? multiplyDims(parseInteger(code.substr(2)).value_or(0), isUnicode ? 4 : 1) : elementSize(tensor.dtype);
    if (size <= 0 || multiplyDims(tensor.shape.elementCount(), size) != std::ssize(tensor.data.view()))
        return fail("is cut off, or its data does not fit its shape");
    if (entryOf(header, "fortran_order", ' ', ',') == "True")
        tensor.data = Bytes(inRowOrder(tensor.data.view(), tensor.shape, size));
    if (const Dim ofNumber = code[1] == 'c' ? size / 2 : size; code.starts_with('>'))
        tensor.data = Bytes(withBytesReversed(tensor.data.view(), isUnicode ? 4 : ofNumber));
    return isText ? withStringsUnpacked(std::move(tensor), size, isUnicode) : tensor;
}

Result<Rope> encodeNpy(const Tensor& tensor)
{
    constexpr std::size_t kAlignment = 64;
    std::string code = fmt::format("<{}", rowOf(tensor.dtype).npyCode);
    std::optional<Bytes> data = rowOf(tensor.dtype).npyCode.empty() ? std::nullopt : denseData(tensor);
    if (tensor.dtype == DType::String && std::ssize(tensor.strings) == tensor.shape.elementCount()) {
        std::size_t longest = 1;
        for (const std::string& text : tensor.strings)
            longest = std::max(longest, text.size());
        std::string padded;
        for (const std::string& text : tensor.strings)
            padded.append(text).append(longest - text.size(), '\0');
        code = fmt::format("|S{}", longest);
        data = Bytes(std::move(padded));
    }
    if (!data)
        return fail("cannot hold {} {}", toString(tensor.dtype), toString(tensor.shape));
    std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", code,
                                     fmt::join(tensor.shape.dims(), ", "), tensor.shape.rank() == 1 ? "," : "");
    std::string start = std::string(kMagic) + std::string{'\1', '\0'};
    header.append(kAlignment - 1 - ((start.size() + 2 + header.size()) % kAlignment), ' ').append("\n");
    appendLittleEndian(start, static_cast<std::uint16_t>(header.size()));
    Rope file{Bytes(start + header)};
    file.append(*data);
    return file;
}

Result<std::map<std::string, Tensor>> readNpz(const std::filesystem::path& path)
{
    const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.c_str()), unzClose);
    if (!archive)
        return fail("does not exist or is no .npz file");
    std::map<std::string, Tensor> arrays;
    for (int status = unzGoToFirstFile(archive.get()); status == UNZ_OK; status = unzGoToNextFile(archive.get())) {
        unz_file_info64 info{};
        std::string name(UINT16_MAX, '\0');
        unzGetCurrentFileInfo64(archive.get(), &info, name.data(), name.size(), nullptr, 0, nullptr, 0);
        name.resize(info.size_filename);
        std::string content(std::min<std::uint64_t>(info.uncompressed_size, kLargestExpandedTensor), '\0');
        if (unzOpenCurrentFile(archive.get()) != UNZ_OK ||
            unzReadCurrentFile(archive.get(), content.data(), content.size()) < 0 ||
            unzCloseCurrentFile(archive.get()) != UNZ_OK)
            return fail("is damaged at {}", name);
        Result<Tensor> array = decodeNpy(Bytes(std::move(content)));
        if (!array)
            return fail("has {}, which {}", name, array.error().message);
        arrays[name.substr(0, name.rfind(".npy"))] = *std::move(array);
    }
    return arrays;
}

Result<> writeNpz(const std::filesystem::path& path, const std::map<std::string, Tensor>& arrays)
{
    constexpr int kNameIsUtf8 = 1 << 11;
    // The same arrays give the same file.
    const zip_fileinfo info{.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    zipFile archive = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
    Result<> done = archive != nullptr ? Result<>() : fail("it cannot be created");
    for (const auto& entry : arrays) {
        done = done.and_then([&] { return encodeNpy(entry.second); }).and_then([&](const Rope& content) {
            const std::string bytes = content.flatten();
            const bool isWritten =
                bytes.size() <= kLargestExpandedTensor &&
                zipOpenNewFileInZip4(archive, (entry.first + ".npy").c_str(), &info, nullptr, 0, nullptr, 0, nullptr, 0,
                                     0, 0, 0, 0, 0, nullptr, 0, 0, kNameIsUtf8) == ZIP_OK &&
                zipWriteInFileInZip(archive, bytes.data(), bytes.size()) == ZIP_OK &&
                zipCloseFileInZip(archive) == ZIP_OK;
            return isWritten ? Result<>() : fail("there is no room for {}", entry.first);
        });
    }
    return zipClose(archive, nullptr) == ZIP_OK || !done ? done : fail("there is no room for it");
}

} // namespace gm
