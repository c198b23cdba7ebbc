#include "base/parallel.h"

#include <gmock/gmock.h>

#include <atomic>

namespace gm {
namespace {

TEST(Parallel, NestedWorkIsAllDoneWhenTheCallReturns)
{
    for (int round = 0; round < 200; ++round) {
        std::atomic<std::size_t> sum = 0;
        forEachInParallel(5, true, [&](std::size_t outer) {
            forEachInParallel(20, true, [&](std::size_t inner) { sum += (20 * outer) + inner; });
        });
        ASSERT_EQ(sum, 4950U);
    }
}

TEST(Parallel, AnExceptionOnAnyThreadReachesTheCaller)
{
    const auto work = [](std::size_t number) {
        if (number == 700)
            throw std::out_of_range("700");
    };
    EXPECT_THROW(forEachInParallel(1000, true, work), std::out_of_range);
}

} // namespace
} // namespace gm
