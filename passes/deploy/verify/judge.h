#pragma once

#include "deploy/verify/agreement.h"
#include "deploy/verify/reference.h"

namespace gm {

/// How one output compares with the original's, over all runs.
struct Judgement {
    /// Of the first run that differs, and otherwise of the one that comes closest to that.
    Agreement agreement;
    std::size_t run = 0;
    /// Why agreement proves less than it seems to; the rest of a sentence about the output.
    std::string doubt;
    /// What was allowed for, a clause each.
    std::vector<std::string> allowances;
};

/// Tells a change of meaning from rounding and from noise. Where that is not clear, it runs both models again.
class Judge {
public:
    using Values = std::vector<std::vector<Tensor>>;
    /// For each set a value of each output, or none if the run fails.
    /// The analysis is the model's, or that of a copy with seeds.
    using RunModel = std::function<Values(const Analysis&, const std::vector<InputSet>&)>;

    Judge(const Reference& reference, Values values, RunModel runModel, Runners& runners)
        : m_reference(reference), m_values(std::move(values)), m_runModel(std::move(runModel)), m_runners(runners)
    {
    }

    /// `mustVary`: the inputs were seeded, so an output that stays the same has not been put to the test.
    Judgement judge(std::size_t output, double tolerance, bool mustVary);

private:
    bool isNoisy(std::size_t output);
    bool variesOnRepeat(const Values& values, std::size_t output) const;
    void judgeTraining(std::size_t output, const Tolerance& tolerance, Judgement& judgement);
    Judgement judgeNoise(std::size_t output) const;
    std::map<std::size_t, Agreement> compareRuns(std::size_t output, const Tolerance& tolerance, Judgement& judgement);
    Agreement compare(const Tensor& value, const Tensor& expected, Tolerance tolerance, std::size_t output,
                      std::size_t run) const;
    bool agreesUnfused(std::size_t output, std::size_t run, const Tolerance& tolerance, Agreement& agreement);
    /// Takes out the runs that differ by rounding alone, up to the first that does not. Returns how many.
    std::size_t dropRounding(std::size_t output, std::map<std::size_t, Agreement>& runs, const Tolerance& tolerance);
    /// How far the original is from itself, at worst, when it rounds otherwise.
    Agreement ownRoundingOf(std::size_t output, std::size_t run, const Tolerance& tolerance);
    bool isNearTie(std::size_t output, std::size_t run, const Agreement& agreement, const Tolerance& tolerance);
    bool isSaturatedTie(std::size_t output, std::size_t run, const Agreement& agreement,
                        const Tolerance& tolerance) const;
    bool hasVaried(std::size_t output, const std::map<std::size_t, Agreement>& runs) const;

    const Reference& m_reference;
    Values m_values;
    RunModel m_runModel;
    Runners& m_runners;
    /// These are made on first use.
    Values m_afterRestart;
    Values m_unfusedOriginal;
    Values m_seededOriginal;
    Values m_seededModel;
    std::vector<Values> m_jitteredOriginals;
    Values m_untiedOriginal;
    Values m_untiedModel;
};

} // namespace gm
