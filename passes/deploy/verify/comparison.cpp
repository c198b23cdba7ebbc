#include "deploy/verify/comparison.h"

#include "analysis/image_layouts.h"
#include "base/text.h"
#include "deploy/verify/judge.h"
#include "deploy/verify/signatures.h"

#include <algorithm>

namespace gm {
namespace {

/// For an original that computes in floats of 16 bits, and a model that does not round as it does.
constexpr double kHalfTolerance = 1e-2;

Judge::Values valuesOf(const RunResult& result, std::size_t runs)
{
    Judge::Values values(runs);
    for (std::size_t run = 0; run < result.outputs.size(); ++run) {
        for (const auto& [name, value] : result.outputs[run])
            values[run].push_back(value);
    }
    return values;
}

class OutputComparer {
public:
    OutputComparer(const ComparedRun& run, Runners& runners, Verification& result)
        : m_run(run), m_runners(runners), m_result(result)
    {
    }

    void compareWith(const Reference& reference)
    {
        const Pairing& pairing = reference.pairing;
        m_result.original = reference.baseline.model;
        for (const std::vector<std::string>* notes : {&reference.baseline.notes, &pairing.notes()})
            m_result.seen.insert(m_result.seen.end(), notes->begin(), notes->end());
        const std::vector<std::string> roles = describeRoles(pairing, reference.sets);
        m_result.seen.push_back(fmt::format("{} runs {} on the same inputs, {} in a row{}.", reference.runtime,
                                            m_run.title, counted(reference.sets.size(), "time"),
                                            roles.empty() ? "" : ", with " + joinFirst(roles)));
        Judge::Values values = valuesOf(m_run.result, reference.sets.size());
        if (const auto failed = std::ranges::find_if(values, &std::vector<Tensor>::empty); failed != values.end())
            m_result.reportFailure(
                fmt::format("With {}, which {} takes, {} {}", reference.sets[failed - values.begin()].title,
                            m_run.title, m_run.result.runtime, describeFailure(m_run.result, m_run.options.runtimes)));
        if (pairing.exposesState() && pairing.isStateful()) {
            values.resize(1);
            m_result.leaveOpen(
                "Only the first run was compared, from a state of zeros, since the model has its host feed the state.");
        }
        const auto runModel = [&](const Analysis& model, const std::vector<InputSet>& sets) {
            return valuesOf(m_runners.run(m_result.launch, model, withFeeds(m_run.request, pairing, sets)),
                            sets.size());
        };
        const bool mustVary = m_run.isSeeded && values.size() == reference.sets.size();
        Judge judge(reference, std::move(values), runModel, m_runners);
        for (std::size_t nth = 0; nth < m_result.outputs.size(); ++nth) {
            if (pairing.counterparts()[nth].exists())
                judgeOutput(reference, judge, nth, mustVary);
            else
                m_result.leaveOpen(m_result.outputs[nth].name +
                                   " was not compared, since the original has no such output.");
        }
        for (const std::vector<std::string>* gaps : {&pairing.gaps(), &reference.gaps})
            std::ranges::for_each(*gaps, [&](const std::string& gap) { m_result.leaveOpen(gap); });
        const bool isChosen =
            m_result.reference == Verification::Reference::Original && choosesOutputs(m_run.options.steps);
        for (std::string& sentence : describeUncompared(pairing)) {
            if (isChosen)
                m_result.notVerified.push_back(std::move(sentence));
            else
                m_result.leaveOpen(std::move(sentence));
        }
    }

    std::size_t runThatDiffers() const { return m_runThatDiffers; }

private:
    bool roundsUnlikeOriginal(const Reference& reference, std::size_t nth) const
    {
        if (!reference.influences[nth].halfPrecision || m_run.options.tolerance != kUsualTolerance)
            return false;
        std::map<Port, Influence> inputs;
        for (const PairedInput& input : reference.pairing.inputs()) {
            if (input.own.exists())
                inputs[input.own] = {.input = true};
        }
        const Port output = m_run.request.outputs[nth];
        return m_run.isInOtherConsumer ||
               !Influences(ValueFlow(m_run.model, {output}), inputs).on({kMainGraph, output}).halfPrecision;
    }

    void judgeOutput(const Reference& reference, Judge& judge, std::size_t nth, bool mustVary)
    {
        const bool isHalf = roundsUnlikeOriginal(reference, nth);
        Judgement judgement = judge.judge(nth, isHalf ? kHalfTolerance : m_run.options.tolerance, mustVary);
        Verification::Output& output = m_result.outputs[nth];
        const Agreement& agreement = output.agreement = std::move(judgement.agreement);
        if (agreement.kind == Agreement::Kind::Unknown)
            return m_result.leaveOpen(fmt::format("{} was not compared, since {}.", output.name, agreement.detail));
        if (agreement.kind == Agreement::Kind::Differs) {
            if (m_result.failure.empty())
                m_runThatDiffers = judgement.run;
            const std::string when = judgement.run == 0 ? ""
                                                        : fmt::format(" That is run {}, with {}.", judgement.run + 1,
                                                                      reference.sets[judgement.run].title);
            return m_result.reportFailure(
                fmt::format("{} DIFFERS from {}: {}.{}", output.name, m_run.title, describeAgreement(agreement), when));
        }
        if (isHalf)
            judgement.allowances.push_back(
                fmt::format("the tolerance is {:g}, since it is computed in 16 bits", kHalfTolerance));
        judgement.allowances.insert(judgement.allowances.begin(), describeAgreement(agreement));
        m_result.seen.push_back(
            fmt::format("{} agrees with {}: {}.", output.name, m_run.title, join(judgement.allowances, "; ")));
        if (!judgement.doubt.empty())
            m_result.leaveOpen(fmt::format("{} {}.", output.name, judgement.doubt));
    }

    const ComparedRun& m_run;
    Runners& m_runners;
    Verification& m_result;
    std::size_t m_runThatDiffers = 0;
};

} // namespace

RunRequest withFeeds(RunRequest request, const Pairing& pairing, const std::vector<InputSet>& sets)
{
    // A host goes by the layouts of the original, whatever a repair has put next to its inputs and outputs.
    const std::set<Port> nchw = tensorsWithChannelsFirst(pairing.flow());
    request.channelsFirst.emplace();
    for (const PairedInput& input : pairing.inputs()) {
        if (nchw.contains(input.original))
            request.channelsFirst->insert(input.own);
    }
    for (std::size_t nth = 0; nth < request.outputs.size(); ++nth) {
        if (nchw.contains(pairing.counterparts()[nth]))
            request.channelsFirst->insert(request.outputs[nth]);
    }
    request.feeds.clear();
    for (const InputSet& set : sets)
        request.feeds.push_back(pairing.feedsOfModel(set.values));
    return request;
}

std::size_t compareWithReference(const ComparedRun& run, const Reference& reference, Runners& runners,
                                 Verification& verification)
{
    OutputComparer comparer(run, runners, verification);
    comparer.compareWith(reference);
    return comparer.runThatDiffers();
}

} // namespace gm
