#include "support/widgets.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFileDialog>

namespace gm {
namespace {

QBoxLayout* makeBox(QBoxLayout::Direction direction, std::initializer_list<QWidget*> widgets, int margin)
{
    auto* layout = new QBoxLayout(direction);
    layout->setContentsMargins(margin, margin, margin, 0);
    layout->setSpacing(4);
    for (QWidget* widget : widgets) {
        if (widget != nullptr)
            layout->addWidget(widget);
        else
            layout->addStretch();
    }
    return layout;
}

} // namespace

QPushButton* makeButton(const QString& name, const QString& text, const std::function<void()>& action)
{
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, button, action);
    return button;
}

QLineEdit* makeField(const QString& name, const QString& hint)
{
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setPlaceholderText(hint);
    field->setAccessibleName(hint);
    return field;
}

QLabel* makePlainLabel(const char* name)
{
    auto* label = new QLabel;
    label->setObjectName(name);
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1);
    return label;
}

QBoxLayout* makeRow(std::initializer_list<QWidget*> widgets)
{
    return makeBox(QBoxLayout::LeftToRight, widgets, 3);
}

QBoxLayout* makeColumn(std::initializer_list<QWidget*> widgets)
{
    return makeBox(QBoxLayout::TopToBottom, widgets, 0);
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
    QBoxLayout* row = makeRow({field, browse});
    row->setContentsMargins(0, 0, 0, 0);
    return row;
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
    QMessageBox box(QMessageBox::Warning, title, text, QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel,
                    window);
    box.setTextFormat(Qt::PlainText);
    box.setDefaultButton(QMessageBox::Save);
    const int answer = box.exec();
    return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

bool confirms(QWidget* window, const QString& title, const QString& text, QMessageBox::StandardButton yes)
{
    QMessageBox box(QMessageBox::Warning, title, text, yes | QMessageBox::Cancel, window);
    box.setTextFormat(Qt::PlainText);
    box.setDefaultButton(QMessageBox::Cancel);
    return box.exec() == yes;
}

} // namespace gm
