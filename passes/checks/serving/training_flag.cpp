#include "checks/check_context.h"

namespace gm {

void checkTrainingFlag(CheckContext& context)
{
    for (const auto& [id, value] : context.use.trainingFlags) {
        if (!context.isNeeded(id))
            continue;
        const bool isBoolean = context.graph.facts({id, 0}).dtype == DType::Bool;
        const std::string shown = isBoolean ? fmt::format("{}", value != 0) : fmt::format("{:g}", value);
        const bool hasRightDefault = context.graph.inputFacts(id, 0).singleValue() == value;
        Finding& finding = context.report(
            hasRightDefault ? Severity::Note : Severity::Warning, id,
            hasRightDefault ? fmt::format("{} switches training on and off. Its default, {}, is right for inference",
                                          context.nameOf(id), shown)
                            : fmt::format("{} switches training on and off, and must be fed {} for inference",
                                          context.nameOf(id), shown));
        finding.runtimeMessage = fmt::format("You must feed a value for placeholder tensor '{}'", context.nameOf(id));
        finding.kinds = {"flag"};
    }
}

} // namespace gm
