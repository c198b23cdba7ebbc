#pragma once

#include <QObject>

class QAction;
class QMainWindow;
class QMenu;

namespace gm {

class Document;
class FileActions;
class GraphActions;
class Navigator;
class RepairMenu;
class Settings;
class Workspace;
struct Command;
struct Finding;
struct Views;

/// Gives the window its menus and its tool bar.
class Commands : public QObject {
    Q_OBJECT

public:
    Commands(QMainWindow& window, Document& document, Workspace& workspace, FileActions& files, Navigator& navigator,
             const Settings& settings);

    QAction* repairAllAction() const;
    QAction* saveAsAction() const { return m_saveAs; }

    /// Applies it once it has its parameters, and else previews it.
    void repair(const Finding& finding);

signals:
    void deploymentRequested();
    void closeRequested();
    void themeChosen(const QString& name);

private:
    void makeFileMenu();
    void makeEditMenu();
    void makeViewMenu(Navigator& navigator, const Settings& settings);
    void makeHelpMenu();
    void makeToolBar();
    void enableIfIdle();
    /// Targets, passes to edit, and the nodes whose names hold the last word.
    std::vector<Command> furtherCommands(const QString& typed, Navigator& navigator) const;

    QMainWindow& m_window;
    Document& m_document;
    Workspace& m_workspace;
    const Views& m_views;
    FileActions& m_files;
    GraphActions* m_graphActions;
    RepairMenu* m_repairMenu;
    QAction* m_saveAs = nullptr;
    QAction* m_deploy = nullptr;
    /// Those that need an open model and an idle worker.
    QList<QAction*> m_modelActions;
};

} // namespace gm
