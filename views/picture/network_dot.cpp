#include "picture/network_dot.h"

#include <fmt/core.h>

#include <cmath>

namespace gm {
namespace {

using Form = PictureBox::Form;

constexpr double kPointsPerInch = 72;
constexpr std::uint32_t kText = 0x1f2630;
constexpr std::uint32_t kFaintText = 0x5b6675;
constexpr std::uint32_t kLine = 0x8791a0;

std::uint32_t colorOf(Severity severity)
{
    return severity == Severity::Error ? 0xcf222e : 0xb26a00;
}

/// The colour, faint enough to put text on.
std::uint32_t tint(std::uint32_t color, double strength)
{
    std::uint32_t mixed = 0;
    for (const unsigned shift : {0U, 8U, 16U})
        mixed |= static_cast<std::uint32_t>(std::lround(255 + ((((color >> shift) & 255U) - 255.0) * strength)))
                 << shift;
    return mixed;
}

/// For a label of the HTML kind, in which Graphviz also reads backslashes.
std::string styled(std::string_view text, std::uint32_t color, bool isTitle = false)
{
    std::string html;
    for (const char symbol : text)
        html += std::string_view("<>&\"[]").find(symbol) != std::string_view::npos
                    ? fmt::format("&#{};", static_cast<int>(symbol))
                    : std::string(symbol == '\\' ? 2 : 1, symbol);
    // An empty element is an error to Graphviz.
    html = html.empty() ? " " : html;
    return fmt::format(R"(<FONT COLOR="#{:06x}" POINT-SIZE="{}">{}</FONT>)", color, isTitle ? 11 : 10,
                       isTitle ? "<B>" + html + "</B>" : html);
}

std::string line(const std::string& content, double width, std::string_view fill = {})
{
    return fmt::format(R"(<TR><TD ALIGN="LEFT" WIDTH="{:.0f}" HEIGHT="{:.0f}"{}>{}</TD></TR>)", width, kLineHeight,
                       fill, content);
}

/// Graphviz has y upwards.
std::string spotText(Spot spot)
{
    return fmt::format("{:.1f},{:.1f}", spot.x, -spot.y);
}

std::string boxText(const Network& network, const PictureBox& box, std::size_t number)
{
    const bool isFaulty = box.faults.count > 0;
    const std::uint32_t color = isFaulty ? colorOf(box.faults.severity) : colorOf(network[box.box].family, false);
    const double inner = box.size.width - ((box.form == Form::Round ? 4 : 2) * kBoxPadding);
    const std::string badge = isFaulty ? styled(fmt::format(" ✖ {}", box.faults.count), color, true) : "";
    std::string lines;
    if (box.form != Form::Stub)
        lines += line(styled(box.title, kText, true) + badge + styled("  " + box.details, kText), inner);
    if (box.form != Form::Open)
        lines += line(styled(box.subtitle, kFaintText), inner);
    for (const NetworkBox::Row& row : box.rows)
        lines += line(styled(row.text, row.isStacked ? kText : kFaintText), inner,
                      fmt::format(R"( BGCOLOR="#{:06x}")", row.isStacked ? tint(color, 0.3) : 0xffffff));
    return fmt::format(
        "b{} [pos=\"{}\" width={:.3f} height={:.3f} color=\"#{:06x}\" fillcolor=\"#{:06x}{}\" penwidth={} labelloc={} "
        "label=<<TABLE BORDER=\"0\" CELLSPACING=\"0\" CELLPADDING=\"0\">{}</TABLE>>]\n",
        number, spotText({box.corner.x + (box.size.width / 2), box.corner.y + (box.size.height / 2)}),
        box.size.width / kPointsPerInch, box.size.height / kPointsPerInch, color,
        box.form == Form::Open ? color : tint(color, box.form == Form::Stub ? 0.05 : 0.13),
        box.form == Form::Open ? "0a" : "", isFaulty ? 2 : 1, box.form == Form::Open ? "t" : "c", lines);
}

std::string wireText(const PictureWire& wire)
{
    constexpr double kArrowLength = 7;
    std::vector<Spot> points = wire.points;
    std::string text = "e," + spotText(points.back());
    points.back().y -= points.back().y >= points[points.size() - 2].y ? kArrowLength : -kArrowLength;
    for (const Spot& point : points)
        text += " " + spotText(point);
    const std::uint32_t color = wire.fault.empty() ? kLine : colorOf(wire.severity);
    text = fmt::format("b{} -> b{} [pos=\"{}\" color=\"#{:06x}\" penwidth={}", wire.from, wire.to, text, color,
                       wire.fault.empty() ? 1 : 2);
    if (wire.label.empty())
        return text + "]\n";
    const std::string label = wire.fault.empty()
                                  ? styled(wire.label, kFaintText)
                                  : styled(wire.label, color, true) + "<BR/>" + styled(wire.fault, color, true);
    return text + fmt::format(" lp=\"{}\" label=<<TABLE BORDER=\"0\" CELLSPACING=\"0\" "
                              "CELLPADDING=\"0\"><TR><TD>{}</TD></TR></TABLE>>]\n",
                              spotText({wire.labelCorner.x + (wire.labelSize.width / 2),
                                        wire.labelCorner.y + (wire.labelSize.height / 2)}),
                              label);
}

} // namespace

std::string dotOfNetwork(const Network& network, const Findings& findings, const std::set<std::string>& openKeys)
{
    const NetworkPicture picture = pictureOf(network, findings, openKeys);
    std::string text = "digraph network {\ngraph [layout=nop2 pad=0.25 outputorder=nodesfirst]\n"
                       "node [shape=box fixedsize=true margin=0 fontname=sans style=\"filled,rounded\"]\n"
                       "edge [fontname=sans arrowsize=0.7]\n";
    for (std::size_t number = 0; number < picture.boxes.size(); ++number)
        text += boxText(network, picture.boxes[number], number);
    for (const PictureWire& wire : picture.wires)
        text += wireText(wire);
    return text + "}\n";
}

} // namespace gm
