#include "dialogs/dialogs.h"

#include "base/containers.h"
#include "support/widgets.h"

#include <QDialog>
#include <QHeaderView>
#include <QShortcut>
#include <QTreeWidget>

namespace gm {
namespace {

void collect(const QWidget& menu, const QString& path, std::vector<Command>& commands)
{
    for (QAction* action : menu.actions()) {
        const QString text = path + action->text().remove('&');
        if (!action->isEnabled() || !action->isVisible() || action->isSeparator())
            continue;
        if (action->menu() != nullptr)
            collect(*action->menu(), text + " › ", commands);
        else
            commands.push_back(
                {text, [action] { action->trigger(); }, action->shortcut().toString(QKeySequence::NativeText)});
    }
}

} // namespace

void runCommandPalette(QMenuBar& menus, const std::function<std::vector<Command>(const QString&)>& further)
{
    std::vector<Command> commands;
    collect(menus, "", commands);
    QDialog dialog(menus.window());
    dialog.setWindowTitle("Commands");
    dialog.resize(560, 380);
    QLineEdit* field = makeField("command", "A command, a pass, a target or a node");
    auto* list = named(new QTreeWidget, "", "Commands");
    list->setColumnCount(2);
    list->setHeaderHidden(true);
    list->setRootIsDecorated(false);
    list->setFocusPolicy(Qt::NoFocus);
    list->header()->setStretchLastSection(false);
    list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    dialog.setLayout(makeColumn({field, list}));
    std::vector<Command> shown;
    const auto filter = [&](const QString& typed) {
        list->clear();
        shown = commands;
        append(shown, further(typed));
        std::erase_if(shown, [&](const Command& command) {
            return !std::ranges::all_of(typed.split(' '), [&](const QString& word) {
                return command.path.contains(word, Qt::CaseInsensitive);
            });
        });
        for (const Command& command : shown)
            list->addTopLevelItem(new QTreeWidgetItem({QString(command.path).replace('\t', "   "), command.keys}));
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
        shown[list->currentIndex().row()].run();
}

} // namespace gm
