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

struct Listing {
    /// Every finding and every step, and no summary.
    bool isFull = false;
    /// By cause: why a pass that is meant for it is not on offer.
    std::map<std::string, std::string> remarks;
    /// Findings keep the result of the steps from being written.
    bool isBlocked = false;
};

/// What to do next.
struct Advice {
    std::vector<std::string> lines;
    /// Its words; none if no command helps.
    std::vector<std::string> command;
};

/// Grouped by cause, each with its repairs. Those that would not fit on a screen are summed up.
void printFindings(Console& console, const Library& library, const Snapshot& snapshot, const Findings& findings,
                   const Listing& listing = {});
void printAdvice(Console& console, const Advice& advice);
/// "230 nodes, 3 errors: fails in TensorFlow 2.18"
void printVerdict(Console& console, const Diagnosis& diagnosis, std::string_view proviso = {});
/// With the cause of a refusal.
void printVerification(Console& console, const Library& library, const Snapshot& snapshot,
                       const Verification& verification);
/// Its steps, what is left, and how it ran.
void printArtifact(Console& console, const Artifact& artifact, const Listing& listing);

void printCheckJson(Console& console, const Diagnosis& diagnosis, const Advice& advice);
void printTargetChecksJson(Console& console, const std::vector<std::pair<Diagnosis, Advice>>& checks);
/// `output` is empty if nothing was written.
void printRepairJson(Console& console, const JobResult& job, const std::string& output, const Advice& advice);
/// Its placeholders, and any other tensor that a signature feeds, such as the result of a queue.
std::vector<Port> fedTensorsOf(const Analysis& model);
void printInspectJson(Console& console, const Analysis& analysis, bool listsTensors);
void printPassesJson(Console& console, const std::vector<Pass>& passes);
void printDiffJson(Console& console, const std::vector<Difference>& differences);
void printVerifyJson(Console& console, const Snapshot& snapshot, const Verification& verification,
                     const Location* location);
void printExplainJson(Console& console, const Analysis& analysis, const Explanation& explanation);

} // namespace gm
