#pragma once

#include <atomic>
#include <memory>
#include <stdexcept>

namespace gm {

struct Stopped : std::runtime_error {
    Stopped() : std::runtime_error("The work was stopped.") {}
};

/// While it lives, long work on this thread ends with Stopped once another thread sets `stop`. Null changes nothing.
class StopScope {
public:
    explicit StopScope(const std::atomic<bool>* stop) { m_current = stop != nullptr ? stop : m_outer; }
    StopScope(const StopScope&) = delete;
    StopScope& operator=(const StopScope&) = delete;
    ~StopScope() { m_current = m_outer; }

    /// The flag of this thread, or null.
    static const std::atomic<bool>* current() { return m_current; }

private:
    static inline thread_local const std::atomic<bool>* m_current = nullptr;
    const std::atomic<bool>* m_outer = m_current;
};

/// Cheap enough for every turn of a loop over nodes.
inline void throwIfStopped()
{
    if (StopScope::current() != nullptr && StopScope::current()->load(std::memory_order_relaxed))
        throw Stopped();
}

inline thread_local std::shared_ptr<const void> leftoverOfThread;

/// Keeps what stopped work has built, so that its thread can answer before it frees that. Another thread must not free
/// it: the allocator would hold up this one meanwhile.
inline void leaveOver(std::shared_ptr<const void> leftover)
{
    leftoverOfThread = std::move(leftover);
}

/// The last one of this thread, or null.
inline std::shared_ptr<const void> takeLeftover()
{
    return std::move(leftoverOfThread);
}

/// As `clear`, which nothing could interrupt while it frees millions of small blocks.
template <typename Container>
void clearUnlessStopped(Container& items)
{
    while (!items.empty()) {
        throwIfStopped();
        if constexpr (requires { items.pop_back(); })
            items.pop_back();
        else
            items.erase(items.begin());
    }
}

} // namespace gm
