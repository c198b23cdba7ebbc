#pragma once

#include "deploy/job/job_result.h"

namespace gm {

/// One page that needs no other file and runs no script.
std::string reportAsHtml(const JobResult& job);
/// A word of a command, in quotes where a shell needs them.
std::string forShell(const std::string& word);

} // namespace gm
