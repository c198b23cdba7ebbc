#include "targets/op_catalog.h"

#include "base/containers.h"
#include "base/embedded.h"
#include "tensorflow/codec.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

#include <map>

namespace gm {

EmbeddedFiles embeddedSignatures();

namespace {

/// Their names sort from the oldest to the newest.
const auto& builtInCatalogs()
{
    static const auto all = [] {
        std::map<std::string_view, std::shared_ptr<const OpCatalog>> catalogs;
        for (const auto& [name, content] : embeddedSignatures()) {
            if (name.ends_with(".pb"))
                catalogs[name.substr(0, name.rfind('.'))] = std::make_shared<const OpCatalog>(Bytes(nullptr, content));
        }
        return catalogs;
    }();
    return all;
}

} // namespace

void OpCatalog::buildIndex() const
{
    std::call_once(m_onceIndexed, [this] {
        for (const wire::Field& op : wire::Fields(m_opList.view()))
            m_entries[wire::findBytes(op.bytes(), fields::OpDef::kName)].message = op.bytes();
    });
}

const OpSignature* OpCatalog::find(std::string_view op) const
{
    buildIndex();
    Entry* entry = findIn(m_entries, op);
    if (entry == nullptr)
        return nullptr;
    std::call_once(entry->onceDecoded, [&] {
        entry->decoded = std::make_unique<const OpSignature>(decodeOpDef(m_opList.share(entry->message)));
    });
    return entry->decoded.get();
}

std::vector<std::string_view> OpCatalog::names() const
{
    buildIndex();
    return keysOf(m_entries);
}

std::shared_ptr<const OpCatalog> builtInSignatures(std::string_view name)
{
    return valueOr(findIn(builtInCatalogs(), name));
}

const OpSignature* findNewestSignature(std::string_view op)
{
    for (const auto& [name, catalog] : builtInCatalogs() | std::views::reverse) {
        if (const OpSignature* signature = catalog->find(op))
            return signature;
    }
    return nullptr;
}

} // namespace gm
