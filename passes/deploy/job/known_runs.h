#pragma once

// What a real run has shown of a file outranks the rules of its target.

#include "deploy/verify/verify.h"

namespace gm {

/// The outcome of a whole verification in the target's own runtime.
struct KnownRun {
    /// "OpenCV 4.13.0"
    std::string runtime;
    /// Empty if it has passed.
    std::string failure;
};

/// By the name of the target.
using KnownRuns = std::map<std::string, KnownRun>;

/// Nothing for a partial verification, or for one in another runtime.
std::optional<KnownRun> knownRunOf(const Verification& verification, const Target& target);

/// Whether all its errors are those of a target's rules which say that it refuses to load or run the model. Any run
/// would meet those, whereas its inputs may not reach a wrong value.
bool hasOnlyRefusals(const Diagnosis& model);
/// After a pass, the target's refusals become notes, and its other errors and doubts warnings. A failure is an error,
/// unless the checks have found one.
Diagnosis withRun(Diagnosis model, const std::optional<KnownRun>& run);
/// The finding that withRun has added; null if the run has changed nothing.
const Finding* findingOfRun(const Diagnosis& model);

/// Keeps a run of a model that is as it was read, if it says otherwise than the checks, for any file with those bytes.
void rememberRun(const Diagnosis& model, const Verification& verification, const VerifyOptions& options);
/// That of `recent`, or else one that was kept, of a model that is as it was read. Its files are only read where one of
/// that size has a run.
std::optional<KnownRun> knownRunOf(const Analysis& model, const Target& target, const KnownRuns& recent = {});
/// With that of its own target.
Diagnosis withKnownRun(Diagnosis model, const KnownRuns& recent = {});

} // namespace gm
