// Advice on --select-tf-ops, after a trial with it.

#include "cli/commands.h"

#include "diagnosis/select_ops.h"

namespace gm {
namespace {

constexpr std::chrono::seconds kPatienceForSelectOps{8};

bool getsThrough(const std::optional<NextRepair>& next)
{
    return !next || (next->prospect != NextRepair::Prospect::Fails && next->prospect != NextRepair::Prospect::Splits);
}

} // namespace

Advice adviceWithSelectOps(const Review& review, const Options& options, const Adviser& advise)
{
    Advice advice = advise(review, options);
    const Diagnosis& model = review.diagnosis;
    const TargetPtr& target = model.analysis->options().target;
    if (getsThrough(review.next) || options.conversion.allowsSelectOps || !target || withSelectOps(target) == target)
        return advice;
    Diagnosis wider = diagnose(model.analysis->forTarget(withSelectOps(target)), model.options, model.library);
    Review trial = reviewOf(std::move(wider), {.triesAllOffers = false, .patience = kPatienceForSelectOps});
    if (!getsThrough(trial.next) || (trial.next && trial.next->prospect == NextRepair::Prospect::Untried))
        return advice;
    if (review.next->prospect == NextRepair::Prospect::Splits) {
        advice.lines.insert(advice.lines.begin(),
                            "--select-tf-ops would keep the model whole, for a host that links the Flex delegate.");
        return advice;
    }
    if (!trial.next)
        trial.next = NextRepair{.prospect = NextRepair::Prospect::Loads, .format = review.next->format};
    Options with = options;
    with.conversion.allowsSelectOps = true;
    advice = advise(trial, with);
    advice.lines.insert(advice.lines.begin(),
                        "No repair brings this to built-in ops. With --select-tf-ops TensorFlow's "
                        "own kernels compute the rest, and the host has to link the Flex delegate.");
    return advice;
}

} // namespace gm
