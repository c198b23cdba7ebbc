#include "targets/op_catalog.h"

#include "tensorflow/fields.h"
#include "tensorflow/op_def_codec.h"
#include "tensorflow/wire.h"

namespace gm {

void OpCatalog::buildIndex() const
{
    if (!m_entries.empty())
        return;
    for (const wire::Field& op : wire::Fields(m_opList))
        m_entries[wire::findBytes(op.bytes(), fields::OpDef::kName)].message = op.bytes();
}

const OpSignature* OpCatalog::find(std::string_view op) const
{
    const std::scoped_lock lock(m_mutex);
    buildIndex();
    const auto found = m_entries.find(op);
    if (found == m_entries.end())
        return nullptr;
    Entry& entry = found->second;
    if (!entry.decoded)
        entry.decoded = std::make_unique<const OpSignature>(decodeOpDef(Bytes(nullptr, entry.message)));
    return entry.decoded.get();
}

std::vector<std::string_view> OpCatalog::names() const
{
    const std::scoped_lock lock(m_mutex);
    buildIndex();
    std::vector<std::string_view> all;
    all.reserve(m_entries.size());
    for (const auto& [name, entry] : m_entries)
        all.push_back(name);
    return all;
}

} // namespace gm
