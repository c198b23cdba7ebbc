#include "model/dtype.h"

#include "base/containers.h"
#include "base/little_endian.h"
#include "model/elements.h"

#define IMATH_HALF_NO_LOOKUP_TABLE
#include <Imath/half.h>

#include <array>
#include <cmath>
#include <cstdint>

namespace gm {
namespace {

constexpr int kRefOffset = 100;
constexpr std::string_view kRefSuffix = "_ref";

/// The upper half of a float32.
struct BrainFloat {
    BrainFloat() = default;
    explicit BrainFloat(float number)
    {
        const auto all = std::bit_cast<std::uint32_t>(number);
        bits = static_cast<std::uint16_t>(std::isnan(number) ? 0x7fc0 : (all + 0x7fff + ((all >> 16) & 1)) >> 16);
    }
    explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

    std::uint16_t bits;
};

/// `Stored` is converted by way of `Number`.
template <typename Stored, typename Number = Stored>
struct Conversions {
    template <typename To>
    static To read(const char* element)
    {
        return static_cast<To>(static_cast<Number>(loadLittleEndian<Stored>({element, sizeof(Stored)})));
    }

    template <typename From>
    static void write(char* element, From number)
    {
        const auto stored = static_cast<Stored>(static_cast<Number>(number));
        std::memcpy(element, &stored, sizeof stored);
    }

    static constexpr ElementCodec kCodec{
        sizeof(Stored), std::is_integral_v<Number>, read<double>, read<Whole>, write<double>, write<Whole>};
};

template <typename Stored, typename Number = Stored>
constexpr const ElementCodec* kAs = &Conversions<Stored, Number>::kCodec;

/// The common ones come first, since it is searched for every element.
constexpr auto kDTypes = std::to_array<DTypeRow>({
    {DType::Float32, 4, kAs<float>, "float32", "f4", "f32", "FP32", 32, "float"},
    {DType::Int32, 4, kAs<std::int32_t>, "int32", "i4", "i32", "I32", 32},
    {DType::Int64, 8, kAs<std::int64_t>, "int64", "i8", "i64", "I64", 64},
    {DType::Float64, 8, kAs<double>, "float64", "f8", "f64", "FP64", 64, "double"},
    {DType::Bool, 1, kAs<std::uint8_t, bool>, "bool", "b1", "boolean", "BOOL", 8},
    {DType::Float16, 2, kAs<Imath::half, float>, "float16", "f2", "f16", "FP16", 16, "half"},
    {DType::BFloat16, 2, kAs<BrainFloat, float>, "bfloat16", "", "bf16", "BF16", 16},
    {DType::Int8, 1, kAs<std::int8_t>, "int8", "i1", "i8", "I8", 8},
    {DType::Int16, 2, kAs<std::int16_t>, "int16", "i2", "i16", "I16", 16},
    {DType::UInt8, 1, kAs<std::uint8_t>, "uint8", "u1", "u8", "U8", 8},
    {DType::UInt16, 2, kAs<std::uint16_t>, "uint16", "u2", "u16", "U16", 16},
    {DType::UInt32, 4, kAs<std::uint32_t>, "uint32", "u4", "u32", "U32", 32},
    {DType::UInt64, 8, kAs<std::uint64_t>, "uint64", "u8", "u64", "U64", 64},
    {DType::String, 0, nullptr, "string", "", "string", "STRING"},
    {DType::Resource, 0, nullptr, "resource"},
    {DType::Variant, 0, nullptr, "variant"},
    {DType::Complex64, 8, nullptr, "complex64", "c8"},
    {DType::Complex128, 16, nullptr, "complex128", "c16"},
    {DType::QInt8, 1, kAs<std::int8_t>, "qint8"},
    {DType::QUInt8, 1, kAs<std::uint8_t>, "quint8"},
    {DType::QInt16, 2, kAs<std::int16_t>, "qint16"},
    {DType::QUInt16, 2, kAs<std::uint16_t>, "quint16"},
    {DType::QInt32, 4, kAs<std::int32_t>, "qint32"},
    {DType::Float8E5M2, 1, nullptr, "float8_e5m2", "", "f8e5m2", "F8E5M2", 8},
    {DType::Float8E4M3, 1, nullptr, "float8_e4m3fn", "", "f8e4m3", "F8E4M3", 8},
    {DType::Int4, 1, nullptr, "int4", "", "i4", "I4", 4},
    {DType::UInt4, 1, nullptr, "uint4", "", "u4", "U4", 4},
    {DType::UInt1, 1, nullptr, "uint1", "", "u1", "BIN", 1},
});

std::string nameIn(DType type, std::string_view DTypeRow::* spelling)
{
    if (!isDefined(type))
        return type == DType::Unknown ? "unknown" : "type " + std::to_string(static_cast<int>(type));
    return std::string(rowOf(baseType(type)).*spelling).append(isRef(type) ? kRefSuffix : "");
}

} // namespace

std::span<const DTypeRow> dtypeTable()
{
    return kDTypes;
}

const DTypeRow& rowOf(DType type)
{
    static constexpr DTypeRow kNone;
    const DTypeRow* row = findBy(kDTypes, type, &DTypeRow::type);
    return row != nullptr ? *row : kNone;
}

const ElementCodec* codecOf(DType type)
{
    return rowOf(type).codec;
}

bool isRef(DType type)
{
    return static_cast<int>(type) > kRefOffset;
}

DType baseType(DType type)
{
    return isRef(type) ? static_cast<DType>(static_cast<int>(type) - kRefOffset) : type;
}

DType refType(DType type)
{
    return isRef(type) || static_cast<int>(type) <= 0 ? type : static_cast<DType>(static_cast<int>(type) + kRefOffset);
}

bool isDefined(DType type)
{
    return rowOf(baseType(type)).type != DType::Unknown;
}

bool isFloat(DType type)
{
    return type == DType::Float32 || type == DType::Float64 || type == DType::Float16 || type == DType::BFloat16;
}

bool isInteger(DType type)
{
    using enum DType;
    return type == Int32 || type == Int64 || type == Int8 || type == Int16 || type == UInt8 || type == UInt16 ||
           type == UInt32 || type == UInt64;
}

int elementSize(DType type)
{
    return rowOf(baseType(type)).size;
}

bool accepts(DType expected, DType actual)
{
    return expected == actual || expected == baseType(actual);
}

std::string toString(DType type)
{
    return nameIn(type, &DTypeRow::name);
}

std::string runtimeName(DType type)
{
    return nameIn(type, &DTypeRow::runtimeName);
}

std::optional<DType> parseDType(std::string_view name)
{
    const bool wantsRef = name.ends_with(kRefSuffix);
    if (wantsRef)
        name.remove_suffix(kRefSuffix.size());
    for (const DTypeRow& row : kDTypes) {
        if (row.name == name || row.runtimeName == name)
            return wantsRef ? refType(row.type) : row.type;
    }
    return std::nullopt;
}

} // namespace gm
