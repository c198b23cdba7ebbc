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

/// Keeps what stopped work has built, so that its thread can answer before it frees that. Another thread must not free
/// it: the allocator would hold up this one meanwhile.
void leaveOver(std::shared_ptr<const void> leftover);
/// The last one of this thread, or null.
std::shared_ptr<const void> takeLeftover();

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
