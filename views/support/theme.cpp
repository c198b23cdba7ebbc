#include "support/theme.h"

#include "model/op_kinds.h"
#include "network/family.h"

#include <QApplication>
#include <QPalette>

#include <array>

namespace gm {

Theme Theme::current()
{
    Theme theme{.isDark = QGuiApplication::palette().window().color().lightness() < 128};
    theme.background = theme.isDark ? 0x1b1e23 : 0xf7f8fa;
    theme.surface = theme.isDark ? 0x292d35 : 0xffffff;
    theme.text = theme.isDark ? 0xe6e9ee : 0x1f2630;
    theme.faintText = theme.isDark ? 0x9ba4b1 : 0x5b6675;
    theme.line = theme.isDark ? 0x6b7483 : 0x9aa4b2;
    theme.accent = theme.isDark ? 0x6ea8fe : 0x1f63d6;
    theme.titleFont = QGuiApplication::font();
    theme.titleFont.setPixelSize(12);
    theme.titleFont.setBold(true);
    theme.smallFont = QGuiApplication::font();
    theme.smallFont.setPixelSize(11);
    return theme;
}

QColor Theme::colorOf(Severity severity) const
{
    if (severity == Severity::Error)
        return isDark ? 0xff6b6b : 0xcf222e;
    if (severity == Severity::Warning)
        return isDark ? 0xf0b429 : 0xb26a00;
    return accent;
}

QColor Theme::colorOf(ChangeKind change) const
{
    if (change == ChangeKind::Removed)
        return colorOf(Severity::Error);
    if (change == ChangeKind::Changed)
        return isDark ? 0xe3d14a : 0x8a7400;
    return isDark ? 0x56d364 : 0x1a7f37;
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

QColor Theme::colorOfOp(std::string_view op) const
{
    if (isConstant(op) || isVariable(op) || isVariableWrite(op) || op == "ReadVariableOp")
        return isDark ? 0xb8a27a : 0x8c7a54;
    return gm::colorOf(
        isPlaceholder(op) || isOneOf(op, {"_Arg", "_Retval", "Result"}) ? Family::Endpoint : familyOf(op), isDark);
}

QColor Theme::tint(const QColor& color, double strength) const
{
    const auto mix = [&](float base, float added) { return static_cast<float>(base + ((added - base) * strength)); };
    return QColor::fromRgbF(mix(surface.redF(), color.redF()), mix(surface.greenF(), color.greenF()),
                            mix(surface.blueF(), color.blueF()));
}

} // namespace gm
