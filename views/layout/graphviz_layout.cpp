#include "layout/graphviz_layout.h"

#include "base/system.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace gm {
namespace {

constexpr std::size_t kMostCachedBoxes = 200000;
/// Past this, Graphviz is sure to overrun.
constexpr std::size_t kMostLinks = 4000;

// app/layout/main.cpp describes both messages.
std::string encode(const LayoutRequest& request)
{
    std::string text = fmt::format("{} {}\n", request.boxes.size(), request.links.size());
    for (const Size& box : request.boxes)
        text += fmt::format("{:.0f} {:.0f}\n", box.width, box.height);
    for (const LayoutRequest::Link& link : request.links)
        text += fmt::format("{} {} {:.0f} {:.0f} {}\n", link.isBack ? link.to : link.from,
                            link.isBack ? link.from : link.to, link.label.width, link.label.height, link.weight);
    return text;
}

std::optional<Layout> decode(const std::string& answer, const LayoutRequest& request)
{
    std::istringstream in(answer);
    const auto readPoint = [&] {
        Point point;
        in >> point.x >> point.y;
        return point;
    };
    Layout layout;
    in >> layout.size.width >> layout.size.height;
    for (const Size& box : request.boxes)
        layout.corners.push_back(Rect::around(readPoint(), box).corner);
    for (const LayoutRequest::Link& link : request.links) {
        Layout::Route route{.labelCenter = readPoint()};
        int count = 0;
        for (in >> count; count > 0 && in; --count)
            route.points.push_back(readPoint());
        if (link.isBack)
            std::ranges::reverse(route.points);
        layout.routes.push_back(std::move(route));
    }
    return in ? std::optional(std::move(layout)) : std::nullopt;
}

} // namespace

std::filesystem::path graphvizProgram()
{
    return helperProgram("graphmedic-layout");
}

Layout GraphvizLayout::layOut(const LayoutRequest& request, const std::atomic<bool>& stop)
{
    if (request.boxes.empty())
        return {};
    const std::string question = encode(request);
    if (const auto known = m_cache.find(question); known != m_cache.end())
        return known->second;
    std::optional<Layout> layout;
    if (!stop && !m_program.empty() && request.links.size() <= kMostLinks) {
        const Result<ProcessResult> process = runProcess({{m_program}, question, m_deadline, &stop});
        if (process && process->hasSucceeded())
            layout = decode(process->output, request);
    }
    if (!layout) {
        layout = layOutInLanes(request);
        layout->isFallback = true;
    }
    if (m_cachedBoxes > kMostCachedBoxes) {
        m_cache.clear();
        m_cachedBoxes = 0;
    }
    if (!stop) {
        m_cache.emplace(question, *layout);
        m_cachedBoxes += request.boxes.size();
    }
    return *std::move(layout);
}

} // namespace gm
