#pragma once

#include "model/snapshot.h"

#include <span>

namespace gm {

class CheckContext;

struct CheckOptions {
    /// Looks for NaN and infinity, which reads every weight.
    bool readsWeights = false;
    /// An optional check to run, though the target does not turn it on.
    std::string_view extraCheck;
};

/// What holds for all findings of a check. check_list.h joins them with |.
enum class CheckProperty : std::uint16_t {
    Usual = 0,
    /// It runs only for targets that turn it on.
    Optional = 1 << 0,
    /// After an error of it, all other findings would only follow from that.
    HidesOthers = 1 << 1,
    /// It also runs on a checkpoint that has no graph.
    OfCheckpoints = 1 << 2,
    /// It reports only where CheckOptions::readsWeights is set.
    ReadsWeights = 1 << 3,
    /// The fault lies in the kind of file, and goes once the model is saved as another.
    AboutFormat = 1 << 4,
    /// The runtime is older than the model.
    AboutVersion = 1 << 5,
    /// The graph is broken for every target, so a repair after which this appears has broken it.
    Damage = 1 << 6,
    /// Its repairs take no frozen variable for a constant, and so need not wait until the writes to one are gone.
    BeforeWrites = 1 << 7,
    /// It marks ops as unsupported, for which rewrites are then sought.
    OffersRewrites = 1 << 8,
    // These tell whether a runtime's error is about a finding, or about another of the same check.
    ErrorNamesOp = 1 << 9,
    ErrorNamesAttribute = 1 << 10,
    ErrorNamesTags = 1 << 11,
    /// The node that the error names is the faulty one, or downstream of it.
    ErrorIsDownstream = 1 << 12,
    /// The runtime also gives up on shapes at such a fault, and then names that very node.
    StopsInference = 1 << 13,
};

constexpr CheckProperty operator|(CheckProperty left, CheckProperty right)
{
    return static_cast<CheckProperty>(static_cast<unsigned>(left) | static_cast<unsigned>(right));
}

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
