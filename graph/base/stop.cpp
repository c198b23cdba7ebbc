#include "base/stop.h"

namespace gm {
namespace {

thread_local const std::atomic<bool>* stopOfThread = nullptr;
thread_local std::shared_ptr<const void> leftoverOfThread;

} // namespace

StopScope::StopScope(const std::atomic<bool>* stop) : m_outer(stopOfThread)
{
    if (stop != nullptr)
        stopOfThread = stop;
}

StopScope::~StopScope()
{
    stopOfThread = m_outer;
}

const std::atomic<bool>* StopScope::current()
{
    return stopOfThread;
}

void throwIfStopped()
{
    if (stopOfThread != nullptr && stopOfThread->load(std::memory_order_relaxed))
        throw Stopped();
}

void leaveOver(std::shared_ptr<const void> leftover)
{
    leftoverOfThread = std::move(leftover);
}

std::shared_ptr<const void> takeLeftover()
{
    return std::move(leftoverOfThread);
}

} // namespace gm
