#include "gui/document.h"

#include "base/containers.h"
#include "base/system.h"
#include "deploy/verify/runtime_search.h"
#include "formats/origin.h"
#include "gui/samples.h"
#include "script/library.h"
#include "support/qt_text.h"

namespace gm {
namespace {

using Work = WorkQueue::Kind;

std::shared_ptr<const Library> readLibrary()
{
    return std::make_shared<const Library>(configurationFolder());
}

} // namespace

Document::Document() : m_library(readLibrary())
{
    connect(&m_history, &History::moved, this, &Document::followHistory);
    // The target that was waiting to be checked for must not show beside the findings of another.
    connect(&m_queue, &WorkQueue::waitingDropped, this, [this] {
        if (diagnosis())
            m_analysisOptions = diagnosis()->analysis->options();
    });
}

const std::shared_ptr<const Diagnosis>& Document::drawnDiagnosis() const
{
    return m_preview && m_preview->comparison->shown ? m_preview->comparison->shown : shown().diagnosis;
}

const Verification* Document::verificationOf(const Revision& revision) const
{
    return m_verification && m_verified == revision.diagnosis ? &*m_verification : nullptr;
}

KnownRuns Document::knownRuns() const
{
    const RunsOfState* known = findIf(m_runs, [&](const RunsOfState& runs) { return runs.areOf(current()); });
    return known != nullptr ? known->runs : KnownRuns();
}

void Document::noteRun(const Revision& state, const Verification& verification)
{
    const Analysis& model = *state.diagnosis->analysis;
    const std::optional<KnownRun> run = knownRunOf(verification, model.target());
    if (!run)
        return;
    RunsOfState* known = findIf(m_runs, [&](const RunsOfState& runs) { return runs.areOf(state); });
    if (known == nullptr)
        known = &m_runs.emplace_back(RunsOfState{state.steps, model.options().inputShapes});
    known->runs[model.target().name] = *run;
    emit runNoted();
}

QString Document::name() const
{
    return toQt((m_source.path.has_filename() ? m_source.path : m_source.path.parent_path()).filename().string());
}

void Document::open(const Source& source, const Recipe& recipe)
{
    if (m_queue.isRunning(Work::Saving))
        return m_queue.enqueue(Work::Reading, [=, this] { open(source, recipe); });
    const TargetPtr chosen = m_library->targets().find(recipe.target).value_or(m_analysisOptions.target);
    if (!m_queue.isIdle())
        m_queue.abandon(" to open a model");
    const auto check = [options = AnalysisOptions{chosen}, checks = m_checkOptions,
                        library = m_library](Snapshot snapshot) {
        return withDiagnosis({}, diagnose(std::move(snapshot), options, checks, library));
    };
    readModel(source, "Opening " + toQt(source.path.filename().string()), check,
              [this, recipe](const Source& completed, Revision revision) {
                  m_source = completed;
                  m_laterSources.clear();
                  m_runs.clear();
                  m_analysisOptions = revision.diagnosis->analysis->options();
                  m_preview.reset();
                  m_history.startAt(std::move(revision));
                  emit opened();
                  if (!recipe.steps.empty())
                      replay(recipe);
              });
}

void Document::readModel(const Source& source, const QString& activity,
                         const std::function<Revision(Snapshot)>& examine,
                         const std::function<void(const Source&, Revision)>& finish)
{
    struct Outcome {
        ImportResult<Revision> revision;
        std::vector<std::string> notes;
        std::shared_ptr<const TemporaryFolder> samples;
    };
    const auto read = [source, examine, folder = m_samples,
                       report = m_queue.progressReporter()](const BackgroundJob::Stop& stop) -> Result<Outcome> {
        Outcome outcome{.samples = source.isSample && !folder ? std::make_shared<const TemporaryFolder>() : folder};
        const auto located = [&](const std::filesystem::path& path) {
            return source.isSample && !path.empty() ? outcome.samples->path() / path : path;
        };
        if (source.isSample)
            unpackSamples(outcome.samples->path());
        const Runtimes runtimes{
            .python = source.python, .remembered = rememberedRuntimes().value_or(RuntimePaths()), .stop = &stop};
        outcome.revision = importModel(located(source.path), {source.options.tags, located(source.options.checkpoint)},
                                       {source.keras, runtimes, nullptr, report})
                               .map([&](Imported imported) {
                                   outcome.notes = imported.notes;
                                   return examine(std::move(imported.snapshot));
                               });
        return outcome;
    };
    m_queue.run(Work::Reading, activity, read, [=, this](Outcome outcome) {
        m_samples = outcome.samples;
        if (outcome.revision) {
            finish(source, *std::move(outcome.revision));
            if (!outcome.notes.empty())
                emit importNoted(outcome.notes);
            return;
        }
        const ImportRefusal& refusal = outcome.revision.error();
        if (refusal.need == ImportRefusal::Need::Nothing)
            return m_queue.giveUp(refusal.message);
        if (Source completed = source; m_importHelper && m_importHelper(refusal, completed))
            return readModel(completed, activity, examine, finish);
        m_queue.giveUp(refusal.message + ". It was not opened.");
    });
}

void Document::useCheckpoint(const std::filesystem::path& path)
{
    if (!m_queue.isIdle())
        return m_queue.enqueue(Work::Editing, [=, this] { useCheckpoint(path); });
    const auto read = [path, before = current()](const BackgroundJob::Stop&) {
        return withCheckpoint(before.diagnosis->snapshot(), path).map([&](Snapshot snapshot) {
            return withDiagnosis({.steps = std::make_shared<const std::vector<PerformedStep>>()},
                                 diagnoseEdited(std::move(snapshot), *before.diagnosis));
        });
    };
    m_queue.run(Work::Editing, "Opening the checkpoint", read, [this, path](Revision revision) {
        std::ranges::copy(*revision.diagnosis->snapshot().sources, std::back_inserter(m_laterSources));
        const bool wasSaved = m_history.isClean();
        m_source.options.checkpoint = std::filesystem::absolute(path);
        append(std::move(revision));
        if (wasSaved)
            m_history.setClean();
    });
}

void Document::setTarget(const TargetPtr& target)
{
    if (!diagnosis() || target->reads(diagnosis()->snapshot().dialect))
        m_analysisOptions.target = diagnosis() ? targetFor(diagnosis()->snapshot(), target) : target;
    diagnoseAgain();
}

bool Document::setTarget(const std::string& name)
{
    return m_library->targets().find(name).map([this](const TargetPtr& found) { setTarget(found); }).has_value();
}

void Document::addTarget(const std::string& name, const Runtimes& runtimes)
{
    if (!m_queue.isIdle())
        return m_queue.enqueue(Work::Reading, [=, this] { addTarget(name, runtimes); });
    const auto add = [name, runtimes = runtimes, library = m_library](const BackgroundJob::Stop& stop) mutable {
        runtimes.stop = &stop;
        return addTargetFromPython(library->targets(), name, runtimes);
    };
    m_queue.run(Work::Reading, "Asking TensorFlow for its ops", add, [this](const TargetPtr& added) {
        if (!diagnosis() || added->reads(diagnosis()->snapshot().dialect))
            m_analysisOptions.target = added;
        reloadLibrary();
    });
}

void Document::reloadLibrary()
{
    m_library = readLibrary();
    setTarget(m_library->targets().find(target().name).value_or(m_analysisOptions.target));
    emit libraryChanged();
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
    if (!diagnosis() || (diagnosis()->analysis->options() == m_analysisOptions && diagnosis()->library == m_library &&
                         diagnosis()->options.readsWeights == m_checkOptions.readsWeights))
        return;
    if (!m_queue.isIdle())
        return m_queue.enqueue(Work::Checking, [this] { diagnoseAgain(); });
    const auto check = [before = current(), options = m_analysisOptions, checks = m_checkOptions,
                        library = m_library](const BackgroundJob::Stop&) -> Result<Revision> {
        return withDiagnosis(before, diagnose(before.diagnosis->snapshot(), options, checks, library));
    };
    m_queue.run(Work::Checking, "Checking", check,
                [this](Revision revision) { m_history.replaceCurrent(std::move(revision)); });
}

void Document::followHistory()
{
    m_preview.reset();
    emit changed();
    // An edit or a check that started from the state before would bring it back. Other work has its own snapshot.
    if (m_queue.isRunning(Work::Editing)) {
        const AnalysisOptions chosen = m_analysisOptions;
        m_queue.abandon(", since the history has moved");
        m_analysisOptions = chosen;
    } else if (m_queue.isRunning(Work::Checking)) {
        m_queue.restart([this] { diagnoseAgain(); });
    }
    diagnoseAgain();
}

void Document::append(Revision revision)
{
    m_analysisOptions.inputShapes = revision.diagnosis->analysis->options().inputShapes;
    m_history.append(std::move(revision));
}

void Document::perform(const Step& step, EditMode mode)
{
    edit(toQt(titleOf(step)), [step](Pipeline& pipeline) { return pipeline.perform(step); }, mode);
}

void Document::replay(const Recipe& recipe)
{
    setTarget(recipe.target);
    for (std::size_t nth = 0; nth < recipe.steps.size(); ++nth)
        edit("Replaying the steps", [step = recipe.steps[nth], nth, count = recipe.steps.size()](Pipeline& pipeline) {
            return pipeline.replayOne(step, nth, count);
        });
}

void Document::edit(const QString& title, const std::function<Result<>(Pipeline&)>& edit, EditMode mode)
{
    if (!m_queue.isIdle())
        return m_queue.enqueue(Work::Editing, [=, this] { this->edit(title, edit, mode); });
    if (!diagnosis())
        return;
    m_queue.run(
        Work::Editing, title,
        [edit, mode, before = current()](const BackgroundJob::Stop& stop) {
            Pipeline pipeline(before.diagnosis, {.stop = &stop});
            return pipeline.storeInputShapes().and_then([&] { return edit(pipeline); }).map([&] {
                return revisionAfter(before, pipeline, mode == EditMode::Preview ? Removed::Drawn : Removed::Hidden);
            });
        },
        [this, mode](const Revision& revision) {
            if (revision.hasChanges() && mode == EditMode::Apply) {
                append(revision);
            } else {
                m_preview = revision.hasChanges() ? std::optional(revision) : std::nullopt;
                emit changed();
            }
            emit edited(revision);
        });
}

void Document::adoptPreparation(const std::function<Revision()>& make)
{
    if (!m_queue.isIdle())
        return m_queue.enqueue(Work::Editing, [=, this] { adoptPreparation(make); });
    const auto work = [make](const BackgroundJob::Stop&) -> Result<Revision> { return make(); };
    m_queue.run(Work::Editing, "Preparing", work, [this](Revision revision) {
        m_analysisOptions = revision.diagnosis->analysis->options();
        append(std::move(revision));
    });
}

void Document::compareWith(const std::filesystem::path& other)
{
    if (!m_queue.isIdle())
        return m_queue.enqueue(Work::Reading, [=, this] { compareWith(other); });
    const auto compare = [other, present = diagnosis(), groups = current().groups](const Snapshot& snapshot) {
        const auto earlier = std::make_shared<const Diagnosis>(
            diagnose(snapshot, {present->analysis->options().target}, {}, present->library));
        auto comparison = std::make_shared<const Comparison>(
            makeComparison(groupByCause(earlier->findings), *groups, *present,
                           compareModels(snapshot, present->snapshot()), Removed::Hidden));
        return Revision{.diagnosis = present,
                        .comparison = comparison,
                        .summary = fmt::format("From {} to this model: {}", other.filename().string(),
                                               summarize(comparison->marks)),
                        .comparedWith = earlier,
                        .comparedName = other.filename().string()};
    };
    readModel({.path = other, .python = m_source.python}, "Comparing", compare,
              [this](const Source&, const Revision& revision) {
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
    append(revision);
    emit edited(revision);
}

void Document::discardPreview()
{
    m_preview.reset();
    emit changed();
}

void Document::verify(const VerifyRequest& request)
{
    if (!m_queue.isIdle())
        return m_queue.enqueue(Work::Reading, [=, this] { verify(request); });
    m_verification.reset();
    const Result<std::map<std::string, std::string>> remembered = rememberedRuntimes();
    if (!remembered)
        return emit m_queue.failed(remembered.error().message);
    m_verifyRequest = request;
    m_verifyRequest.options.runtimes.remembered = *remembered;
    m_verifyRequest.options.isForTarget = true;
    m_verifyRequest.options.library = m_library;
    m_verifyRequest.options.steps = m_history.steps();
    if (preview() != nullptr && preview()->steps)
        gm::append(m_verifyRequest.options.steps, *preview()->steps);
    const std::shared_ptr<const Diagnosis> model = shown().diagnosis;
    const std::shared_ptr<const Analysis>& original = m_history.original().diagnosis->analysis;
    const bool hasOriginal = request.comparesWithOriginal && model->analysis != original;
    const auto run = [options = m_verifyRequest.options, model,
                      first = hasOriginal ? original : nullptr](const BackgroundJob::Stop& stop) mutable {
        options.runtimes.stop = &stop;
        options.runtimes.search = std::make_shared<RuntimeSearch>(model->snapshot().origin->userPath());
        Result<Verification> verification = verifyModel(*model->analysis, first.get(), options);
        if (verification)
            rememberRun(*model, *verification, options);
        return verification;
    };
    m_queue.run(Work::Reading, "Running the model", run, [this, state = shown()](Verification verification) {
        m_verification = std::move(verification);
        // With those that were found, for what goes on from this run.
        RuntimePaths& known = m_verifyRequest.options.runtimes.remembered;
        known = rememberedRuntimes().value_or(known);
        m_verified = state.diagnosis;
        emit verified();
        noteRun(state, *m_verification);
    });
}

} // namespace gm
