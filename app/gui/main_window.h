#pragma once

#include "gui/document.h"
#include "gui/settings.h"

#include <QMainWindow>

class QComboBox;
class QStackedWidget;
class QTabWidget;

namespace gm {

class Banner;
class Canvas;
class ChangesPanel;
class CheckpointPanel;
class ErrorPanel;
class FileActions;
class FindingsPanel;
class GraphActions;
class Inspector;
class Outline;
class PassEditor;
class Recovery;
class SearchBox;
class StatusBar;
class Trail;
class VerifyPanel;

/// Connects the views to the document. main_window_parts.cpp arranges them, main_window_menus.cpp has the commands,
/// and main_window_banner.cpp tells the user what has happened.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// Without `remembers`, it neither reads nor writes settings and recovery files.
    explicit MainWindow(bool remembers = true);
    ~MainWindow() override;

    Document& document() { return m_document; }
    /// All work has finished, and all views show its result.
    bool isSettled() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void arrangeWorkspace();
    QWidget* makeHistory();
    void makeToolBar();
    void restoreSettings();
    void storeSettings();

    void makeFileMenu();
    void makeEditMenu();
    void makeViewMenu();
    void makeRepairMenu();
    void makeHelpMenu();
    void listPasses();
    void listTargets();
    void chooseTheme(const QString& name);

    void connectDocument();
    void connectViews();
    void showOpened();
    void showState();
    void showEdit(const Revision& revision);
    void showFailure(const std::string& message);
    void showSaved(const Saved& saved);
    void showStopped(const std::string& message);
    void showActivity();
    void showTab(QWidget* tab);
    void announceState();
    void announcePreview(const Revision& preview);

    const std::shared_ptr<const Diagnosis>& shownDiagnosis() const;
    void jumpTo(GraphId graph, NodeId node, const std::vector<NodeId>& chain = {});
    void goTo(GraphId graph, NodeId node);
    void goToFinding(const Finding& finding);
    void goToCause(const std::string& cause, std::string_view target);
    void enterCall(GraphId graph, NodeId node);
    void previewPass(const Pass& pass);
    void repair(const Finding& finding, Document::Mode mode);
    void explain(const std::string& errorText);
    void verify();
    void addTarget();

    Settings m_settings;
    Document m_document;
    Banner* m_notice;
    Banner* m_banner;
    FileActions* m_files;
    Canvas* m_canvas;
    Trail* m_trail;
    Outline* m_outline;
    Inspector* m_inspector;
    GraphActions* m_graphActions;
    FindingsPanel* m_findings;
    PassEditor* m_passEditor;
    ChangesPanel* m_changes;
    ErrorPanel* m_errors;
    CheckpointPanel* m_checkpoint;
    VerifyPanel* m_verification;
    SearchBox* m_search;
    StatusBar* m_status;
    QStackedWidget* m_pages;
    QMainWindow* m_workspace;
    QTabWidget* m_tabs;
    QComboBox* m_targets;
    QMenu* m_tagMenu = nullptr;
    QMenu* m_recentMenu = nullptr;
    QMenu* m_repairMenu = nullptr;
    QAction* m_repairAll = nullptr;
    QAction* m_verify = nullptr;
    QAction* m_saveAs = nullptr;
    /// Those that need an open model and an idle worker.
    QList<QAction*> m_modelActions;
    QList<QAction*> m_passActions;
    /// A cause to go to once the model has been checked for another target.
    std::string m_awaitedCause;
    bool m_isRunningScript = false;
    std::unique_ptr<Recovery> m_recovery;
    BackgroundJob m_explaining;
};

} // namespace gm
