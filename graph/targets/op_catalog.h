#pragma once

#include "model/op_signature.h"

#include <mutex>
#include <unordered_map>

namespace gm {

/// The op signatures of one runtime. Each is decoded when it is first asked for, which keeps start-up short.
class OpCatalog {
public:
    /// Takes a serialized OpList.
    explicit OpCatalog(Bytes opList) : m_opList(std::move(opList)) {}

    const OpSignature* find(std::string_view op) const;
    std::vector<std::string_view> names() const;

private:
    struct Entry {
        std::string_view message;
        std::unique_ptr<const OpSignature> decoded;
        std::once_flag onceDecoded;
    };

    void buildIndex() const;

    Bytes m_opList;
    mutable std::once_flag m_onceIndexed;
    mutable std::unordered_map<std::string_view, Entry> m_entries;
};

/// Those of resources/signatures, by the file's stem; null for another name.
std::shared_ptr<const OpCatalog> builtInSignatures(std::string_view name);
/// The op as the newest runtime that has it declares it.
const OpSignature* findNewestSignature(std::string_view op);

} // namespace gm
