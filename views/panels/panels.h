#pragma once

// The panels that need nothing but the hub and the canvas.

#include "support/view_hub.h"

#include <QLineEdit>

namespace gm {

class Canvas;

QWidget* makeChangesPanel(ViewHub& hub);
QWidget* makeCheckpointPanel(ViewHub& hub);
QWidget* makeErrorPanel(ViewHub& hub);
QWidget* makeOutline(ViewHub& hub, const Canvas& canvas);
QLineEdit* makeSearchBox(ViewHub& hub, Canvas& canvas);

} // namespace gm
