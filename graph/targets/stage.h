#pragma once

#include "base/bytes.h"
#include "model/snapshot.h"

#include <algorithm>

namespace gm {

struct Target;

/// One step of a model's way through a target: a converter, or what loads and runs the model. docs/targets.md
/// describes its keys.
struct TargetStage {
    /// What stages call the models that GraphMedic reads itself. Any other format goes by the ending of its files.
    static std::string formatOf(Dialect dialect) { return dialect == Dialect::OpenVino ? "ir" : "tensorflow"; }

    bool takes(const std::string& format) const { return std::ranges::count(reads, format) > 0; }
    /// Of the file that it writes; empty for none.
    std::string ending() const { return writes == "ir" ? ".xml" : writes; }

    std::vector<std::string> reads;
    /// Empty if it only runs the model.
    std::string writes;
    /// The name of the target whose folder has it. Other releases of that runtime inherit it.
    std::string owner;
    /// The target that it is borrowed from, or null.
    std::shared_ptr<const Target> target;

    /// The name under which its runtime is remembered. Empty for that of the chosen target, which --runtime names.
    std::string runtime;
    /// Its Python; empty if `program` does the work.
    Bytes script;
    /// One of our own, which is given a library.
    std::string program;
    /// "a Python that has TensorFlow"
    std::string needs;
    /// The runtime to try if the user names none.
    std::string usualRuntime;
    /// Where to look for its runtime within an installation, as patterns.
    std::vector<std::string> places;
    /// Its runtime is only a folder, which the Python of the target's base runs.
    bool usesPythonOfBase = false;
    /// It does best with a frozen GraphDef, though it reads other files.
    bool prefersFrozen = false;
    bool takesOnlyDefaultSignature = false;
};

} // namespace gm
