#pragma once

#include "formats/format.h"
#include "gui/document.h"

#include <QFileSystemWatcher>

#include <filesystem>

class QMenu;

namespace gm {

class Banner;
class Canvas;
class DocumentOutput;
class Settings;
struct SampleModel;

/// Asks the user for files, watches the open one, and keeps unsaved edits from being lost.
class FileActions : public QObject {
    Q_OBJECT

public:
    FileActions(Document& document, DocumentOutput& output, Settings& settings, Banner& notice, QWidget* window);

    void openFile();
    void openFolder();
    void openSample(const SampleModel& sample);
    void openPath(const QString& path);
    /// With an empty path, it asks for one.
    void openCheckpoint(const QString& path);
    void compare();
    void replayRecipe();

    void saveAs();
    void saveRecipe();
    void saveCheckpoint();
    void exportPicture(const Canvas& canvas);

    /// Lists the other graphs of an open SavedModel.
    void fillTagMenu(QMenu& menu);
    void fillRecentMenu(QMenu& menu);
    /// Beside the model, with this after its name.
    QString suggestedPath(const std::string& ending) const;
    /// Asks if there are unsaved edits.
    bool mayDropEdits();

signals:
    void openRequested(const gm::Source& source, const gm::Recipe& recipe);

private:
    struct Output {
        std::filesystem::path path;
        std::optional<Format> format;
    };

    /// Its path is empty if the user cancels.
    Output askForOutput(const QString& title);
    std::filesystem::path askToOpen(const QString& title, const QString& filters);
    /// Returns once it is known whether the model has been saved.
    bool saveAndWait();
    bool isBusyWith(WorkQueue::Kind kind) const { return m_document.queue().isRunningOrWaiting(kind); }
    bool helpImport(const ImportRefusal& refusal, Source& source);
    void showNotes(const std::vector<std::string>& notes);
    void watchSource();
    void offerReload();

    Document& m_document;
    DocumentOutput& m_output;
    Settings& m_settings;
    Banner& m_notice;
    QWidget* m_window;
    QFileSystemWatcher m_watcher;
    /// The notice is about the file that is open, and goes with it.
    bool m_isNoticeOfFile = false;
};

} // namespace gm
