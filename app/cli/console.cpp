#include "cli/commands.h"

#include "base/text.h"
#include "cli/progress_line.h"
#include "diagnosis/diagnosis.h"

#include <ostream>

namespace gm {

void Console::showActivity(std::string activity) const
{
    if (progress != nullptr)
        progress->show(std::move(activity));
}

void Console::leave(const Diagnosis& diagnosis) const
{
    if (leftovers != nullptr)
        leftovers->push_back(diagnosis.analysis);
}

void Console::print(std::string_view line) const
{
    showActivity("");
    out << printable(line) << '\n';
}

void Console::tell(std::string_view line) const
{
    showActivity("");
    out.flush();
    err << printable(line) << '\n';
}

} // namespace gm
