#include "cli/progress_line.h"

#include <ostream>
#include <utility>

namespace gm {
namespace {

constexpr std::string_view kWipe = "\r\x1b[K";

} // namespace

ProgressLine::ProgressLine(std::ostream& terminal)
    : m_terminal(terminal), m_ticker([this](const std::stop_token& stop) { tick(stop); })
{
}

ProgressLine::~ProgressLine()
{
    show("");
}

void ProgressLine::show(std::string activity)
{
    const std::scoped_lock lock(m_mutex);
    m_activity = std::move(activity);
    if (std::exchange(m_isShown, false))
        m_terminal << kWipe << std::flush;
}

void ProgressLine::tick(const std::stop_token& stop)
{
    constexpr int kTicksPerSecond = 4;
    std::condition_variable_any never;
    std::unique_lock lock(m_mutex);
    for (int ticks = 1; !never.wait_for(lock, stop, std::chrono::milliseconds(1000 / kTicksPerSecond),
                                        [&] { return stop.stop_requested(); });
         ++ticks) {
        m_isShown = !m_activity.empty();
        if (m_isShown)
            m_terminal << kWipe << m_activity << "… " << ticks / kTicksPerSecond << " s" << std::flush;
    }
}

} // namespace gm
