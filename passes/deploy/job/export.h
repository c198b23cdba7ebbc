#pragma once

#include "base/write_plan.h"
#include "deploy/job/handover.h"
#include "formats/format.h"

namespace gm {

/// What one save writes. Empty paths are left out.
struct ExportRequest {
    std::filesystem::path model;
    /// By default the model's own, unless the extension asks for another.
    std::optional<Format> format;
    /// The prefix of a checkpoint with the values that the model has now.
    std::filesystem::path checkpoint;
    std::filesystem::path recipe;
    std::filesystem::path report;
    /// Words and draws the report, which is the views' work.
    std::function<std::string(const Handover&)> renderReport;
    /// What has been read for it beside the model's own sources: scripts, a recipe, arrays.
    std::vector<std::filesystem::path> inputs;
    /// `model` is the source, of which a backup is made.
    bool replacesSource = false;
};

/// The step that freezes a model whose values would be lost in that output, or whose saver the target would fail on.
std::optional<Step> stepToKeepValues(const Analysis& model, const ExportRequest& request);

/// The step that has a loader fill the tables of a model that becomes a SavedModel.
std::optional<Step> stepToFillTables(const Analysis& model, const ExportRequest& request);

/// Refuses, before any work is done, a named output that is an input.
Result<> checkSparesInputs(const Snapshot& source, const ExportRequest& request);

/// Why a file that has been read back is not to be handed over; empty if all is well.
std::string objectionToFile(const Handover& handover);

/// One save, for the command line and the window alike. All that it says is said of the files, read back.
class Export {
public:
    explicit Export(ExportRequest request) : m_request(std::move(request)) {}

    /// Writes the model where nobody sees it yet, opens that and checks it.
    Result<Diagnosis> stage(const Diagnosis& edited);
    /// Runs what was staged.
    Result<Verification> verify(const Analysis* original, VerifyOptions options) const;
    /// A file that goes with the model.
    void addBeside(const std::filesystem::path& file, const Bytes& content);
    /// With what was staged, and where.
    Handover completed(Handover handover) const;
    /// Adds the recipe and the report, and brings all into place. Without it, nothing is left.
    Result<> commit(Handover handover);

    /// What the format cannot hold, a sentence each.
    const std::vector<std::string>& warnings() const { return m_warnings; }
    const std::filesystem::path& backup() const { return m_backup; }

private:
    Result<> plan(const Snapshot& snapshot, const ServingSignature& signature);
    std::filesystem::path checkpointForReadBack(const Snapshot& saved, Format format) const;
    Result<Snapshot> readBack(const Snapshot& saved) const;

    ExportRequest m_request;
    WritePlan m_plan;
    std::vector<std::string> m_warnings;
    std::filesystem::path m_backup;
    std::filesystem::path m_valuesBesideSource;
    std::vector<std::string> m_outputs;
    Diagnosis m_written;
};

} // namespace gm
