#pragma once

#include "base/bytes.h"

#include <cstdint>
#include <string>

namespace gm {

/// What an edit does to the numbers that a model computes.
enum class Exactness : std::uint8_t { Exact, Conditional, Lossy };

/// A `rewrite` or a `fault` of a script.
struct Rule {
    /// For a rewrite that has none of its own, the op.
    std::string name;
    /// The op that a rewrite replaces. One for several ops is a Rule for each.
    std::string op;
    /// A name that it shares with rules of its kind.
    std::string group;
    /// Of a fault, as it is listed.
    Bytes cause;
    /// Markdown.
    Bytes help;
    /// Among the script's rules of that name and op, from 0.
    int ordinal = 0;
    int line = 0;
    bool isFault = false;
    bool hasFix = false;
    /// A rewrite that is only for some nodes of its op, by its `match` or `where`.
    bool isSelective = false;
    Exactness exactness = Exactness::Lossy;
    /// Its condition, or what it loses.
    std::string caveat;
    /// "Repair all" leaves it out, even in an automatic pass.
    bool needsConsent = false;

    /// In a copy of the script too, where lines have moved.
    bool isSameAs(const Rule& other) const { return name == other.name && op == other.op && ordinal == other.ordinal; }
};

} // namespace gm
