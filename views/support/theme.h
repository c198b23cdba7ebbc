#pragma once

#include "checks/finding.h"
#include "diff/changes.h"

#include <QColor>
#include <QFont>

namespace gm {

/// Colours and fonts, light or dark as the desktop is.
struct Theme {
    static Theme current();

    QColor colorOf(Severity severity) const;
    QColor colorOf(ChangeKind change) const;
    /// Ops that do the same kind of work share a colour.
    QColor colorOfOp(std::string_view op) const;
    /// The colour, faint enough to put text on.
    QColor tint(const QColor& color, double strength = 0.14) const;

    bool isDark = false;
    QColor background;
    QColor surface;
    QColor text;
    QColor faintText;
    QColor line;
    QColor accent;
    QFont titleFont;
    QFont smallFont;
};

/// "light", "dark", or anything else for the desktop's own colours.
void applyTheme(const QString& name);

/// Changes too differ by more than their colour.
QString signOf(ChangeKind change);

} // namespace gm
