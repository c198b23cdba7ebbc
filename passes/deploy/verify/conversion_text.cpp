#include "deploy/verify/conversion_text.h"

#include <fmt/core.h>

namespace gm {

std::string nameForHost(const std::string& output, const ConversionOptions& options)
{
    const std::vector<std::string>* keys = findIn(options.keys, contains(output, ":") ? output : output + ":0");
    return options.isWanted && keys != nullptr ? keys->front() : output;
}

std::vector<std::string> describeFacts(const ConversionFacts& facts)
{
    if (facts.bytes == 0 || !facts.hasFixedSizes)
        return facts.notes;
    std::vector<std::string> lines{
        fmt::format("The converted file has {}. {}", asFileSize(facts.bytes),
                    *facts.hasFixedSizes
                        ? "Every tensor in it has a fixed size."
                        : "Some tensors get their size only in a run, which delegates and Lite Micro may refuse.")};
    append(lines, facts.notes);
    return lines;
}

std::vector<std::string> describeLayers(const ConversionFacts& facts)
{
    std::vector<std::string> lines = mapped(facts.layers, [](const ConversionFacts::Layer& layer) {
        return fmt::format("  {} ({}): from {} to {}", layer.name, layer.op, asPercent(layer.inputError),
                           asPercent(layer.error));
    });
    if (!lines.empty())
        lines.insert(lines.begin(), "The layers that lose most, with the error before and after each:");
    return lines;
}

std::string asFileSize(std::size_t bytes)
{
    const auto size = static_cast<double>(bytes);
    return size < 1e6 ? fmt::format("{:.1f} kB", size / 1e3) : fmt::format("{:.1f} MB", size / 1e6);
}

std::string asPercent(double share)
{
    // 99.96% is not all of them.
    const bool isNearlyAll = share < 1 && share > 0.999;
    return share >= 1 ? fmt::format("{:.0f}%", 100 * share) : fmt::format("{:.3g}%", isNearlyAll ? 99.9 : 100 * share);
}

} // namespace gm
