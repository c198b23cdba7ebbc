#include "checkpoint/table.h"

#include "base/digest.h"
#include "base/little_endian.h"
#include "tensorflow/wire.h"

#include <snappy.h>

namespace gm {
namespace {

constexpr std::size_t kFooterSize = 48;
constexpr std::size_t kTrailerSize = 5;
constexpr std::size_t kBlockSize = std::size_t{256} << 10;

using Entries = std::vector<std::pair<std::string, Bytes>>;

/// Takes a block's handle from the front of `handle`.
Result<Bytes> readBlock(const Bytes& file, std::string_view& handle)
{
    const std::uint64_t offset = wire::takeVarint(handle);
    const std::uint64_t size = wire::takeVarint(handle);
    if (offset > file.size() || size > file.size() - offset || kTrailerSize > file.size() - offset - size)
        return fail("a block lies past its end");
    const std::string_view block = file.view().substr(offset, size + 1);
    if (maskedCrc32c(block) != loadLittleEndian<std::uint32_t>(file.view().substr(offset + size + 1)))
        return fail("the block at byte {} fails its checksum", offset);
    if (block.back() == 0)
        return file.share(block.substr(0, size));
    std::string plain;
    if (block.back() != 1 || !snappy::IsValidCompressedBuffer(block.data(), size) ||
        !snappy::Uncompress(block.data(), size, &plain))
        return fail("the block at byte {} cannot be decompressed", offset);
    return Bytes(std::move(plain));
}

Result<Entries> entriesOf(const Bytes& block)
{
    const std::size_t restarts =
        block.size() < 4 ? 0 : loadLittleEndian<std::uint32_t>(block.view().substr(block.size() - 4));
    if (block.size() / 4 < restarts + 1)
        return fail("a block is too short");
    Entries entries;
    std::string key;
    for (std::string_view rest = block.view().substr(0, block.size() - (4 * (restarts + 1))); !rest.empty();) {
        const std::uint64_t shared = wire::takeVarint(rest);
        const std::uint64_t added = wire::takeVarint(rest);
        const std::uint64_t valueSize = wire::takeVarint(rest);
        if (shared > key.size() || added > rest.size() || valueSize > rest.size() - added)
            return fail("an entry runs past its block");
        key.resize(shared);
        entries.emplace_back(key.append(rest.substr(0, added)), block.share(rest.substr(added, valueSize)));
        rest.remove_prefix(added + valueSize);
    }
    return entries;
}

void appendVarints(std::string& out, std::initializer_list<std::uint64_t> values)
{
    Rope encoded;
    for (const std::uint64_t value : values)
        wire::putVarint(encoded, value);
    out += encoded.flatten();
}

/// Every entry is a restart, which readers allow and which spares the sharing of prefixes.
class BlockWriter {
public:
    void add(std::string_view key, std::string_view value)
    {
        m_restarts.push_back(static_cast<std::uint32_t>(m_content.size()));
        appendVarints(m_content, {0, key.size(), value.size()});
        m_content.append(key).append(value);
    }

    std::size_t size() const { return m_content.size(); }

    /// Returns the block's handle.
    std::string flushTo(std::string& file)
    {
        m_restarts.resize(std::max<std::size_t>(m_restarts.size(), 1));
        for (const std::uint32_t restart : m_restarts)
            appendLittleEndian(m_content, restart);
        appendLittleEndian(m_content, static_cast<std::uint32_t>(m_restarts.size()));
        std::string handle;
        appendVarints(handle, {file.size(), m_content.size()});
        m_content += '\0';
        file += m_content;
        appendLittleEndian(file, maskedCrc32c(m_content));
        *this = {};
        return handle;
    }

private:
    std::string m_content;
    std::vector<std::uint32_t> m_restarts;
};

} // namespace

bool looksLikeTable(std::string_view file)
{
    return file.size() >= kFooterSize && file.ends_with(kTableMagic);
}

Result<std::map<std::string, Bytes>> readTable(const Bytes& file)
{
    if (!looksLikeTable(file.view()))
        return fail("it does not end as an index does, so it may be cut off");
    std::string_view footer = file.view().substr(file.size() - kFooterSize);
    // The first handle is that of a block which checkpoints leave empty.
    wire::takeVarint(footer);
    wire::takeVarint(footer);
    const Result<Entries> index = readBlock(file, footer).and_then(entriesOf);
    if (!index)
        return failure(index);
    std::map<std::string, Bytes> all;
    for (const auto& [separator, location] : *index) {
        std::string_view handle = location.view();
        const Result<Entries> entries = readBlock(file, handle).and_then(entriesOf);
        if (!entries)
            return failure(entries);
        all.insert(entries->begin(), entries->end());
    }
    return all;
}

std::string writeTable(const std::map<std::string, std::string>& entries)
{
    std::string file;
    BlockWriter block;
    BlockWriter index;
    for (const auto& [key, value] : entries) {
        block.add(key, value);
        if (block.size() >= kBlockSize || key == entries.rbegin()->first)
            index.add(key, block.flushTo(file));
    }
    std::string footer = BlockWriter().flushTo(file);
    footer += index.flushTo(file);
    footer.resize(kFooterSize - kTableMagic.size());
    return file.append(footer).append(kTableMagic);
}

} // namespace gm
