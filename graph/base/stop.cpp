#include "base/stop.h"

namespace gm {
namespace {

thread_local const std::atomic<bool>* stopOfThread = nullptr;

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

} // namespace gm
