#include "cli/command_line.h"

#include "base/system.h"

#include <iostream>

int main(int argc, char** argv)
{
    gm::takeOverSignals();
    // Never freed: the end of the process does that far sooner.
    static auto* const leftovers = new gm::Leftovers;
    return gm::runCommandLine({argv + 1, argv + argc}, std::cout, std::cerr, gm::errorsGoToTerminal(), leftovers);
}
