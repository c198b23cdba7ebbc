#pragma once

#include "analysis/analysis.h"
#include "checks/checks.h"
#include "script/run_pass.h"

namespace gm {

/// A snapshot with all that is known of it.
struct Diagnosis {
    std::shared_ptr<const Analysis> analysis;
    Findings findings;
    CheckOptions options;

    const Snapshot& snapshot() const { return analysis->snapshot(); }
    bool hasErrors() const { return countOf(findings, Severity::Error) > 0; }
};

Diagnosis diagnose(Snapshot snapshot, AnalysisOptions analysisOptions = {}, const CheckOptions& checkOptions = {});

/// Applies passes one after another, and checks the model after each that changed it.
class Pipeline {
public:
    explicit Pipeline(Diagnosis start, const ScriptLimits& limits = {})
        : m_diagnosis(std::move(start)), m_limits(limits)
    {
    }

    const Diagnosis& diagnosis() const { return m_diagnosis; }
    const ScriptLimits& limits() const { return m_limits; }
    /// Of the passes that changed, declined or printed something.
    const std::vector<PassReport>& reports() const { return m_reports; }

    /// Writes the shapes that were being tried into the placeholders. One of the wrong rank stays a finding.
    Result<> storeInputShapes();
    /// Pairs keys or scopes of the checkpoint with the graph's.
    Result<> mapKeys(const std::string& one, const std::string& other);
    /// Gives the checkpoint the keys that the graph asks for, as far as the pairs are certain.
    Result<> renameCheckpointKeys();
    /// Applies the automatic repairs until none is left.
    Result<> repairAll();
    /// Applies the repairs that are offered for one cause.
    Result<> repairCause(const std::string& cause);
    Result<> run(const Pass& pass, const PassArguments& arguments = {});

private:
    /// Returns whether the model changed.
    Result<bool> apply(PassRequest request);
    void setVariables(Variables variables);

    Diagnosis m_diagnosis;
    ScriptLimits m_limits;
    std::vector<PassReport> m_reports;
};

/// Reads NAME[:KEY=VALUE,...]. A piece without = continues the value before it, so that values can be lists.
Result<std::pair<std::string, PassArguments>> parsePassCall(std::string_view text);

/// "conditional: inference never runs the write"
std::string describeExactness(Exactness exactness, const std::string& condition);

} // namespace gm
