#include "checks/check_context.h"

#include "formats/origin.h"

namespace gm {

void checkFileFormat(CheckContext& context)
{
    const std::vector<std::string>& formats = context.target.formats;
    const std::string own = toString(context.analysis.snapshot().origin->format);
    if (formats.empty() || std::ranges::count(formats, own) > 0)
        return;
    context.error(kNoNode, "{} reads no {}. Save the model as a {}, with the ending .pb", context.target.title, own,
                  formats.front());
}

} // namespace gm
