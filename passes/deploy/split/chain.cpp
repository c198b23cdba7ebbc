#include "deploy/split/chain.h"

#include "base/containers.h"
#include "deploy/verify/feeds.h"

namespace gm {
namespace {

class Chain {
public:
    Chain(const Split& split, std::vector<PartFile>& files) : m_split(split), m_files(files) {}

    RunResult run(Runners& runners, const Launch& launch, const RunRequest& request) const
    {
        // A part is calibrated on what those before it compute from the samples.
        Known samples = knownOf(request.calibration);
        if (!samples.empty()) {
            RunRequest exact{.continuesAfterFailure = true, .conversion = request.conversion};
            exact.conversion.precision = Precision::Fp32;
            runParts(runners, launch, exact, samples, {});
        }
        Known known = knownOf(request.feeds);
        return runParts(runners, launch, request, known, samples);
    }

private:
    /// For each run: the tensors by name, or nothing once it has failed.
    using Known = std::vector<std::optional<Arrays>>;

    static Known knownOf(const std::vector<NamedTensors>& runs)
    {
        return mapped(runs,
                      [](const NamedTensors& feeds) { return std::optional(Arrays(feeds.begin(), feeds.end())); });
    }

    RunResult runParts(Runners& runners, const Launch& launch, const RunRequest& request, Known& known,
                       const Known& samples) const
    {
        RunResult whole;
        std::optional<RunResult> refusal;
        for (std::size_t nth = 0; nth < m_files.size(); ++nth) {
            const Analysis& model = *m_files[nth].model.analysis;
            const Launch own = m_split.parts[nth].runsInTarget
                                   ? launch
                                   : referenceLaunch(model.target(), Dialect::TensorFlow, runners.runtimes());
            RunResult result = runPart(runners, own, nth, request, known, samples);
            if (m_files[nth].converted.empty() || request.conversion.isLossy())
                m_files[nth].converted = result.converted;
            if (!refusal &&
                (result.ending != RunResult::Ending::Finished || result.progress < RunResult::Progress::Loaded)) {
                refusal = result;
                refusal->message = fmt::format("in {}: {}", m_files[nth].path.filename().string(), result.message);
            }
            if (nth == m_split.main)
                whole = std::move(result);
        }
        whole = refusal.value_or(whole);
        whole.converted = m_files[m_split.main].converted;
        const GraphIndex& index = m_split.whole.analysis->main().index;
        whole.outputs = mapped(known, [&](std::optional<Arrays>& values) {
            return mapped(values ? request.outputs : std::vector<Port>(),
                          [&](Port output) { return (*values)[tensorName(index, output)]; });
        });
        return whole;
    }

    RunResult runPart(Runners& runners, const Launch& launch, std::size_t nth, const RunRequest& ofWhole, Known& known,
                      const Known& samples) const
    {
        const Analysis& model = *m_files[nth].model.analysis;
        const GraphIndex& index = model.main().index;
        const std::vector<std::string>& outputs = m_split.parts[nth].outputs;
        RunRequest request{.outputs = mapped(outputs, [&](const std::string& name) { return index.findTensor(name); }),
                           .continuesAfterFailure = ofWhole.continuesAfterFailure,
                           .fetchesAsHost = ofWhole.fetchesAsHost};
        const auto feedsOf = [&](const Arrays& values) {
            NamedTensors feeds;
            for (const NodeId id : inputsToFeed(model, request.outputs, values)) {
                if (const Tensor* value = givenFor(values, index[id].name))
                    feeds.emplace_back(index[id].name, asDeclared(*value, model.main().facts({id, 0})));
            }
            return feeds;
        };
        if (m_split.parts[nth].runsInTarget) {
            request.conversion = ofWhole.conversion;
            // The parts go by the names of their nodes.
            request.conversion.keys.clear();
            for (const std::optional<Arrays>& values : samples) {
                if (values)
                    request.calibration.push_back(feedsOf(*values));
            }
        }
        std::vector<std::optional<Arrays>*> runs;
        for (std::optional<Arrays>& values : known) {
            if (!values)
                continue;
            runs.push_back(&values);
            request.feeds.push_back(feedsOf(*values));
        }
        RunResult result = runners.run(launch, model, request);
        for (std::size_t run = 0; run < runs.size(); ++run) {
            for (std::size_t output = 0; output < result.outputs[run].size(); ++output)
                (**runs[run])[outputs[output]] = result.outputs[run][output];
            if (result.outputs[run].empty())
                runs[run]->reset();
        }
        return result;
    }

    /// OpenCV gives a vector as a matrix, and integers as floats.
    static Tensor asDeclared(Tensor value, const TensorFacts& input)
    {
        Dims sizes = input.shape.dims();
        if (const auto open = std::ranges::find(sizes, kUnknownDim); open != sizes.end()) {
            *open = 1;
            *open = value.shape.elementCount() / std::max<Dim>(Shape(sizes).elementCount(), 1);
        }
        if (input.shape.hasRank() && value.shape.rank() != input.shape.rank() &&
            value.shape.elementCount() == Shape(sizes).elementCount())
            value.shape = Shape(sizes);
        return value.dtype == input.dtype ? value : convertedTo(value, input.dtype).value_or(value);
    }

    const Split& m_split;
    std::vector<PartFile>& m_files;
};

} // namespace

Result<Verification> verifyChain(const Split& split, std::vector<PartFile>& files, const Analysis* original,
                                 VerifyOptions options)
{
    const Diagnosis& main = files[split.main].model;
    options.outputs = split.outputs;
    options.library = main.library;
    options.inPlaceOfModel = std::bind_front(&Chain::run, Chain(split, files));
    return verifyModel(*split.whole.analysis->forTarget(main.analysis->options().target), original, options)
        .map([&](Verification verification) {
            // That would be about the whole, which nobody has given to the target.
            verification.explanation = {};
            verification.seen.insert(
                verification.seen.begin(),
                fmt::format("The {} parts were run as a chain, the host's in TensorFlow.", files.size()));
            return verification;
        });
}

} // namespace gm
