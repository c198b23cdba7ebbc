#pragma once

#include "picture/palette.h"

#include <QColor>
#include <QFont>
#include <QIcon>

class QPainter;

namespace gm {

/// Colours and fonts, light or dark as the desktop is.
struct Theme {
    static Theme current();

    QColor of(Color color) const { return isDark ? color.dark : color.light; }
    QColor colorOf(Severity severity) const { return of(gm::colorOf(severity)); }
    QColor colorOf(ChangeKind change) const { return of(gm::colorOf(change)); }
    /// The colour, faint enough to put text on.
    QColor tint(const QColor& color, double strength = 0.14) const
    {
        return tinted(surface.rgb(), color.rgb(), strength);
    }

    bool isDark = false;
    QColor background = of(kBackgroundColor);
    QColor surface = of(kSurfaceColor);
    QColor text = of(kTextColor);
    QColor faintText = of(kFaintTextColor);
    QColor line = of(kLineColor);
    QColor accent = of(kAccentColor);
    QFont titleFont;
    QFont smallFont;
};

/// "light", "dark", or anything else for the desktop's own colours.
void applyTheme(const QString& name);

/// Changes too differ by more than their colour.
QString signOf(ChangeKind change);
/// Each severity has a shape of its own, since colour alone hides faults from some users.
void paintBadge(QPainter& painter, const QRectF& rect, Severity severity, const Theme& theme);
QIcon badgeIcon(Severity severity);
QIcon applicationIcon();

} // namespace gm
