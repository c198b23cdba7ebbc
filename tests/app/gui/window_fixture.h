#pragma once

#include "support/helpers.h"

#include "canvas/canvas.h"
#include "gui/main_window.h"

#include <QApplication>
#include <QTest>

namespace gm {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr int kPatienceMilliseconds = 240'000;
#else
constexpr int kPatienceMilliseconds = 30'000;
#endif

int runProgram(const QString& name, const QStringList& arguments);

/// Drives the real window as a user does, by mouse and keys.
class Window : public testing::Test {
protected:
    using Action = std::function<void()>;
    using Answer = std::function<void(QWidget&)>;

    void SetUp() override;
    void activate();
    /// As after a restart.
    void reopenWindow();

    template <typename Widget = QWidget>
    Widget& find(const QString& name)
    {
        auto* widget = dynamic_cast<Widget*>(window->page().findChild<QWidget*>(name));
        if (widget == nullptr)
            throw std::runtime_error("no widget " + name.toStdString());
        return *widget;
    }

    void settle();
    void click(QWidget& widget);
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    static void type(const QString& text);
    /// Replaces the text of the focused field or editor.
    static void paste(const QString& text);
    /// Into a field, and then Enter.
    void enter(const QString& field, const QString& text);
    void showPage(const QString& title);

    /// Gives each dialog that `action` opens its answer, in turn.
    void withDialogs(const Action& action, const std::vector<Answer>& answers);
    static Answer file(const std::string& path);
    static Answer button(const QString& text);
    /// Then Enter.
    static Answer typed(const QString& text);
    /// Through the command palette.
    void command(const QString& words, std::vector<Answer> answers = {});
    void chooseFile(Qt::Key key, const std::string& path);
    void openSketch(std::string_view sketch);
    void replaceScript(const QString& script);
    void search(const QString& text);

    Canvas& canvas() { return find<Canvas>("canvas"); }
    const Snapshot& model() { return window->document().diagnosis()->snapshot(); }
    int errorCount() { return countOf(window->document().diagnosis()->findings, Severity::Error); }
    std::string bannerText(const char* name = "banner");
    /// Without its markup.
    std::string textOf(const char* label);

    /// A node by its name, or a scope by its path.
    const Box* boxOf(const std::string& name);
    QPoint spotOf(const std::string& name);
    QPoint spotOfEdgeInto(const std::string& name, int slot = 0);
    bool isInView(const std::string& name) { return canvas().viewport()->rect().contains(spotOf(name)); }
    void clickAt(QPoint spot, Qt::KeyboardModifiers modifiers = {});
    void doubleClick(const std::string& name);
    void drag(QPoint from, QPoint to);

    /// For the window to settle.
    int patience = kPatienceMilliseconds;
    const Scratch scratch;
    const OwnConfiguration configuration;
    std::unique_ptr<MainWindow> window;
};

} // namespace gm
