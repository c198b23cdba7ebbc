#pragma once

// Which repairs are applied unasked, in which order, and when one has done harm.

#include "diagnosis/diagnosis.h"
#include "script/pass.h"

#include <set>

namespace gm {

using FindingTest = std::function<bool(const Finding&)>;

/// The findings whose automatic repairs are due. A frozen variable that is still written is no constant, but folding
/// and the rules of a target would take it for one. So most repairs wait until the write is gone.
FindingTest dueFindings(const Diagnosis& diagnosis, const FindingTest& isWanted = {});
/// Drops the findings whose repairs wait for that, since they would bury the cause.
void dropFindingsThatWait(Findings& findings);
/// The first automatic repair on offer that has not been tried on this state of the model.
const Pass* nextAutomaticRepair(const Diagnosis& diagnosis, const std::set<std::string>& tried,
                                const FindingTest& isWanted = {});
/// Whether "Repair all" has anything to try.
bool offersAutomaticRepair(const Diagnosis& diagnosis);
/// Whether "Repair all" applies the pass to findings that offer it, with this rule or none.
bool isAutomatic(const Pass& pass, const std::optional<Rule>& rule);
/// In a model with errors, a repair may bring to light what else the target lacks. Only damage is then its own.
const Finding* firstNewError(const Diagnosis& before, const Diagnosis& after);

/// "conditional: inference never runs the write"
std::string describeExactness(Exactness exactness, const std::string& condition);
/// The same for what the pass would do about these findings.
std::string describeRepair(const Pass& pass, const FindingGroup& group);

/// Saving in another format mends a file's format.
bool outlastsSaving(const Finding& finding);
bool blocksWriting(const Finding& finding);

} // namespace gm
