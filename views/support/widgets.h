#pragma once

// The few kinds of widget that every panel makes. `name` is the object's, by which tests find it.

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTextBrowser>
#include <QTimer>

#include <filesystem>
#include <functional>

class QCompleter;
class QScrollArea;
class QSplitter;

namespace gm {

/// `spoken` is what a screen reader says.
template <typename Widget>
Widget* named(Widget* widget, const QString& name, const QString& spoken = {})
{
    widget->setObjectName(name);
    widget->setAccessibleName(spoken);
    return widget;
}

QPushButton* makeButton(const QString& name, const QString& text, const std::function<void()>& action);
/// `hint` is also what a screen reader says.
QLineEdit* makeField(const QString& name, const QString& hint);
/// Without the blanks around it.
std::string typedIn(const QLineEdit* field);
std::filesystem::path pathIn(const QLineEdit* field);
/// For text that may come from a model. It wraps, and never widens its panel.
QLabel* makePlainLabel(const QString& name, const QString& text = {});
QLabel* makeRichLabel(const QString& name);
/// It follows no link by itself.
QTextBrowser* makeBrowser(const QString& name, const QString& spoken);
QPlainTextEdit* makeReadOnlyText(const QString& name, const QString& spoken, const QString& hint = {});
/// Offers all that its model holds, which is a QStringListModel.
QCompleter* makePopup(QLineEdit& field);
/// Calls `action` once it has not been started again for a while.
QTimer* makePause(QObject* owner, const std::function<void()>& action, int milliseconds = 200);
/// Without a frame, and with content as wide as the area.
void setUpScrolling(QScrollArea& area, const QString& spoken);

QWidget* widgetOf(QLayout* layout);

/// One place in a row or a column. Null stands for a stretch.
struct Cell {
    Cell(std::nullptr_t) {}
    Cell(QWidget* content, int share = 0) : widget(content), stretch(share) {}
    Cell(QLayout* content, int share = 0) : Cell(widgetOf(content), share) {}

    QWidget* widget = nullptr;
    int stretch = 0;
};

QBoxLayout* makeRow(std::initializer_list<Cell> cells, int margin = 3);
QBoxLayout* makeColumn(std::initializer_list<Cell> cells, int spacing = 4);
/// Side by side, each with its width.
QSplitter* makeSplitter(Cell left, Cell right);
/// For a field that names a file.
QLayout* withBrowseButton(QLineEdit* field);

/// Adds OK and Cancel to the dialog's layout, and shows it.
bool isAccepted(QDialog& dialog);
/// Asks about unsaved work. `save` returns whether it has been saved.
bool mayDrop(QWidget* window, const QString& title, const QString& text, const std::function<bool()>& save);
/// Asks before something is lost. Cancel is the default.
bool confirms(QWidget* window, const QString& title, const QString& text, QMessageBox::StandardButton yes);

} // namespace gm
