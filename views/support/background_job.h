#pragma once

#include <QObject>
#include <QThreadPool>

#include <atomic>
#include <functional>
#include <memory>

namespace gm {

/// Runs work off the window's thread, and hands back only the result of the latest request.
class BackgroundJob : public QObject {
public:
    using Stop = std::atomic<bool>;

    /// Whether new work may start while the work that it replaces is still giving up.
    enum class Order : std::uint8_t { Overlapping, OneAtATime };

    explicit BackgroundJob(Order order = Order::Overlapping)
    {
        m_threads.setMaxThreadCount(order == Order::OneAtATime ? 1 : 4);
    }
    BackgroundJob(const BackgroundJob&) = delete;
    BackgroundJob& operator=(const BackgroundJob&) = delete;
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
        m_stop = std::make_shared<Stop>(false);
        m_threads.start([this, stop = m_stop, work = std::move(work), finish = std::move(finish)] {
            if (*stop)
                return;
            auto result = std::make_shared<decltype(work(*stop))>(work(*stop));
            QMetaObject::invokeMethod(this, [this, stop, result, finish] {
                if (*stop)
                    return;
                m_stop.reset();
                finish(std::move(*result));
            });
        });
    }

    void cancel()
    {
        if (m_stop)
            *m_stop = true;
        m_stop.reset();
    }

    bool isRunning() const { return m_stop != nullptr; }

private:
    std::shared_ptr<Stop> m_stop;
    QThreadPool m_threads;
};

} // namespace gm
