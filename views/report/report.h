#pragma once

#include "deploy/job/handover.h"

namespace gm {

/// One page that needs no other file and runs no script.
std::string reportAsHtml(const Handover& handover);

} // namespace gm
