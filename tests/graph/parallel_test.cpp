#include "base/parallel.h"

#include <gtest/gtest.h>

#include <future>
#include <thread>

namespace gm {
namespace {

TEST(ReleaseInBackground, FreesOnAnotherThreadWithoutBeingAskedAgain)
{
    const auto freer = std::make_shared<std::promise<std::thread::id>>();
    std::future<std::thread::id> freed = freer->get_future();
    releaseInBackground({nullptr, [freer](const void*) { freer->set_value(std::this_thread::get_id()); }});
    EXPECT_NE(freed.get(), std::this_thread::get_id());
}

} // namespace
} // namespace gm
