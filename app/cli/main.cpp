#include "cli/command_line.h"

#include "base/system.h"

#include <iostream>

int main(int argc, char** argv)
{
    gm::takeOverSignals();
    gm::throwWhenOutOfMemory();
    return gm::runCommandLine({argv + 1, argv + argc}, std::cout, std::cerr, gm::errorsGoToTerminal());
}
