#pragma once

#include "analysis/variable_writes.h"
#include "edits/rewriter.h"

namespace gm {

/// Makes constants of the variables that the outputs need, with their values from the checkpoint, and removes all
/// that the outputs do not need.
void freezeVariables(Rewriter& rewriter, const std::vector<Port>& asked);
/// The same for all outputs. It declines where a signature would be lost, other than a twin.
void freezeAllSignatures(Rewriter& rewriter);

/// Takes the twins of other signatures out of the metadata, and returns the outputs that are left.
std::vector<Port> dropTwinSignatures(Rewriter& rewriter);

/// Declines where the target runs all of a graph at once, so that the host would have to feed every signature.
void requireCommonInputs(const Analysis& model);

/// Has the restore ops ask for the keys that the checkpoint has.
void renameRestoredKeys(Rewriter& rewriter);

/// Makes a variable of each constant, with its initializer, and adds a saver and a checkpoint for them all.
/// The map tells which are trainable.
void unfreezeConstants(Rewriter& rewriter, const std::map<NodeId, bool>& constants);

/// Input `slot` of `node` expects a variable and gets its frozen value. Makes every node that hands the variable on,
/// through loops, branches and calls, hand on the value, and every node that reads it take the value.
/// Declines if anything still needs a variable there.
void retypeFrozenChain(Rewriter& rewriter, GraphId graph, NodeId node, int slot);

/// The nodes that write to the variable which `node` takes, behind any nodes that hand it on.
std::vector<NodeId> writersBehind(const GraphEditor& graph, NodeId node);

/// Takes out writes to frozen variables, where inference can do without them. It judges by the model as it was when
/// this was made.
class TrainingWrites {
public:
    explicit TrainingWrites(Rewriter& rewriter);

    /// Declines a write that an output depends on. Returns why this one was not needed.
    std::string drop(GraphId graph, NodeId write);

private:
    Rewriter& m_rewriter;
    std::unique_ptr<const Analysis> m_model;
    VariableWrites m_writes;
};

} // namespace gm
