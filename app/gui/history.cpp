#include "gui/history.h"

#include "support/qt_text.h"

#include <QThreadPool>

namespace gm {
namespace {

/// The weakest of its passes counts.
std::string exactnessOf(const std::vector<PerformedStep>& steps)
{
    const PassReport* weakest = nullptr;
    for (const PerformedStep& performed : steps) {
        for (const PassReport& report : performed.reports)
            weakest = weakest == nullptr || report.exactness > weakest->exactness ? &report : weakest;
    }
    return weakest != nullptr ? describeExactness(weakest->exactness, weakest->condition) : "exact";
}

/// Freeing what is known of a huge model would stall the window.
template <typename Large>
std::shared_ptr<const Large> freedOnWorker(Large value)
{
    return {new Large(std::move(value)),
            [](const Large* unused) { QThreadPool::globalInstance()->start([unused] { delete unused; }); }};
}

} // namespace

Revision withDiagnosis(Revision revision, Diagnosis diagnosis)
{
    revision.groups = freedOnWorker(groupByCause(diagnosis.findings));
    revision.diagnosis = freedOnWorker(std::move(diagnosis));
    return revision;
}

Revision revisionAfter(const Revision& before, const Pipeline& pipeline, Removed removed)
{
    Revision after = withDiagnosis(
        {.steps = std::make_shared<const std::vector<PerformedStep>>(pipeline.steps()),
         .reports = std::make_shared<const std::vector<PassReport>>(pipeline.reports()),
         .summary = summarize(changesBetween(before.diagnosis->snapshot(), pipeline.diagnosis().snapshot())),
         .parent = std::make_shared<const Revision>(before)},
        pipeline.diagnosis());
    after.comparison = freedOnWorker(
        makeComparison(*before.diagnosis, after.diagnosis,
                       compareRevisions(before.diagnosis->snapshot(), after.diagnosis->snapshot()), removed));
    return after;
}

/// Undo and redo are the same swap.
class History::Command : public QUndoCommand {
public:
    Command(History& history, Revision other) : m_history(history), m_other(std::move(other))
    {
        constexpr qsizetype kLongestMenuText = 50;
        // The second line is for the menu.
        const QString title = m_other.hasChanges() ? toQt(titleOf(m_other.steps->back().step)) : "Use a checkpoint";
        setText(
            title +
            toQt(m_other.hasChanges() ? fmt::format("  —  {}; {}", exactnessOf(*m_other.steps), m_other.summary) : "") +
            "\n" + title.left(kLongestMenuText).replace("&", "&&"));
    }

    void undo() override { swap(); }
    void redo() override { swap(); }

private:
    void swap() { m_history.replaceCurrent(std::exchange(m_other, m_history.m_current)); }

    History& m_history;
    Revision m_other;
};

const Revision& History::original() const
{
    const Revision* revision = &m_current;
    while (revision->parent)
        revision = revision->parent.get();
    return *revision;
}

std::vector<PerformedStep> History::steps() const
{
    std::vector<PerformedStep> all;
    for (const Revision* revision = &m_current; revision->parent; revision = revision->parent.get())
        all.insert(all.end(), revision->steps->rbegin(), revision->steps->rend());
    std::ranges::reverse(all);
    return all;
}

void History::startAt(Revision opened)
{
    clear();
    m_current = std::move(opened);
}

void History::append(Revision revision)
{
    push(new Command(*this, std::move(revision)));
}

void History::replaceCurrent(Revision revision)
{
    m_current = std::move(revision);
    emit moved();
}

} // namespace gm
