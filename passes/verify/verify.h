#pragma once

#include "checks/explain.h"
#include "verify/runtime.h"

#include <filesystem>

namespace gm {

struct VerifyOptions {
    Runtimes runtimes;
    /// An .npz with an array for each input. Without it, inputs are seeded.
    std::filesystem::path inputs;
    /// For outputs up to 1; it grows with larger ones.
    double tolerance = 1e-4;
    /// What the model is going to be saved as. Another format than its own may hold less of it.
    std::optional<Format> format;
};

struct Verification {
    enum class Verdict : std::uint8_t { Passed, Failed, NoRuntime };

    struct Output {
        std::string name;
        /// Nothing if it was not compared. Infinite for another shape.
        std::optional<double> largestDifference;
    };

    Verdict verdict = Verdict::Passed;
    /// What was seen, a sentence each.
    std::vector<std::string> seen;
    std::vector<std::string> notVerified;
    std::vector<Output> outputs;
    /// What a refusal comes down to.
    Explanation explanation;

    /// `seen` and `notVerified`.
    std::vector<std::string> lines() const;
};

/// Loads and runs the model in the user's runtime, and compares it with `original` unless that is null.
Result<Verification> verifyModel(const Analysis& model, const Analysis* original, const VerifyOptions& options);

} // namespace gm
