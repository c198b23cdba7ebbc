#pragma once

#include <QWidget>

class QComboBox;
class QToolButton;

namespace gm {

class CanvasStage;

/// Chooses between Network and Ops, and among the signatures of a model that has several.
class ViewSwitch : public QWidget {
public:
    explicit ViewSwitch(CanvasStage& stage);

private:
    void showState();

    CanvasStage& m_stage;
    QComboBox* m_signatures;
    std::array<QToolButton*, 2> m_buttons{};
};

} // namespace gm
