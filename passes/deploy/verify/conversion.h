#pragma once

// What the user asks of a target's converter, and what that tells of the file that it has made.

#include "base/result.h"
#include "targets/target.h"

#include <filesystem>
#include <map>

namespace gm {

enum class Precision : std::uint8_t { Fp32, Fp16, Int8 };

/// "fp16"
std::string toString(Precision precision);
std::optional<Precision> parsePrecision(std::string_view text);

class Analysis;

/// By input ("x") or output ("y:0").
using TensorKeys = std::map<std::string, std::vector<std::string>>;

/// Those of the default signature come first, and a key that an earlier signature has taken is left out.
TensorKeys keysOfEnds(const Analysis& model);

struct ConversionOptions {
    bool isLossy() const { return precision.value_or(Precision::Fp32) != Precision::Fp32; }

    /// Nothing leaves it to the stage.
    std::optional<Precision> precision;
    /// An .npz with samples of each input, for int8.
    std::filesystem::path calibration;
    /// Ops that the target lacks may run in TensorFlow's own kernels, which the host then has to link.
    bool allowsSelectOps = false;
    /// The stage is to tell which layers lose most to a lossy precision.
    bool measuresLayers = false;
    /// The converted file is wanted, also of a stage that can run the model without it.
    bool isWanted = false;
    /// What inputs and outputs are to be called in that file, where a signature has said so.
    TensorKeys keys;
};

/// Of such a model, where the user names none.
Precision usualPrecisionOf(const Target& target, Dialect dialect);
/// Such a stage runs a model as it is, unless the file that it can write is wanted.
bool convertsOnlyIfWanted(const TargetStage& stage);
/// Those on such a model's way through the target that can convert it, in order.
std::vector<const TargetStage*> convertersOf(const Target& target, Dialect dialect);

/// Refuses options that contradict each other, or that no stage on the model's way through the target takes. `output`
/// is the file that the user has named, if any.
Result<> checkConversion(const ConversionOptions& options, const Target& target, Dialect dialect,
                         const std::filesystem::path& output = {});

/// From a stage's facts.json. What it does not say is empty.
struct ConversionFacts {
    /// Errors are shares of a tensor's root mean square.
    struct Layer {
        std::string name;
        std::string op;
        double error = 0;
        /// The largest among its inputs.
        double inputError = 0;
    };

    /// Of all converted files.
    std::size_t bytes = 0;
    /// How often the file has each op.
    std::map<std::string, int> ops;
    /// Whether no tensor has a size that is known only in a run.
    std::optional<bool> hasFixedSizes;
    /// What a host has to have beside the plain runtime: "the Flex delegate, for FlexErf".
    std::vector<std::string> hostNeeds;
    /// What else a user should know of the file, a sentence each.
    std::vector<std::string> notes;
    /// Those that lose most come first.
    std::vector<Layer> layers;
};

/// Text that is no such file gives no facts.
ConversionFacts parseConversionFacts(std::string_view text);

} // namespace gm
