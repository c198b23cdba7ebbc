#pragma once

#include "base/result.h"
#include "model/snapshot.h"
#include "script/limits.h"

#include <cstdint>
#include <map>
#include <vector>

namespace gm {

/// What a pass does to the numbers that a model computes.
enum class Exactness : std::uint8_t { Exact, Conditional, Lossy };

std::string_view toString(Exactness exactness);

struct PassParameter {
    std::string name;
    /// string, list, number, boolean or shape
    std::string kind;
    std::string help;
    bool isRequired = false;
};

/// A Lua script, and what it says of itself in its `pass` table.
struct Pass {
    std::string name;
    /// What its `pass` table calls it, which a copy keeps under whatever name it is saved.
    std::string declaredName;
    std::string summary;
    Exactness exactness = Exactness::Lossy;
    std::string condition;
    /// "Repair all" applies it wherever a finding offers it.
    bool isAutomatic = false;
    /// The window runs it for a hand edit, and so does not list it.
    bool isByHand = false;
    /// It has a `run`, and so needs no finding.
    bool runsByItself = false;
    /// The models that it is for; nothing for all.
    std::optional<Dialect> dialect;
    /// The checks whose findings its `repair` function takes.
    std::vector<std::string> checks;
    std::vector<PassParameter> parameters;
    std::string source;
};

/// As the user typed them.
using PassArguments = std::map<std::string, std::string>;

/// Reads a script as an editor may have saved it. `fallbackName` is for one without a name of its own.
Result<Pass> loadPass(std::string_view source, std::string_view fallbackName, const ScriptLimits& limits = {});

/// By name.
const std::vector<Pass>& builtInPasses();
Result<const Pass*> findPass(std::string_view name);
/// The built-in pass that this is, or was copied from; null for a script of the user's own.
const Pass* originalOf(const Pass& pass);

} // namespace gm
