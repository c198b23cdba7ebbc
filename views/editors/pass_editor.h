#pragma once

#include "support/background_job.h"
#include "support/view_hub.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QLineEdit;
class QMenu;
class QPlainTextEdit;
class QTabWidget;

namespace gm {

class CodeEditor;
class FindBar;

/// Edits passes, a tab each. A built-in one opens as a copy.
class PassEditor : public QWidget {
    Q_OBJECT

public:
    PassEditor();

    void setLibrary(std::shared_ptr<const Library> library) { m_library = std::move(library); }
    /// With the caret on the rule, if one is given.
    void openPass(const std::string& name, const std::optional<Rule>& rule);
    /// From a template for the findings of the check, or with none for the whole graph.
    void openNew(std::string_view check = {});
    void openDraft(const std::string& source) { addTab("my-rule", source); }
    /// The model in which the rules that are typed look for their matches.
    void setModel(std::shared_ptr<const Analysis> model);
    /// The node at which they say why they match or do not.
    void setSelectedNode(NodeRef node);
    void openFind();
    void requestRun(EditMode mode);
    /// Marks the line that an error message names.
    void showOutcome(const std::string& text, bool isError);
    /// Asks about each script that has not been saved.
    bool mayDropScripts();
    bool awaitsPause() const { return m_pause->isActive(); }

signals:
    void runRequested(const gm::Step& step, gm::EditMode mode);
    /// None while the editor is out of sight.
    void matchesChanged(const std::vector<gm::NodeRef>& nodes);
    void heightToggled(bool takesAll);
    void passSaved();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void findMatches();
    bool mayDropCurrent();
    CodeEditor* current() const;
    void addTab(const std::string& name, const std::string& source);
    /// Returns whether there is a tab for it.
    bool showPass(const std::string& name);
    void closeTab(int tab);
    void fillOpenMenu(QMenu& menu);
    void save();

    std::shared_ptr<const Library> m_library;
    QTabWidget* m_tabs;
    FindBar* m_find;
    QLineEdit* m_arguments;
    QPlainTextEdit* m_console;
    QLabel* m_matches;
    QPlainTextEdit* m_explanation;
    NodeRef m_selected;
    std::shared_ptr<const Analysis> m_model;
    QTimer* m_pause;
    BackgroundJob m_matching{this};
};

} // namespace gm
