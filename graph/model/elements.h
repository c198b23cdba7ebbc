#pragma once

#include "model/dtype.h"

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

/// Null unless each element is one real number in whole bytes.
const ElementCodec* codecOf(DType type);

} // namespace gm
