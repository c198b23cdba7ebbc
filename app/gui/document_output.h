#pragma once

#include "deploy/job/job.h"

#include <QObject>

namespace gm {

class Document;

/// What a save has written.
struct Saved {
    std::string what;
    std::vector<std::string> warnings;
    /// Of the model that was written, read back; null for a file that is no model.
    std::shared_ptr<const Diagnosis> model;
    std::optional<Verification> verification;
};

/// Writes all files of a document, through its work queue. A model whose output cannot hold its variables is first
/// frozen, as a step of the history.
class DocumentOutput : public QObject {
    Q_OBJECT

public:
    explicit DocumentOutput(Document& document) : m_document(document) {}

    void saveAs(const std::filesystem::path& path, std::optional<Format> format)
    {
        saveModel({.model = path, .format = format});
    }
    /// Keeps a backup, and opens the result.
    void saveOverSource();
    /// Runs the job of a package on the present state.
    void deploy(JobRequest request);
    void saveRecipe(const std::filesystem::path& path);
    /// With the keys that the graph asks for.
    void saveCheckpoint(const std::filesystem::path& prefix);
    /// `make` runs on the worker.
    void saveText(const std::filesystem::path& path, const std::function<Result<std::string>()>& make);

signals:
    void saved(const gm::Saved& saved);
    void deployed(const gm::JobResult& job);

private:
    void saveModel(const OutputFiles& files);
    /// On the present state.
    void startJob(JobRequest request, const QString& activity);

    Document& m_document;
};

} // namespace gm
