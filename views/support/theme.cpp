#include "support/theme.h"

#include <QApplication>
#include <QPalette>

namespace gm {

Theme Theme::current()
{
    Theme theme{.isDark = QGuiApplication::palette().window().color().lightness() < 128};
    theme.background = theme.of(kBackgroundColor);
    theme.surface = theme.of(kSurfaceColor);
    theme.text = theme.of(kTextColor);
    theme.faintText = theme.of(kFaintTextColor);
    theme.line = theme.of(kLineColor);
    theme.accent = theme.of(kAccentColor);
    theme.titleFont = QGuiApplication::font();
    theme.titleFont.setPixelSize(12);
    theme.titleFont.setBold(true);
    theme.smallFont = QGuiApplication::font();
    theme.smallFont.setPixelSize(11);
    return theme;
}

QString signOf(ChangeKind change)
{
    return QString("+−~").at(static_cast<int>(change));
}

void applyTheme(const QString& name)
{
    static const QPalette desktops = QApplication::palette();
    const bool isDark = name == "dark";
    QPalette palette(QColor(isDark ? 0x363b45 : 0xefefef), QColor(isDark ? 0x24282f : 0xefefef));
    for (const auto& [role, color] : {std::pair(QPalette::Base, isDark ? 0x1e2127 : 0xffffff),
                                      {QPalette::AlternateBase, isDark ? 0x292d35 : 0xf7f8fa},
                                      {QPalette::Highlight, isDark ? 0x2f6fdb : 0x1f63d6},
                                      {QPalette::HighlightedText, 0xffffff},
                                      {QPalette::Link, isDark ? 0x6ea8fe : 0x1f63d6},
                                      {QPalette::PlaceholderText, isDark ? 0x9ba4b1 : 0x6b7483}})
        palette.setColor(role, color);
    for (const QPalette::ColorRole role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
        palette.setColor(role, isDark ? 0xe6e9ee : 0x1f2630);
        palette.setColor(QPalette::Disabled, role, isDark ? 0x7b8493 : 0x9aa4b2);
    }
    QApplication::setPalette(isDark || name == "light" ? palette : desktops);
    // The style that follows a palette everywhere. Setting it also has widgets with style sheets take the new colours.
    QApplication::setStyle("Fusion");
}

} // namespace gm
