#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace gm {

/// Runs one command, given without the program's name, and returns the exit status.
int runCommandLine(std::vector<std::string> arguments, std::ostream& out, std::ostream& err,
                   bool showsProgress = false);

} // namespace gm
