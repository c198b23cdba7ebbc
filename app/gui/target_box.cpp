#include "gui/target_box.h"

#include "gui/document.h"
#include "script/library.h"
#include "support/qt_text.h"

#include <QStandardItemModel>

namespace gm {

TargetBox::TargetBox(Document& document) : m_document(document)
{
    setObjectName("target");
    setAccessibleName("Target");
    setSizeAdjustPolicy(QComboBox::AdjustToContents);
    listTargets();
    connect(&document, &Document::opened, this, &TargetBox::listTargets);
    connect(&document, &Document::libraryChanged, this, &TargetBox::listTargets);
    connect(&document, &Document::changed, this, &TargetBox::showChosen);
    connect(&document.queue(), &WorkQueue::activityChanged, this, &TargetBox::showChosen);
    connect(this, &QComboBox::activated, this, [this](int row) {
        if (const Result<TargetPtr> target =
                m_document.library()->targets().find(itemData(row).toString().toStdString()))
            m_document.setTarget(*target);
    });
}

void TargetBox::listTargets()
{
    const auto add = [this](const std::string& title, const std::string& name, const std::string& tip, bool isEnabled) {
        addItem(toQt(title), QString::fromStdString(name));
        QStandardItem* item = qobject_cast<QStandardItemModel*>(model())->item(count() - 1);
        item->setToolTip(tip.empty() ? "" : asToolTip(toQt(tip)));
        item->setEnabled(isEnabled);
    };
    clear();
    const TargetRegistry& targets = m_document.library()->targets();
    for (const TargetPtr& target : targets.all())
        add(target->title, target->name, target->caveat,
            !m_document.diagnosis() || target->reads(m_document.diagnosis()->snapshot().dialect));
    for (const std::string& problem : targets.problems())
        add("(cannot be read)", "", problem, false);
    showChosen();
}

void TargetBox::showChosen()
{
    setCurrentIndex(findData(QString::fromStdString(m_document.target().name)));
}

} // namespace gm
