#include "base/parallel.h"

#include "base/containers.h"
#include "base/stop.h"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <thread>

namespace gm {
namespace {

/// Threads that wait for work. Ending one after each use would make the allocator go through all that it has built.
class Helpers {
public:
    /// Runs `work` here, and on up to `count` other threads if they get to it before this one is done.
    void share(const std::function<void()>& work, std::size_t count)
    {
        Job job{work, StopScope::current()};
        std::unique_lock lock(m_mutex);
        m_offers.insert(m_offers.end(), count, &job);
        try {
            for (; m_idle < m_offers.size(); ++m_idle)
                std::thread([this] { serve(); }).detach();
        } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): this thread then does more of the work.
        }
        lock.unlock();
        m_offered.notify_all();
        work();
        lock.lock();
        std::erase(m_offers, &job);
        m_finished.wait(lock, [&] { return job.helpers == 0; });
    }

private:
    struct Job {
        const std::function<void()>& work;
        const std::atomic<bool>* stop;
        int helpers = 0;
    };

    void serve()
    {
        for (std::unique_lock lock(m_mutex);; m_finished.notify_all()) {
            m_offered.wait(lock, [&] { return !m_offers.empty(); });
            Job& job = *takeLast(m_offers);
            --m_idle;
            ++job.helpers;
            lock.unlock();
            job.work();
            // Only stopped work leaves one. A thread's first look for it aborts where memory has run out.
            if (job.stop != nullptr && *job.stop)
                takeLeftover();
            lock.lock();
            --job.helpers;
            ++m_idle;
        }
    }

    std::mutex m_mutex;
    std::condition_variable m_offered;
    std::condition_variable m_finished;
    std::vector<Job*> m_offers;
    std::size_t m_idle = 0;
};

/// Never destroyed, since its threads outlive main. The child of a fork lacks them, and starts afresh.
Helpers& helpers()
{
    static auto* instance = new Helpers;
    [[maybe_unused]] static const int status = pthread_atfork(nullptr, nullptr, [] { instance = new Helpers; });
    return *instance;
}

} // namespace

void forEachInParallel(std::size_t count, bool isWorthThreads, const std::function<void(std::size_t)>& work)
{
    constexpr std::size_t kMostThreads = 4;
    static const std::size_t cores = std::thread::hardware_concurrency();
    std::vector<std::exception_ptr> failures(count);
    std::atomic<std::size_t> next = 0;
    const auto takeTurns = [&, stop = StopScope::current()] {
        const StopScope scope(stop);
        for (std::size_t number = next++; number < count; number = next++) {
            try {
                throwIfStopped();
                work(number);
            } catch (...) {
                failures[number] = std::current_exception();
                next = count;
            }
        }
    };
    if (isWorthThreads && count > 1 && cores > 1)
        helpers().share(takeTurns, std::min({cores, kMostThreads, count}) - 1);
    else
        takeTurns();
    for (const std::exception_ptr& failure : failures) {
        if (failure)
            std::rethrow_exception(failure);
    }
}

void forEachInBatches(std::size_t count, const std::function<void(std::size_t)>& work)
{
    constexpr std::size_t kBatch = 2048;
    forEachInParallel((count / kBatch) + 1, count > kBatch, [&](std::size_t batch) {
        for (std::size_t number = batch * kBatch; number < std::min(count, (batch + 1) * kBatch); ++number)
            work(number);
    });
}

} // namespace gm
