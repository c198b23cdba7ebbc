// Qt hands work between threads inside its library, where ThreadSanitizer does not look. These stand-ins tell it of
// each handover, so that what it still reports is a race of ours.

#ifdef __SANITIZE_THREAD__

#include <QEvent>
#include <QThreadPool>

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include <array>

namespace {

class Task : public QRunnable {
public:
    Task(std::function<void()> work, QThreadPool* pool) : m_work(std::move(work)), m_pool(pool) {}

    __attribute__((no_sanitize_thread)) void run() override
    {
        __tsan_acquire(this);
        std::exchange(m_work, {})();
        __tsan_release(m_pool);
    }

private:
    std::function<void()> m_work;
    QThreadPool* m_pool;
};

template <typename Function>
Function* inQt(const char* symbol)
{
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, symbol));
}

const bool kSeesQueuedCalls = QInternal::registerCallback(QInternal::EventNotifyCallback, [](void** receiverAndEvent) {
    if (static_cast<QEvent*>(receiverAndEvent[1])->type() == QEvent::MetaCall)
        __tsan_acquire(receiverAndEvent[0]);
    return false;
});

} // namespace

void QThreadPool::start(std::function<void()> work, int priority)
{
    auto* task = new Task(std::move(work), this);
    __tsan_release(task);
    start(task, priority);
}

bool QThreadPool::waitForDone(int milliseconds)
{
    const bool isDone = inQt<bool(QThreadPool*, int)>("_ZN11QThreadPool11waitForDoneEi")(this, milliseconds);
    __tsan_acquire(this);
    return isDone;
}

bool QMetaObject::invokeMethodImpl(QObject* receiver, QtPrivate::QSlotObjectBase* call, Qt::ConnectionType type,
                                   void* result)
{
    // Qt would free the call on whichever thread is last, by a count that is not seen either.
    auto callOnce = [call, receiver, result] {
        std::array arguments{result};
        call->call(receiver, arguments.data());
        call->destroyIfLastRef();
    };
    auto* wrapped = new QtPrivate::QFunctorSlotObjectWithNoArgs<decltype(callOnce), void>(callOnce);
    __tsan_release(receiver);
    return inQt<decltype(invokeMethodImpl)>(
        "_ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv")(
        receiver, wrapped, type, result);
}

/// What Qt allocates and frees, it guards with locks of its own.
extern "C" const char* __tsan_default_options()
{
    return "ignore_noninstrumented_modules=1:history_size=7";
}

#endif
