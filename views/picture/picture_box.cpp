#include "picture/picture_box.h"

#include "base/text.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

using Form = PictureBox::Form;
using Kind = NetworkBox::Kind;

constexpr double kWidestText = 215;

bool startsCharacter(char byte)
{
    return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80;
}

enum class Keep : std::uint8_t { Start, End };

std::string elided(std::string_view whole, Keep keep, bool isTitle = false)
{
    constexpr std::size_t kMostBytes = 160;
    std::string text = printable(whole);
    if (widthOfText(text, isTitle) <= kWidestText)
        return text;
    const std::size_t excess = text.size() - std::min(text.size(), kMostBytes);
    std::string_view rest = std::string_view(text).substr(keep == Keep::End ? excess : 0, kMostBytes);
    // What is cut off at first is far more than fits, so these end at whole characters.
    while (widthOfText(rest, isTitle) > kWidestText - 10) {
        if (keep == Keep::End)
            rest.remove_prefix(std::find_if(rest.begin() + 1, rest.end(), startsCharacter) - rest.begin());
        else
            rest.remove_suffix(std::find_if(rest.rbegin(), rest.rend(), startsCharacter) - rest.rbegin() + 1);
    }
    return keep == Keep::End ? "…" + std::string(rest) : std::string(rest) + "…";
}

void measure(PictureBox& box)
{
    // What opens keeps room for a badge, so that the picture does not jump when a fault goes.
    const double badge = box.form == Form::Closed || box.faults.count > 0
                             ? (box.faults.count == 1 && box.form != Form::Closed ? 1.4 : 2.8) * kBadgeSize
                             : 0;
    const double details = box.details.empty() ? 0 : kBoxPadding + widthOfText(box.details);
    double width = std::max(widthOfText(box.title, true) + badge + details, widthOfText(box.subtitle));
    for (const NetworkBox::Row& row : box.rows)
        width = std::max(width, widthOfText(row.text));
    const auto lines = static_cast<double>(box.rows.size() + (box.form == Form::Stub ? 1 : 2));
    // A short title still gets room to grow when the picture is seen from afar.
    constexpr double kNarrowest = 110;
    box.size = {std::ceil(std::max(width, box.form == Form::Stub ? 0 : kNarrowest) +
                          ((box.form == Form::Round ? 4 : 2) * kBoxPadding)),
                (lines * kLineHeight) + kBoxPadding + (box.rows.empty() ? 0 : 3)};
}

} // namespace

double widthOfText(std::string_view text, bool isTitle)
{
    double width = 0;
    for (const char byte : text) {
        if (std::string_view("iljft.,:;[]()|/ Ir-").find(byte) != std::string_view::npos)
            width += 4.1;
        else if (byte == 'm' || byte == 'w' || byte == 'M' || byte == 'W' || byte == '=' ||
                 static_cast<unsigned char>(byte) > 127)
            width += startsCharacter(byte) ? 10.4 : 0;
        else
            width += byte >= 'A' && byte <= 'Z' ? 7.8 : 6.85;
    }
    return width * (isTitle ? 1.22 : 1);
}

PictureBox pictureBoxOf(const Network& network, BoxId id, FaultCount faults)
{
    const NetworkBox& source = network[id];
    const bool isEnd = source.kind == Kind::Input || source.kind == Kind::Output || source.kind == Kind::LoopInput;
    const Form closed = source.opens() ? Form::Closed : Form::Plain;
    PictureBox box{.form = isEnd && source.rows.empty() ? Form::Round : closed,
                   .box = id,
                   .title = (source.opens() ? "▸ " : "") + elided(source.title, isEnd ? Keep::End : Keep::Start, true),
                   .subtitle = elided(source.name, isEnd ? Keep::Start : Keep::End),
                   .faults = faults};
    if (source.opens() && source.name.empty())
        box.subtitle = source.details;
    else if (widthOfText(box.title, true) + widthOfText(source.details) < kWidestText - kBoxPadding)
        box.details = printable(source.details);
    else if (!source.details.empty())
        box.rows.push_back({source.head, elided(source.details, Keep::Start)});
    for (const NetworkBox::Row& row : source.rows) {
        std::string text = elided(row.text, Keep::Start);
        if (!box.rows.empty() && row.isStacked && box.rows.back().isStacked &&
            widthOfText(box.rows.back().text + " · " + text) <= kWidestText)
            box.rows.back().text += " · " + text;
        else
            box.rows.push_back({row.node, std::move(text), row.isStacked});
    }
    measure(box);
    return box;
}

PictureBox stubOf(BoxId id, std::string_view text)
{
    PictureBox box{.form = Form::Stub, .box = id, .subtitle = elided(text, Keep::Start)};
    measure(box);
    return box;
}

} // namespace gm
