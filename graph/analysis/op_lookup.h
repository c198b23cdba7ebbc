#pragma once

#include "base/result.h"
#include "model/snapshot.h"
#include "targets/op_catalog.h"

#include <unordered_map>

namespace gm {

struct DialectRules;

/// Finds what a node's op stands for in one model: a function of its library, or an op.
class OpLookup {
public:
    /// Without `signatures`, each op is as the newest runtime has it.
    explicit OpLookup(const Snapshot& snapshot, std::shared_ptr<const OpCatalog> signatures = nullptr);

    const DialectRules& dialect() const { return m_dialect; }
    bool isIr() const { return m_snapshot.dialect == Dialect::OpenVino; }
    GraphId findFunction(std::string_view name) const;
    /// Falls back on other runtimes and on the writer's own list, so that an op that the target lacks still has
    /// typed ports.
    const OpSignature* findSignature(std::string_view op) const;
    /// The op as the runtime that wrote the file declared it, if the file says.
    const OpSignature* findWriterSignature(std::string_view op) const;

private:
    const Snapshot& m_snapshot;
    const DialectRules& m_dialect;
    std::shared_ptr<const OpCatalog> m_signatures;
    std::unordered_map<std::string_view, GraphId> m_functions;
    std::unordered_map<std::string_view, const OpSignature*> m_writerOps;
};

} // namespace gm
