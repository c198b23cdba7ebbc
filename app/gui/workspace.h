#pragma once

#include <QMainWindow>

#include <atomic>

class QTabWidget;

namespace gm {

class Canvas;
class ChangesPanel;
class CheckpointPanel;
class Document;
class ErrorPanel;
class FileActions;
class FindingsPanel;
class FoldingTabs;
class Inspector;
class Outline;
class PassEditor;
class SearchBox;
class CanvasStage;
class TargetsPanel;
class Trail;
class VerifyPanel;

struct Step;

struct Views {
    Canvas* canvas = nullptr;
    Trail* trail = nullptr;
    Outline* outline = nullptr;
    Inspector* inspector = nullptr;
    FindingsPanel* findings = nullptr;
    PassEditor* passEditor = nullptr;
    ChangesPanel* changes = nullptr;
    ErrorPanel* errors = nullptr;
    CheckpointPanel* checkpoint = nullptr;
    VerifyPanel* verification = nullptr;
    SearchBox* search = nullptr;
    TargetsPanel* targets = nullptr;
};

/// Arranges the views of an open model, shows the document in them, and hands their edits to it.
class Workspace : public QMainWindow {
public:
    /// In a narrow window, the outline and the inspector share one side.
    Workspace(Document& document, FileActions& files, int windowWidth);

    const Views& views() const { return m_views; }
    CanvasStage& stage() const { return *m_stage; }
    const QTabWidget& tabs() const;
    /// All views show the result of their work.
    bool isSettled() const;

    void showTab(QWidget* tab);
    void showOpened();
    void showState();

private:
    void arrange(int windowWidth);
    void showSelection() const;
    void foldIfEmpty();
    QWidget* makeHistory();
    void connectEdits();
    void connectPassEditor();
    void applyEdits(const std::vector<Step>& steps);

    Document& m_document;
    FileActions& m_files;
    CanvasStage* m_stage;
    Views m_views;
    FoldingTabs* m_tabs;
    bool m_hadFaults = false;
    /// While the form's edits are under way: the one that is being applied.
    std::shared_ptr<std::atomic<std::size_t>> m_editInHand;
};

} // namespace gm
