#pragma once

#include "objects/object_graph.h"
#include "objects/signature_function.h"

namespace gm {

/// Which tensors of the file's main graph stand for which objects. The calls of its signatures tell.
BoundTensors boundTensorsOf(const Analysis& inFile, const ObjectGraph& objects);
/// Those of them that the edited graph still has, as they were. A constant may have another value.
BoundTensors boundTensorsAfterEdits(const BoundTensors& bound, const Analysis& inFile, const Analysis& edited);

/// A SavedModel before or after its edits, with what each of its signatures computes.
struct ModelState {
    struct Signature : LocatedSignature {
        Computation computation;
    };

    /// `metadata` has the names that the nodes have in `analysis`.
    ModelState(const Analysis& analysis, const Metadata& metadata, BoundTensors bound);

    const Analysis& model;
    ComputationReader reader;
    std::map<std::string, Signature> signatures;
    /// What a session's loader runs to restore the variables and fill the tables.
    Computation loading;
};

/// How one signature of the file has fared.
struct Fate {
    const ModelState::Signature* before = nullptr;
    /// Null if it is gone.
    const ModelState::Signature* after = nullptr;
    /// From its former entries to the present ones. Nothing if their numbers differ.
    std::optional<Correspondence> places;
    /// The variables and other objects that it read.
    std::set<int> objects;
    bool hasSameSpecs = false;
    bool hasSameResults = false;
    /// The edit was made in every trace of the model alike, as by a rewrite of an op.
    bool isEditedInAllTraces = false;

    bool isUnchanged() const { return hasSameSpecs && hasSameResults; }
};

Fate fateOf(const ModelState::Signature& before, const ModelState::Signature* after);

/// Whether the two take, compute and return the same, under the same keys.
bool isSameSignature(const ModelState::Signature& one, const ModelState::Signature& other);
/// The same for all signatures, and for what a loader runs.
bool isServedAlike(const ModelState& before, const ModelState& after);
/// Leads on from the end of `first`. Arguments that nothing reads take the places that are left.
std::vector<int> chained(std::vector<int> first, const std::vector<int>& second);
/// Whether there is a correspondence, and it pairs no tensor otherwise than expected.
bool agree(const std::optional<Correspondence>& found, const Correspondence& expected);

} // namespace gm
