#pragma once

#include "deploy/verify/verify.h"
#include "formats/format.h"

#include <set>

namespace gm {

/// How a run has failed.
struct Failure {
    /// "OpenCV 4.13.0 refuses it: ..."
    std::string text;
    /// What stays the same when the same fault is met at another node.
    std::set<std::string> marks;
    /// The words that were taken for names. Once the nodes have others, they may turn out to be the message's own.
    std::set<std::string> names;

    /// A message that lists faults gets shorter with the model.
    bool isLike(const Failure& whole) const;
};

/// Nothing for a model that does not fail. An error means that no run can be made.
using Trial = std::function<Result<std::optional<Failure>>(const Analysis&)>;

/// A failure is a refusal, a crash, a hang, or outputs other than those of the format's own runtime. With `matching`,
/// only one whose text holds that.
Trial trialInTarget(VerifyOptions options, const std::string& matching);

struct CommandTrial {
    /// `{}` stands for the file.
    std::vector<std::string> words;
    std::string matching;
    std::string fileName;
    Format format;
    std::chrono::milliseconds timeLimit{};
};

/// As a Trial. A failure is any status but 0.
Result<std::optional<Failure>> runCommand(const CommandTrial& command, const Analysis& model);

} // namespace gm
