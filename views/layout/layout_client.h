#pragma once

#include "layout/layout.h"

#include <QCache>
#include <QString>

#include <atomic>
#include <chrono>
#include <mutex>

namespace gm {

/// Has Graphviz lay out boxes in a child process: it is not thread-safe, it can exit, and a thread cannot be killed.
class LayoutClient {
public:
    explicit LayoutClient(QString program = defaultProgram(),
                          std::chrono::milliseconds deadline = std::chrono::seconds(4));
    static QString defaultProgram();

    /// Blocks, so it is for workers. Falls back on layers if the program is missing, fails or overruns.
    Layout layOut(const LayoutRequest& request, const std::atomic<bool>& stop);

private:
    QByteArray ask(const QByteArray& question, const std::atomic<bool>& stop) const;

    QString m_program;
    std::chrono::milliseconds m_deadline;
    std::mutex m_mutex;
    /// By structure, so repeated blocks and unchanged scopes are laid out once.
    QCache<QByteArray, Layout> m_cache;
};

} // namespace gm
