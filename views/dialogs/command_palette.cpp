#include "dialogs/command_palette.h"

#include "support/widgets.h"

#include <QDialog>
#include <QHeaderView>
#include <QMenuBar>
#include <QShortcut>
#include <QTreeWidget>

namespace gm {
namespace {

struct Command {
    QString path;
    QAction* action;
};

void collect(const QWidget& menu, const QString& path, std::vector<Command>& commands)
{
    for (QAction* action : menu.actions()) {
        const QString text = path + action->text().remove('&');
        if (!action->isEnabled() || !action->isVisible() || action->isSeparator())
            continue;
        if (action->menu() != nullptr)
            collect(*action->menu(), text + " › ", commands);
        else
            commands.push_back({text, action});
    }
}

} // namespace

void runCommandPalette(QMenuBar& menus)
{
    std::vector<Command> commands;
    collect(menus, "", commands);
    QDialog dialog(menus.window());
    dialog.setWindowTitle("Commands");
    dialog.resize(560, 380);
    QLineEdit* field = makeField("command", "Type a command");
    auto* list = new QTreeWidget;
    list->setAccessibleName("Commands");
    list->setColumnCount(2);
    list->setHeaderHidden(true);
    list->setRootIsDecorated(false);
    list->setFocusPolicy(Qt::NoFocus);
    list->header()->setStretchLastSection(false);
    list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    dialog.setLayout(makeColumn({field, list}));
    const auto filter = [&](const QString& typed) {
        list->clear();
        for (const Command& command : commands) {
            const auto isMentioned = [&](const QString& word) {
                return command.path.contains(word, Qt::CaseInsensitive);
            };
            if (std::ranges::all_of(typed.split(' '), isMentioned))
                (new QTreeWidgetItem(list,
                                     {command.path, command.action->shortcut().toString(QKeySequence::NativeText)}))
                    ->setData(0, Qt::UserRole, QVariant::fromValue(command.action));
        }
        list->setCurrentItem(list->topLevelItem(0));
    };
    filter("");
    for (const int step : {-1, 1}) {
        QObject::connect(new QShortcut(step < 0 ? Qt::Key_Up : Qt::Key_Down, field), &QShortcut::activated, list,
                         [list, step] {
                             if (QTreeWidgetItem* next = list->topLevelItem(list->currentIndex().row() + step))
                                 list->setCurrentItem(next);
                         });
    }
    QObject::connect(field, &QLineEdit::textChanged, list, filter);
    QObject::connect(field, &QLineEdit::returnPressed, &dialog, &QDialog::accept);
    QObject::connect(list, &QTreeWidget::itemClicked, &dialog, &QDialog::accept);
    if (dialog.exec() == QDialog::Accepted && list->currentItem() != nullptr)
        list->currentItem()->data(0, Qt::UserRole).value<QAction*>()->trigger();
}

} // namespace gm
