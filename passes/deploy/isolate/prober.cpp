#include "deploy/isolate/scan.h"

#include "analysis/interface.h"
#include "base/containers.h"
#include "deploy/isolate/inner_tensors.h"
#include "deploy/verify/feeds.h"
#include "edits/rewriter.h"
#include "ops/dialect.h"

namespace gm {

Prober::Prober(Runners& runners, Launch launch, AnalysisPtr analysis, std::vector<NamedTensors> feeds)
    : model(std::move(analysis)), index(model->main().index), outputs(interfaceOf(*model).outputs),
      tensors(innerTensorsOf(model->main(), outputs)),
      inputs(mapped(feeds.front(), [&](const auto& feed) { return index.find(feed.first); })), m_runners(runners),
      m_launch(std::move(launch)), m_feeds(std::move(feeds))
{
}

RunResult Prober::run(std::span<const Port> wanted)
{
    RunRequest request{.outputs = {wanted.begin(), wanted.end()}};
    AnalysisPtr part = cutOut(model, request.outputs);
    if (!part->dialect().declaresEnds) {
        // Some consumers give only what nothing else takes.
        Rewriter rewriter(part);
        for (Port& output : request.outputs)
            output = {rewriter.main().add("graphmedic_probe", "Identity", std::span(&output, 1),
                                          {{"T", Attr::ofType(part->main().facts(output).dtype)}})};
        part = std::make_shared<const Analysis>(rewriter.commit(), part->options());
    }
    for (const NamedTensors& all : m_feeds) {
        const Arrays given(all.begin(), all.end());
        Result<NamedTensors> own = fittedFeeds(*part, inputsToFeed(*part, request.outputs, given), given);
        if (!own)
            return {.message = own.error().message};
        request.feeds.push_back(*std::move(own));
    }
    return m_runners.run(m_launch, *part, request);
}

Probed Prober::fetch(std::span<const Port> wanted)
{
    const Runtimes& runtimes = m_runners.runtimes();
    Probed values;
    if (wanted.empty() || m_lost > runtimes.timeLimit || (runtimes.stop != nullptr && *runtimes.stop))
        return values;
    const auto start = std::chrono::steady_clock::now();
    RunResult result = run(wanted);
    for (std::vector<Tensor>& given : result.outputs) {
        for (std::size_t nth = 0; nth < given.size(); ++nth) {
            if (given[nth].dtype != DType::Unknown)
                values[wanted[nth]].push_back(std::move(given[nth]));
        }
    }
    if (result.hasRun())
        return values;
    m_lost += std::chrono::steady_clock::now() - start;
    refusal = result.message;
    // A consumer has no tensor for an op that it has fused into another.
    if (wanted.size() > 1 && result.progress != RunResult::Progress::NoRuntime) {
        values = fetch(wanted.first(wanted.size() / 2));
        values.merge(fetch(wanted.subspan(wanted.size() / 2)));
    }
    return values;
}

std::vector<std::span<const Port>> Prober::batchesOf(std::size_t bytes) const
{
    constexpr std::size_t kMostTensors = 400;
    constexpr Dim kGuessedElements = 1 << 20;
    AnalysisOptions options = model->options();
    for (const auto& [name, value] : m_feeds.front())
        options.inputShapes[name] = value.shape;
    const Analysis sized(model->snapshot(), options);
    std::vector<std::span<const Port>> batches;
    std::size_t taken = 0;
    for (std::size_t nth = 0; nth < tensors.size(); ++nth) {
        const TensorFacts& facts = sized.main().facts(tensors[nth]);
        const Dim count = facts.shape.isFullyKnown() ? facts.shape.elementCount() : kGuessedElements;
        const std::size_t size = count * elementSize(facts.dtype) * m_feeds.size();
        taken += size;
        if (batches.empty() || taken > bytes || batches.back().size() == kMostTensors) {
            batches.push_back(std::span(tensors).subspan(nth, 1));
            taken = size;
        } else {
            batches.back() = {batches.back().data(), batches.back().size() + 1};
        }
    }
    return batches;
}

} // namespace gm
