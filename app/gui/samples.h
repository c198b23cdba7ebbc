#pragma once

#include <filesystem>
#include <span>

namespace gm {

/// A built-in model that tells one story.
struct SampleModel {
    const char* file;
    const char* title;
    /// What the runtime says.
    const char* symptom;
    const char* target;
    const char* checkpoint = nullptr;
};

std::span<const SampleModel> samples();
/// Writes the files of all samples.
void unpackSamples(const std::filesystem::path& folder);

} // namespace gm
