#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

namespace gm {

/// What a command has no more use for, but would take long to free.
using Leftovers = std::vector<std::shared_ptr<const void>>;

/// Runs one command, given without the program's name, and returns the exit status.
int runCommandLine(std::vector<std::string> arguments, std::ostream& out, std::ostream& err, bool showsProgress = false,
                   Leftovers* leftovers = nullptr);

} // namespace gm
