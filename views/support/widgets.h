#pragma once

// The few kinds of widget that every panel makes. `name` is the object's, by which tests find it.

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>

#include <functional>

class QDialog;

namespace gm {

QPushButton* makeButton(const QString& name, const QString& text, const std::function<void()>& action);
/// `hint` is also what a screen reader says.
QLineEdit* makeField(const QString& name, const QString& hint);
/// For text that may come from a model. It wraps, and never widens its panel.
QLabel* makePlainLabel(const char* name);

/// Null stands for a stretch.
QBoxLayout* makeRow(std::initializer_list<QWidget*> widgets);
QBoxLayout* makeColumn(std::initializer_list<QWidget*> widgets);
/// For a field that names a file.
QLayout* withBrowseButton(QLineEdit* field);
QWidget* widgetOf(QLayout* layout);

/// Adds OK and Cancel to the dialog's layout, and shows it.
bool isAccepted(QDialog& dialog);
/// Asks about unsaved work. `save` returns whether it has been saved.
bool mayDrop(QWidget* window, const QString& title, const QString& text, const std::function<bool()>& save);
/// Asks before something is lost. Cancel is the default.
bool confirms(QWidget* window, const QString& title, const QString& text, QMessageBox::StandardButton yes);

} // namespace gm
