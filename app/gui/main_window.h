#pragma once

#include "gui/document.h"
#include "gui/document_output.h"
#include "gui/settings.h"

#include <QMainWindow>

class QStackedWidget;

namespace gm {

class Announcer;
class Banner;
class Commands;
class FileActions;
class Navigator;
class Recovery;
class StatusBar;
class Workspace;

/// Puts the parts of the window together, and keeps its settings.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// Without `remembers`, it neither reads nor writes settings and recovery files.
    explicit MainWindow(bool remembers = true);
    ~MainWindow() override;

    Document& document() { return m_document; }
    DocumentOutput& output() { return m_output; }
    /// All work has finished, and all views show its result.
    bool isSettled();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void arrange();
    void connectParts();
    void restoreSettings();
    void storeSettings();
    void chooseTheme(const QString& name);
    void showOpened();
    void showState();
    void showActivity();

    Settings m_settings;
    Document m_document;
    DocumentOutput m_output{m_document};
    Banner* m_notice;
    Banner* m_banner;
    FileActions* m_files;
    Workspace* m_workspace;
    StatusBar* m_status;
    QStackedWidget* m_pages;
    std::unique_ptr<Navigator> m_navigator;
    std::unique_ptr<Announcer> m_announcer;
    std::unique_ptr<Commands> m_commands;
    std::unique_ptr<Recovery> m_recovery;
};

} // namespace gm
