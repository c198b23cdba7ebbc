#pragma once

#include "support/theme.h"

#include <QIcon>

class QPainter;

namespace gm {

/// Each severity has a shape of its own, since colour alone hides faults from some users.
void paintBadge(QPainter& painter, const QRectF& rect, Severity severity, const Theme& theme);
QIcon badgeIcon(Severity severity);
QIcon applicationIcon();

} // namespace gm
