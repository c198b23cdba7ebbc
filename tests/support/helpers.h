#pragma once

#include "base/temporary_folder.h"
#include "pipeline/pipeline.h"
#include "support/sketch.h"

#include <filesystem>

namespace gm {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

/// A file of the checkout.
std::filesystem::path sourcePath(std::string_view relative);
std::filesystem::path samplePath();
std::string contentOf(const std::filesystem::path& path);
Snapshot openOrThrow(const std::filesystem::path& path);
/// The model in its own format.
std::string bytesOf(const Snapshot& snapshot);

/// A folder that lasts as long as this does.
class Scratch {
public:
    std::string operator/(std::string_view name) const { return (m_folder.path() / name).string(); }
    std::string write(std::string_view name, std::string_view content) const;
    /// A shell script.
    std::string writeProgram(std::string_view name, std::string_view commands) const;
    std::vector<std::string> names() const;

private:
    TemporaryFolder m_folder;
};

/// tests/data/recurrence.xml as IR v10, with a Maximum in the body that takes the 0-D constant `half`.
std::string writeModelForMyriad(const Scratch& scratch);

/// Gives a test a configuration folder of its own, in place of the user's.
class OwnConfiguration {
public:
    OwnConfiguration();

    /// Copies tests/data/abacus into it as a target, and returns that folder.
    std::filesystem::path addAbacus() const;
    /// The same for tests/data/slide-rule. Returns a Python that stands in for TensorFlow, with the same few ops.
    std::string addSlideRule() const;
    void addPass(const std::string& name, std::string_view source) const;

private:
    Scratch m_folder;
};

Diagnosis diagnoseFor(const Snapshot& snapshot, std::string_view target = "tf-2.18");
/// "error input-dtype at enter"
std::vector<std::string> findingsOf(const Diagnosis& diagnosis);
std::vector<std::string> findingsOf(std::string_view sketch, std::string_view target = "tf-2.18");

struct Outcome {
    Snapshot snapshot;
    std::vector<std::string> findings;
    /// The reasons, joined.
    std::string declined;
    std::string printed;
    /// Empty unless a script failed.
    std::string error;
};

/// Also asserts that a second run changes nothing, and that the result reads back as it was saved.
Outcome repairAll(const Snapshot& snapshot, std::string_view target = "tf-2.18");
/// Takes NAME:KEY=VALUE,...
Outcome applyPass(std::string_view call, const Snapshot& snapshot, std::string_view target = "tf-2.18");
Outcome applyScript(std::string_view source, const Snapshot& snapshot, const ScriptLimits& limits = {});

/// A loop over `x` with the variable `h`, for three rounds. A sketch adds `next`, computed from `body`.
std::string loopSketch(std::string_view before, std::string_view body);

} // namespace gm
