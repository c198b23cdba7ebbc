#pragma once

#include <condition_variable>
#include <iosfwd>
#include <mutex>
#include <string>
#include <thread>

namespace gm {

/// Tells a terminal what is taking long, on a line that is wiped before anything else is printed.
class ProgressLine {
public:
    explicit ProgressLine(std::ostream& terminal);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine();

    /// Empty for none.
    void show(std::string activity);

private:
    void tick(const std::stop_token& stop);

    std::ostream& m_terminal;
    std::mutex m_mutex;
    std::string m_activity;
    bool m_isShown = false;
    std::jthread m_ticker;
};

} // namespace gm
