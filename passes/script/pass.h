#pragma once

#include "base/result.h"
#include "checks/rule.h"
#include "model/snapshot.h"
#include "script/limits.h"

#include <cstdint>
#include <map>
#include <vector>

namespace gm {

struct Target;

std::string_view toString(Exactness exactness);

struct PassParameter {
    std::string name;
    /// string, list, number, boolean or shape
    std::string kind;
    std::string help;
    bool isRequired = false;
    /// A value that the advice tries where the pass has declined without one. Empty for none.
    std::string example;
};

/// A Lua script, and what it says of itself in its `pass` table.
struct Pass {
    bool isFor(Dialect models) const { return dialect.value_or(models) == models; }
    /// Whether it is a built-in pass, unchanged.
    bool isBuiltIn() const;
    /// Whether `replaces` has the op, or its family.
    bool replacesOp(std::string_view op) const;
    /// Those whose findings may offer it.
    std::vector<std::string> offeringChecks() const;

    std::string name;
    /// What its `pass` table calls it, which a copy keeps under whatever name it is saved.
    std::string declaredName;
    /// For menus.
    std::string title;
    /// Of a built-in pass: its folder, by which menus group it.
    std::string group;
    std::string summary;
    Exactness exactness = Exactness::Lossy;
    std::string condition;
    /// "Repair all" applies it wherever a finding offers it.
    bool isAutomatic = false;
    /// The window runs it for a hand edit, and so does not list it.
    bool isByHand = false;
    /// It needs no finding: it has a `run`, or rules that it applies everywhere.
    bool runsByItself = false;
    /// Its rules are not applied everywhere, unless their ops are named.
    bool isForFindingsOnly = false;
    bool hasRules = false;
    /// The models that it is for; nothing for all.
    std::optional<Dialect> dialect;
    /// The checks of which it takes every finding when it is run.
    std::vector<std::string> checks;
    /// The findings on which it is offered, as CHECK/KIND.
    std::vector<std::string> repairs;
    /// Where it is asked for, it runs before the automatic repairs: always, or if the model has one of these findings.
    bool comesFirst = false;
    std::vector<std::string> firstFor;
    /// The checks whose findings do not offer it, and for which the advice tries it.
    std::vector<std::string> advisedFor;
    /// Ops and families of ops for which it is offered where the target lacks them.
    std::vector<std::string> replaces;
    /// Empty in builtInPasses, which reads only the `pass` tables.
    std::vector<Rule> rules;
    std::vector<PassParameter> parameters;
    /// One text, also for a script in several files, so that a copy of it needs nothing else.
    std::string source;
    /// Of a target's rules: its name, and its files as bytecode, which run in place of `source` so that an error names
    /// the file. A module comes with its name.
    std::string target;
    std::vector<std::pair<std::string, std::string>> chunks;
};

/// IR spells its types in any case.
bool rewritesOp(const Rule& rule, Dialect dialect, std::string_view op);

/// As the user typed them.
using PassArguments = std::map<std::string, std::string>;

/// Reads a script as an editor may have saved it. `fallbackName` is for one without a name of its own.
Result<Pass> loadPass(std::string_view source, std::string_view fallbackName, const ScriptLimits& limits = {});
/// Whether its own folder has any.
bool hasRules(const Target& target);
/// The same as loadPass for rules.lua of a target, with its modules.
Result<Pass> loadRules(const Target& target, const std::string& name);
/// The same two for fast.lua.
bool hasFastForms(const Target& target);
Result<Pass> loadFastForms(const Target& target, const std::string& name);

/// By name.
const std::vector<Pass>& builtInPasses();
/// Those that have rules, read in full.
const std::vector<Pass>& builtInRewrites();
Result<const Pass*> findBuiltInPass(std::string_view name);
/// The built-in pass that this is, or was copied from; null for a script of the user's own.
const Pass* originalOf(const Pass& pass);

} // namespace gm
