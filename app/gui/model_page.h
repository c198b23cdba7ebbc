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
class Investigation;
class Navigator;
class Recovery;
class StatusBar;
class Workspace;

/// One tab of the window: a model with its views, menus and status bar, or the welcome page until one is open.
class ModelPage : public QMainWindow {
    Q_OBJECT

public:
    ModelPage(Settings& settings, QWidget* parent);
    ~ModelPage() override;

    Document& document() { return m_document; }
    DocumentOutput& output() { return m_output; }
    /// All work has finished, and all views show its result.
    bool isSettled();
    /// For the rows under Targets, which nothing else waits for.
    bool isTryingRepairs() const;

    /// From now on its unsaved steps survive a crash.
    void startRecovery(bool offersLeftovers);
    /// Puts the widget above the banners.
    void showAtTop(QWidget* tabs);
    void storeSettings();
    /// For when the colours are others.
    void refresh();
    /// Asks if something would be lost.
    bool mayClose();

signals:
    void openRequested(const gm::Source& source, const gm::Recipe& recipe);
    void closeRequested();
    void themeChosen(const QString& name);

private:
    void arrange();
    void connectParts();
    void restoreSettings();
    void prepareForDeployment();
    void showOpened();
    void showState();
    void showActivity();

    Settings& m_settings;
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
    std::unique_ptr<Investigation> m_investigation;
    std::unique_ptr<Recovery> m_recovery;
};

} // namespace gm
