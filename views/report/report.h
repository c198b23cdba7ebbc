#pragma once

#include "deploy/job/job_result.h"

namespace gm {

/// One page that needs no other file and runs no script.
std::string reportAsHtml(const JobResult& job);

} // namespace gm
