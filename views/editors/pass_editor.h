#pragma once

#include "pipeline/recipe.h"

#include <QWidget>

class QLineEdit;
class QMenu;
class QPlainTextEdit;
class QTabWidget;

namespace gm {

class CodeEditor;
class FindBar;
class Library;

/// Edits passes, a tab each. A built-in one opens as a copy.
class PassEditor : public QWidget {
    Q_OBJECT

public:
    explicit PassEditor(QWidget* parent = nullptr);

    void setLibrary(std::shared_ptr<const Library> library) { m_library = std::move(library); }
    /// With the caret on the rule, if one is given.
    void openPass(const std::string& name, const std::optional<Rule>& rule);
    /// From a template for the findings of the check, or with none for the whole graph.
    void openNew(std::string_view check = {});
    void openFind();
    void requestRun();
    /// Marks the line that an error message names.
    void showOutcome(const std::string& text, bool isError);
    bool hasUnsavedScripts() const;

signals:
    void runRequested(const gm::Step& step);
    void passSaved();

private:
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
};

} // namespace gm
