#pragma once

#include "deploy/verify/verify.h"

namespace gm {

/// The report's table on a converted file, with its head. Empty if the converter has told nothing of it.
std::vector<std::vector<std::string>> conversionRows(const Verification& verification);

} // namespace gm
