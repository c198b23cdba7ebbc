#pragma once

#include <cstdint>
#include <string_view>

namespace gm {

/// The kind of work that a layer does.
enum class Family : std::uint8_t {
    Endpoint,
    Convolution,
    Dense,
    Recurrent,
    Pooling,
    Normalization,
    Activation,
    Arithmetic,
    Reshaping,
    Control,
    Other,
};

/// Takes the ops of TensorFlow and the layer types of IR.
Family familyOf(std::string_view op);
/// As 0xRRGGBB. Red is kept for faults.
std::uint32_t colorOf(Family family, bool isDark);

} // namespace gm
