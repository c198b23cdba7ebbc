#include "editors/pass_editor.h"

#include "authoring/rule_drafts.h"
#include "editors/code_editor.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QInputDialog>
#include <QKeyEvent>
#include <QMenu>
#include <QSplitter>
#include <QTabWidget>

namespace gm {
namespace {

constexpr const char* kNameProperty = "passName";
constexpr const char* kSavedAsProperty = "savedAs";

/// Scripts are read on the window's thread.
constexpr ScriptLimits kBrief{.time = std::chrono::seconds(1)};

constexpr std::string_view kForGraph = R"(pass = { api = 2, summary = "List the inputs.", exactness = "lossy" }

function run(graph, parameters)
  for _, input in ipairs(graph:inputs()) do
    print(input.name, input:output(0).dtype)
  end
end
)";

constexpr std::string_view kForFinding =
    R"(pass = {{ api = 2, summary = "Repair {0}.", exactness = "lossy", checks = {{ "{0}" }} }}

-- Called for each finding. Edit the node here, as in node:set_attr("T", "float32"), or decline("why not").
function repair(graph, node, finding)
  print(node.op, node.name, finding.message)
  for position, input in ipairs(node:inputs()) do
    print("", position - 1, input.name, input.dtype)
  end
end
)";

std::string nameOf(const QWidget* editor)
{
    return editor->property(kNameProperty).toString().toStdString();
}

} // namespace

/// Find and replace, in whichever editor is current.
class FindBar : public QWidget {
public:
    explicit FindBar(std::function<QsciScintilla*()> currentEditor) : m_editor(std::move(currentEditor))
    {
        setLayout(makeRow({m_sought, makeButton("findNext", "Next", [this] { findNext(); }), m_replacement,
                           makeButton("replaceOne", "Replace", [this] { replace(); }),
                           makeButton("replaceAll", "Replace all", [this] { replaceAll(); }),
                           makeButton("closeFind", "Close", [this] { hide(); })}));
        connect(m_sought, &QLineEdit::returnPressed, this, [this] { findNext(); });
        connect(m_replacement, &QLineEdit::returnPressed, this, &FindBar::replace);
        hide();
    }

    void open()
    {
        show();
        if (m_editor()->hasSelectedText())
            m_sought->setText(m_editor()->selectedText().section('\n', 0, 0));
        m_sought->selectAll();
        m_sought->setFocus();
    }

private:
    void keyPressEvent(QKeyEvent* event) override
    {
        if (event->key() != Qt::Key_Escape)
            return QWidget::keyPressEvent(event);
        hide();
        m_editor()->setFocus();
    }

    bool findNext(bool wraps = true) { return m_editor()->findFirst(m_sought->text(), false, true, false, wraps); }

    void replace()
    {
        if (m_editor()->hasSelectedText() && m_editor()->selectedText() == m_sought->text())
            m_editor()->replaceSelectedText(m_replacement->text());
        findNext();
    }

    void replaceAll()
    {
        m_editor()->beginUndoAction();
        m_editor()->setCursorPosition(0, 0);
        while (findNext(false))
            m_editor()->replaceSelectedText(m_replacement->text());
        m_editor()->endUndoAction();
    }

    std::function<QsciScintilla*()> m_editor;
    QLineEdit* m_sought = makeField("findText", "Find");
    QLineEdit* m_replacement = makeField("replaceText", "Replace with");
};

PassEditor::PassEditor()
    : m_tabs(named(new QTabWidget, "passTabs")), m_find(new FindBar([this] { return current(); })),
      m_arguments(makeField("passArguments", "Parameters, as in name=value,other=value")),
      m_console(makeReadOnlyText(
          "passConsole", "What the pass printed",
          "Run applies the text on the left as one step, which Undo takes back. What it prints shows here.")),
      m_matches(makePlainLabel("matches")),
      m_explanation(makeReadOnlyText("ruleExplanation", "Why the rules match the selected node, or do not",
                                     "Select a node to see why the rules match it, or do not.")),
      m_pause(makePause(this, [this] { findMatches(); }))
{
    m_tabs->setDocumentMode(true);
    m_tabs->setTabsClosable(true);
    m_explanation->hide();
    auto* open = makeButton("openPass", "Open", [] {});
    open->setMenu(new QMenu(open));
    connect(open->menu(), &QMenu::aboutToShow, this, [this, open] { fillOpenMenu(*open->menu()); });

    QPushButton* tall = makeButton("tallEditor", "Full height", [] {});
    tall->setCheckable(true);
    tall->setShortcut(QKeySequence("Ctrl+M"));
    tall->setToolTip("Give the editor the height of the window (Ctrl+M)");
    connect(tall, &QPushButton::toggled, this, &PassEditor::heightToggled);
    auto* running = makeRow({makeButton("previewPass", "Preview", [this] { requestRun(EditMode::Preview); }),
                             makeButton("runPass", "Run (F5)", [this] { requestRun(EditMode::Apply); }),
                             makeButton("savePass", "Save as my pass…", [this] { save(); })});
    auto* others = makeRow({open, makeButton("findInPass", "Find", [this] { openFind(); }), tall});
    setLayout(makeColumn({makeSplitter({makeColumn({m_tabs, m_find, m_matches}), 700},
                                       {makeColumn({running, others, m_arguments, m_explanation, m_console}), 340})}));
    connect(m_tabs, &QTabWidget::tabCloseRequested, this, &PassEditor::closeTab);
    connect(m_tabs, &QTabWidget::currentChanged, this, [this] {
        setFocusProxy(m_tabs->currentWidget());
        findMatches();
    });
    openNew();
}

void PassEditor::setModel(std::shared_ptr<const Analysis> model)
{
    m_model = std::move(model);
    findMatches();
}

void PassEditor::setSelectedNode(NodeRef node)
{
    m_selected = node;
    findMatches();
}

void PassEditor::showEvent(QShowEvent* event)
{
    QWidget::showEvent(event);
    findMatches();
}

void PassEditor::hideEvent(QHideEvent* event)
{
    QWidget::hideEvent(event);
    m_matching.cancel();
    findChild<QPushButton*>("tallEditor")->setChecked(false);
    emit matchesChanged({});
}

void PassEditor::findMatches()
{
    if (!isVisible() || !m_model || current() == nullptr)
        return;
    m_matching.start(
        [model = m_model, source = current()->text().toStdString(),
         node = m_selected](const BackgroundJob::Stop& stop) {
            return matchesOfScript(model, source, {.time = std::chrono::seconds(5), .stop = &stop}, node);
        },
        [this](const Result<RuleMatches>& found) {
            const RuleMatches matches = found.value_or(RuleMatches());
            m_matches->setText(
                toQt(found ? " The rules match " + counted(matches.nodes.size(), "node") : found.error().message));
            m_matches->setVisible(!m_matches->text().isEmpty());
            m_explanation->setPlainText(matches.explanation.empty()
                                            ? ""
                                            : "At " + toQt(matches.askedName) + ":\n" + toQtLines(matches.explanation));
            m_explanation->setVisible(found.has_value());
            emit matchesChanged(matches.nodes);
        });
}

CodeEditor* PassEditor::current() const
{
    return dynamic_cast<CodeEditor*>(m_tabs->currentWidget());
}

void PassEditor::fillOpenMenu(QMenu& menu)
{
    menu.clear();
    menu.setStyleSheet("QMenu { menu-scrollable: 1 }");
    menu.addAction("New pass", this, [this] { openNew(); });
    for (const std::vector<Pass>& passes : {m_library->userPasses().passes, builtInPasses()}) {
        menu.addSeparator();
        for (const Pass& pass : passes)
            menu.addAction(toQt(pass.name), this, [this, name = pass.name] { showPass(name); });
    }
}

void PassEditor::addTab(const std::string& name, const std::string& source)
{
    auto* editor = new CodeEditor("Pass script", CodeEditor::Language::Lua);
    editor->setProperty(kNameProperty, toQt(name));
    editor->setText(QString::fromStdString(source));
    editor->setModified(false);
    const auto showTitle = [this, editor] {
        m_tabs->setTabText(m_tabs->indexOf(editor), toQt(nameOf(editor)) +
                                                        (findBuiltInPass(nameOf(editor)) ? " (copy)" : "") +
                                                        (editor->isModified() ? " •" : ""));
    };
    connect(editor, &CodeEditor::modificationChanged, this, showTitle);
    connect(editor, &CodeEditor::textChanged, m_pause, qOverload<>(&QTimer::start));
    connect(this, &PassEditor::passSaved, editor, showTitle);
    m_tabs->setCurrentIndex(m_tabs->addTab(editor, ""));
    showTitle();
}

void PassEditor::closeTab(int tab)
{
    m_tabs->setCurrentIndex(tab);
    if (!mayDropCurrent())
        return;
    const std::unique_ptr<QWidget> closed(current());
    if (m_tabs->count() == 1)
        openNew();
}

bool PassEditor::showPass(const std::string& name)
{
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        if (nameOf(m_tabs->widget(tab)) == name) {
            m_tabs->setCurrentIndex(tab);
            return true;
        }
    }
    const Result<Pass> pass = m_library->readPass(name, kBrief);
    if (pass)
        addTab(name, pass->source);
    else
        showOutcome(pass.error().message, false);
    return pass.has_value();
}

void PassEditor::openPass(const std::string& name, const std::optional<Rule>& rule)
{
    if (!showPass(name) || !rule)
        return;
    // Edits in the tab may have moved the rule.
    int line = rule->line;
    const Pass edited = loadPass(current()->text().toStdString(), name, kBrief).value_or(Pass());
    for (const Rule& own : edited.rules)
        line = own.isSameAs(*rule) ? own.line : line;
    current()->setCursorPosition(line - 1, 0);
    current()->setFirstVisibleLine(std::max(line - 2, 0));
}

void PassEditor::openNew(std::string_view check)
{
    addTab(check.empty() ? "my-pass" : fmt::format("my-{}", check),
           check.empty() ? std::string(kForGraph) : fmt::format(kForFinding, check));
}

void PassEditor::openFind()
{
    m_find->open();
}

bool PassEditor::mayDropCurrent()
{
    return !current()->isModified() ||
           mayDrop(this, "Unsaved pass", "The pass " + toQt(nameOf(current())) + " has not been saved.", [this] {
               save();
               return !current()->isModified();
           });
}

bool PassEditor::mayDropScripts()
{
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
        if (dynamic_cast<CodeEditor*>(m_tabs->widget(tab))->isModified()) {
            m_tabs->setCurrentIndex(tab);
            if (!mayDropCurrent())
                return false;
        }
    }
    return true;
}

void PassEditor::requestRun(EditMode mode)
{
    if (const auto call = parsePassCall(nameOf(current()) + ":" + typedIn(m_arguments)))
        emit runRequested({Step::Kind::Script, call->first, call->second, current()->text().toStdString()}, mode);
    else
        showOutcome(call.error().message, false);
}

void PassEditor::showOutcome(const std::string& text, bool isError)
{
    constexpr std::size_t kLongestShown = 100000;
    m_console->setPlainText(
        QString::fromStdString(text.size() > kLongestShown ? "…" + text.substr(text.size() - kLongestShown) : text));
    current()->markError(isError ? m_console->toPlainText() : "");
}

void PassEditor::save()
{
    const std::string old = nameOf(current());
    const std::string name = QInputDialog::getText(this, "Save as my pass", "Its name:", QLineEdit::Normal,
                                                   toQt(findBuiltInPass(old) ? "my-" + old : old))
                                 .trimmed()
                                 .toStdString();
    const bool replacesAnother = isPlainFileName(name) && current()->property(kSavedAsProperty) != toQt(name) &&
                                 QFile::exists(toQtPath(userPassPath(name)));
    if (name.empty() ||
        (replacesAnother && !confirms(this, "Save as my pass", "Replace the pass of that name?", QMessageBox::Yes)))
        return;
    if (const Result<> saved = saveUserPass(name, current()->text().toStdString()); !saved)
        return showOutcome(saved.error().message, false);
    current()->setProperty(kNameProperty, toQt(name));
    current()->setProperty(kSavedAsProperty, toQt(name));
    current()->setModified(false);
    showOutcome(fmt::format("Saved as {}. It is in the Repair menu, and \"--pass {}\" runs it.",
                            userPassPath(name).string(), name),
                false);
    emit passSaved();
}

} // namespace gm
