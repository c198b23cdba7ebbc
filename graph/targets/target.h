#pragma once

#include "base/result.h"
#include "model/snapshot.h"

#include <filesystem>

namespace gm {

class OpCatalog;

/// Either stands for the older of the two that reads a model, until there is a model.
enum class MyriadRelease : std::uint8_t { None, Either, Of2020, Of2022 };

/// A consumer of models: its op signatures, and the rules in which it differs from the others.
struct Target {
    std::string_view name;
    std::string_view title;
    Dialect dialect = Dialect::TensorFlow;
    /// The highest GraphDef or IR version that it knows.
    int graphVersion = 0;
    /// Refuses unknown attributes and '>' in names, and forgives wrong shape notes on some ops.
    bool isTensorFlow1 = false;
    /// It turns graphs into IR, by patterns.
    bool isConverter = false;
    /// Null for IR.
    const OpCatalog* ops = nullptr;
    int oldestIr = 0;
    int newestOpset = 0;
    MyriadRelease myriad = MyriadRelease::None;
    /// What its verdict rests on, where that is less than running it.
    std::string_view caveat;

    const OpSignature* findOp(std::string_view op) const;
};

/// Oldest first, and then the user's own. They last as long as the program.
std::span<const Target> targets();
/// Adds the target in one of the user's files.
Result<const Target*> registerTarget(const std::filesystem::path& file);
Result<const Target*> findTarget(std::string_view name);
/// `myriad`, which is not among the targets, but can be found.
const Target& eitherMyriad();
/// The target that is meant for this model: the default for one of another dialect, and one release for `myriad`.
const Target& targetFor(const Snapshot& snapshot, const Target& asked);
const Target& defaultTarget(Dialect dialect = Dialect::TensorFlow);

/// The op as the newest runtime that has it declares it.
const OpSignature* findOpInAnyTarget(std::string_view op);

} // namespace gm
