#pragma once

// The table of dtypes: how each is stored, and what each format calls it.

#include "model/dtype.h"

#include <span>

namespace gm {

/// Holds every integer of every dtype, and the product of two int64.
using Whole = __int128_t;

/// Reads and writes single elements of one dtype. Writing rounds a float, and wraps an integer around.
struct ElementCodec {
    int size;
    bool isWhole;
    double (*read)(const char* element);
    Whole (*readWhole)(const char* element);
    void (*write)(char* element, double number);
    void (*writeWhole)(char* element, Whole number);
};

struct DTypeRow {
    DType type = DType::Unknown;
    /// Bytes per element, or 0 where elements have no fixed size.
    int size = 0;
    /// Null unless each element is one real number in whole bytes.
    const ElementCodec* codec = nullptr;
    std::string_view name;
    /// These are empty where the format has no such type.
    std::string_view npyCode;
    std::string_view irName;
    std::string_view irPrecision;
    int irBits = 0;
    std::string_view runtimeName = name;
};

std::span<const DTypeRow> dtypeTable();
/// An empty row for a reference type, and for a number that is no dtype.
const DTypeRow& rowOf(DType type);
const ElementCodec* codecOf(DType type);

} // namespace gm
