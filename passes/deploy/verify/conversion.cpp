#include "deploy/verify/conversion.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "base/json.h"
#include "base/text.h"

#include <array>

namespace gm {
namespace {

/// In the order of Precision.
constexpr auto kPrecisionNames = std::to_array<std::string_view>({"fp32", "fp16", "int8"});

const TargetStage* stageThatTakes(const std::string& option, const Target& target, Dialect dialect)
{
    return valueOr(findIf(convertersOf(target, dialect),
                          [&](const TargetStage* stage) { return contains(stage->options, option); }));
}

tl::unexpected<Error> lacksOption(const std::string& flag, const std::string& option, const Target& target,
                                  Dialect dialect)
{
    const auto takers = filtered(builtInTargets(), [&](const TargetPtr& other) {
        return other->reads(dialect) && stageThatTakes(option, *other, dialect) != nullptr;
    });
    const std::string names = join(mapped(takers, [](const TargetPtr& other) { return other->name; }), " or ");
    return fail("{} cannot be used for {}.{}", flag, target.title,
                names.empty() ? "" : fmt::format(" It is for --target {}.", names));
}

} // namespace

TensorKeys keysOfEnds(const Analysis& model)
{
    std::vector<ModelInterface::Signature> signatures = interfaceOf(model).signatures;
    std::ranges::stable_partition(signatures, [](const auto& one) { return one.name == kDefaultSignature; });
    TensorKeys keys;
    std::set<std::pair<bool, std::string>> taken;
    for (const ModelInterface::Signature& signature : signatures) {
        TensorKeys own;
        for (const bool isInput : {true, false}) {
            for (const auto& [key, port] : isInput ? signature.inputs : signature.outputs) {
                const std::string& node = model.main().index[port.node].name;
                if (taken.emplace(isInput, key).second)
                    own[isInput ? node : fmt::format("{}:{}", node, port.index)].push_back(key);
            }
        }
        keys.merge(own);
    }
    return keys;
}

Precision usualPrecisionOf(const Target& target, Dialect dialect)
{
    return stageThatTakes("default-fp16", target, dialect) != nullptr ? Precision::Fp16 : Precision::Fp32;
}

bool convertsOnlyIfWanted(const TargetStage& stage)
{
    return !stage.program.empty() && !stage.writes.empty();
}

std::vector<const TargetStage*> convertersOf(const Target& target, Dialect dialect)
{
    return filtered(target.stagesFor(dialect), [&](const TargetStage* stage) {
        return convertsOnlyIfWanted(*stage) ? stage->writes != TargetStage::formatOf(dialect) : !stage->writes.empty();
    });
}

std::string toString(Precision precision)
{
    return std::string(kPrecisionNames.at(static_cast<std::size_t>(precision)));
}

std::optional<Precision> parsePrecision(std::string_view text)
{
    const int found = indexOf(kPrecisionNames, lowered(text));
    return found < 0 ? std::nullopt : std::optional(static_cast<Precision>(found));
}

Result<> checkConversion(const ConversionOptions& options, const Target& target, Dialect dialect,
                         const std::filesystem::path& output)
{
    if (options.allowsSelectOps && stageThatTakes("select-tf-ops", target, dialect) == nullptr)
        return lacksOption("--select-tf-ops", "select-tf-ops", target, dialect);
    if (options.isLossy()) {
        const std::string name = toString(*options.precision);
        const TargetStage* stage = stageThatTakes(name, target, dialect);
        if (stage == nullptr)
            return lacksOption("--precision " + name, name, target, dialect);
        if (!output.empty() && lowered(output.extension().string()) != stage->ending())
            return fail("--precision {} is for the converted model, and {} is not that. Name the output {}.", name,
                        output.string(), std::filesystem::path(output).replace_extension(stage->ending()).string());
    }
    if (options.precision == Precision::Int8 && options.calibration.empty())
        return fail("--precision int8 needs --calibration FILE.npz, with about 100 typical samples of each input, from "
                    "which the converter learns the range of every tensor.");
    if (options.precision != Precision::Int8 && !options.calibration.empty())
        return fail("--calibration is only for --precision int8. To verify with your own arrays, give --inputs.");
    return {};
}

ConversionFacts parseConversionFacts(std::string_view text)
{
    try {
        const Json json = parseJson(text);
        ConversionFacts facts{.ops = json.value("ops", std::map<std::string, int>()),
                              .hostNeeds = json.value("host_needs", std::vector<std::string>()),
                              .notes = json.value("notes", std::vector<std::string>())};
        if (json.contains("fixed_sizes"))
            facts.hasFixedSizes = json["fixed_sizes"].get<bool>();
        for (const Json& layer : json.value("layers", Json::array()))
            facts.layers.push_back(
                {layer.at("name"), layer.value("op", ""), layer.at("error"), layer.value("input_error", 0.0)});
        return facts;
    } catch (const std::exception&) {
        return {};
    }
}

} // namespace gm
