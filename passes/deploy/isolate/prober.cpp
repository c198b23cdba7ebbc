#include "deploy/isolate/prober.h"

#include "deploy/verify/feeds.h"
#include "edits/rewriter.h"
#include "ops/dialect.h"

namespace gm {

Prober::Prober(Runners& runners, const Runtimes& runtimes, Launch launch, AnalysisPtr model,
               std::vector<NamedTensors> feeds)
    : m_runners(runners), m_runtimes(runtimes), m_launch(std::move(launch)), m_model(std::move(model)),
      m_feeds(std::move(feeds))
{
}

RunResult Prober::run(std::span<const Port> tensors)
{
    RunRequest request{.outputs = {tensors.begin(), tensors.end()}};
    AnalysisPtr part = cutOut(m_model, request.outputs);
    if (!part->dialect().declaresEnds) {
        // Some consumers give only what nothing else takes.
        Rewriter rewriter(part);
        for (Port& output : request.outputs)
            output = {rewriter.main().add("graphmedic_probe", "Identity", std::span(&output, 1),
                                          {{"T", Attr::ofType(part->main().facts(output).dtype)}})};
        part = std::make_shared<const Analysis>(rewriter.commit(), part->options());
    }
    for (const NamedTensors& all : m_feeds) {
        const std::vector<NodeId> inputs = inputsToFeed(*part, request.outputs, {all.begin(), all.end()});
        Result<NamedTensors> own = fittedFeeds(*part, inputs, all);
        if (!own)
            return {.message = own.error().message};
        request.feeds.push_back(*std::move(own));
    }
    return m_runners.run(m_launch, *part, request);
}

Probed Prober::fetch(std::span<const Port> tensors)
{
    Probed values;
    if (tensors.empty() || m_lost > m_runtimes.timeLimit || (m_runtimes.stop != nullptr && *m_runtimes.stop))
        return values;
    const auto start = std::chrono::steady_clock::now();
    RunResult result = run(tensors);
    for (NamedTensors& outputs : result.outputs) {
        for (std::size_t nth = 0; nth < tensors.size(); ++nth) {
            if (outputs[nth].second.dtype != DType::Unknown)
                values[tensors[nth]].push_back(std::move(outputs[nth].second));
        }
    }
    if (!result.outputs.empty())
        return values;
    m_lost += std::chrono::steady_clock::now() - start;
    m_refusal = result.message;
    // A consumer has no tensor for an op that it has fused into another.
    if (tensors.size() > 1 && result.progress != RunResult::Progress::NoRuntime) {
        values = fetch(tensors.first(tensors.size() / 2));
        values.merge(fetch(tensors.subspan(tensors.size() / 2)));
    }
    return values;
}

std::vector<std::span<const Port>> Prober::batchesOf(std::span<const Port> tensors, std::size_t bytes) const
{
    constexpr std::size_t kMostTensors = 400;
    constexpr Dim kGuessedElements = 1 << 20;
    AnalysisOptions options = m_model->options();
    for (const auto& [name, value] : m_feeds.front())
        options.inputShapes[name] = value.shape;
    const Analysis sized(m_model->snapshot(), options);
    std::vector<std::span<const Port>> batches;
    std::size_t taken = 0;
    for (std::size_t nth = 0; nth < tensors.size(); ++nth) {
        const TensorFacts& facts = sized.main().facts(tensors[nth]);
        const Dim count = facts.shape.isFullyKnown() ? facts.shape.elementCount() : kGuessedElements;
        const std::size_t size = count * elementSize(facts.dtype) * m_feeds.size();
        taken += size;
        if (batches.empty() || taken > bytes || batches.back().size() == kMostTensors) {
            batches.push_back(tensors.subspan(nth, 1));
            taken = size;
        } else {
            batches.back() = {batches.back().data(), batches.back().size() + 1};
        }
    }
    return batches;
}

} // namespace gm
