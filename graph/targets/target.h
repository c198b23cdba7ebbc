#pragma once

#include "base/result.h"
#include "model/op_signature.h"

namespace gm {

class OpCatalog;

/// A consumer of models: its op signatures, and the rules in which it differs from the others.
struct Target {
    std::string_view name;
    std::string_view title;
    /// The highest GraphDef version that it knows.
    int graphVersion = 0;
    /// Refuses unknown attributes and '>' in names, and forgives wrong shape notes on some ops.
    bool isTensorFlow1 = false;
    const OpCatalog* ops = nullptr;

    const OpSignature* findOp(std::string_view op) const;
};

/// Oldest first.
std::span<const Target> targets();
Result<const Target*> findTarget(std::string_view name);
const Target& defaultTarget();

/// The op as the newest runtime that has it declares it.
const OpSignature* findOpInAnyTarget(std::string_view op);

} // namespace gm
