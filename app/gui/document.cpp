#include "gui/document.h"

#include "gui/samples.h"
#include "support/qt_text.h"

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

} // namespace

/// Undo and redo are the same swap.
class Document::Command : public QUndoCommand {
public:
    Command(Document& document, Revision other) : m_document(document), m_other(std::move(other))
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
    void swap() { m_document.moveTo(std::exchange(m_other, m_document.m_current)); }

    Document& m_document;
    Revision m_other;
};

Document::Document() = default;
Document::~Document() = default;

QString Document::name() const
{
    return toQt((m_source.path.has_filename() ? m_source.path : m_source.path.parent_path()).filename().string());
}

const Revision& Document::original() const
{
    const Revision* revision = &m_current;
    while (revision->parent)
        revision = revision->parent.get();
    return *revision;
}

std::vector<PerformedStep> Document::allSteps() const
{
    std::vector<PerformedStep> steps;
    for (const Revision* revision = &m_current; revision->parent; revision = revision->parent.get())
        steps.insert(steps.end(), revision->steps->rbegin(), revision->steps->rend());
    std::ranges::reverse(steps);
    return steps;
}

Recipe Document::recipe() const
{
    Recipe recipe{std::string(target().name)};
    for (const Revision* revision = &m_current; revision->parent; revision = revision->parent.get())
        std::transform(revision->steps->rbegin(), revision->steps->rend(), std::back_inserter(recipe.steps),
                       std::mem_fn(&PerformedStep::step));
    std::ranges::reverse(recipe.steps);
    return recipe;
}

void Document::setActivity(const QString& activity)
{
    m_activity = activity;
    while (m_activity.isEmpty() && !m_waiting.empty()) {
        const Request next = std::move(m_waiting.front());
        m_waiting.pop_front();
        next.start();
    }
    emit activityChanged();
}

void Document::request(Work kind, std::function<void()> start)
{
    if (m_activity.isEmpty())
        start();
    else
        m_waiting.push_back({kind, std::move(start)});
}

bool Document::isBusyWith(Work kind) const
{
    return (!m_activity.isEmpty() && m_work == kind) || std::ranges::count(m_waiting, kind, &Request::kind) > 0;
}

std::string Document::dropWaiting()
{
    const bool hadSave = std::ranges::count(m_waiting, Work::Saving, &Request::kind) > 0;
    const bool hadOthers = std::ranges::count(m_waiting, Work::Checking, &Request::kind) < std::ssize(m_waiting);
    m_waiting.clear();
    // The target that was waiting to be checked for must not show beside the findings of another.
    if (diagnosis())
        m_analysisOptions = diagnosis()->analysis->options();
    if (hadSave)
        return " Nothing was saved.";
    return hadOthers ? " What was to follow it was not done either." : "";
}

void Document::abandon(std::string_view reason)
{
    const bool isWorthTelling = !m_activity.isEmpty() && m_work != Work::Checking;
    m_job.cancel();
    const std::string rest = dropWaiting();
    if (isWorthTelling || !rest.empty())
        emit stopped(
            fmt::format("\"{}\" was stopped{}, and has changed nothing.{}", m_activity.toStdString(), reason, rest));
    setActivity({});
}

void Document::stop()
{
    if (!m_activity.isEmpty() && m_work == Work::Saving)
        m_job.requestStop();
    else
        abandon("");
}

void Document::open(const Source& source, const Recipe& recipe)
{
    if (isSaving() && !m_activity.isEmpty())
        return request(Work::Reading, [=, this] { open(source, recipe); });
    const Target* chosen = &target();
    if (!m_activity.isEmpty())
        abandon(" to open a model");
    const auto read = [source, folder = m_samples,
                       options = AnalysisOptions{findTarget(recipe.target).value_or(chosen)},
                       checks = m_checkOptions](const BackgroundJob::Stop&) {
        const auto unpacked = source.isSample && !folder ? std::make_shared<const TemporaryFolder>() : folder;
        const auto located = [&](const std::filesystem::path& path) {
            return source.isSample && !path.empty() ? unpacked->path() / path : path;
        };
        if (source.isSample)
            unpackSamples(unpacked->path());
        return openModel(located(source.path), {source.options.tags, located(source.options.checkpoint)})
            .map([&](Snapshot snapshot) {
                return std::pair(withDiagnosis({}, diagnose(std::move(snapshot), options, checks)), unpacked);
            });
    };
    work(Work::Reading, "Opening " + toQt(source.path.filename().string()), read, [this, source, recipe](auto result) {
        m_source = source;
        m_samples = result.second;
        m_laterSources.clear();
        m_analysisOptions = result.first.diagnosis->analysis->options();
        m_history.clear();
        m_preview.reset();
        m_current = std::move(result.first);
        emit opened();
        if (!recipe.steps.empty())
            replay(recipe);
    });
}

void Document::useCheckpoint(const std::filesystem::path& path)
{
    if (!m_activity.isEmpty())
        return request(Work::Editing, [=, this] { useCheckpoint(path); });
    const auto read = [path, before = m_current](const BackgroundJob::Stop&) {
        return withCheckpoint(before.diagnosis->snapshot(), path).map([&](Snapshot snapshot) {
            return withDiagnosis({.steps = std::make_shared<const std::vector<PerformedStep>>(),
                                  .parent = std::make_shared<const Revision>(before)},
                                 diagnoseEdited(std::move(snapshot), *before.diagnosis));
        });
    };
    work(Work::Editing, "Opening the checkpoint", read, [this, path](Revision revision) {
        std::ranges::copy(*revision.diagnosis->snapshot().sources, std::back_inserter(m_laterSources));
        const bool wasSaved = m_history.isClean();
        m_source.options.checkpoint = std::filesystem::absolute(path);
        push(std::move(revision));
        if (wasSaved)
            m_history.setClean();
    });
}

void Document::setTarget(const Target& target)
{
    if (!diagnosis() || target.dialect == diagnosis()->snapshot().dialect)
        m_analysisOptions.target = diagnosis() ? &targetFor(diagnosis()->snapshot(), target) : &target;
    diagnoseAgain();
}

void Document::addTarget(const std::string& name, const Runtimes& runtimes)
{
    if (!m_activity.isEmpty())
        return request(Work::Reading, [=, this] { addTarget(name, runtimes); });
    work(
        Work::Reading, "Asking TensorFlow for its ops",
        [name, runtimes](const BackgroundJob::Stop& stop) {
            return addTargetFromPython(name, {runtimes.python, "", runtimes.timeLimit, &stop});
        },
        [this](const Target* added) { setTarget(*added); });
}

void Document::tryInputShape(const std::string& input, const Shape& shape)
{
    if (shape.hasRank())
        m_analysisOptions.inputShapes[input] = shape;
    else
        m_analysisOptions.inputShapes.erase(input);
    diagnoseAgain();
}

void Document::setReadsWeights(bool readsWeights)
{
    m_checkOptions.readsWeights = readsWeights;
    diagnoseAgain();
}

void Document::diagnoseAgain()
{
    if (!diagnosis() || (diagnosis()->analysis->options() == m_analysisOptions &&
                         diagnosis()->options.readsWeights == m_checkOptions.readsWeights))
        return;
    if (!m_activity.isEmpty())
        return request(Work::Checking, [this] { diagnoseAgain(); });
    work(
        Work::Checking, "Checking",
        [before = m_current, options = m_analysisOptions, checks = m_checkOptions](const BackgroundJob::Stop&) {
            return Result<Revision>(withDiagnosis(before, diagnose(before.diagnosis->snapshot(), options, checks)));
        },
        [this](Revision revision) { moveTo(std::move(revision)); });
}

void Document::moveTo(Revision revision)
{
    m_current = std::move(revision);
    m_preview.reset();
    emit changed();
    // An edit or a check that started from the state before would bring it back. Other work has its own snapshot.
    if (m_job.isRunning() && m_work == Work::Editing) {
        const AnalysisOptions chosen = m_analysisOptions;
        abandon(", since the history has moved");
        m_analysisOptions = chosen;
    } else if (m_job.isRunning() && m_work == Work::Checking) {
        m_job.cancel();
        m_waiting.push_front({Work::Checking, [this] { diagnoseAgain(); }});
        setActivity({});
    }
    diagnoseAgain();
}

void Document::push(Revision revision)
{
    m_analysisOptions.inputShapes = revision.diagnosis->analysis->options().inputShapes;
    m_history.push(new Command(*this, std::move(revision)));
}

void Document::perform(const Step& step, Mode mode)
{
    edit(toQt(titleOf(step)), [step](Pipeline& pipeline) { return pipeline.perform(step); }, mode);
}

void Document::replay(const Recipe& recipe)
{
    if (const Result<const Target*> wanted = findTarget(recipe.target))
        setTarget(**wanted);
    for (std::size_t nth = 0; nth < recipe.steps.size(); ++nth)
        edit(
            "Replaying the steps",
            [step = recipe.steps[nth], nth, count = recipe.steps.size()](Pipeline& pipeline) {
                return pipeline.replayOne(step, nth, count);
            },
            Mode::Apply);
}

void Document::edit(const QString& title, const std::function<Result<>(Pipeline&)>& edit, Mode mode)
{
    if (!m_activity.isEmpty())
        return request(Work::Editing, [=, this] { this->edit(title, edit, mode); });
    if (!diagnosis())
        return;
    work(
        Work::Editing, title,
        [edit, mode, before = m_current](const BackgroundJob::Stop& stop) {
            Pipeline pipeline(*before.diagnosis, {.stop = &stop});
            return pipeline.storeInputShapes().and_then([&] { return edit(pipeline); }).map([&] {
                return revisionAfter(before, pipeline, mode == Mode::Preview ? Removed::Drawn : Removed::Hidden);
            });
        },
        [this, mode](const Revision& revision) {
            if (revision.hasChanges() && mode == Mode::Apply) {
                push(revision);
            } else {
                m_preview = revision.hasChanges() ? std::optional(revision) : std::nullopt;
                emit changed();
            }
            emit edited(revision);
        });
}

void Document::compareWith(const std::filesystem::path& other)
{
    if (!m_activity.isEmpty())
        return request(Work::Reading, [=, this] { compareWith(other); });
    const auto compare = [other, present = diagnosis()](const BackgroundJob::Stop&) {
        return openModel(other).map([&](const Snapshot& snapshot) {
            auto comparison = std::make_shared<const Comparison>(
                makeComparison(diagnose(snapshot, {&present->analysis->target()}), present,
                               compareModels(snapshot, present->snapshot()), Removed::Drawn));
            return Revision{.diagnosis = present,
                            .comparison = comparison,
                            .summary = fmt::format("From {} to this model: {}", other.filename().string(),
                                                   summarize(comparison->marks))};
        });
    };
    work(Work::Reading, "Comparing", compare, [this](const Revision& revision) {
        if (revision.diagnosis != diagnosis())
            return;
        m_preview = revision;
        emit changed();
        emit edited(revision);
    });
}

void Document::applyPreview()
{
    if (!m_preview || !m_preview->hasChanges())
        return;
    const Revision revision = *m_preview;
    push(revision);
    emit edited(revision);
}

void Document::discardPreview()
{
    m_preview.reset();
    emit changed();
}

void Document::verify(const VerifyOptions& options, bool comparesWithOriginal)
{
    if (!m_activity.isEmpty())
        return request(Work::Reading, [=, this] { verify(options, comparesWithOriginal); });
    m_verification.reset();
    m_verifyOptions = options;
    m_verifyOptions.isForTarget = true;
    m_comparesWithOriginal = comparesWithOriginal;
    const std::shared_ptr<const Diagnosis> model = shown().diagnosis;
    const bool hasOriginal = comparesWithOriginal && model->analysis != original().diagnosis->analysis;
    const auto run = [chosen = m_verifyOptions, model,
                      first = hasOriginal ? original().diagnosis->analysis : nullptr](const BackgroundJob::Stop& stop) {
        VerifyOptions stoppable = chosen;
        stoppable.runtimes.stop = &stop;
        return verifyModel(*model->analysis, first.get(), stoppable);
    };
    work(Work::Reading, "Running the model", run, [this, model](Verification verification) {
        m_verification = std::move(verification);
        m_verified = model;
        emit verified();
    });
}

} // namespace gm
