#pragma once

#include "model/snapshot.h"
#include "targets/target.h"

#include <unordered_map>

namespace gm {

/// Finds what a node's op stands for in one model: a function of its library, or an op.
class OpLookup {
public:
    OpLookup(const Snapshot& snapshot, const Target& target);

    bool isIr() const { return m_snapshot.dialect == Dialect::OpenVino; }
    GraphId findFunction(std::string_view name) const;
    /// Falls back on other runtimes and on the writer's own list, so that an op that the target lacks still has
    /// typed ports.
    const OpSignature* findSignature(std::string_view op) const;
    /// The op as the runtime that wrote the file declared it, if the file says.
    const OpSignature* findWriterSignature(std::string_view op) const;

private:
    const Snapshot& m_snapshot;
    const Target& m_target;
    std::unordered_map<std::string_view, GraphId> m_functions;
    std::unordered_map<std::string_view, const OpSignature*> m_writerOps;
};

} // namespace gm
