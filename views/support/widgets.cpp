#include "support/widgets.h"

#include "support/qt_text.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QScrollArea>
#include <QSplitter>
#include <QStringListModel>

namespace gm {
namespace {

QBoxLayout* makeBox(QBoxLayout::Direction direction, std::initializer_list<Cell> cells, int margin, int spacing)
{
    auto* layout = new QBoxLayout(direction);
    layout->setContentsMargins(margin, margin, margin, 0);
    layout->setSpacing(spacing);
    for (const Cell& cell : cells) {
        if (cell.widget != nullptr)
            layout->addWidget(cell.widget, cell.stretch);
        else
            layout->addStretch();
    }
    return layout;
}

int ask(QWidget* window, const QString& title, const QString& text, QMessageBox::StandardButtons buttons,
        QMessageBox::StandardButton usual)
{
    QMessageBox box(QMessageBox::Warning, title, text, buttons | QMessageBox::Cancel, window);
    box.setTextFormat(Qt::PlainText);
    box.setDefaultButton(usual);
    return box.exec();
}

} // namespace

QPushButton* makeButton(const QString& name, const QString& text, const std::function<void()>& action)
{
    auto* button = named(new QPushButton(text), name);
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, button, action);
    return button;
}

QLineEdit* makeField(const QString& name, const QString& hint)
{
    auto* field = named(new QLineEdit, name, hint);
    field->setPlaceholderText(hint);
    return field;
}

std::string typedIn(const QLineEdit* field)
{
    return field->text().trimmed().toStdString();
}

std::filesystem::path pathIn(const QLineEdit* field)
{
    return toPath(field->text().trimmed());
}

QLabel* makeRichLabel(const QString& name)
{
    auto* label = named(new QLabel, name);
    label->setTextFormat(Qt::RichText);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    return label;
}

QLabel* makePlainLabel(const QString& name, const QString& text)
{
    QLabel* label = makeRichLabel(name);
    label->setTextFormat(Qt::PlainText);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setText(text);
    return label;
}

QTextBrowser* makeBrowser(const QString& name, const QString& spoken)
{
    auto* browser = named(new QTextBrowser, name, spoken);
    browser->setOpenLinks(false);
    browser->document()->setDefaultStyleSheet("p { margin: 0 0 6px 0 }");
    return browser;
}

QPlainTextEdit* makeReadOnlyText(const QString& name, const QString& spoken, const QString& hint)
{
    auto* text = named(new QPlainTextEdit, name, spoken);
    text->setReadOnly(true);
    text->setPlaceholderText(hint);
    return text;
}

QCompleter* makePopup(QLineEdit& field)
{
    auto* popup = new QCompleter(new QStringListModel(&field), &field);
    popup->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    popup->setWidget(&field);
    popup->popup()->setTextElideMode(Qt::ElideLeft);
    return popup;
}

QTimer* makePause(QObject* owner, const std::function<void()>& action, int milliseconds)
{
    auto* pause = new QTimer(owner);
    pause->setSingleShot(true);
    pause->setInterval(milliseconds);
    pause->callOnTimeout(owner, action);
    return pause;
}

void setUpScrolling(QScrollArea& area, const QString& spoken)
{
    area.setAccessibleName(spoken);
    area.setWidgetResizable(true);
    area.setFrameShape(QFrame::NoFrame);
}

QBoxLayout* makeRow(std::initializer_list<Cell> cells, int margin)
{
    return makeBox(QBoxLayout::LeftToRight, cells, margin, 4);
}

QBoxLayout* makeColumn(std::initializer_list<Cell> cells, int spacing)
{
    return makeBox(QBoxLayout::TopToBottom, cells, 0, spacing);
}

QSplitter* makeSplitter(Cell left, Cell right)
{
    auto* splitter = new QSplitter;
    splitter->addWidget(left.widget);
    splitter->addWidget(right.widget);
    splitter->setSizes({left.stretch, right.stretch});
    return splitter;
}

QWidget* widgetOf(QLayout* layout)
{
    auto* widget = new QWidget;
    widget->setLayout(layout);
    return widget;
}

QLayout* withBrowseButton(QLineEdit* field)
{
    QPushButton* browse = makeButton("", "Browse…", [field] {
        // A virtual environment's python is a link, and stops being that environment's once it is followed.
        if (const QString path = QFileDialog::getOpenFileName(field, field->accessibleName(), {}, {}, nullptr,
                                                              QFileDialog::DontResolveSymlinks);
            !path.isEmpty()) {
            field->setText(path);
            emit field->editingFinished();
        }
    });
    return makeRow({field, browse}, 0);
}

bool isAccepted(QDialog& dialog)
{
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    dialog.layout()->addWidget(buttons);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    return dialog.exec() == QDialog::Accepted;
}

bool mayDrop(QWidget* window, const QString& title, const QString& text, const std::function<bool()>& save)
{
    const int answer = ask(window, title, text, QMessageBox::Save | QMessageBox::Discard, QMessageBox::Save);
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

bool confirms(QWidget* window, const QString& title, const QString& text, QMessageBox::StandardButton yes)
{
    return ask(window, title, text, yes, QMessageBox::Cancel) == yes;
}

} // namespace gm
