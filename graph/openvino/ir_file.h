#pragma once

#include "base/system.h"
#include "base/text_file.h"
#include "model/snapshot.h"

namespace gm {

/// The parsed XML and where each node came from, which the writer needs to change only what was edited.
struct IrSource;

struct IrFile {
    std::shared_ptr<const IrSource> source;
    /// Nothing if there is no .bin.
    std::optional<FileContent> weights;
    std::filesystem::path weightsPath;
};

/// Fills `file.source`. Entities are never expanded. The error is the rest of a sentence about the file.
Result<Snapshot> decodeIr(const TextFile& xml, IrFile& file);

struct EncodedIr {
    std::string xml;
    /// The original weights, and behind them those of new and changed constants.
    Rope weights;
};

Result<EncodedIr> encodeIr(const Snapshot& snapshot, const TextFile& xml, const IrFile& file);

} // namespace gm
