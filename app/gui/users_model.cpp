#include "gui/users_model.h"

#include "gui/document.h"

namespace gm {
namespace {

bool isRepair(const Step& step)
{
    return step.kind == Step::Kind::Repair || step.kind == Step::Kind::RepairAll;
}

} // namespace

UsersModel::UsersModel(Document& document)
    : m_opened(document.history().original().diagnosis), m_present(document.diagnosis()),
      m_allSteps(document.history().steps())
{
    for (const Revision* revision : document.history().revisions()) {
        if (revision->basis) {
            m_wasPrepared = true;
            continue;
        }
        if (!revision->hasChanges())
            m_laterCheckpoint = document.source().options.checkpoint;
        for (const PerformedStep& performed : *revision->steps) {
            if (isRepair(m_ownSteps.emplace_back(performed.step)))
                m_repairedFor.insert(revision->target);
        }
    }
}

Result<Diagnosis> UsersModel::original() const
{
    if (m_laterCheckpoint.empty())
        return *m_opened;
    return withCheckpoint(m_opened->snapshot(), m_laterCheckpoint).map([&](Snapshot snapshot) {
        return diagnoseEdited(std::move(snapshot), *m_opened);
    });
}

std::optional<Pipeline> UsersModel::replayed(Pipeline pipeline, bool repairsAll) const
{
    for (const Step& step : m_ownSteps) {
        if (!isRepair(step) && !pipeline.replay({step}))
            return std::nullopt;
        // A repair is made again only if this target has the fault too.
        if (step.kind == Step::Kind::Repair || (step.kind == Step::Kind::RepairAll && repairsAll))
            static_cast<void>(pipeline.perform(step));
    }
    return pipeline;
}

UsersModel::Basis UsersModel::basisFor(const TargetPtr& target, const ScriptLimits& limits) const
{
    const auto checked = [&](const Snapshot& snapshot) {
        return diagnose(snapshot, {target, m_present->analysis->options().inputShapes}, m_present->options,
                        m_present->library);
    };
    const bool isForOther = m_wasPrepared || m_repairedFor.size() > m_repairedFor.count(target->name);
    if (const Result<Diagnosis> opened = isForOther ? original() : fail("")) {
        const Pipeline start(checked(opened->snapshot()), limits);
        // An edit may name a node that a repair has made.
        for (const bool repairsAll : {false, true}) {
            if (const std::optional<Pipeline> pipeline = replayed(start, repairsAll))
                return {pipeline->diagnosis(), pipeline->steps()};
        }
    }
    const bool isChecked = !m_wasPrepared && m_present->analysis->target().name == target->name;
    return {isChecked ? *m_present : checked(m_present->snapshot()), m_allSteps, isForOther};
}

} // namespace gm
