#pragma once

// The protobuf wire format, read in place. The library's messages would copy weights and reorder map entries.

#include "base/bytes.h"

#include <cstdint>
#include <optional>
#include <stdexcept>

namespace gm::wire {

enum class Type : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

/// Thrown by the readers of this folder, and turned into an Error where a file is opened.
struct Malformed : std::runtime_error {
    Malformed(const char* what, const char* at, std::uint64_t missing = 0)
        : std::runtime_error(what), position(at), missingBytes(missing)
    {
    }
    const char* position;
    /// Above 0 if the bytes end before the field does.
    std::uint64_t missingBytes;
};

/// For what may be sound, but is more than GraphMedic takes.
struct PastLimit : Malformed {
    using Malformed::Malformed;
};

struct Field {
    int number = 0;
    Type type = Type::Varint;
    std::uint64_t varint = 0;
    /// What follows the tag and the length.
    std::string_view payload;
    /// The tag and all that follows.
    std::string_view whole;

    /// These throw Malformed if the field has another wire type.
    std::string_view bytes() const;
    std::string string() const { return std::string(bytes()); }
    std::int64_t int64() const;
    int int32() const { return static_cast<int>(int64()); }
    bool boolean() const { return int64() != 0; }
    float real() const;
    /// The values of a repeated field, packed or not.
    std::vector<std::int64_t> varints() const;
    /// Of an entry in a map from strings.
    std::string_view key() const;
    std::string_view value() const;
};

/// Removes a varint from the front of `bytes`.
std::uint64_t takeVarint(std::string_view& bytes);
/// Removes a field from the front of `bytes`.
Field takeField(std::string_view& bytes);

/// The fields of a message, for a range-based loop.
class Fields {
public:
    explicit Fields(std::string_view message) : m_rest(message) { ++*this; }
    explicit Fields(const Field& field) : Fields(field.bytes()) {}

    Fields begin() const { return *this; }
    static std::nullptr_t end() { return nullptr; }
    bool operator!=(std::nullptr_t) const { return m_field.number != 0; }
    const Field& operator*() const { return m_field; }
    [[gnu::always_inline]] Fields& operator++()
    {
        if (m_rest.empty())
            m_field.number = 0;
        else if (!takeShortField())
            m_field = takeField(m_rest);
        return *this;
    }

private:
    /// Nearly every field has one byte for its tag, and one for its length or value.
    bool takeShortField()
    {
        const unsigned tag = static_cast<unsigned char>(m_rest.front());
        const unsigned second = m_rest.size() > 1 ? static_cast<unsigned char>(m_rest[1]) : 0x80;
        const auto type = static_cast<Type>(tag & 7);
        const std::size_t length = type == Type::Delimited ? second : 0;
        if ((tag | second) >= 0x80 || tag < 8 || (type != Type::Delimited && type != Type::Varint) ||
            length + 2 > m_rest.size())
            return false;
        m_field = {static_cast<int>(tag >> 3),
                   type,
                   second - length,
                   {m_rest.data() + 2, length},
                   {m_rest.data(), length + 2}};
        m_rest.remove_prefix(length + 2);
        return true;
    }

    std::string_view m_rest;
    Field m_field;
};

/// The payload of the last field of that number, or nothing.
std::string_view findBytes(std::string_view message, int number);
/// The same along a path of nested messages.
std::string_view findBytes(std::string_view message, std::initializer_list<int> path);
std::string findString(std::string_view message, int number);
std::vector<Field> findAll(std::string_view message, int number);
/// The last field of that number, a varint or 32 fixed bits, or else 0.
std::int64_t findInt(std::string_view message, int number);

Rope withoutFields(std::string_view message, std::initializer_list<int> numbers);
/// `message` with `payload`, which is the payload of a field at any depth inside it, replaced.
Rope replacePayload(const Bytes& message, std::string_view payload, const Rope& replacement);

void putVarint(Rope& out, std::uint64_t value);
void putInt(Rope& out, int number, std::int64_t value);
void putFloat(Rope& out, int number, float value);
void putBytes(Rope& out, int number, std::string_view payload);
void putMessage(Rope& out, int number, const Rope& payload);
/// An entry of a map from strings to messages.
void putMapEntry(Rope& out, int number, std::string_view key, const Rope& value);

/// One field, of the wire type that fits its value.
struct Part {
    template <typename Number>
        requires std::is_integral_v<Number> || std::is_enum_v<Number>
    Part(int number, Number value)
    {
        putInt(encoded, number, static_cast<std::int64_t>(value));
    }
    Part(int number, std::string_view payload) { putBytes(encoded, number, payload); }
    Part(int number, const Rope& payload) { putMessage(encoded, number, payload); }

    Rope encoded;
};

Rope message(std::initializer_list<Part> parts);

} // namespace gm::wire
