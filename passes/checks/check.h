#pragma once

#include "checks/check_property.h"
#include "model/snapshot.h"

#include <span>

namespace gm {

class CheckContext;

/// A row of check_list.h.
struct Check {
    enum class Scope : std::uint8_t { MainGraph, EveryGraph, EachMainNode, EachNode };

    bool is(CheckProperty property) const { return (properties | property) == properties; }
    /// Without that of a part.
    std::string_view reportedName() const { return name.substr(0, name.find('/')); }
    bool takesNodes() const { return scope == Scope::EachMainNode || scope == Scope::EachNode; }

    std::string_view name;
    void (*run)(CheckContext&);
    Scope scope;
    /// Nothing for both.
    std::optional<Dialect> dialect;
    CheckProperty properties;
};

/// In the order of their findings.
std::span<const Check> allChecks();
/// False for a name that is not in the list, such as that of a target's rule.
bool checkIs(std::string_view name, CheckProperty property);

} // namespace gm
