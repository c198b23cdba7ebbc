#include "picture/box_text.h"

#include "base/text.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gm {
namespace {

constexpr double kTitleScale = 1.22;

bool startsCharacter(char byte)
{
    return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80;
}

/// A character of several bytes has its width in the first.
double widthOfByte(char byte)
{
    if (static_cast<unsigned char>(byte) > 127)
        return startsCharacter(byte) ? 10.4 : 0;
    if (std::string_view("iljft.,:;[]()|/ Ir-").find(byte) != std::string_view::npos)
        return 4.1;
    if (std::string_view("mwMW=").find(byte) != std::string_view::npos)
        return 10.4;
    return byte >= 'A' && byte <= 'Z' ? 7.8 : 6.85;
}

/// Where the bytes from `first` on have used up the room.
template <typename Iterator>
Iterator endOfRoom(const Iterator& first, const Iterator& last, double room)
{
    return std::find_if(first, last, [&](char byte) { return (room -= widthOfByte(byte)) < 0; });
}

void arrangeRows(Box& box)
{
    for (Box::Row& row : std::exchange(box.rows, {})) {
        row.text = elided(row.text, row.endsInName ? Keep::BothEnds : Keep::Start);
        Box::Row* above = box.rows.empty() ? nullptr : &box.rows.back();
        if (above != nullptr && above->isStacked && row.isStacked &&
            widthOfText(above->text + " · " + row.text) <= kWidestText) {
            above->text += " · " + row.text;
            above->isFaulty = above->isFaulty || row.isFaulty;
        } else {
            box.rows.push_back(std::move(row));
        }
    }
}

/// They follow the title where they fit. Else they are the first row, or the second line of a scope without a name.
void arrangeDetails(Box& box)
{
    if (box.kind == Box::Kind::OpenScope)
        box.details += box.subtitle.empty() ? "" : "   " + box.subtitle;
    else if (box.kind == Box::Kind::ClosedScope && box.subtitle.empty())
        box.subtitle = std::exchange(box.details, {});
    else if (!box.details.empty() &&
             widthOfText(box.title, true) + widthOfText(box.details) >= kWidestText - kBoxPadding)
        box.rows.insert(box.rows.begin(), {box.node, std::exchange(box.details, {})});
}

Size sizeOfLines(const Box& box)
{
    // A scope keeps room for a badge, so that the picture does not jump when a fault goes.
    double badge = box.faults.count * 1.4 * kBadgeSize;
    if (!box.scopeKey.empty() || box.faults.count > 1)
        badge = 2.8 * kBadgeSize;
    const double details = box.details.empty() ? 0 : kBoxPadding + widthOfText(box.details);
    double width = std::max(widthOfText(box.title, true) + badge + details, widthOfText(box.subtitle));
    for (const Box::Row& row : box.rows)
        width = std::max(width, widthOfText(row.text));
    const auto lines = static_cast<double>(box.rows.size() + (box.kind == Box::Kind::Stub ? 1 : 2));
    return {std::ceil(std::max(width, box.rect.size.width) + ((box.isRound ? 4 : 2) * kBoxPadding)),
            (lines * kLineHeight) + kBoxPadding + (box.rows.empty() ? 0 : 3)};
}

} // namespace

double widthOfText(std::string_view text, bool isTitle)
{
    double width = 0;
    for (const char byte : text)
        width += widthOfByte(byte);
    return width * (isTitle ? kTitleScale : 1);
}

std::string elided(std::string_view whole, Keep keep, bool isTitle, double widest)
{
    std::string text = printable(whole);
    if (widthOfText(text, isTitle) <= widest)
        return text;
    const double room = ((widest / (isTitle ? kTitleScale : 1)) - widthOfText("…")) / (keep == Keep::BothEnds ? 2 : 1);
    const auto from = keep == Keep::End ? text.begin() : endOfRoom(text.begin(), text.end(), room);
    const auto to = keep == Keep::Start ? text.end() : endOfRoom(text.rbegin(), text.rend(), room).base();
    return text.replace(from, std::find_if(to, text.end(), startsCharacter), "…");
}

void fitText(Box& box, double widestSubtitle)
{
    // An input or an output has its name as its title, and a name says most at its end.
    box.title = elided(box.title, box.isRound ? Keep::End : Keep::BothEnds, true);
    if (box.kind == Box::Kind::Stub)
        box.subtitle = elided(box.subtitle, Keep::BothEnds);
    else
        box.subtitle = elided(box.subtitle, box.isRound ? Keep::Start : Keep::End, false, widestSubtitle);
    box.details = elided(box.details, Keep::Start);
    if (box.kind == Box::Kind::ClosedScope)
        box.title.insert(0, "▸ ");
    if (box.kind == Box::Kind::OpenScope) {
        box.title.insert(0, "▾ ");
        box.rows.clear();
    }
    box.isRound = box.isRound && box.rows.empty();
    arrangeRows(box);
    arrangeDetails(box);
    box.rect.size = sizeOfLines(box);
}

} // namespace gm
