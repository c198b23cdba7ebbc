#include "model/dtype.h"

#include <array>

namespace gm {
namespace {

constexpr int kRefOffset = 100;
constexpr std::string_view kRefSuffix = "_ref";

struct Traits {
    DType type;
    int size;
    std::string_view name;
    std::string_view runtimeName = name;
};

constexpr auto kTraits = std::to_array<Traits>({
    {DType::Float32, 4, "float32", "float"},
    {DType::Float64, 8, "float64", "double"},
    {DType::Int32, 4, "int32"},
    {DType::UInt8, 1, "uint8"},
    {DType::Int16, 2, "int16"},
    {DType::Int8, 1, "int8"},
    {DType::String, 0, "string"},
    {DType::Complex64, 8, "complex64"},
    {DType::Int64, 8, "int64"},
    {DType::Bool, 1, "bool"},
    {DType::QInt8, 1, "qint8"},
    {DType::QUInt8, 1, "quint8"},
    {DType::QInt32, 4, "qint32"},
    {DType::BFloat16, 2, "bfloat16"},
    {DType::QInt16, 2, "qint16"},
    {DType::QUInt16, 2, "quint16"},
    {DType::UInt16, 2, "uint16"},
    {DType::Complex128, 16, "complex128"},
    {DType::Float16, 2, "float16", "half"},
    {DType::Resource, 0, "resource"},
    {DType::Variant, 0, "variant"},
    {DType::UInt32, 4, "uint32"},
    {DType::UInt64, 8, "uint64"},
    {DType::Float8E5M2, 1, "float8_e5m2"},
    {DType::Float8E4M3, 1, "float8_e4m3fn"},
    {DType::Int4, 1, "int4"},
    {DType::UInt4, 1, "uint4"},
    {DType::UInt1, 1, "uint1"},
});

const Traits* traitsOf(DType type)
{
    const DType base = baseType(type);
    for (const Traits& traits : kTraits) {
        if (traits.type == base)
            return &traits;
    }
    return nullptr;
}

std::string nameIn(DType type, std::string_view Traits::* spelling)
{
    const Traits* traits = traitsOf(type);
    if (traits == nullptr)
        return type == DType::Unknown ? "unknown" : "type " + std::to_string(static_cast<int>(type));
    return std::string(traits->*spelling).append(isRef(type) ? kRefSuffix : "");
}

} // namespace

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
    return traitsOf(type) != nullptr;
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
    const Traits* traits = traitsOf(type);
    return traits != nullptr ? traits->size : 0;
}

bool accepts(DType expected, DType actual)
{
    return expected == actual || expected == baseType(actual);
}

std::string toString(DType type)
{
    return nameIn(type, &Traits::name);
}

std::string runtimeName(DType type)
{
    return nameIn(type, &Traits::runtimeName);
}

std::optional<DType> parseDType(std::string_view name)
{
    const bool wantsRef = name.ends_with(kRefSuffix);
    if (wantsRef)
        name.remove_suffix(kRefSuffix.size());
    for (const Traits& traits : kTraits) {
        if (traits.name == name || traits.runtimeName == name)
            return wantsRef ? refType(traits.type) : traits.type;
    }
    return std::nullopt;
}

} // namespace gm
