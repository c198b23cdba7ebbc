#pragma once

// The one account of what a node does beside computing its outputs. Every edit that drops, moves, copies or hoists a
// node asks here.

#include "analysis/graph_index.h"

namespace gm {

class Analysis;
class OpLookup;

struct Effects {
    bool readsState = false;
    bool writesState = false;
    /// It is a variable, a table or a queue, which other nodes find by its name or its handle.
    bool holdsState = false;
    /// It makes or uses a TensorArray. Their flow tensors put these in order.
    bool usesArray = false;
    bool drawsRandom = false;
    /// Its numbers are one fixed stream, which a copy would start again and a further run would move on.
    bool isSeeded = false;
    /// It prints, saves, or calls the host.
    bool actsOutside = false;
    /// It stops the run if a condition fails. That is not to be lost, but it may come sooner or later.
    bool asserts = false;

    static Effects all() { return {true, true, true, true, true, true, true, true}; }

    bool isPure() const { return *this == Effects(); }
    /// Whether it matters even if nothing takes its outputs.
    bool mustRun() const { return writesState || actsOutside || asserts; }
    /// Whether it matters when and how often it runs.
    bool isOrdered() const { return writesState || actsOutside || isSeeded; }
    /// Whether its inputs alone say when it has to run.
    bool isOrderedByData() const { return !mustRun() && !readsState && !holdsState && !isSeeded; }
    /// Whether it may go once nothing uses it.
    bool isDispensable() const { return !mustRun() && !holdsState && !usesArray; }

    Effects& operator|=(const Effects& other);
    friend bool operator==(const Effects&, const Effects&) = default;
};

/// It runs although an input is dead.
bool runsWhenDead(std::string_view op);

/// The effects of ops, calls and loops in one model. An op that it does not know has every effect.
class EffectAccount {
public:
    explicit EffectAccount(const Analysis& analysis);

    /// Also for a node that an edit has made since.
    Effects of(const Node& node) const;
    const Effects& ofFunction(GraphId function) const { return m_functions[function].effects; }
    /// Its nodes, once all that it calls is inlined too. The largest number there is for one that calls itself.
    std::int64_t inlinedSize(GraphId function) const { return m_functions[function].inlinedSize; }
    /// The variables, tables and arguments that these nodes of one graph may write to, also inside their functions.
    std::vector<NodeId> stateWrittenBy(const GraphIndex& index, std::span<const NodeId> nodes) const;

private:
    struct Function {
        Effects effects = Effects::all();
        std::int64_t inlinedSize = INT64_MAX;
        /// By position; nothing if it may write to any.
        std::optional<std::vector<bool>> writesArgument;
    };

    void summarize(const GraphIndex& body, Function& function) const;
    bool writesInput(const Node& node, int slot) const;

    const OpLookup& m_ops;
    std::vector<Function> m_functions;
};

/// Which edges of one graph carry more than a value.
class EffectOrder {
public:
    EffectOrder(const GraphIndex& index, const EffectAccount& account);

    /// For a node that was added later, these are true if they are for any.
    bool followsEffect(NodeId id) const { return m_followsEffect.has(id); }
    bool precedesWrite(NodeId id) const { return m_precedesWrite.has(id); }
    /// Whether `consumer` has to go on waiting for `source`, once it no longer needs its value: it makes an effect run,
    /// or keeps a read before a write.
    bool mustWait(NodeId consumer, NodeId source) const
    {
        return followsEffect(source) || (m_followsRead.has(source) && precedesWrite(consumer));
    }

private:
    struct Marks {
        std::vector<bool> byNode;
        bool hasAny = false;

        bool has(NodeId id) const { return id >= std::ssize(byNode) ? hasAny : id >= 0 && byNode[id]; }
    };

    Marks m_followsEffect;
    Marks m_followsRead;
    Marks m_precedesWrite;
};

} // namespace gm
