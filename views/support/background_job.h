#pragma once

#include "base/stop.h"

#include <QObject>
#include <QThreadPool>

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>

namespace gm {

/// Runs work off the window's thread, and hands back only the result of the latest request.
class BackgroundJob : public QObject {
    Q_OBJECT

public:
    using Stop = std::atomic<bool>;

    /// Whether new work may start while the work that it replaces is still giving up.
    enum class Order : std::uint8_t { Overlapping, OneAtATime };

    /// With an owner, the window counts as settled only while the job is not running.
    explicit BackgroundJob(QObject* owner = nullptr, Order order = Order::Overlapping)
        : QObject(owner), m_mostThreads(order == Order::OneAtATime ? 1 : 4)
    {
    }
    ~BackgroundJob() override
    {
        cancel();
        m_threads.waitForDone();
    }

    /// `work` takes a flag that tells it to give up. `finish` gets its result on the window's thread.
    template <typename Work, typename Finish>
    void start(Work work, Finish finish)
    {
        cancel();
        m_request = std::make_shared<Request>();
        // Each thread keeps a heap of its own, so one that is only on its way back to the pool is waited for.
        m_threads.setMaxThreadCount(std::min(++m_unfinished, m_mostThreads));
        m_threads.start([this, request = m_request, work = std::move(work), finish = std::move(finish)]() mutable {
            using Answer = decltype(work(request->stop));
            const auto result = request->isCancelled ? nullptr : std::make_shared<Answer>(work(request->stop));
            std::shared_ptr<const void> leftover = takeLeftover();
            if (!leftover)
                --m_unfinished;
            QMetaObject::invokeMethod(this, [this, request, result, finish] {
                if (request->isCancelled)
                    return;
                m_request.reset();
                finish(std::move(*result));
            });
            // This may take long, so new work goes to another thread until it is done.
            if (leftover) {
                leftover.reset();
                --m_unfinished;
            }
        });
    }

    void cancel()
    {
        requestStop();
        if (m_request)
            m_request->isCancelled = true;
        m_request.reset();
    }

    /// Tells the work to give up, and still hands back its result.
    void requestStop()
    {
        if (m_request)
            m_request->stop = true;
    }

    bool isRunning() const { return m_request != nullptr; }

private:
    struct Request {
        Stop stop = false;
        std::atomic<bool> isCancelled = false;
    };

    int m_mostThreads;
    std::atomic<int> m_unfinished = 0;
    std::shared_ptr<Request> m_request;
    QThreadPool m_threads;
};

} // namespace gm
