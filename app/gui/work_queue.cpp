#include "gui/work_queue.h"

#include "support/qt_text.h"

namespace gm {

void WorkQueue::enqueue(Kind kind, std::function<void()> start)
{
    if (isIdle())
        start();
    else
        m_waiting.push_back({kind, std::move(start)});
}

void WorkQueue::setActivity(const QString& activity)
{
    m_activity = activity;
    while (isIdle() && !m_waiting.empty()) {
        const Request next = std::move(m_waiting.front());
        m_waiting.pop_front();
        next.start();
    }
    emit activityChanged();
}

std::function<void(const std::string&)> WorkQueue::progressReporter()
{
    return [this, run = m_runCount + 1](const std::string& step) {
        QMetaObject::invokeMethod(this, [this, run, step] {
            if (run != m_runCount)
                return;
            m_progress = toQt(step);
            emit progressed();
        });
    };
}

std::string WorkQueue::dropWaiting()
{
    const bool hadSave = contains(m_waiting, Kind::Saving, &Request::kind);
    const bool hadOthers = std::ranges::count(m_waiting, Kind::Checking, &Request::kind) < std::ssize(m_waiting);
    m_waiting.clear();
    emit waitingDropped();
    if (hadSave)
        return " Nothing was saved.";
    return hadOthers ? " What was to follow it was not done either." : "";
}

void WorkQueue::stop()
{
    if (isRunning(Kind::Saving))
        m_job.requestStop();
    else
        abandon("");
}

void WorkQueue::abandon(std::string_view reason)
{
    const bool isWorthTelling = !isIdle() && m_kind != Kind::Checking;
    m_job.cancel();
    const std::string rest = dropWaiting();
    if (isWorthTelling || !rest.empty())
        emit stopped(
            fmt::format("\"{}\" was stopped{}, and has changed nothing.{}", m_activity.toStdString(), reason, rest));
    setActivity({});
}

void WorkQueue::restart(std::function<void()> start)
{
    m_job.cancel();
    enqueueFirst(m_kind, std::move(start));
    setActivity({});
}

} // namespace gm
