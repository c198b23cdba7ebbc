#pragma once

#include "gui/history.h"

namespace gm {

class Document;

/// The model as the user has left it, without what was done for some target. It is made on the window's thread, and
/// does its work on any.
class UsersModel {
public:
    struct Basis {
        Diagnosis model;
        /// From the model as it was opened.
        std::vector<PerformedStep> steps;
        /// The user's edits cannot be made without the repairs for an earlier target.
        bool keepsEarlierRepairs = false;
    };

    explicit UsersModel(Document& document);

    /// As it was opened, with any checkpoint that was chosen later.
    Result<Diagnosis> original() const;
    /// What a preparation for that target starts from, checked for it.
    Basis basisFor(const TargetPtr& target, const ScriptLimits& limits) const;

private:
    std::optional<Pipeline> replayed(Pipeline pipeline, bool repairsAll) const;

    std::shared_ptr<const Diagnosis> m_opened;
    std::shared_ptr<const Diagnosis> m_present;
    std::vector<PerformedStep> m_allSteps;
    /// Without those of preparations.
    std::vector<Step> m_ownSteps;
    /// The targets that the user has had it repaired for.
    std::set<std::string> m_repairedFor;
    bool m_wasPrepared = false;
    std::filesystem::path m_laterCheckpoint;
};

} // namespace gm
