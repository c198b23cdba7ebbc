#include "import/archive.h"

#include "base/containers.h"
#include "base/stop.h"
#include "base/system.h"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <clocale>
#include <fstream>

namespace gm {
namespace fs = std::filesystem;
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

bool isCompressed(std::string_view head)
{
    constexpr auto kMagics = std::to_array<std::string_view>({"\x1f\x8b\x08", "BZh", "\3757zXZ", "\x28\xb5\x2f\xfd"});
    return std::ranges::any_of(kMagics, [&](std::string_view magic) { return head.starts_with(magic); });
}

/// libarchive drops the names that the thread's locale cannot spell.
class Utf8Scope {
public:
    Utf8Scope() = default;
    Utf8Scope(const Utf8Scope&) = delete;
    Utf8Scope& operator=(const Utf8Scope&) = delete;
    ~Utf8Scope() { uselocale(m_outer); }

private:
    std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> m_locale{
        newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr), freelocale};
    locale_t m_outer = uselocale(m_locale.get());
};

bool leadsOut(const fs::path& name)
{
    return name.is_absolute() || contains(name, fs::path(".."));
}

bool isLitterOfMacOs(const fs::path& name)
{
    return contains(name, fs::path("__MACOSX")) || name.filename().string().starts_with("._") ||
           name.filename() == ".DS_Store";
}

class Unpacker {
public:
    Unpacker(fs::path folder, const ArchiveLimits& limits) : m_folder(std::move(folder)), m_limits(limits)
    {
        for (const auto support :
             {archive_read_support_format_zip, archive_read_support_format_tar, archive_read_support_filter_gzip,
              archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd})
            support(m_reader.get());
        archive_write_disk_set_options(m_writer.get(),
                                       ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_SYMLINKS);
    }

    Result<std::vector<std::string>> unpack(const fs::path& file)
    {
        constexpr std::size_t kBlockSize = 1 << 16;
        if (isCompressed(headOf(file)))
            archive_read_support_format_raw(m_reader.get());
        if (archive_read_open_filename(m_reader.get(), file.c_str(), kBlockSize) != ARCHIVE_OK)
            return damage();
        for (int count = 0;; ++count) {
            throwIfStopped();
            archive_entry* entry = nullptr;
            const int status = archive_read_next_header(m_reader.get(), &entry);
            if (status == ARCHIVE_EOF)
                return m_leftOut;
            if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
                return damage();
            if (count >= m_limits.entries)
                return fail("is past a limit of GraphMedic: it has more than {} entries; unpack the model yourself",
                            m_limits.entries);
            if (archive_format(m_reader.get()) == ARCHIVE_FORMAT_RAW)
                archive_entry_copy_pathname(entry, file.stem().c_str());
            if (const Result<> taken = take(entry); !taken)
                return failure(taken);
        }
    }

private:
    static std::string reasonIn(const Archive& failed)
    {
        const char* reason = archive_error_string(failed.get());
        return reason != nullptr ? reason : "it cannot be read";
    }

    tl::unexpected<Error> damage() const
    {
        return fail("is a damaged archive ({}): copy or download it again", reasonIn(m_reader));
    }

    tl::unexpected<Error> writeFailure() const
    {
        const int number = archive_errno(m_writer.get());
        return fail("cannot be unpacked in {}: {}", fs::temp_directory_path().string(),
                    number > 0 ? std::generic_category().message(number) : reasonIn(m_writer));
    }

    Result<> checkSize(std::int64_t size) const
    {
        if (size <= m_limits.bytes - m_written)
            return {};
        return fail("is past a limit of GraphMedic: it unpacks to more than {:g} GiB; unpack the model yourself",
                    static_cast<double>(m_limits.bytes) / (1 << 30));
    }

    Result<> take(archive_entry* entry)
    {
        if (archive_entry_pathname(entry) == nullptr)
            return damage();
        const fs::path name = archive_entry_pathname(entry);
        const fs::path twin = archive_entry_hardlink(entry) != nullptr ? archive_entry_hardlink(entry) : "";
        if (leadsOut(name) || leadsOut(twin))
            return fail("has the entry {}, which leads out of its folder: do not unpack it, and ask for another",
                        name.string());
        if (archive_entry_is_encrypted(entry) != 0)
            return fail("is encrypted: unpack it with its password, and open the model inside");
        if (isLitterOfMacOs(name))
            return {};
        const bool isFolder = archive_entry_filetype(entry) == AE_IFDIR;
        if (!isFolder && twin.empty() && archive_entry_filetype(entry) != AE_IFREG) {
            m_leftOut.push_back(name);
            return {};
        }
        // A link counts as the copy that may be made of it.
        std::error_code ignored;
        const std::int64_t size = twin.empty() || !isFile(m_folder / twin)
                                      ? archive_entry_size(entry)
                                      : static_cast<std::int64_t>(fs::file_size(m_folder / twin, ignored));
        archive_entry_copy_pathname(entry, (m_folder / name).c_str());
        if (!twin.empty())
            archive_entry_copy_hardlink(entry, (m_folder / twin).c_str());
        archive_entry_set_perm(entry, isFolder ? 0755 : 0644);
        return checkSize(size).and_then([&]() -> Result<> {
            if (archive_write_header(m_writer.get(), entry) != ARCHIVE_OK)
                return writeFailure();
            return copyContent(size);
        });
    }

    /// The size that the archive declares may be false, or missing.
    Result<> copyContent(std::int64_t size)
    {
        const void* block = nullptr;
        std::size_t length = 0;
        la_int64_t offset = 0;
        int status = ARCHIVE_OK;
        while ((status = archive_read_data_block(m_reader.get(), &block, &length, &offset)) == ARCHIVE_OK) {
            throwIfStopped();
            size = std::max(size, offset + static_cast<std::int64_t>(length));
            if (Result<> fits = checkSize(size); !fits)
                return fits;
            if (length > 0 && archive_write_data_block(m_writer.get(), block, length, offset) < ARCHIVE_OK)
                return writeFailure();
        }
        if (status != ARCHIVE_EOF)
            return damage();
        m_written += size;
        return archive_write_finish_entry(m_writer.get()) == ARCHIVE_OK ? Result<>() : writeFailure();
    }

    fs::path m_folder;
    ArchiveLimits m_limits;
    Utf8Scope m_names;
    Archive m_reader{archive_read_new(), archive_read_free};
    Archive m_writer{archive_write_disk_new(), archive_write_free};
    std::int64_t m_written = 0;
    std::vector<std::string> m_leftOut;
};

} // namespace

std::string headOf(const fs::path& file)
{
    constexpr std::size_t kTarBlock = 512;
    if (!isFile(file))
        return {};
    std::string head(kTarBlock, '\0');
    head.resize(std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
    return head;
}

bool isArchive(const fs::path& file)
{
    using namespace std::string_view_literals;
    constexpr std::size_t kTarMagicAt = 257;
    const std::string head = headOf(file);
    const std::string_view tar = std::string_view(head).substr(std::min(kTarMagicAt, head.size()));
    return head.starts_with("PK\x03\x04") || isCompressed(head) || tar.starts_with("ustar\0"sv) ||
           tar.starts_with("ustar  \0"sv);
}

Result<std::vector<std::string>> unpackArchive(const fs::path& file, const fs::path& folder,
                                               const ArchiveLimits& limits)
{
    fs::create_directories(folder);
    // libarchive writes through no link, and the folder of temporary files may be one.
    return Unpacker(fs::canonical(folder), limits).unpack(file);
}

} // namespace gm
