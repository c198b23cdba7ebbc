#include "app/gui/window_fixture.h"

#include "base/system.h"
#include "panels/banner.h"

#include <QAbstractButton>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>

#include <QTabBar>
#include <QTextDocumentFragment>
#include <QTimer>

#include <iostream>

namespace gm {
namespace {

void closePopup()
{
    if (QWidget* completions = QApplication::activePopupWidget())
        QTest::keyClick(completions, Qt::Key_Escape);
}

} // namespace

int runProgram(const QString& name, const QStringList& arguments)
{
    ProcessRequest request{.command = {helperProgram(name.toStdString())},
                           .timeLimit = std::chrono::milliseconds(kPatienceMilliseconds)};
    for (const QString& argument : arguments)
        request.command.push_back(argument.toStdString());
    const ProcessResult result = runProcess(request).value();
    std::cerr << result.errors;
    return result.ending == ProcessResult::Ending::Exited ? result.code : -1;
}

void Window::SetUp()
{
    reopenWindow();
}

void Window::reopenWindow()
{
    window.reset();
    window = std::make_unique<MainWindow>();
    window->show();
    window->resize(1380, 860);
    activate();
}

void Window::activate()
{
    window->activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(window.get()));
}

void Window::settle()
{
    QCoreApplication::processEvents();
    // With no window manager, nobody gives the focus back when a list of completions closes.
    if (!window->isActiveWindow() && QApplication::activeModalWidget() == nullptr &&
        QApplication::activePopupWidget() == nullptr)
        activate();
    ASSERT_TRUE(QTest::qWaitFor([&] { return window->isSettled(); }, patience));
    QCoreApplication::processEvents();
}

void Window::click(QWidget& widget)
{
    ASSERT_TRUE(widget.isVisible() && widget.isEnabled()) << widget.objectName().toStdString();
    QTest::mouseClick(&widget, Qt::LeftButton, {}, {8, widget.height() / 2});
    settle();
}

void Window::press(Qt::Key key, Qt::KeyboardModifiers modifiers)
{
    QTest::keyClick(window->windowHandle(), key, modifiers);
    settle();
}

void Window::type(const QString& text)
{
    QTest::keyClicks(QApplication::focusWidget(), text);
}

void Window::paste(const QString& text)
{
    QWidget* field = QApplication::focusWidget();
    QApplication::clipboard()->setText(text);
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_V, Qt::ControlModifier);
    closePopup();
}

void Window::enter(const QString& field, const QString& text)
{
    find(field).setFocus();
    paste(text);
    settle();
    press(Qt::Key_Return);
}

void Window::showPage(const QString& title)
{
    auto* tabs = find("inspectorPages").findChild<QTabBar*>();
    for (int tab = 0; tab < tabs->count(); ++tab) {
        if (tabs->tabText(tab) == title)
            QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(tab).center());
    }
    settle();
}

void Window::withDialogs(const Action& action, const std::vector<Answer>& answers)
{
    std::size_t next = 0;
    QTimer user;
    user.callOnTimeout([&] {
        QWidget* dialog = QApplication::activeModalWidget();
        if (dialog == nullptr || next == answers.size() || dialog->property("isAnswered").toBool())
            return;
        if (!dialog->isActiveWindow())
            return dialog->activateWindow();
        dialog->setProperty("isAnswered", true);
        // From outside this handler, which has to be free for a dialog that the answer opens.
        QTimer::singleShot(0, dialog, [dialog, &answer = answers[next++]] { answer(*dialog); });
    });
    user.start(1);
    action();
    EXPECT_EQ(next, answers.size());
    activate();
    settle();
}

Window::Answer Window::file(const std::string& path)
{
    return [path](QWidget& dialog) {
        dialog.findChild<QLineEdit*>("fileNameEdit")->setFocus();
        paste(QString::fromStdString(path));
        QTest::mouseClick(dialog.findChild<QDialogButtonBox*>()->buttons().front(), Qt::LeftButton);
    };
}

Window::Answer Window::button(const QString& text)
{
    return [text](QWidget& dialog) {
        for (QAbstractButton* candidate : dialog.findChildren<QAbstractButton*>()) {
            if (candidate->text().remove('&') == text)
                return QTest::mouseClick(candidate, Qt::LeftButton);
        }
        ADD_FAILURE() << "no button " << text.toStdString();
        dialog.close();
    };
}

Window::Answer Window::typed(const QString& text)
{
    return [text](QWidget& /*dialog*/) {
        paste(text);
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
    };
}

void Window::command(const QString& words, std::vector<Answer> answers)
{
    answers.insert(answers.begin(), typed(words));
    withDialogs([&] { press(Qt::Key_K, Qt::ControlModifier); }, answers);
}

void Window::chooseFile(Qt::Key key, const std::string& path)
{
    withDialogs([&] { press(key, Qt::ControlModifier); }, {file(path)});
}

void Window::openSketch(std::string_view sketch)
{
    chooseFile(Qt::Key_O, scratch.write("sketch.pb", sketchToBytes(sketch)));
}

void Window::replaceScript(const QString& script)
{
    press(Qt::Key_2, Qt::ControlModifier);
    paste(script);
}

void Window::search(const QString& text)
{
    enter("search", text);
}

std::string Window::bannerText(const char* name)
{
    return find(name).isVisible() ? find<Banner>(name).message().toStdString() : "";
}

std::string Window::textOf(const char* label)
{
    const QLabel& shown = find<QLabel>(label);
    return (shown.textFormat() == Qt::RichText
                ? QTextDocumentFragment::fromHtml(shown.text()).toPlainText().remove(QChar(0x200b))
                : shown.text())
        .toStdString();
}

const Box* Window::boxOf(const std::string& name)
{
    const NodeId node = canvas().diagnosis()->analysis->graph(canvas().graph()).index.find(name);
    const std::vector<Box>& boxes = canvas().picture().boxes;
    const auto found = std::ranges::find_if(boxes, [&](const Box& box) {
        return box.kind == Box::Kind::Node ? box.node == NodeRef{canvas().graph(), node} : box.scopeKey == name;
    });
    return found == boxes.end() ? nullptr : &*found;
}

QPoint Window::spotOf(const std::string& name)
{
    return boxOf(name) != nullptr ? canvas().mapFromScene(toQt(boxOf(name)->rect).topLeft() + QPointF(20, 10))
                                  : QPoint(-1, -1);
}

QPoint Window::spotOfEdgeInto(const std::string& name, int slot)
{
    for (const Wire& wire : canvas().picture().wires) {
        if (wire.edge && wire.edge->node == boxOf(name)->node.node && wire.edge->slot == slot)
            return canvas().mapFromScene(pathOf(wire).pointAtPercent(0.6));
    }
    return {-1, -1};
}

void Window::clickAt(QPoint spot, Qt::KeyboardModifiers modifiers)
{
    QTest::mouseClick(canvas().viewport(), Qt::LeftButton, modifiers, spot);
    canvas().setFocus();
    settle();
}

void Window::doubleClick(const std::string& name)
{
    ASSERT_TRUE(isInView(name)) << name;
    QTest::mouseDClick(canvas().viewport(), Qt::LeftButton, {}, spotOf(name));
    settle();
}

void Window::drag(QPoint from, QPoint to)
{
    QTest::mousePress(canvas().viewport(), Qt::LeftButton, {}, from);
    QTest::mouseMove(canvas().viewport(), to);
    QTest::mouseRelease(canvas().viewport(), Qt::LeftButton, {}, to);
    settle();
}

} // namespace gm
