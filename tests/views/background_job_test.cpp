#include "support/background_job.h"

#include <QSemaphore>
#include <QTest>
#include <gtest/gtest.h>

#include <set>
#include <thread>

namespace gm {
namespace {

constexpr int kLongestWait = 20'000;

TEST(BackgroundJob, StartsWorkWhileWhatItReplacesStillGivesUp)
{
    QSemaphore began;
    QSemaphore mayEnd;
    std::vector<int> answers;
    const auto note = [&](int answer) { answers.push_back(answer); };
    BackgroundJob job;
    job.start(
        [&](const BackgroundJob::Stop&) {
            began.release();
            mayEnd.acquire();
            return 1;
        },
        note);
    began.acquire();
    job.start([](const BackgroundJob::Stop&) { return 2; }, note);
    EXPECT_TRUE(QTest::qWaitFor([&] { return !job.isRunning(); }, kLongestWait));
    mayEnd.release();
    EXPECT_EQ(answers, std::vector{2});
}

TEST(BackgroundJob, AnswersAndTakesNewWorkWhileALeftoverIsFreed)
{
    QSemaphore mayEnd;
    std::thread::id freer;
    std::vector<std::thread::id> workers;
    const auto note = [&](std::thread::id worker) { workers.push_back(worker); };
    const auto linger = [&](void*) {
        freer = std::this_thread::get_id();
        EXPECT_TRUE(mayEnd.tryAcquire(1, kLongestWait));
    };
    {
        BackgroundJob job;
        for (const bool leavesSome : {true, false}) {
            job.start(
                [&, leavesSome](const BackgroundJob::Stop&) {
                    if (leavesSome)
                        leaveOver(std::shared_ptr<void>(&mayEnd, linger));
                    return std::this_thread::get_id();
                },
                note);
            EXPECT_TRUE(QTest::qWaitFor([&] { return !job.isRunning(); }, kLongestWait));
        }
        mayEnd.release();
    }
    ASSERT_EQ(workers.size(), 2);
    EXPECT_EQ(freer, workers[0]);
    EXPECT_NE(workers[1], workers[0]);
}

TEST(BackgroundJob, KeepsToOneThreadForWorkThatDoesNotOverlap)
{
    QSemaphore mayReturn;
    std::set<std::thread::id> threads;
    const auto work = [](const BackgroundJob::Stop&) { return std::this_thread::get_id(); };
    const auto note = [&](std::thread::id thread) { threads.insert(thread); };
    BackgroundJob job;
    // The first thread has answered, but lingers while it frees what its work holds.
    const auto linger = [&](void*) { EXPECT_TRUE(mayReturn.tryAcquire(1, kLongestWait)); };
    job.start(
        [work, held = std::shared_ptr<void>(nullptr, linger), &mayReturn](const BackgroundJob::Stop& stop) {
            mayReturn.acquire();
            return work(stop);
        },
        note);
    mayReturn.release();
    EXPECT_TRUE(QTest::qWaitFor([&] { return !job.isRunning(); }, kLongestWait));
    job.start(work, note);
    mayReturn.release();
    EXPECT_TRUE(QTest::qWaitFor([&] { return !job.isRunning(); }, kLongestWait));
    EXPECT_EQ(threads.size(), 1);
}

} // namespace
} // namespace gm
