#include "checks/check_context.h"

namespace gm {

void checkInputOrder(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        if (std::ranges::is_sorted(context.index[id].inputs, {}, &Input::isControl))
            continue;
        Finding& finding = context.error(id, "{} lists a data input after a control input", context.nameOf(id));
        finding.cause = "Control inputs are listed before data inputs";
        finding.runtimeMessage =
            fmt::format("Node '{}': Control dependencies must come after regular dependencies", context.nameOf(id));
        finding.kinds = {"control-first"};
    }
}

} // namespace gm
