#include "checks/check_context.h"

#include "formats/origin.h"

namespace gm {

void checkFileFormat(CheckContext& context)
{
    const std::vector<std::string>& formats = context.target.formats;
    const std::string own = toString(context.snapshot().origin->format);
    if (context.snapshot().origin->format.container == Container::Checkpoint) {
        // Only TensorFlow itself restores one.
        if (!context.target.isReferenceFor(Dialect::TensorFlow) || !formats.empty())
            context.error(kNoNode,
                          "A checkpoint holds no graph, so {} cannot load it. Open its .meta or its SavedModel",
                          context.target.title);
        return;
    }
    if (formats.empty() || std::ranges::count(formats, own) > 0)
        return;
    context.error(kNoNode, "{} reads no {}. Save the model as a {}, with the ending .pb", context.target.title, own,
                  formats.front());
}

} // namespace gm
