#include "picture/dot.h"

#include "base/system.h"
#include "layout/graphviz_layout.h"

#include <fmt/core.h>

#include <cmath>

namespace gm {
namespace {

constexpr double kPointsPerInch = 72;

std::uint32_t onPaper(Color color, double strength)
{
    return tinted(kSurfaceColor.light, color.light, strength);
}

/// For a label of the HTML kind, in which Graphviz also reads backslashes.
std::string styled(std::string_view text, Color color, bool isTitle = false)
{
    std::string html;
    for (const char symbol : text)
        html += std::string_view("<>&\"[]").find(symbol) != std::string_view::npos
                    ? fmt::format("&#{};", static_cast<int>(symbol))
                    : std::string(symbol == '\\' ? 2 : 1, symbol);
    // An empty element is an error to Graphviz.
    html = html.empty() ? " " : html;
    return fmt::format(R"(<FONT COLOR="#{:06x}" POINT-SIZE="{}">{}</FONT>)", color.light, isTitle ? 11 : 10,
                       isTitle ? "<B>" + html + "</B>" : html);
}

std::string tableOf(const std::string& rows)
{
    return fmt::format(R"(<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0">{}</TABLE>>)", rows);
}

/// Graphviz has y upwards.
std::string pointText(Point point)
{
    return fmt::format("{:.1f},{:.1f}", point.x, -point.y);
}

std::string placeText(const Rect& rect, double margin = 0)
{
    return fmt::format("pos=\"{}\" width={:.3f} height={:.3f}", pointText(rect.center()),
                       (rect.size.width + (2 * margin)) / kPointsPerInch,
                       (rect.size.height + (2 * margin)) / kPointsPerInch);
}

std::string linesOf(const Box& box)
{
    std::string lines;
    const auto add = [&](const std::string& content, std::string_view fill = {}) {
        lines += fmt::format(R"(<TR><TD ALIGN="LEFT" WIDTH="{:.0f}" HEIGHT="{:.0f}"{}>{}</TD></TR>)",
                             box.rect.size.width - ((box.isRound ? 4 : 2) * kBoxPadding), kLineHeight, fill, content);
    };
    // SVG drops a plain space at the start of a text.
    const std::string badge =
        box.faults.count > 0 ? styled("\u00a0✖ " + box.faults.text(), box.frameColor(), true) : "";
    if (box.kind != Box::Kind::Stub)
        add(styled(box.title, kTextColor, true) + badge + styled("\u00a0\u00a0" + box.details, kTextColor));
    if (box.kind != Box::Kind::OpenScope)
        add(styled(box.subtitle, kFaintTextColor));
    for (const Box::Row& row : box.rows) {
        const Color plain = row.isStacked ? kTextColor : kFaintTextColor;
        add(styled(row.text, row.isFaulty ? box.frameColor() : plain),
            fmt::format(R"( BGCOLOR="#{:06x}")", onPaper(box.color, row.isStacked ? 0.3 : 0)));
    }
    return lines;
}

std::string boxText(const Box& box, std::size_t position)
{
    const bool isOpen = box.kind == Box::Kind::OpenScope;
    const Color color = box.frameColor();
    const std::string fill = isOpen ? fmt::format("{:06x}0a", box.color.light)
                                    : fmt::format("{:06x}", onPaper(color, box.kind == Box::Kind::Stub ? 0.05 : 0.13));
    return fmt::format("b{} [{} color=\"#{:06x}\" fillcolor=\"#{}\" penwidth={} labelloc={} label={}]\n", position,
                       placeText(box.rect), color.light, fill, box.faults.count > 0 && !isOpen ? 2 : 1,
                       isOpen ? "t" : "c", tableOf(linesOf(box)));
}

std::string wireText(const Wire& wire)
{
    // The line ends where the arrow starts.
    std::vector<Point> points = wire.points;
    const Point tip = points.back();
    const Point before = points[points.size() - 2];
    const double share = kArrowLength / std::max(std::hypot(before.x - tip.x, before.y - tip.y), 0.1);
    points.back() = {std::lerp(tip.x, before.x, share), std::lerp(tip.y, before.y, share)};
    if (share > 1)
        points[points.size() - 2] = points.back();
    std::string route = "e," + pointText(tip);
    for (const Point& point : points)
        route += " " + pointText(point);
    const bool isFaulty = !wire.fault.empty();
    const Color color = isFaulty ? colorOf(wire.severity) : kLineColor;
    std::string text = fmt::format("b{} -> b{} [pos=\"{}\" color=\"#{:06x}\" penwidth={} style={}", wire.from, wire.to,
                                   route, color.light, isFaulty ? 2 : 1, wire.isControl ? "dashed" : "solid");
    if (!wire.label.empty()) {
        const std::string label = isFaulty ? styled(wire.label, color, true) + "<BR/>" + styled(wire.fault, color, true)
                                           : styled(wire.label, kFaintTextColor);
        text += fmt::format(" lp=\"{}\" label={}", pointText(wire.labelRect.center()),
                            tableOf("<TR><TD>" + label + "</TD></TR>"));
    }
    return text + "]\n";
}

} // namespace

std::string dotOf(const Picture& picture)
{
    std::string text = "digraph model {\ngraph [layout=nop2 pad=0.25 outputorder=nodesfirst]\n"
                       "node [shape=box fixedsize=true margin=0 fontname=sans style=\"filled,rounded\"]\n"
                       "edge [fontname=sans arrowsize=0.7]\n";
    for (std::size_t position = 0; position < picture.boxes.size(); ++position) {
        if (const Box& box = picture.boxes[position]; box.loopDepth > 0)
            text += fmt::format("loop{} [{} style=filled color=\"#{:06x}\" label=\"\"]\n", position,
                                placeText(box.rect, kLoopMargin), onPaper(colorOf(Family::Control), box.loopTint()));
    }
    for (std::size_t position = 0; position < picture.boxes.size(); ++position)
        text += boxText(picture.boxes[position], position);
    for (const Wire& wire : picture.wires)
        text += wireText(wire);
    return text + "}\n";
}

Result<std::string> renderPicture(const Picture& picture, const std::string& format)
{
    if (format == "dot")
        return dotOf(picture);
    const Result<ProcessResult> drawn =
        runProcess({{graphvizProgram(), format}, dotOf(picture), std::chrono::seconds(60)});
    if (!drawn)
        return fail("Graphviz is needed, and {}.", drawn.error().message);
    if (!drawn->hasSucceeded() || drawn->output.empty())
        return fail("Graphviz {}. Draw less, with --around NODE.",
                    drawn->ending == ProcessResult::Ending::Stopped ? "took more than a minute" : "failed");
    return drawn->output;
}

} // namespace gm
