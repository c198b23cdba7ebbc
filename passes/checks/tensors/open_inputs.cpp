#include "checks/tensors/open_inputs.h"

#include "analysis/interface.h"
#include "base/containers.h"
#include "base/text.h"

#include <fmt/format.h>

namespace gm {

std::map<std::string, Shape> openInputsOf(const Analysis& model)
{
    const GraphAnalysis& main = model.main();
    const ModelInterface& interface = interfaceOf(model);
    std::map<std::string, Shape> open;
    for (const NodeId id : interface.inputs) {
        // A flag is often declared without a shape.
        const bool isFlag = main.facts({id, 0}).dtype == DType::Bool && !main.outputShape(id).hasRank();
        if (interface.isNeeded[id] && !isFlag && !main.outputShape(id).isFullyKnown())
            open.emplace(main.index[id].name, main.outputShape(id));
    }
    return open;
}

std::string shapeArgument(const std::string& input, const Shape& shape)
{
    return input + "=" + join(mapped(shape.dims(), [](Dim size) { return std::to_string(size < 0 ? -1 : size); }), ",");
}

std::string shapeOptionsFor(const std::map<std::string, Shape>& inputs)
{
    constexpr std::size_t kMostNamed = 4;
    std::vector<std::string> options;
    for (const auto& [name, shape] : inputs | std::views::take(kMostNamed)) {
        std::vector<std::string> sizes;
        for (const Dim size : shape.dims()) {
            if (size >= 0)
                sizes.push_back(std::to_string(size));
            else
                sizes.emplace_back(sizes.empty() ? "1" : "SIZE");
        }
        options.push_back(fmt::format("--input-shape {}={}", name, shape.hasRank() ? join(sizes, ",") : "SIZES"));
    }
    if (inputs.size() > kMostNamed)
        options.push_back(fmt::format("and the same for {} more", inputs.size() - kMostNamed));
    return join(options, " ");
}

void nameOpenInputs(std::vector<std::string>& reasons, const Analysis& model)
{
    std::optional<std::string> options;
    for (std::string& reason : reasons) {
        const std::size_t request = reason.find("; give the shapes of the ");
        if (request == std::string::npos)
            continue;
        if (!options)
            options = shapeOptionsFor(openInputsOf(model));
        reason = options->empty() ? reason.substr(0, request) : fmt::format("{}: {}", reason, *options);
    }
}

} // namespace gm
