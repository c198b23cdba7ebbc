#include "analysis/op_lookup.h"

#include "base/containers.h"
#include "ops/dialect.h"

namespace gm {

OpLookup::OpLookup(const Snapshot& snapshot, std::shared_ptr<const OpCatalog> signatures)
    : m_snapshot(snapshot), m_dialect(rulesOf(snapshot.dialect)), m_signatures(std::move(signatures))
{
    for (const GraphId id : snapshot.graphIds()) {
        if (snapshot.graphs[id]->isFunction())
            m_functions.emplace(snapshot.graphs[id]->name, id);
    }
    if (snapshot.metadata) {
        for (const OpSignature& op : snapshot.metadata->writerOps)
            m_writerOps.emplace(op.name, &op);
    }
}

GraphId OpLookup::findFunction(std::string_view name) const
{
    return valueOr(findIn(m_functions, name), kNoGraph);
}

const OpSignature* OpLookup::findSignature(std::string_view op) const
{
    if (m_dialect.declaresPorts)
        return nullptr;
    if (const GraphId function = findFunction(op); function != kNoGraph)
        return m_snapshot.graphs[function]->signature.get();
    if (const OpSignature* own = m_signatures ? m_signatures->find(op) : nullptr)
        return own;
    const OpSignature* other = findNewestSignature(op);
    return other != nullptr ? other : findWriterSignature(op);
}

const OpSignature* OpLookup::findWriterSignature(std::string_view op) const
{
    return valueOr(findIn(m_writerOps, op));
}

} // namespace gm
