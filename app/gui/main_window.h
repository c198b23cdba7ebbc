#pragma once

#include "gui/document.h"

#include <QMainWindow>

class QComboBox;
class QLabel;
class QStackedWidget;
class QTabWidget;

namespace gm {

class Banner;
class Canvas;
class ChangesPanel;
class ErrorPanel;
class FileActions;
class FindingsPanel;
class Inspector;
class Outline;
class PassEditor;
class SearchBox;
class StatusBar;

/// Connects the views to the document. main_window_parts.cpp builds them and the menus.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Document& document() { return m_document; }
    /// All work has finished, and all views show its result.
    bool isSettled() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* makeWelcome();
    QWidget* makeWorkspace();
    void makeFileAndEditMenus();
    void makeViewMenu();
    void makeRepairMenu();
    void makeHelpMenu();
    void makeToolBar();
    void connectViews();

    void showOpened();
    void showState();
    void showEdit(const Revision& revision);
    void showFailure(const std::string& message);
    void showActivity();
    void showTab(QWidget* tab);
    void announceState();

    void goTo(GraphId graph, NodeId node);
    void goToFinding(const Finding& finding);
    void enterCall(GraphId graph, NodeId node);
    void repairAll();
    void previewPass(const Pass& pass);
    void repairCause(const std::string& cause, Document::Mode mode);
    void runScript(const std::string& source, const std::string& name, const std::string& arguments);
    void explain(const std::string& errorText);
    void goToCause(const std::string& cause, std::string_view target);

    Document m_document;
    FileActions* m_files;
    Canvas* m_canvas;
    Banner* m_banner;
    Outline* m_outline;
    Inspector* m_inspector;
    FindingsPanel* m_findings;
    PassEditor* m_passEditor;
    ChangesPanel* m_changes;
    ErrorPanel* m_errors;
    SearchBox* m_search;
    StatusBar* m_status;
    QStackedWidget* m_pages;
    QTabWidget* m_tabs;
    QLabel* m_trail;
    QComboBox* m_targets;
    QMenu* m_tagMenu = nullptr;
    QAction* m_repairAll = nullptr;
    QAction* m_saveAs = nullptr;
    /// Those that need an open model and an idle worker.
    QList<QAction*> m_modelActions;
    std::vector<std::pair<QAction*, const Pass*>> m_passActions;
    /// A cause to go to once the model has been checked for another target.
    std::string m_awaitedCause;
    bool m_isRunningScript = false;
    BackgroundJob m_explaining;
};

} // namespace gm
