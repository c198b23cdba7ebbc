#include "layout/layout_client.h"

#include "base/system.h"
#include "support/qt_text.h"

#include <QTextStream>

#include <optional>

namespace gm {
namespace {

constexpr int kMostCachedBoxes = 200000;
/// Past this, Graphviz is sure to overrun.
constexpr std::size_t kMostLinks = 4000;

// app/layout/main.cpp describes both messages. QTextStream writes and reads numbers in the C locale.
QByteArray encode(const LayoutRequest& request)
{
    QByteArray text;
    QTextStream out(&text);
    out << request.boxes.size() << ' ' << request.links.size() << '\n';
    for (const QSize& box : request.boxes)
        out << box.width() << ' ' << box.height() << '\n';
    for (const LayoutRequest::Link& link : request.links) {
        out << (link.isBack ? link.to : link.from) << ' ' << (link.isBack ? link.from : link.to) << ' '
            << link.label.width() << ' ' << link.label.height() << ' ' << link.weight << '\n';
    }
    out.flush();
    return text;
}

std::optional<Layout> decode(const QByteArray& answer, const LayoutRequest& request)
{
    QTextStream in(answer);
    const auto readPoint = [&] {
        QPointF point;
        in >> point.rx() >> point.ry();
        return point;
    };
    const QPointF corner = readPoint();
    Layout layout{.size = {corner.x(), corner.y()}};
    while (layout.centers.size() < request.boxes.size())
        layout.centers.push_back(readPoint());
    for (const LayoutRequest::Link& link : request.links) {
        Layout::Route route{.labelCenter = readPoint()};
        int count = 0;
        for (in >> count; count > 0 && in.status() == QTextStream::Ok; --count)
            route.points.push_back(readPoint());
        if (link.isBack)
            std::ranges::reverse(route.points);
        layout.routes.push_back(std::move(route));
    }
    return in.status() == QTextStream::Ok ? std::optional(std::move(layout)) : std::nullopt;
}

} // namespace

LayoutClient::LayoutClient(QString program, std::chrono::milliseconds deadline)
    : m_program(std::move(program)), m_deadline(deadline), m_cache(kMostCachedBoxes)
{
}

QString LayoutClient::defaultProgram()
{
    return toQtPath(helperProgram("graphmedic-layout"));
}

QByteArray LayoutClient::ask(const QByteArray& question, const std::atomic<bool>& stop) const
{
    const Result<ProcessResult> process = runProcess({{toPath(m_program)}, question.toStdString(), m_deadline, &stop});
    return process && process->hasSucceeded() ? QByteArray::fromStdString(process->output) : QByteArray();
}

Layout LayoutClient::layOut(const LayoutRequest& request, const std::atomic<bool>& stop)
{
    if (request.boxes.empty())
        return {.size = {0, 0}};
    const QByteArray question = encode(request);
    if (const std::scoped_lock lock(m_mutex); const Layout* known = m_cache.object(question))
        return *known;
    const bool isWorthAsking = !stop && request.links.size() <= kMostLinks;
    std::optional<Layout> drawn = isWorthAsking ? decode(ask(question, stop), request) : std::nullopt;
    Layout layout = drawn ? *std::move(drawn) : layOutInLayers(request);
    if (const std::scoped_lock lock(m_mutex); !stop)
        m_cache.insert(question, new Layout(layout), std::ssize(request.boxes));
    return layout;
}

} // namespace gm
