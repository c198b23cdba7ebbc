#include "gui/page_parts.h"

#include "analysis/loading.h"
#include "canvas/canvas.h"
#include "gui/canvas_stage.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QComboBox>
#include <QStandardItemModel>
#include <QToolBar>
#include <QToolButton>

namespace gm {
namespace {

/// Those that do not read the model are disabled.
void listTargets(QComboBox& box, const Document& document)
{
    const auto add = [&](const std::string& title, const std::string& name, const std::string& tip, bool isEnabled) {
        box.addItem(toQt(title), QString::fromStdString(name));
        QStandardItem* item = qobject_cast<QStandardItemModel*>(box.model())->item(box.count() - 1);
        item->setToolTip(tip.empty() ? "" : asToolTip(toQt(tip)));
        item->setEnabled(isEnabled);
    };
    box.clear();
    const TargetRegistry& targets = document.library()->targets();
    for (const TargetPtr& target : targets.all())
        add(target->title, target->name, target->caveat,
            !document.diagnosis() || target->reads(document.diagnosis()->snapshot().dialect));
    for (const std::string& problem : targets.problems())
        add("(cannot be read)", "", problem, false);
}

QComboBox* makeTargetBox(Document& document)
{
    auto* box = named(new QComboBox, "target", "Target");
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    const auto showChosen = [box, &document] {
        box->setCurrentIndex(box->findData(QString::fromStdString(document.target().name)));
    };
    const auto list = [box, &document, showChosen] {
        listTargets(*box, document);
        showChosen();
    };
    list();
    QObject::connect(&document, &Document::opened, box, list);
    QObject::connect(&document, &Document::libraryChanged, box, list);
    QObject::connect(&document, &Document::changed, box, showChosen);
    QObject::connect(&document.queue(), &WorkQueue::activityChanged, box, showChosen);
    QObject::connect(box, &QComboBox::activated, box,
                     [box, &document](int row) { document.setTarget(box->itemData(row).toString().toStdString()); });
    return box;
}

QToolButton* makeViewButton(Canvas& canvas, View view, const QString& title, const QString& tip)
{
    auto* button = named(new QToolButton, "view" + title);
    button->setText(title);
    button->setToolTip(tip);
    button->setCheckable(true);
    const auto showState = [button, &canvas, view] { button->setChecked(canvas.view() == view); };
    showState();
    QObject::connect(&canvas, &Canvas::pictureChanged, button, showState);
    QObject::connect(button, &QToolButton::clicked, button, [&canvas, view, showState] {
        canvas.setView(view);
        showState();
    });
    return button;
}

/// Chooses between Network and Ops, and among the signatures of a model that has several.
QWidget* makeViewSwitch(CanvasStage& stage)
{
    Canvas& canvas = stage.canvas();
    auto* signatures = named(new QComboBox, "signature", "Signature");
    signatures->setToolTip("The signature that the network starts from");
    signatures->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    signatures->setMaximumWidth(200);
    QBoxLayout* row =
        makeRow({makeViewButton(canvas, View::Network, "Network", "The layers from input to output (F4)"),
                 makeViewButton(canvas, View::Ops, "Ops", "Every node, as it is in the file (F4)"), signatures},
                0);
    row->setSpacing(0);
    row->insertSpacing(2, 8);
    QWidget* whole = widgetOf(row);
    whole->setStyleSheet("QToolButton:checked { background: palette(highlight); color: palette(highlighted-text); "
                         "border: 1px solid palette(dark); border-radius: 2px; padding: 2px }");
    const auto showState = [whole, signatures, &canvas] {
        whole->setEnabled(canvas.diagnosis() != nullptr);
        signatures->clear();
        if (const std::shared_ptr<const Network>& network = canvas.picture().network) {
            for (const std::string& name : callableSignatures(network->analysis->snapshot()))
                signatures->addItem(toQt(name), QByteArray::fromStdString(name));
            signatures->setCurrentIndex(signatures->findData(QByteArray::fromStdString(network->signature)));
        }
        signatures->setVisible(signatures->count() > 1);
    };
    showState();
    QObject::connect(&canvas, &Canvas::pictureChanged, whole, showState);
    QObject::connect(signatures, &QComboBox::activated, whole, [signatures, &stage](int index) {
        stage.chooseSignature(signatures->itemData(index).toByteArray().toStdString());
    });
    return whole;
}

} // namespace

void addTools(ModelPage& page, const SharedActions& actions)
{
    constexpr int kSearchWidth = 420;
    const Views& views = page.workspace().views();
    QToolBar* bar = page.addToolBar("Tools");
    bar->setMovable(false);
    bar->toggleViewAction()->setVisible(false);
    bar->setStyleSheet("QToolBar { border: none; padding: 3px 6px 5px 6px; spacing: 8px }");
    views.search->setMaximumWidth(kSearchWidth);
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(new QLabel("Target"));
    bar->addWidget(makeTargetBox(page.document()));
    bar->addWidget(makeViewSwitch(page.workspace().stage()));
    bar->addWidget(views.search);
    bar->addAction("Fit", views.canvas, &Canvas::fit);
    bar->addWidget(gap);
    for (const auto& [action, name] : {std::pair(actions.repairAll, "repairAll"),
                                       {actions.verify, "verifyModel"},
                                       {actions.saveAs, "saveAs"},
                                       {actions.deploy, "prepareForDeployment"}}) {
        auto* button = named(new QToolButton, name);
        button->setDefaultAction(action);
        bar->addWidget(button);
        button->setAutoRaise(false);
    }
}

} // namespace gm
