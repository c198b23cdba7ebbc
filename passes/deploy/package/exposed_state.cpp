#include "deploy/package/exposed_state.h"

#include "base/text.h"

namespace gm {
namespace {

/// No file holds these pairs. The pass tells them: "h starts from zeros, and its next value is h_next".
std::optional<ExposedState> stateToldIn(const std::string& line, const Analysis& model)
{
    constexpr std::string_view kStart = " starts from ";
    constexpr std::string_view kNext = ", and its next value is ";
    const std::size_t first = line.find(kStart);
    const std::size_t second = line.find(kNext, first);
    if (second == std::string::npos)
        return std::nullopt;
    const GraphAnalysis& main = model.main();
    ExposedState state{main.index.findTensor(line.substr(0, first)),
                       main.index.findTensor(line.substr(second + kNext.size()))};
    if (!state.input.exists() || !state.next.exists())
        return std::nullopt;
    const std::string start = line.substr(0, second).substr(first + kStart.size());
    const TensorFacts& facts = main.facts(state.input);
    if (start == "zeros" && facts.shape.isFullyKnown())
        state.start = roundedTensor(facts.dtype, facts.shape, std::vector<double>(facts.shape.elementCount()));
    else if (const Tensor* kept = main.facts(main.index.findTensor(start)).constant)
        state.start = roundedTensor(facts.dtype, kept->shape, kept->numbers());
    return state;
}

} // namespace

std::vector<ExposedState> exposedStatesOf(const Analysis& model, const std::vector<PerformedStep>& steps)
{
    std::vector<ExposedState> states;
    for (const PerformedStep& performed : steps) {
        for (const PassReport& report : performed.reports) {
            for (const std::string& line : split(report.pass == "expose-state" ? report.output : "", '\n')) {
                if (std::optional<ExposedState> state = stateToldIn(line, model))
                    states.push_back(*std::move(state));
            }
        }
    }
    return states;
}

} // namespace gm
