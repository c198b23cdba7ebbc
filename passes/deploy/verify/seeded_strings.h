#pragma once

#include "deploy/verify/string_roles.h"

#include <random>

namespace gm {

/// Nothing where the role is unknown.
std::optional<Tensor> seededStrings(const StringRole& role, const Shape& shape, std::mt19937& random);
/// "sentences of words from its vocabulary"; empty where the role is unknown.
std::string describe(const StringRole& role);

} // namespace gm
