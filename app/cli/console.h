#pragma once

#include "cli/command_line.h"
#include "deploy/isolate/locate.h"
#include "deploy/job/job_result.h"
#include "diff/differences.h"

#include <mutex>
#include <thread>

namespace gm {

/// Results go to `out`, and messages to `err`. Lines are escaped, so that text from a model cannot steer a terminal.
class Console {
public:
    /// With `showsProgress`, `messages` is a terminal, which is told what is taking long.
    Console(std::ostream& results, std::ostream& messages, bool showsProgress, Leftovers* leftovers);
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;
    ~Console() { showActivity(""); }

    /// Leaves it to the end of the program to free that.
    void leave(const Diagnosis& diagnosis);
    /// Shows until the next is set, or something is printed.
    void showActivity(std::string activity);
    void print(std::string_view line);
    void tell(std::string_view line);

    template <typename... Args>
    void line(fmt::format_string<Args...> format, Args&&... args)
    {
        print(fmt::format(format, std::forward<Args>(args)...));
    }

    std::ostream& out;
    std::ostream& err;

private:
    void tick(const std::stop_token& stop);

    Leftovers* m_leftovers;
    std::mutex m_mutex;
    std::string m_activity;
    bool m_isShown = false;
    std::jthread m_ticker;
};

/// Grouped by cause, each with its repairs.
void printFindings(Console& console, const Library& library, const Snapshot& snapshot, const Findings& findings);
/// "230 nodes, 3 errors: fails in TensorFlow 2.18"
void printVerdict(Console& console, const Diagnosis& diagnosis);
/// With the cause of a refusal.
void printVerification(Console& console, const Library& library, const Snapshot& snapshot,
                       const Verification& verification);
/// Its steps, what is left, and how it ran.
void printArtifact(Console& console, const Artifact& artifact);

void printCheckJson(Console& console, const Diagnosis& diagnosis);
void printTargetChecksJson(Console& console, const std::vector<Diagnosis>& diagnoses);
/// `output` is empty if nothing was written.
void printRepairJson(Console& console, const JobResult& job, const std::string& output);
void printInspectJson(Console& console, const Analysis& analysis, bool listsTensors);
void printPassesJson(Console& console, const std::vector<Pass>& passes);
void printDiffJson(Console& console, const std::vector<Difference>& differences);
void printVerifyJson(Console& console, const Snapshot& snapshot, const Verification& verification,
                     const Location* location);
void printExplainJson(Console& console, const Analysis& analysis, const Explanation& explanation);

} // namespace gm
