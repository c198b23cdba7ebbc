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

Revision withShared(Revision revision, std::shared_ptr<const Diagnosis> diagnosis)
{
    revision.groups = freedOnWorker(groupByCause(diagnosis->findings));
    const Diagnosis* pointer = diagnosis.get();
    revision.diagnosis = {freedOnWorker(std::move(diagnosis)), pointer};
    return revision;
}

/// The second line is for the menu.
QString textOf(const Revision& revision)
{
    constexpr qsizetype kLongestMenuText = 50;
    QString title = revision.hasChanges() ? toQt(titleOf(revision.steps->back().step)) : "Use a checkpoint";
    if (revision.basis)
        title = "Prepare for " + toQt(revision.diagnosis->analysis->target().title);
    return title +
           toQt(revision.hasChanges() ? fmt::format("  —  {}; {}", exactnessOf(*revision.steps), revision.summary)
                                      : "") +
           "\n" + title.left(kLongestMenuText).replace("&", "&&");
}

Revision comparedWith(const Revision& before, Revision after, Removed removed)
{
    const Snapshot& earlier = before.diagnosis->snapshot();
    after.summary = summarize(changesBetween(earlier, after.diagnosis->snapshot()));
    after.comparison = freedOnWorker(makeComparison(*before.groups, *after.groups, *after.diagnosis,
                                                    compareRevisions(earlier, after.diagnosis->snapshot()), removed));
    return after;
}

} // namespace

Revision withDiagnosis(Revision revision, Diagnosis diagnosis)
{
    return withShared(std::move(revision), std::make_shared<const Diagnosis>(std::move(diagnosis)));
}

Revision revisionAfter(const Revision& before, const Pipeline& pipeline, Removed removed)
{
    return comparedWith(before,
                        withShared({.steps = std::make_shared<const std::vector<PerformedStep>>(pipeline.steps()),
                                    .reports = std::make_shared<const std::vector<PassReport>>(pipeline.reports())},
                                   pipeline.sharedDiagnosis()),
                        removed);
}

Revision preparedRevision(const Diagnosis& start, std::vector<PerformedStep> basis, Diagnosis result,
                          std::vector<PerformedStep> steps)
{
    std::vector<PassReport> reports;
    for (const PerformedStep& performed : steps)
        append(reports, performed.reports);
    return comparedWith(withDiagnosis({}, start),
                        withDiagnosis({.steps = std::make_shared<const std::vector<PerformedStep>>(std::move(steps)),
                                       .reports = std::make_shared<const std::vector<PassReport>>(std::move(reports)),
                                       .basis = std::make_shared<const std::vector<PerformedStep>>(std::move(basis))},
                                      std::move(result)),
                        Removed::Hidden);
}

History::History()
{
    connect(this, &QUndoStack::indexChanged, this, &History::moveTo);
}

History::~History()
{
    // The stack signals while it is destroyed, when the states are gone.
    blockSignals(true);
}

std::vector<const Revision*> History::revisions() const
{
    return mapped(std::span(m_states).subspan(1, index()), [](const State& state) { return &state.revision; });
}

std::vector<const std::vector<PerformedStep>*> History::stepLists() const
{
    std::vector<const std::vector<PerformedStep>*> lists;
    for (const Revision* revision : revisions()) {
        if (revision->basis)
            lists = {revision->basis.get()};
        lists.push_back(revision->steps.get());
    }
    return lists;
}

std::vector<PerformedStep> History::steps() const
{
    std::vector<PerformedStep> all;
    for (const std::vector<PerformedStep>* list : stepLists())
        gm::append(all, *list);
    return all;
}

Recipe History::recipe(const Target& target) const
{
    Recipe whole{target.name};
    for (const std::vector<PerformedStep>* list : stepLists())
        std::ranges::move(recipeOf(*list, target).steps, std::back_inserter(whole.steps));
    return whole;
}

void History::startAt(Revision opened)
{
    m_states.clear();
    clear();
    m_current = std::move(opened);
    m_states = {{m_current}};
}

void History::append(Revision revision)
{
    // Only a preview draws the nodes that it removes.
    if (revision.comparison && revision.comparison->shown) {
        Comparison applied = *revision.comparison;
        applied.shown.reset();
        revision.comparison = freedOnWorker(std::move(applied));
    }
    revision.target = revision.diagnosis->analysis->target().name;
    m_states.resize(index() + 1);
    m_states.push_back({std::move(revision)});
    push(new QUndoCommand(textOf(m_states.back().revision)));
}

void History::replaceCurrent(Revision revision)
{
    m_current = std::move(revision);
    m_states[index()] = {m_current};
    forgetDistantDiagnoses();
    emit moved();
}

void History::moveTo(int index)
{
    if (m_states.empty())
        return;
    State& state = m_states[index];
    replaceCurrent(state.snapshot ? withDiagnosis(state.revision,
                                                  diagnose(*state.snapshot, state.options, m_current.diagnosis->options,
                                                           m_current.diagnosis->library))
                                  : state.revision);
}

void History::forgetDistantDiagnoses()
{
    // A diagnosis takes about 250 bytes for each node.
    constexpr int kMostNodesKept = 200'000;
    int nodes = 1;
    for (const GraphId id : m_current.diagnosis->snapshot().graphIds())
        nodes += m_current.diagnosis->snapshot().graphs[id]->nodes.count();
    const int reach = std::max(1, kMostNodesKept / nodes);
    for (int at = 1; at < std::ssize(m_states); ++at) {
        State& state = m_states[at];
        if (state.snapshot || std::abs(at - index()) <= reach)
            continue;
        state.snapshot = state.revision.diagnosis->snapshot();
        state.options = state.revision.diagnosis->analysis->options();
        state.revision.diagnosis.reset();
        state.revision.groups.reset();
    }
}

} // namespace gm
