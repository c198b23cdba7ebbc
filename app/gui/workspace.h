#pragma once

#include <QMainWindow>

class QTabWidget;

namespace gm {

class Canvas;
class ChangesPanel;
class CheckpointPanel;
class Document;
class ErrorPanel;
class FileActions;
class FindingsPanel;
class Inspector;
class Outline;
class PassEditor;
class SearchBox;
class Trail;
class VerifyPanel;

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
};

/// Arranges the views of an open model, shows the document in them, and hands their edits to it.
class Workspace : public QMainWindow {
public:
    Workspace(Document& document, FileActions& files);

    const Views& views() const { return m_views; }
    const QTabWidget& tabs() const { return *m_tabs; }
    /// All views show the result of their work.
    bool isSettled() const;

    void showTab(QWidget* tab);
    void showOpened();
    void showState();

private:
    void arrange();
    QWidget* makeHistory();
    void connectEdits();

    Document& m_document;
    FileActions& m_files;
    Views m_views;
    QTabWidget* m_tabs;
};

} // namespace gm
