#pragma once

#include "model/snapshot.h"

#include <gmock/gmock.h>

namespace gm {

/// Makes a binary GraphDef of lines such as these:
///
///     x      = Placeholder() {dtype: float32, shape: [?,8]}
///     kernel = Const() {dtype: float32, shape: [8,32]}
///     axis   = Const() {values: 1}
///     y      = MatMul(x, kernel, ^axis) {transpose_a: false, device: /gpu:0}
///     function double(a: float32) -> (b: float32 = sum:z:0)
///     sum    = Add(a, a)
///
/// A Const is int32 unless it says otherwise. Dtypes and counts that follow from earlier lines are filled in, and
/// `none` leaves an attribute out. Lines after a function's head belong to it.
std::string sketchToBytes(std::string_view sketch, int producer = 26);
Snapshot parseSketch(std::string_view sketch, int producer = 26);

/// Every node with all its attributes, in the order of their names.
std::string describeModel(const Snapshot& snapshot);

inline auto equalsSketch(std::string_view sketch)
{
    return testing::ResultOf(describeModel, testing::StrEq(describeModel(parseSketch(sketch))));
}

void PrintTo(const Snapshot& snapshot, std::ostream* out);

} // namespace gm
