#pragma once

#include <atomic>
#include <stdexcept>

namespace gm {

struct Stopped : std::runtime_error {
    Stopped() : std::runtime_error("The work was stopped.") {}
};

/// While it lives, long work on this thread ends with Stopped once another thread sets `stop`. Null changes nothing.
class StopScope {
public:
    explicit StopScope(const std::atomic<bool>* stop);
    StopScope(const StopScope&) = delete;
    StopScope& operator=(const StopScope&) = delete;
    ~StopScope();

    /// The flag of this thread, or null.
    static const std::atomic<bool>* current();

private:
    const std::atomic<bool>* m_outer;
};

/// Cheap enough for every turn of a loop over nodes.
void throwIfStopped();

} // namespace gm
