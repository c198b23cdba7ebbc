#pragma once

#include "ops/op_kinds.h"

namespace gm {

/// As 0xRRGGBB. Red is kept for faults.
std::uint32_t colorOf(Family family, bool isDark);

} // namespace gm
