#pragma once

#include "support/background_job.h"

#include <QLockFile>

#include <filesystem>

namespace gm {

class Banner;
class Document;

/// Keeps the unsaved steps in a file, and offers those that a crash has left behind. The file is a recipe that also
/// says what was open, and it counts as left behind once nobody holds its lock.
class Recovery : public QObject {
public:
    /// `mayDropEdits` is asked before another model is opened.
    Recovery(Document& document, Banner& notice, std::function<bool()> mayDropEdits);
    Recovery(const Recovery&) = delete;
    Recovery& operator=(const Recovery&) = delete;
    ~Recovery() override;

    void offerLeftovers();
    bool isWriting() const { return m_job && m_job->isRunning(); }

private:
    void record();

    Document& m_document;
    Banner& m_notice;
    std::function<bool()> m_mayDropEdits;
    std::filesystem::path m_file;
    std::unique_ptr<QLockFile> m_lock;
    std::unique_ptr<BackgroundJob> m_job;
};

} // namespace gm
