#pragma once

#include "gui/document.h"
#include "gui/document_output.h"
#include "gui/settings.h"

#include <QMainWindow>

namespace gm {

class Banner;
class FileActions;
class Workspace;

/// One tab of the window: a model with its views, menus and status bar, or the welcome page until one is open.
class ModelPage : public QMainWindow {
    Q_OBJECT

public:
    ModelPage(Settings& settings, QWidget* parent);

    Document& document() { return m_document; }
    DocumentOutput& output() { return m_output; }
    const Settings& settings() const { return m_settings; }
    /// For what concerns the files. It stands above the banner on the model's state.
    Banner& notice() const { return *m_notice; }
    FileActions& files() const { return *m_files; }
    Workspace& workspace() const { return *m_workspace; }
    /// All work has finished, and all views show its result.
    bool isSettled();
    /// For the rows under Targets, which nothing else waits for.
    bool isTryingRepairs() const;

    /// Puts the widget above the banners.
    void showAtTop(QWidget* tabs);
    void storeSettings();
    /// For when the colours are others.
    void refresh();
    /// Asks if something would be lost.
    bool mayClose();

    /// While the cut of a split is shown: the tensors that the user has moved it to.
    std::optional<std::vector<std::string>> cuts;

signals:
    void cutRequested();
    /// The cut is shown now, or no longer.
    void cutToggled();
    void openRequested(const gm::Source& source, const gm::Recipe& recipe);
    void closeRequested();
    void themeChosen(const QString& name);

private:
    Settings& m_settings;
    Document m_document;
    DocumentOutput m_output{m_document};
    Banner* m_notice;
    FileActions* m_files;
    Workspace* m_workspace;
};

} // namespace gm
