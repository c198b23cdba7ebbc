#include "cli/commands.h"

#include "base/text.h"

#include <ostream>

namespace gm {

void Console::print(std::string_view line) const
{
    out << printable(line) << '\n';
}

void Console::tell(std::string_view line) const
{
    out.flush();
    err << printable(line) << '\n';
}

} // namespace gm
