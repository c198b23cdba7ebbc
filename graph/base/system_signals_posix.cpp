#include "base/system.h"

#include <pthread.h>

#include <csignal>
#include <ranges>
#include <thread>

namespace gm {
namespace {

struct Pending {
    std::recursive_mutex mutex;
    std::vector<const std::function<void()>*> undos;
};

/// Never destroyed, since a signal may come while the program ends.
Pending& pending()
{
    static auto* const instance = new Pending;
    return *instance;
}

void setBlocked(int signal, int how)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(how, &only, nullptr);
}

void awaitInterruption(sigset_t signals)
{
    int signal = 0;
    if (sigwait(&signals, &signal) != 0)
        return;
    const std::unique_lock lock = delayInterruption();
    // The latest first: a child process has to be gone before its folder can be.
    for (const std::function<void()>* undo : std::views::reverse(pending().undos))
        (*undo)();
    setBlocked(signal, SIG_UNBLOCK);
    static_cast<void>(raise(signal));
}

} // namespace

void takeOverSignals()
{
    sigset_t interruptions;
    sigemptyset(&interruptions);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        // What nohup or a shell has told the program to ignore stays ignored.
        struct sigaction inherited{};
        if (sigaction(signal, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&interruptions, signal);
    }
    pthread_sigmask(SIG_BLOCK, &interruptions, nullptr);
    setBlocked(SIGXFSZ, SIG_BLOCK);
    setBlocked(SIGPIPE, SIG_BLOCK);
    std::thread(awaitInterruption, interruptions).detach();
}

void endIfPipeWasClosed()
{
    setBlocked(SIGPIPE, SIG_UNBLOCK);
}

std::unique_lock<std::recursive_mutex> delayInterruption()
{
    return std::unique_lock(pending().mutex);
}

OnInterruption::OnInterruption(std::function<void()> undo) : m_undo(std::move(undo))
{
    const std::unique_lock lock = delayInterruption();
    pending().undos.push_back(&m_undo);
}

OnInterruption::~OnInterruption()
{
    const std::unique_lock lock = delayInterruption();
    std::erase(pending().undos, &m_undo);
}

} // namespace gm
