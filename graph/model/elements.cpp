#include "model/elements.h"

#include "base/little_endian.h"

#define IMATH_HALF_NO_LOOKUP_TABLE
#include <Imath/half.h>

#include <cmath>
#include <cstdint>

namespace gm {
namespace {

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

} // namespace

const ElementCodec* codecOf(DType type)
{
    using enum DType;
    static constexpr std::pair<DType, ElementCodec> kCodecs[]{
        {Float32, Conversions<float>::kCodec},
        {Int32, Conversions<std::int32_t>::kCodec},
        {Int64, Conversions<std::int64_t>::kCodec},
        {Float64, Conversions<double>::kCodec},
        {Bool, Conversions<std::uint8_t, bool>::kCodec},
        {Float16, Conversions<Imath::half, float>::kCodec},
        {BFloat16, Conversions<BrainFloat, float>::kCodec},
        {Int8, Conversions<std::int8_t>::kCodec},
        {QInt8, Conversions<std::int8_t>::kCodec},
        {UInt8, Conversions<std::uint8_t>::kCodec},
        {QUInt8, Conversions<std::uint8_t>::kCodec},
        {Int16, Conversions<std::int16_t>::kCodec},
        {QInt16, Conversions<std::int16_t>::kCodec},
        {UInt16, Conversions<std::uint16_t>::kCodec},
        {QUInt16, Conversions<std::uint16_t>::kCodec},
        {QInt32, Conversions<std::int32_t>::kCodec},
        {UInt32, Conversions<std::uint32_t>::kCodec},
        {UInt64, Conversions<std::uint64_t>::kCodec},
    };
    for (const auto& [known, codec] : kCodecs) {
        if (known == type)
            return &codec;
    }
    return nullptr;
}

} // namespace gm
