#include "checks/check_context.h"

namespace gm {

void checkTrainingFlag(CheckContext& context)
{
    for (const TrainingFlag& flag : context.use.allTrainingFlags) {
        if (!context.isNeeded(flag.node))
            continue;
        const auto shown = [&](double value) {
            return context.graph.facts({flag.node, 0}).dtype == DType::Bool ? fmt::format("{}", value != 0)
                                                                            : fmt::format("{:g}", value);
        };
        const std::string& name = context.nameOf(flag.node);
        const std::string value = shown(flag.inferenceValue);
        Finding& finding = context.warning(flag.node, "{} switches training on and off", name);
        finding.runtimeMessage = fmt::format("You must feed a value for placeholder tensor '{}'", name);
        finding.kinds = {"flag"};
        if (!flag.isProved) {
            finding.message = fmt::format(
                "{} switches noise on and off. If only training wants that noise, inference needs {}", name, value);
            finding.severity = Severity::Note;
            finding.requireConsent(fmt::format("the noise that {} switches is not wanted", name));
        } else if (flag.trainingDefault) {
            finding.message += fmt::format(". Its default, {}, switches it on, and inference would need {}",
                                           shown(*flag.trainingDefault), value);
            finding.requireConsent(fmt::format("the default of {} is not wanted", name));
        } else if (context.index.inputs(flag.node).empty()) {
            finding.message += fmt::format(", and must be fed {} for inference", value);
        } else {
            finding.message += fmt::format(". Its default, {}, is right for inference", value);
            finding.severity = Severity::Note;
        }
    }
}

} // namespace gm
