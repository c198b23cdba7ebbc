#pragma once

#include "support/view_hub.h"

#include <QMainWindow>

#include <atomic>

class QLineEdit;
class QTabWidget;

namespace gm {

class Canvas;
class CanvasStage;
class Document;
class FileActions;
class FindingsPanel;
class FoldingTabs;
class Inspector;
class PassEditor;
class TargetsPanel;
class Trail;
class VerifyPanel;

struct Views {
    Canvas* canvas = nullptr;
    Trail* trail = nullptr;
    Inspector* inspector = nullptr;
    FindingsPanel* findings = nullptr;
    PassEditor* passEditor = nullptr;
    QWidget* changes = nullptr;
    QWidget* errors = nullptr;
    VerifyPanel* verification = nullptr;
    QLineEdit* search = nullptr;
    TargetsPanel* targets = nullptr;
};

/// Arranges the views of an open model, shows the document in them, and hands their edits to it.
class Workspace : public QMainWindow {
public:
    /// In a narrow window, the outline and the inspector share one side.
    Workspace(Document& document, FileActions& files, int windowWidth);

    ViewHub& hub() { return m_hub; }
    const Views& views() const { return m_views; }
    CanvasStage& stage() const { return *m_stage; }
    const QTabWidget& tabs() const;

    void showTab(QWidget* tab);
    void showOpened();
    void showState();

private:
    void arrange(int windowWidth);
    void foldIfEmpty();
    QWidget* makeHistory();
    void connectEdits();
    void connectPassEditor();
    void applyEdits(const std::vector<Step>& steps);

    Document& m_document;
    FileActions& m_files;
    ViewHub m_hub;
    CanvasStage* m_stage;
    Views m_views;
    FoldingTabs* m_tabs;
    bool m_hadFaults = false;
    /// While the form's edits are under way: the one that is being applied.
    std::shared_ptr<std::atomic<std::size_t>> m_editInHand;
};

} // namespace gm
