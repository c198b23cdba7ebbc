#include "tensorflow/wire.h"

#include "base/containers.h"
#include "base/little_endian.h"
#include "tensorflow/fields.h"

#include <array>

namespace gm::wire {
namespace {

constexpr std::uint64_t kHighestFieldNumber = (1 << 29) - 1;

void putTag(Rope& out, int number, Type type)
{
    putVarint(out, (static_cast<std::uint64_t>(number) << 3) | static_cast<unsigned>(type));
}

void expect(const Field& field, Type type)
{
    if (field.type != type)
        throw Malformed("a field has the wrong wire type", field.whole.data());
}

} // namespace

std::string_view Field::bytes() const
{
    expect(*this, Type::Delimited);
    return payload;
}

std::int64_t Field::int64() const
{
    expect(*this, Type::Varint);
    return static_cast<std::int64_t>(varint);
}

float Field::real() const
{
    expect(*this, Type::Fixed32);
    return loadLittleEndian<float>(payload);
}

std::vector<std::int64_t> Field::varints() const
{
    if (type != Type::Delimited)
        return {int64()};
    std::vector<std::int64_t> values;
    for (std::string_view rest = payload; !rest.empty();)
        values.push_back(static_cast<std::int64_t>(takeVarint(rest)));
    return values;
}

std::string_view Field::key() const
{
    return findBytes(bytes(), fields::Entry::kKey);
}

std::string_view Field::value() const
{
    return findBytes(bytes(), fields::Entry::kValue);
}

std::uint64_t takeVarint(std::string_view& bytes)
{
    std::uint64_t value = 0;
    for (std::size_t at = 0; at < 10; ++at) {
        if (at == bytes.size())
            throw Malformed("a number is incomplete", bytes.data(), 1);
        const auto byte = static_cast<unsigned char>(bytes[at]);
        value |= std::uint64_t{byte & 0x7fU} << (7 * at);
        if (byte < 0x80) {
            bytes.remove_prefix(at + 1);
            return value;
        }
    }
    throw Malformed("a number is too long", bytes.data());
}

Field takeField(std::string_view& bytes)
{
    const char* start = bytes.data();
    const std::uint64_t tag = takeVarint(bytes);
    if (tag >> 3 == 0 || tag >> 3 > kHighestFieldNumber)
        throw Malformed("a field has no valid number", start);
    Field field{.number = static_cast<int>(tag >> 3), .type = static_cast<Type>(tag & 7)};
    std::uint64_t length = 0;
    if (field.type == Type::Varint)
        field.varint = takeVarint(bytes);
    else if (field.type == Type::Delimited)
        length = takeVarint(bytes);
    else if (field.type == Type::Fixed32)
        length = 4;
    else if (field.type == Type::Fixed64)
        length = 8;
    else
        throw Malformed("a field has no valid wire type", start);
    if (length > bytes.size())
        throw Malformed("a field is longer than what holds it", start, length - bytes.size());
    field.payload = bytes.substr(0, length);
    bytes.remove_prefix(length);
    field.whole = {start, bytes.data()};
    return field;
}

std::string_view findBytes(std::string_view message, int number)
{
    std::string_view found;
    for (const Field& field : Fields(message)) {
        if (field.number == number)
            found = field.bytes();
    }
    return found;
}

std::string_view findBytes(std::string_view message, std::initializer_list<int> path)
{
    for (const int number : path)
        message = findBytes(message, number);
    return message;
}

std::string findString(std::string_view message, int number)
{
    return std::string(findBytes(message, number));
}

std::vector<Field> findAll(std::string_view message, int number)
{
    std::vector<Field> found;
    for (const Field& field : Fields(message)) {
        if (field.number == number)
            found.push_back(field);
    }
    return found;
}

std::int64_t findInt(std::string_view message, int number)
{
    std::int64_t found = 0;
    for (const Field& field : Fields(message)) {
        if (field.number == number)
            found = field.type == Type::Fixed32 ? loadLittleEndian<std::uint32_t>(field.payload) : field.int64();
    }
    return found;
}

Rope withoutFields(std::string_view message, std::initializer_list<int> numbers)
{
    Rope out;
    for (const Field& field : Fields(message)) {
        if (!contains(numbers, field.number))
            out.append(field.whole);
    }
    return out;
}

Rope replacePayload(const Bytes& message, std::string_view payload, const Rope& replacement)
{
    if (message.view().data() == payload.data())
        return replacement;
    Rope out;
    for (const Field& field : Fields(message.view())) {
        if (field.payload.data() <= payload.data() && payload.data() < field.payload.data() + field.payload.size())
            putMessage(out, field.number, replacePayload(message.share(field.payload), payload, replacement));
        else
            out.append(message.share(field.whole));
    }
    return out;
}

void putVarint(Rope& out, std::uint64_t value)
{
    std::array<char, 10> buffer{};
    std::size_t length = 0;
    for (; value >= 0x80; value >>= 7)
        buffer[length++] = static_cast<char>(value | 0x80);
    buffer[length++] = static_cast<char>(value);
    out.append(std::string_view(buffer.data(), length));
}

void putInt(Rope& out, int number, std::int64_t value)
{
    putTag(out, number, Type::Varint);
    putVarint(out, static_cast<std::uint64_t>(value));
}

void putFloat(Rope& out, int number, float value)
{
    putTag(out, number, Type::Fixed32);
    std::string bytes;
    appendLittleEndian(bytes, value);
    out.append(bytes);
}

void putBytes(Rope& out, int number, std::string_view payload)
{
    putTag(out, number, Type::Delimited);
    putVarint(out, payload.size());
    out.append(payload);
}

void putMessage(Rope& out, int number, const Rope& payload)
{
    putTag(out, number, Type::Delimited);
    putVarint(out, payload.size());
    out.append(payload);
}

void putMapEntry(Rope& out, int number, std::string_view key, const Rope& value)
{
    Rope entry;
    putBytes(entry, fields::Entry::kKey, key);
    putMessage(entry, fields::Entry::kValue, value);
    putMessage(out, number, entry);
}

Rope message(std::initializer_list<Part> parts)
{
    Rope out;
    for (const Part& part : parts)
        out.append(part.encoded);
    return out;
}

} // namespace gm::wire
