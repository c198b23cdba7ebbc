#include "base/parallel.h"

#include "base/stop.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace gm {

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
    std::vector<std::jthread> helpers;
    try {
        while (isWorthThreads && helpers.size() + 1 < std::min({cores, kMostThreads, count}))
            helpers.emplace_back(takeTurns);
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): this thread then does more of the work.
    }
    takeTurns();
    helpers.clear();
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
