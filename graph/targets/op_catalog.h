#pragma once

#include "model/op_signature.h"

#include <mutex>
#include <unordered_map>

namespace gm {

/// The op signatures of one runtime. Each is decoded when it is first asked for, which keeps start-up short.
class OpCatalog {
public:
    /// `opList` is a serialized OpList that outlives the catalog.
    explicit OpCatalog(std::string_view opList) : m_opList(opList) {}

    const OpSignature* find(std::string_view op) const;
    std::vector<std::string_view> names() const;

private:
    struct Entry {
        std::string_view message;
        std::unique_ptr<const OpSignature> decoded;
    };

    void buildIndex() const;

    std::string_view m_opList;
    mutable std::mutex m_mutex;
    mutable std::unordered_map<std::string_view, Entry> m_entries;
};

} // namespace gm
