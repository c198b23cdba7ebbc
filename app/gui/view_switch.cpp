#include "gui/view_switch.h"

#include "analysis/loading.h"
#include "canvas/canvas.h"
#include "gui/canvas_stage.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QComboBox>
#include <QToolButton>

namespace gm {

ViewSwitch::ViewSwitch(CanvasStage& stage) : m_stage(stage), m_signatures(new QComboBox)
{
    m_signatures->setObjectName("signature");
    m_signatures->setAccessibleName("Signature");
    m_signatures->setToolTip("The signature that the network starts from");
    m_signatures->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_signatures->setMaximumWidth(200);
    for (const auto& [view, title, tip] : {std::tuple(View::Network, "Network", "The layers from input to output (F4)"),
                                           {View::Ops, "Ops", "Every node, as it is in the file (F4)"}}) {
        QToolButton* button = m_buttons.at(static_cast<std::size_t>(view)) = new QToolButton;
        button->setObjectName(QString("view") + title);
        button->setText(title);
        button->setToolTip(tip);
        button->setCheckable(true);
        connect(button, &QToolButton::clicked, this, [this, chosen = view] {
            m_stage.canvas().setView(chosen);
            showState();
        });
    }
    setStyleSheet("QToolButton:checked { background: palette(highlight); color: palette(highlighted-text); "
                  "border: 1px solid palette(dark); border-radius: 2px; padding: 2px }");
    QBoxLayout* row = makeRow({m_buttons[0], m_buttons[1], m_signatures});
    row->setContentsMargins(0, 0, 0, 0);
    row->setSpacing(0);
    row->insertSpacing(2, 8);
    setLayout(row);
    connect(m_signatures, &QComboBox::activated, this,
            [this](int index) { m_stage.chooseSignature(m_signatures->itemData(index).toByteArray().toStdString()); });
    connect(&stage.canvas(), &Canvas::pictureChanged, this, &ViewSwitch::showState);
    showState();
}

void ViewSwitch::showState()
{
    const Canvas& canvas = m_stage.canvas();
    setEnabled(canvas.diagnosis() != nullptr);
    for (const View view : {View::Network, View::Ops})
        m_buttons.at(static_cast<std::size_t>(view))->setChecked(canvas.view() == view);
    m_signatures->clear();
    if (const std::shared_ptr<const Network>& network = canvas.picture().network) {
        for (const std::string& name : callableSignatures(network->analysis->snapshot()))
            m_signatures->addItem(toQt(name), QByteArray::fromStdString(name));
        m_signatures->setCurrentIndex(m_signatures->findData(QByteArray::fromStdString(network->signature)));
    }
    m_signatures->setVisible(m_signatures->count() > 1);
}

} // namespace gm
