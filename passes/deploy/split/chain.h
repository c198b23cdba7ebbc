#pragma once

#include "deploy/split/split.h"
#include "deploy/verify/verify.h"

namespace gm {

/// A part as it has been written.
struct PartFile {
    std::filesystem::path path;
    /// Where its bytes lie until the job commits them.
    std::filesystem::path staged;
    /// Read back.
    Diagnosis model;
    /// What a converter has made of it, by extension.
    std::map<std::string, Bytes> converted;
};

/// Runs the parts one after another, each in its own runtime and on what those before it have computed there, and
/// compares the outputs with the original's. `files` has one for each part.
Result<Verification> verifyChain(const Split& split, std::vector<PartFile>& files, const Analysis* original,
                                 VerifyOptions options);

} // namespace gm
