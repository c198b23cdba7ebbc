#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gm {

/// Numbered as in TensorFlow's files. A reference type is its base plus 100, and a file may hold any number.
enum class DType : int {
    Unknown = 0,
    Float32 = 1,
    Float64 = 2,
    Int32 = 3,
    UInt8 = 4,
    Int16 = 5,
    Int8 = 6,
    String = 7,
    Complex64 = 8,
    Int64 = 9,
    Bool = 10,
    QInt8 = 11,
    QUInt8 = 12,
    QInt32 = 13,
    BFloat16 = 14,
    QInt16 = 15,
    QUInt16 = 16,
    UInt16 = 17,
    Complex128 = 18,
    Float16 = 19,
    Resource = 20,
    Variant = 21,
    UInt32 = 22,
    UInt64 = 23,
    Float8E5M2 = 24,
    Float8E4M3 = 25,
    Int4 = 29,
    UInt4 = 30,
    /// Only IR has it.
    UInt1 = 99,
};

bool isRef(DType type);
DType baseType(DType type);
DType refType(DType type);
bool isDefined(DType type);
bool isFloat(DType type);
bool isInteger(DType type);
/// Bytes per element, or 0 where elements have no fixed size.
int elementSize(DType type);

/// A reference may feed a plain input of its base type, but never the reverse.
bool accepts(DType expected, DType actual);

/// As TensorFlow's Python spells it: float32, float32_ref.
std::string toString(DType type);
/// As TensorFlow's error messages spell it: float, float_ref.
std::string runtimeName(DType type);
/// Takes either spelling.
std::optional<DType> parseDType(std::string_view name);

} // namespace gm
