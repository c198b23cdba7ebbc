#include "cli/console.h"

#include "base/text.h"
#include "formats/origin.h"

#include <condition_variable>
#include <ostream>
#include <utility>

namespace gm {

constexpr std::string_view kWipe = "\r\x1b[K";

Console::Console(std::ostream& results, std::ostream& messages, bool showsProgress, Leftovers* leftovers)
    : out(results), err(messages), m_leftovers(leftovers)
{
    if (showsProgress)
        m_ticker = std::jthread([this](const std::stop_token& stop) { tick(stop); });
}

void Console::leave(const Diagnosis& diagnosis)
{
    // An imported model removes its temporary files as it is freed.
    if (m_leftovers != nullptr && !diagnosis.snapshot().origin->importedFiles)
        m_leftovers->push_back(diagnosis.analysis);
}

void Console::showActivity(std::string activity)
{
    const std::scoped_lock lock(m_mutex);
    m_activity = std::move(activity);
    if (std::exchange(m_isShown, false))
        err << kWipe << std::flush;
}

void Console::print(std::string_view line)
{
    showActivity("");
    out << printable(line) << '\n';
}

void Console::tell(std::string_view line)
{
    showActivity("");
    out.flush();
    err << printable(line) << '\n';
}

void Console::tick(const std::stop_token& stop)
{
    constexpr int kTicksPerSecond = 4;
    std::condition_variable_any never;
    std::unique_lock lock(m_mutex);
    for (int ticks = 1; !never.wait_for(lock, stop, std::chrono::milliseconds(1000 / kTicksPerSecond),
                                        [&] { return stop.stop_requested(); });
         ++ticks) {
        m_isShown = !m_activity.empty();
        if (m_isShown)
            err << kWipe << m_activity << "… " << ticks / kTicksPerSecond << " s" << std::flush;
    }
}

} // namespace gm
