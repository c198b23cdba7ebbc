#pragma once

#include "cli/command_line.h"
#include "deploy/verify/verify.h"
#include "script/limits.h"

#include <chrono>
#include <iosfwd>
#include <vector>

namespace gm {

constexpr int kNoErrors = 0;
constexpr int kErrorsFound = 1;
constexpr int kCannotWork = 2;

/// The command line as it was typed.
struct Options {
    struct Step {
        std::string text;
        bool isScript = false;
    };

    std::string model;
    std::string otherModel;
    std::string tags;
    std::string target;
    std::vector<std::string> inputShapes;
    std::string checkpoint;
    std::vector<std::string> keyMaps;
    std::string output;
    std::string checkpointOutput;
    std::string format;
    std::string errorText;
    std::string topic;
    std::string around;
    std::string view = "ops";
    std::string recipe;
    std::string recipeOutput;
    std::string report;
    std::string python;
    std::string openVino;
    std::string runtime;
    std::string inputs;
    std::vector<std::string> command;
    std::string matching;
    std::vector<Step> steps;
    std::shared_ptr<const Library> library;
    /// All of it, the program's name included.
    std::vector<std::string> words;
    double tolerance = VerifyOptions().tolerance;
    double runtimeLimit = std::chrono::duration<double>(Runtimes().timeLimit).count();
    double timeLimit = std::chrono::duration<double>(ScriptLimits().time).count();
    int memoryLimit = static_cast<int>(ScriptLimits().memory >> 20);
    bool isJson = false;
    bool isMarkdown = false;
    bool readsWeights = false;
    bool listsTensors = false;
    bool skipsAutomatic = false;
    bool isDryRun = false;
    bool isForced = false;
    bool verifies = false;
    bool locates = false;
    bool anonymizes = false;
    /// The command takes a model through a converter, to a target that does not read it.
    bool mayConvert = false;
};

inline std::chrono::milliseconds toDuration(double seconds)
{
    return std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000));
}

class ProgressLine;
struct Diagnosis;

/// Results go to `out`, and messages to `err`. Lines are escaped, so that text from a model cannot steer a terminal.
struct Console {
    std::ostream& out;
    std::ostream& err;

    /// Null unless `err` is a terminal.
    ProgressLine* progress = nullptr;
    Leftovers* leftovers = nullptr;

    /// Leaves it to the end of the program to free that.
    void leave(const Diagnosis& diagnosis) const;
    /// Shows until the next is set, or something is printed.
    void showActivity(std::string activity) const;
    void print(std::string_view line) const;
    void tell(std::string_view line) const;

    template <typename... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) const
    {
        print(fmt::format(format, std::forward<Args>(args)...));
    }
};

// Each returns the exit status; an error means kCannotWork.
Result<int> runCheck(const Options& options, const Console& console);
Result<int> runRepair(const Options& given, const Console& console);
Result<int> runInspect(const Options& options, const Console& console);
Result<int> runExplain(const Options& options, const Console& console);
Result<int> runConvert(const Options& options, const Console& console);
Result<int> runDiff(const Options& options, const Console& console);
Result<int> runRender(const Options& options, const Console& console);
Result<int> runVerify(const Options& options, const Console& console);
Result<int> runReduce(const Options& options, const Console& console);
Result<int> runPasses(const Options& options, const Console& console);
Result<int> runChecksList(const Options& options, const Console& console);
Result<int> runTargets(const Options& options, const Console& console);

} // namespace gm
