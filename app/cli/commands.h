#pragma once

#include "cli/console.h"
#include "deploy/job/known_runs.h"
#include "deploy/job/review.h"
#include "formats/format.h"
#include "import/import.h"
#include "script/limits.h"

#include <chrono>
#include <stdexcept>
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
    std::vector<std::string> cuts;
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
    KerasChoices keras;
    std::string openVino;
    std::string runtime;
    /// Each PATH, for the target's own, or NAME=PATH.
    std::vector<std::string> runtimes;
    std::string inputs;
    ConversionOptions conversion;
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
    bool listsAll = false;
    bool skipsTrials = false;
    bool skipsAutomatic = false;
    bool isDryRun = false;
    bool isForced = false;
    bool splits = false;
    bool verifies = false;
    bool anonymizes = false;
    /// `output` is the folder of a package.
    bool deploys = false;
    /// The command takes a model through a converter, to a target that does not read it.
    bool mayConvert = false;
};

inline std::chrono::milliseconds toDuration(double seconds)
{
    return std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000));
}

/// Ends a command with that message and kCannotWork.
struct CannotWork : std::runtime_error {
    template <typename... Args>
    explicit CannotWork(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...))
    {
    }
};

template <typename T>
T orEnd(Result<T> result)
{
    if (!result)
        throw CannotWork("{}", result.error().message);
    if constexpr (!std::is_void_v<T>)
        return *std::move(result);
}

/// Any model that a command names, which may have to be imported first.
Snapshot openNamedModel(const std::string& path, const OpenOptions& opening, const Options& options, Console& console);
std::shared_ptr<const Analysis> openAndAnalyse(const Options& options, Console& console);
Diagnosis openAndDiagnose(const Options& options, Console& console);
VerifyOptions verifyOptionsOf(const Options& options);
std::optional<Format> formatOf(const Options& options);

/// The sentence of a split, if there is one, stands before the findings that it ends.
void putSplitFirst(Findings& findings, const std::string& proposal);
Advice adviceAfterCheck(const Review& review, const Options& options);
/// The same command, with what it lacks.
Advice adviceAfterRepair(const Review& review, const Options& options);
using Adviser = std::function<Advice(const Review&, const Options&)>;
/// That of one of the above, or --select-tf-ops where that gets further.
Advice adviceWithSelectOps(const Review& review, const Options& options, const Adviser& advise);

// Each returns the exit status.
int runCheck(const Options& options, Console& console);
int runRepair(const Options& given, Console& console);
int runDeploy(const Options& given, Console& console);
int runInspect(const Options& options, Console& console);
int runExplain(const Options& options, Console& console);
int runConvert(const Options& options, Console& console);
int runDiff(const Options& options, Console& console);
int runRender(const Options& options, Console& console);
int runVerify(const Options& options, Console& console);
int runReduce(const Options& options, Console& console);
int runPasses(const Options& options, Console& console);
int runChecksList(const Options& options, Console& console);
int runTargets(const Options& options, Console& console);

} // namespace gm
