#include "deploy/verify/lossy_run.h"

#include "base/text.h"
#include "deploy/verify/conversion_text.h"
#include "deploy/verify/loss.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

/// Runs whose outputs are judged together.
struct SampleGroup {
    /// "the 100 calibration samples"
    std::string title;
    std::vector<std::size_t> runs;
};

/// It picks rows by their scores, so that the least error puts them in another order.
bool picksRows(const ValueFlow& flow)
{
    return std::ranges::any_of(flow.nodes(), [](const auto& node) {
        const auto& [graph, id] = node;
        return graph.index.is(id, OpKind::Suppression | OpKind::TopK) || contains(graph.index.op(id), "Detection");
    });
}

class LossyRun {
public:
    explicit LossyRun(const ComparedRun& exact)
        : m_exact(exact), m_result(exact.verification), m_name(toString(*exact.options.conversion.precision)),
          m_request(exact.request), m_expected(exact.result.outputs)
    {
    }

    void useCalibration(const std::vector<NamedTensors>& samples)
    {
        constexpr std::size_t kMostSamples = 500;
        constexpr std::size_t kMostBytes = std::size_t{256} << 20;
        std::size_t bytes = 1;
        for (const Tensor& output : m_expected.empty() ? std::vector<Tensor>() : m_expected.front())
            bytes += output.data.size();
        const std::size_t count =
            std::min(samples.size(), std::clamp<std::size_t>(kMostBytes / bytes, 1, kMostSamples));
        SampleGroup& group = m_groups.emplace_back(
            SampleGroup{fmt::format("{}the {}", count < samples.size() ? fmt::format("{} of ", count) : "",
                                    counted(samples.size(), "calibration sample"))});
        m_request.feeds.clear();
        for (std::size_t nth = 0; nth < count; ++nth) {
            group.runs.push_back(nth);
            m_request.feeds.push_back(samples[nth * samples.size() / count]);
        }
        if (!m_exact.isSeeded && !m_exact.request.feeds.empty()) {
            m_groups.push_back({"the given inputs", {count}});
            m_request.feeds.push_back(m_exact.request.feeds.front());
        }
        m_request.continuesAfterFailure = true;
        if (m_result.failure.empty())
            m_expected = m_exact.runners.run(m_result.launch, m_exact.model, m_request).outputs;
        m_request.calibration = samples;
    }

    void useOwnInputs(const std::vector<bool>& isOrdinary)
    {
        m_isSeeded = m_exact.isSeeded && !m_request.feeds.empty() && !m_request.feeds.front().empty();
        SampleGroup& group =
            m_groups.emplace_back(SampleGroup{m_exact.isSeeded ? "seeded inputs" : "the given inputs"});
        for (std::size_t run = 0; run < m_request.feeds.size(); ++run) {
            if (run == 0 || (m_exact.isSeeded && run < isOrdinary.size() && isOrdinary[run]))
                group.runs.push_back(run);
        }
        if (m_exact.options.conversion.measuresLayers)
            m_request.calibration = mapped(group.runs, [&](std::size_t run) { return m_request.feeds[run]; });
    }

    void verify()
    {
        // The file is made all the same, for whoever forces it.
        const bool hasFailed = !m_result.failure.empty();
        m_request.conversion = m_exact.options.conversion;
        m_request.conversion.measuresLayers = m_request.conversion.measuresLayers && !hasFailed;
        m_run = m_exact.runners.run(m_result.launch, m_exact.model, m_request);
        m_result.converted = m_run.converted;
        m_result.facts = m_run.facts;
        if (hasFailed)
            return;
        if (m_run.facts.bytes > 0 && m_exact.result.facts.bytes > 0)
            m_result.seen.push_back(fmt::format(
                "That was in float32, with {}. In {} the file has {} of that size.",
                asFileSize(m_exact.result.facts.bytes), m_name,
                asPercent(static_cast<double>(m_run.facts.bytes) / static_cast<double>(m_exact.result.facts.bytes))));
        if (m_run.ending == RunResult::Ending::LacksRuntime)
            return m_result.leaveOpen(fmt::format("What it loses in {} was not measured.", m_name));
        if (!hasRunAll())
            return reportRefusal();
        for (const SampleGroup& group : m_groups)
            judge(group);
        if (m_isSeeded && !doOutputsVary(m_groups.front()))
            m_result.leaveOpen(fmt::format("Seeded inputs hardly move the outputs, so they do not show what {} loses. "
                                           "Give typical ones with --inputs.",
                                           m_name));
        append(m_result.seen, describeLayers(m_run.facts));
        if (m_result.verdict == Verification::Verdict::Failed)
            m_result.seen.push_back(
                fmt::format("Try a wider precision{}. --locate names the layers that lose most, and "
                            "--tolerance sets the limit.",
                            m_name == "int8" ? ", or samples without outliers" : ""));
    }

    std::pair<RunRequest, RunResult> takeRuns() { return {std::move(m_request), std::move(m_run)}; }

private:
    void reportRefusal()
    {
        m_result.reportFailure(
            fmt::format("In {}, {} {}", m_name, m_run.runtime, describeFailure(m_run, m_exact.options.runtimes)));
        if (m_name != "int8") {
            m_result.seen.emplace_back("The model works in float32: give --precision fp32.");
            return;
        }
        const std::map<std::string, int>& ops = m_exact.result.facts.ops;
        m_result.seen.emplace_back("The model works in float32, so give --precision fp16, without --calibration.");
        if (ops.contains("ASSIGN_VARIABLE"))
            m_result.seen.emplace_back("For int8, add --pass expose-state, and put samples of each state into the "
                                       "calibration file.");
        if (ops.contains("WHILE"))
            m_result.seen.emplace_back("The quantizer fails on many loops. For int8, try --pass unroll-loops, with "
                                       "--input-shape for any open size.");
    }

    /// A model for inputs of another size may give seeded ones a single answer, also with its weights ruined.
    bool doOutputsVary(const SampleGroup& group) const
    {
        constexpr LossLimits kLeastChange{1e-3, 1};
        for (std::size_t output = 0; output < m_request.outputs.size(); ++output) {
            const std::vector<Tensor> all = valuesOf(m_expected, group, output);
            const auto values = filtered(all, [&](const Tensor& value) { return value.shape == all.front().shape; });
            if (values.size() < 2 || !isFloat(values.front().dtype) ||
                compareLossy(values, std::vector(values.size(), values.front()), kLeastChange).kind !=
                    Agreement::Kind::Agrees)
                return true;
        }
        return false;
    }

    bool hasRunAll() const
    {
        for (std::size_t run = 0; run < m_expected.size(); ++run) {
            if (!m_expected[run].empty() && m_run.outputs[run].empty())
                return false;
        }
        return m_run.progress >= RunResult::Progress::Loaded;
    }

    std::vector<Tensor> valuesOf(const RunValues& values, const SampleGroup& group, std::size_t output) const
    {
        return mapped(filtered(group.runs, [&](std::size_t run) { return !m_expected[run].empty(); }),
                      [&](std::size_t run) { return values[run][output]; });
    }

    /// Counts and classes may be floats too.
    bool holdsScores(const SampleGroup& group, std::size_t output) const
    {
        return std::ranges::any_of(valuesOf(m_expected, group, output), [](const Tensor& value) {
            return isFloat(value.dtype) &&
                   std::ranges::any_of(value.numbers(), [](double number) { return number != std::round(number); });
        });
    }

    void judge(const SampleGroup& group)
    {
        const double tolerance = m_exact.options.tolerance;
        const LossLimits limits = LossLimits::of(
            *m_request.conversion.precision, tolerance != kUsualTolerance ? std::optional(tolerance) : std::nullopt);
        std::vector<Agreement> agreements;
        std::vector<bool> isPicked;
        bool doScoresAgree = false;
        for (const Port& port : m_request.outputs) {
            const std::size_t nth = agreements.size();
            const ValueFlow flow(m_exact.model, {port});
            const Influence influence = Influences(flow, {}).on({kMainGraph, port});
            Agreement& agreement = agreements.emplace_back(
                compareLossy(valuesOf(m_run.outputs, group, nth), valuesOf(m_expected, group, nth), limits));
            if (agreement.kind == Agreement::Kind::Differs && (influence.noise || influence.seededNoise))
                agreement = {Agreement::Kind::Unknown, std::nullopt, "it is random"};
            isPicked.push_back(picksRows(flow));
            doScoresAgree = doScoresAgree ||
                            (isPicked.back() && agreement.kind == Agreement::Kind::Agrees && holdsScores(group, nth));
        }
        for (std::size_t nth = 0; nth < agreements.size(); ++nth) {
            if (agreements[nth].kind == Agreement::Kind::Differs && isPicked[nth] && doScoresAgree)
                agreements[nth] = {Agreement::Kind::Unknown, std::nullopt,
                                   "other rows are selected, or in another order, although their scores agree"};
            tell(group, nth, std::move(agreements[nth]));
        }
    }

    void tell(const SampleGroup& group, std::size_t nth, Agreement agreement)
    {
        const std::string name =
            nameForHost(tensorName(m_exact.model.main().index, m_request.outputs[nth]), m_request.conversion);
        const bool isRuined = agreement.kind == Agreement::Kind::Differs;
        const std::string sentence = fmt::format("In {}, {} {} on {}: {}.", m_name, name,
                                                 isRuined ? "LOSES TOO MUCH" : "agrees", group.title, agreement.detail);
        if (agreement.kind == Agreement::Kind::Unknown)
            m_result.leaveOpen(fmt::format("In {}, {} was not compared, since {}.", m_name, name, agreement.detail));
        else if (isRuined)
            m_result.reportFailure(sentence);
        else
            m_result.seen.push_back(sentence);
        if (nth < m_result.outputs.size() && (isRuined || &group == &m_groups.front()))
            m_result.outputs[nth].agreement = std::move(agreement);
    }

    const ComparedRun& m_exact;
    Verification& m_result;
    /// "int8"
    std::string m_name;
    RunRequest m_request;
    /// What the conversion to float32 gives for that.
    RunValues m_expected;
    std::vector<SampleGroup> m_groups;
    bool m_isSeeded = false;
    RunResult m_run;
};

} // namespace

std::pair<RunRequest, RunResult> verifyLossy(const ComparedRun& exact, const std::vector<NamedTensors>& calibration,
                                             const std::vector<bool>& isOrdinary)
{
    LossyRun run(exact);
    if (calibration.empty())
        run.useOwnInputs(isOrdinary);
    else
        run.useCalibration(calibration);
    run.verify();
    return run.takeRuns();
}

} // namespace gm
