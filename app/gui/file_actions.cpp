#include "gui/file_actions.h"

#include "canvas/canvas.h"
#include "dialogs/import_dialogs.h"
#include "formats/model_files.h"
#include "formats/origin.h"
#include "gui/document_output.h"
#include "gui/samples.h"
#include "gui/settings.h"
#include "panels/banner.h"
#include "picture/dot.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QEventLoop>
#include <QFileDialog>
#include <QMenu>

namespace gm {
namespace fs = std::filesystem;
namespace {

constexpr const char* kModelFilters =
    "All files (*);;Keras models (*.keras *.h5 *.hdf5);;TensorFlow models (*.pb *.pbtxt *.meta *.index *tfevents*);;"
    "OpenVINO IR (*.xml);;Archives (*.zip *.tar.gz *.tgz *.tar *.tar.xz *.tar.bz2 *.tar.zst)";
constexpr const char* kRecipeFilters = "Recipes (*.json);;All files (*)";

} // namespace

FileActions::FileActions(Document& document, DocumentOutput& output, Settings& settings, Banner& notice,
                         QWidget* window)
    : QObject(window), m_document(document), m_output(output), m_settings(settings), m_notice(notice), m_window(window)
{
    connect(&document, &Document::opened, this, &FileActions::watchSource);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, &FileActions::offerReload);
    connect(&document, &Document::importNoted, this, &FileActions::showNotes);
    // Nobody is there to answer for a screenshot.
    if (settings.isKept())
        document.setImportHelper(
            [this](const ImportRefusal& refusal, Source& source) { return helpImport(refusal, source); });
}

bool FileActions::helpImport(const ImportRefusal& refusal, Source& source)
{
    if (refusal.need == ImportRefusal::Need::Consent) {
        source.keras.trustedDigest = refusal.digest;
        return askToTrust(m_window, refusal.message + ". Open it only if you trust its author.", refusal.code);
    }
    if (refusal.need == ImportRefusal::Need::CustomObjects) {
        source.keras.customObjects =
            askForMissingFile(m_window, "Custom objects",
                              refusal.message + ". Name a Python file with the code, which will be run.", "FILE.py");
        return !source.keras.customObjects.empty();
    }
    source.python =
        askForMissingFile(m_window, "A Python for Keras",
                          refusal.message + ", or name another Python here. It is remembered as your TensorFlow.",
                          "A Python that has TensorFlow");
    if (source.python.empty())
        return false;
    // One that cannot be remembered is still tried, and then says what is wrong with it.
    static_cast<void>(rememberRuntime(defaultTarget()->name, source.python));
    return true;
}

void FileActions::showNotes(const std::vector<std::string>& notes)
{
    m_isNoticeOfFile = true;
    m_notice.announce(Banner::Tone::Neutral, toQt(join(notes, " ")), {{"Close", [this] { m_notice.hide(); }}});
}

void FileActions::watchSource()
{
    if (std::exchange(m_isNoticeOfFile, false))
        m_notice.hide();
    for (const QString& path : m_watcher.files())
        m_watcher.removePath(path);
    if (m_document.source().isSample)
        return;
    const Origin& origin = *m_document.diagnosis()->snapshot().origin;
    m_settings.addRecentFile(QFileInfo(toQtPath(origin.userPath())).absoluteFilePath());
    m_watcher.addPath(toQtPath(origin.importedFrom.empty() ? origin.path : origin.importedFrom));
    if (origin.ir.weights)
        m_watcher.addPath(toQtPath(origin.ir.weightsPath));
}

void FileActions::offerReload()
{
    std::vector<Banner::Choice> choices{{"Reload", [this] {
                                             if (mayDropEdits())
                                                 m_document.open(m_document.source());
                                         }}};
    if (m_document.history().index() > 0)
        choices.push_back({"Reload and replay my steps", [this] {
                               if (!(isBusyWith(WorkQueue::Kind::Editing) || isBusyWith(WorkQueue::Kind::Saving)) ||
                                   mayDropEdits())
                                   m_document.open(m_document.source(), m_document.recipe());
                           }});
    choices.push_back({"Ignore", [this] { m_notice.hide(); }});
    m_isNoticeOfFile = true;
    m_notice.announce(Banner::Tone::Neutral, m_document.name() + " has changed on the disk.", choices);
}

bool FileActions::mayDropEdits()
{
    if (isBusyWith(WorkQueue::Kind::Saving)) {
        QMessageBox::information(m_window, "Saving", "A save is under way. Try again when it has ended.");
        return false;
    }
    if (isBusyWith(WorkQueue::Kind::Editing))
        return confirms(m_window, "A repair is running", "It will be stopped, and unsaved repairs will be lost.",
                        QMessageBox::Discard);
    return m_document.history().isClean() ||
           mayDrop(m_window, "Unsaved repairs", "The repairs of " + m_document.name() + " have not been saved.",
                   [this] { return saveAndWait(); });
}

fs::path FileActions::askToOpen(const QString& title, const QString& filters)
{
    return toPath(
        QFileDialog::getOpenFileName(m_window, title, QFileInfo(m_settings.recentFiles().value(0)).path(), filters));
}

void FileActions::openFile()
{
    openPath(toQtPath(askToOpen("Open a model", kModelFilters)));
}

void FileActions::openFolder()
{
    openPath(QFileDialog::getExistingDirectory(m_window, "Open a SavedModel"));
}

void FileActions::openSample(const SampleModel& sample)
{
    emit openRequested({sample.file, {.checkpoint = sample.checkpoint != nullptr ? sample.checkpoint : ""}, true},
                       {sample.target});
}

void FileActions::openPath(const QString& path)
{
    if (!path.isEmpty())
        emit openRequested({toPath(path)}, {});
}

void FileActions::openCheckpoint(const QString& path)
{
    if (const fs::path chosen =
            path.isEmpty() ? askToOpen("Open a checkpoint", "Checkpoints (*.index checkpoint *.ckpt*);;All files (*)")
                           : toPath(path);
        !chosen.empty())
        m_document.useCheckpoint(chosen);
}

void FileActions::compare()
{
    if (const fs::path other = askToOpen("Compare with an earlier model", kModelFilters); !other.empty())
        m_document.compareWith(other);
}

void FileActions::replayRecipe()
{
    const fs::path path = askToOpen("Replay a recipe", kRecipeFilters);
    if (path.empty())
        return;
    if (const Result<Recipe> recipe = loadRecipe(path))
        m_document.replay(*recipe);
    else
        emit m_document.queue().failed(recipe.error().message);
}

void FileActions::fillTagMenu(QMenu& menu)
{
    menu.clear();
    const Snapshot& snapshot = m_document.diagnosis()->snapshot();
    menu.setEnabled(snapshot.metadata && !snapshot.metadata->otherTagSets.empty());
    if (!snapshot.metadata)
        return;
    for (const std::vector<std::string>& tags : snapshot.metadata->otherTagSets) {
        menu.addAction(toMenuText(join(tags, ",")), this, [this, tags] {
            if (mayDropEdits())
                m_document.open({m_document.source().path, {tags}});
        });
    }
}

void FileActions::fillRecentMenu(QMenu& menu)
{
    menu.clear();
    for (const QString& path : m_settings.recentFiles())
        menu.addAction(toMenuText(path.toStdString()), this, [this, path] { openPath(path); });
    menu.setEnabled(!menu.isEmpty());
}

QString FileActions::suggestedPath(const std::string& ending) const
{
    const fs::path source = m_document.diagnosis()->snapshot().origin->userPath();
    const fs::path folder = m_document.source().isSample ? toPath(QDir::homePath()) : source.parent_path();
    return toQtPath(
        folder / ((QFileInfo(toQtPath(source)).isDir() ? source.filename().string() : stemOfModel(source)) + ending));
}

FileActions::Output FileActions::askForOutput(const QString& title)
{
    const Snapshot& snapshot = m_document.diagnosis()->snapshot();
    if (m_document.diagnosis()->hasErrors() &&
        !confirms(m_window, "Errors remain",
                  "The model still has errors, and " + toQt(m_document.target().title) + " will refuse it.",
                  QMessageBox::Save))
        return {};
    const QStringList filters =
        snapshot.dialect == Dialect::OpenVino
            ? QStringList{"OpenVINO IR (*.xml)"}
            : QStringList{"As opened, or as the extension says (*)", "Binary GraphDef (*.pb)",
                          "Text GraphDef (*.pbtxt)", "MetaGraph (*.meta)", "SavedModel folder (*)"};
    const std::vector<std::string_view> formats{"", "pb", "pbtxt", "meta", "saved-model"};
    // New variables need a format that holds their values.
    const bool isTrainable = !snapshot.variables.added.entries.empty();
    const Container container = snapshot.origin->format.container;
    const std::string extension =
        container == Container::EventFile ? ".pb" : snapshot.origin->path.extension().string();
    QString filter = isTrainable ? filters.back() : filters.front();
    const QString path = QFileDialog::getSaveFileName(
        m_window, title,
        suggestedPath("-repaired" + (isTrainable || container == Container::SavedModel ? "" : extension)),
        filters.join(";;"), &filter);
    return {toPath(path), parseFormat(formats[std::max<qsizetype>(filters.indexOf(filter), 0)])};
}

void FileActions::saveAs()
{
    const auto [path, format] = askForOutput("Save as");
    if (path.empty())
        return;
    const Origin& origin = *m_document.diagnosis()->snapshot().origin;
    std::error_code ignored;
    if (!origin.importedFrom.empty() || (!fs::equivalent(placeOf(path), origin.modelPath(), ignored) &&
                                         !fs::equivalent(placeOf(path), origin.path, ignored)))
        m_output.saveAs(path, format);
    else if (confirms(
                 m_window, "Replace the original?",
                 "This is the model that was opened. A backup of it is kept beside it, and the history starts anew.",
                 QMessageBox::Save))
        m_output.saveOverSource();
}

bool FileActions::saveAndWait()
{
    saveAs();
    QEventLoop waiting;
    connect(&m_document.queue(), &WorkQueue::activityChanged, &waiting, &QEventLoop::quit);
    while (!m_document.queue().isIdle())
        waiting.exec(QEventLoop::ExcludeUserInputEvents);
    return m_document.history().isClean();
}

void FileActions::saveRecipe()
{
    if (const QString path =
            QFileDialog::getSaveFileName(m_window, "Save the recipe", suggestedPath(".recipe.json"), kRecipeFilters);
        !path.isEmpty())
        m_output.saveRecipe(toPath(path));
}

void FileActions::saveCheckpoint()
{
    const QString path = QFileDialog::getSaveFileName(m_window, "Write a new checkpoint",
                                                      suggestedPath("-renamed.index"), "Checkpoints (*.index)");
    if (!path.isEmpty())
        m_output.saveCheckpoint(toPath(path.endsWith(".index") ? path.chopped(6) : path));
}

void FileActions::exportPicture(const Canvas& canvas)
{
    if (!canvas.picture().diagnosis)
        return;
    QString filter;
    fs::path path = toPath(QFileDialog::getSaveFileName(m_window, "Export a picture", suggestedPath(""),
                                                        "SVG (*.svg);;PNG (*.png);;Graphviz (*.dot)", &filter));
    if (path.empty())
        return;
    if (!isOneOf(path.extension().string(), {".svg", ".png", ".dot"})) {
        path += filter.right(5).chopped(1).toStdString();
        if (QFile::exists(toQtPath(path)) &&
            !confirms(m_window, "Export a picture", toQtPath(path) + " exists. Replace it?", QMessageBox::Yes))
            return;
    }
    m_output.saveText(
        path,
        [extension = path.extension(), picture = canvas.picture(), theme = canvas.theme()]() -> Result<std::string> {
            if (extension == ".dot")
                return dotOf(picture);
            return extension == ".svg" ? pictureAsSvg(picture, theme) : pictureAsPng(picture, theme);
        });
}

} // namespace gm
