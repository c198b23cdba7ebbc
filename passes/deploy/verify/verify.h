#pragma once

#include "deploy/verify/agreement.h"
#include "deploy/verify/runner.h"
#include "explain/explain.h"
#include "pipeline/pipeline.h"

#include <filesystem>

namespace gm {

constexpr double kUsualTolerance = 1e-4;

struct Sample;

struct VerifyOptions {
    Runtimes runtimes;
    /// An .npz with an array for each input. Without it, inputs are seeded.
    std::filesystem::path inputs;
    /// How far floats may differ, as a share of their magnitude.
    double tolerance = kUsualTolerance;
    ConversionOptions conversion;
    /// The user has chosen the target, so a run in any other runtime proves nothing for it.
    bool isForTarget = false;
    /// The tensors to fetch, for a file that has lost the signature that named them. By default the model's outputs.
    std::vector<std::string> outputs;
    /// For explaining a refusal; by default the built-in targets and passes.
    std::shared_ptr<const Library> library;
    /// What was done to the original. The user's own edits among them belong to what the model is compared with.
    std::vector<PerformedStep> steps;
    /// A sample is taken, and the user's scripts count as edits too, unless they are meant to keep what it computes.
    bool isForPackage = false;
    /// What is run for a model that has been split.
    Runners::StandIn inPlaceOfModel;
};

struct Verification {
    /// Incomplete: nothing went wrong, but a part of what was asked could not be done.
    enum class Verdict : std::uint8_t { Passed, Incomplete, Failed, NoRuntime };
    /// Itself: the model in the format's own runtime.
    enum class Reference : std::uint8_t { Original, Itself };

    struct Output {
        std::string name;
        DType dtype = DType::Unknown;
        Shape shape;
        /// The worst over all runs; unknown if it was not compared.
        Agreement agreement;
    };

    Verdict verdict = Verdict::Passed;
    /// "TensorFlow 1.14.0"; empty if none answered.
    std::string runtime;
    /// What was seen, a sentence each.
    std::vector<std::string> seen;
    std::vector<std::string> notVerified;
    std::vector<Output> outputs;
    /// The files that the runtime has converted the model to, by extension.
    std::map<std::string, Bytes> converted;
    /// What was asked of the converter, and what it tells of those files.
    ConversionOptions conversion;
    ConversionFacts facts;
    /// What a refusal comes down to.
    Explanation explanation;
    /// The first sentence of `seen` that tells of one; and in full, what a runtime said that did not run the model.
    std::string failure;
    std::string refusal;
    /// What was run, for a search to go on from: the inputs that show a difference, or else the first two.
    Launch launch;
    std::vector<NamedTensors> feeds;
    std::vector<NamedTensors> feedsOfOriginal;
    /// What it was compared with, after the user's edits or a least repair. Null if it was not.
    std::shared_ptr<const Analysis> original;
    Reference reference = Reference::Original;
    /// Null unless it is for a package, and the model has run.
    std::shared_ptr<const Sample> sample;

    void leaveOpen(std::string reason);
    void reportFailure(std::string sentence);

    /// "Passed in TensorFlow 1.14.0"
    std::string headline() const;
    /// `seen` and `notVerified`.
    std::vector<std::string> lines() const;
};

/// Has the target's runner load and run the model, and compares it with `original`. If that is null and the target is
/// no plain runtime of the format, the model itself in such a runtime is the original.
Result<Verification> verifyModel(const Analysis& model, const Analysis* original, const VerifyOptions& options);
/// The same for a search: in runtimes that have been started before, and without explaining a refusal. The original is
/// not run for a model that is refused.
Result<Verification> verifyModel(const Analysis& model, const Analysis* original, const VerifyOptions& options,
                                 Runners& runners);

} // namespace gm
