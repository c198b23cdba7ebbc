#pragma once

// The first stage of every job: from what the user has to a model that GraphMedic reads.

#include "deploy/verify/runtimes.h"
#include "formats/open.h"

#include <functional>

namespace gm {

/// What the user has said about a Keras file.
struct KerasChoices {
    /// A Python file that defines custom layers and functions.
    std::filesystem::path customObjects;
    bool trustsCode = false;
    /// Consent for the content with this digest alone, as a refusal gave it.
    std::string trustedDigest;
};

struct ImportOptions {
    KerasChoices keras;
    Runtimes runtimes;
    /// If its runtime is a TensorFlow, that may load a Keras file. Can be null.
    TargetPtr target;
    std::function<void(const std::string&)> showActivity = [](const std::string&) {};
};

struct Imported {
    Snapshot snapshot;
    /// Whole sentences, such as which of several models was taken.
    std::vector<std::string> notes;
};

struct ImportRefusal {
    enum class Need : std::uint8_t { Nothing, Consent, CustomObjects, Python };

    /// With a need, the caller ends the sentence with how to meet it.
    std::string message;
    Need need = Need::Nothing;
    /// For consent: a line for each piece of code, and the digest of the file.
    std::vector<std::string> code;
    std::string digest;
};

template <typename T>
using ImportResult = tl::expected<T, ImportRefusal>;

/// As openModel, and also takes Keras files and archives.
ImportResult<Imported> importModel(const std::filesystem::path& path, const OpenOptions& opening,
                                   const ImportOptions& options);

} // namespace gm
