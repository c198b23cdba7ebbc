#pragma once

#include "base/containers.h"
#include "base/result.h"
#include "base/stop.h"
#include "support/background_job.h"

#include <deque>
#include <filesystem>

namespace gm {

/// Runs a document's slow work on a worker, one piece at a time. What is asked for during other work waits its turn.
class WorkQueue : public QObject {
    Q_OBJECT

public:
    /// Checking is done anew whenever it is needed, so only that may be dropped without a word.
    enum class Kind : std::uint8_t { Checking, Reading, Editing, Saving };

    /// What the worker is doing; empty while it is idle.
    const QString& activity() const { return m_activity; }
    /// The step of it that the work has last reported, if any.
    const QString& progress() const { return m_progress; }
    bool isIdle() const { return m_activity.isEmpty(); }
    bool isRunning(Kind kind) const { return !isIdle() && m_kind == kind; }
    bool isRunningOrWaiting(Kind kind) const { return isRunning(kind) || contains(m_waiting, kind, &Request::kind); }

    /// Calls `start` when its turn has come, so that it sees the state of that moment.
    void enqueue(Kind kind, std::function<void()> start);
    /// The same, directly after the work that is running.
    void enqueueFirst(Kind kind, std::function<void()> start) { m_waiting.push_front({kind, std::move(start)}); }
    /// For a `start` to call. `task` returns a Result, whose value `finish` gets on the window's thread.
    template <typename Task, typename Finish>
    void run(Kind kind, const QString& activity, Task task, const Finish& finish);

    /// For the task that is run next, which may call it on its own thread.
    std::function<void(const std::string&)> progressReporter();
    /// For a `finish` to call, if the work has come to nothing.
    void giveUp(const std::string& message) { emit failed(message + dropWaiting()); }

    /// A save that is already bringing its files into place still ends, and says so.
    void stop();
    /// Drops all work. `reason` goes into the middle of the sentence that tells the user.
    void abandon(std::string_view reason);
    /// Drops the running work in silence, for `start`.
    void restart(std::function<void()> start);

signals:
    void activityChanged();
    void progressed();
    /// Work has ended early because of something that the user did.
    void stopped(const std::string& message);
    void failed(const std::string& message);
    /// Comes before `stopped` and `failed`.
    void waitingDropped();

private:
    struct Request {
        Kind kind = Kind::Checking;
        std::function<void()> start;
    };

    void setActivity(const QString& activity);
    /// Returns a sentence about the requests, if any mattered.
    std::string dropWaiting();

    QString m_activity;
    QString m_progress;
    int m_runCount = 0;
    Kind m_kind = Kind::Checking;
    std::deque<Request> m_waiting;
    BackgroundJob m_job;
};

template <typename Task, typename Finish>
void WorkQueue::run(Kind kind, const QString& activity, Task task, const Finish& finish)
{
    m_kind = kind;
    m_progress.clear();
    ++m_runCount;
    m_job.start(
        [task = std::move(task), kind,
         activity](const BackgroundJob::Stop& stop) mutable -> std::invoke_result_t<Task, decltype(stop)> {
            try {
                // A save chooses by itself where it can end.
                const StopScope scope(kind == Kind::Saving ? nullptr : &stop);
                return task(stop);
            } catch (const Stopped& stopped) {
                return fail("{}", stopped.what());
            } catch (const std::bad_alloc&) {
                return fail("There is not enough memory for \"{}\".", activity.toStdString());
            } catch (const std::filesystem::filesystem_error& error) {
                return fail("{}: {}.", error.path1().string(), error.code().message());
            }
        },
        [this, finish](auto result) {
            m_activity.clear();
            if (result)
                finish(*std::move(result));
            else
                giveUp(result.error().message);
            setActivity(m_activity);
        });
    setActivity(activity);
}

} // namespace gm
