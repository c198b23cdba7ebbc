#pragma once

#include "base/bytes.h"
#include "base/containers.h"
#include "model/snapshot.h"

#include <set>

namespace gm {

class OpCatalog;
struct Target;

using TargetPtr = std::shared_ptr<const Target>;

/// A behaviour that checks or inference ask about. docs/targets.md has their names in a manifest.
enum class Trait : std::uint8_t {

    LowersOnlyIfAndWhile,
    RunsGrappler,
    BreaksDeadLoops,
    PlainNodeNames,
    ForgivesHandleShapes,
    FillsUnusedBatchNormOutputs,
    NoChannelsFirstLayerNorm,
    NoGroupedConvolution,
    ReadsUnneededNodes,
};

/// What a target does with an attribute that its op lacks.
enum class UnknownAttributes : std::uint8_t { Ignored, MayBeRefused, Refused };
/// When it computes what depends only on constants and shapes.
enum class ConstantOps : std::uint8_t { Run, Folded, Refused };

struct IrReader {
    /// It knows the layers of its ops.txt, and not those of the opsets.
    bool isLegacy = false;
    bool takesConstantShapesFromPorts = false;
};

/// Which versions of GraphDef or IR a target reads.
struct ReadVersions {
    int oldest = 0;
    int newest = 0;
    int newestOpset = 0;
};

/// One step of a model's way through a target: a converter, or what loads and runs the model. docs/targets.md
/// describes its keys.
struct TargetStage {
    /// What stages call the models that GraphMedic reads itself. Any other format goes by the ending of its files.
    static std::string formatOf(Dialect dialect) { return dialect == Dialect::OpenVino ? "ir" : "tensorflow"; }

    bool takes(const std::string& format) const { return contains(reads, format); }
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
    /// What its converter can be asked for: fp16, int8, select-tf-ops.
    std::vector<std::string> options;
    /// Its runtime is only a folder, which the Python of the target's base runs.
    bool usesPythonOfBase = false;
    /// It does best with a frozen GraphDef, though it reads other files.
    bool prefersFrozen = false;
    bool takesOnlyDefaultSignature = false;
};

/// A consumer of models, as its folder describes it.
struct Target {
    using Words = std::set<std::string, std::less<>>;

    bool has(Trait trait) const { return traits.contains(trait); }
    bool reads(Dialect dialect) const { return versions.contains(dialect); }
    const OpSignature* findOp(std::string_view op) const;
    /// Whether ops.txt limits it to some ops.
    bool hasOpList(Dialect dialect) const;
    bool listsAsTaken(Dialect dialect, std::string_view op) const;
    /// In the list of ops.txt with that label; the ops that it takes have none.
    bool lists(std::string_view op, std::string_view label = "") const;
    /// Whether it has the op or layer at all. It may still refuse some forms of it.
    bool takes(Dialect dialect, std::string_view op) const;
    /// A SavedModel names what is to be read of it.
    bool readsUnneededNodesOf(const Snapshot& model) const { return has(Trait::ReadsUnneededNodes) && !model.metadata; }
    /// Empty for a file that its own folder lacks.
    std::string_view file(const std::string& path) const;
    /// Whether an analysis for one holds for the other.
    bool infersLike(const Target& other) const;
    /// Those that such a model goes through, in order. None if the target does not say how to run it.
    std::vector<const TargetStage*> stagesFor(Dialect dialect) const;
    /// Whether its runtime is a release of the one that says what such a model computes.
    bool isReferenceFor(Dialect dialect) const;
    /// Whether they are releases of one runtime.
    bool sharesRuntimeWith(const Target& other) const;

    std::string name;
    std::string title;
    /// What its verdict rests on, where that is less than running it.
    std::string caveat;
    bool isDefault = false;
    int position = 0;
    std::map<Dialect, ReadVersions> versions;
    std::shared_ptr<const OpCatalog> signatures;
    std::set<Trait> traits;
    UnknownAttributes unknownAttributes = UnknownAttributes::Ignored;
    ConstantOps constantOps = ConstantOps::Run;
    IrReader irReader;
    /// The kinds of TensorFlow file that it reads, as toString(Format) names them. Empty for all.
    std::vector<std::string> formats;
    /// Passes that "Repair all" applies for this target wherever they are offered, before others and in this order.
    std::vector<std::string> automaticPasses;
    /// By check: on, off, error, warning or note.
    std::map<std::string, std::string, std::less<>> checks;
    /// By label, in lower case.
    std::map<std::string, Words, std::less<>> opLists;
    std::vector<TargetStage> stages;
    /// How the runtime's name starts where it is this target. Empty for any; nothing if its stages are another's.
    std::optional<std::string> runtimeName;
    std::map<std::string, Bytes> files;
    /// The target that it extends, whose rules, error texts and help hold for it too.
    TargetPtr base;
    /// If there are any, it only stands for the first of these that reads a model's versions.
    std::vector<TargetPtr> choices;
};

/// Those of resources/targets.
const std::vector<TargetPtr>& builtInTargets();
const TargetPtr& defaultTarget(Dialect dialect = Dialect::TensorFlow);
/// The target that is meant for this model: the default if `asked` does not read it, or one of its choices.
TargetPtr targetFor(const Snapshot& snapshot, const TargetPtr& asked);
/// The target that such a model is repaired for first: `asked`, or the converter that leads to it. Null if none does.
TargetPtr firstTargetFor(Dialect dialect, const TargetPtr& asked);

} // namespace gm
