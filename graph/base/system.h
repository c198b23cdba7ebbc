#pragma once

// Every system call that the standard library does not cover sits behind this header.

#include "base/bytes.h"
#include "base/result.h"

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>

namespace gm {

struct FileContent {
    Bytes bytes;
    /// False once a mapped file has been changed on disk, after which `bytes` cannot be trusted.
    std::function<bool()> isIntact = [] { return true; };
};

constexpr std::size_t kLargestCopiedFile = std::size_t{64} << 20;

/// Copies a small file and maps a large one. Reading past the end of a mapped file that was truncated gives zeros.
Result<FileContent> readFile(const std::filesystem::path& path, std::size_t largestCopied = kLargestCopiedFile);

/// Hands back the memory of a part of a mapped file that has been read. It stays readable. Other bytes are left alone.
void releasePages(std::string_view bytes);

/// Reads `bytes` a chunk at a time, so that a mapped file of any size takes little memory.
void streamThrough(std::string_view bytes, const std::function<void(std::string_view)>& read);

/// Creates `path`, which must not exist, and starts it on its way to the disk. Mapped pieces stream through.
Result<> writeNewFile(const std::filesystem::path& path, const Rope& content);
/// Waits until it is there.
Result<> flushFile(const std::filesystem::path& path);

/// The same for all names of one file: its device and its number there.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;
/// Nothing for a file that does not exist.
std::optional<FileIdentity> identityOf(const std::filesystem::path& path);

/// A regular one, or a link to one. False if it cannot be told.
bool isFile(const std::filesystem::path& path);
/// Those with that extension, or all, by name. None if the folder cannot be read.
std::vector<std::filesystem::path> filesIn(const std::filesystem::path& folder, std::string_view extension = {});
/// The paths that exist and match, as a shell expands `*`. Sorted.
std::vector<std::string> pathsMatching(const std::string& pattern);

struct ProcessRequest {
    /// The program, which is looked up on the search path, and its arguments. No shell sees them.
    std::vector<std::string> command;
    std::string input;
    std::chrono::milliseconds timeLimit{};
    const std::atomic<bool>* stop = nullptr;
    /// Where the child looks for shared libraries first.
    std::filesystem::path libraryFolder;
};

struct ProcessResult {
    enum class Ending : std::uint8_t { Exited, Crashed, Stopped };

    Ending ending = Ending::Exited;
    /// The exit status, or the signal.
    int code = 0;
    std::string output;
    std::string errors;

    bool hasSucceeded() const { return ending == Ending::Exited && code == 0; }
};

/// A child that may serve many requests. It ends with this object, and whatever it has started ends with it.
class ChildProcess {
public:
    enum class Input : std::uint8_t { FromRequest, Lines };

    static Result<std::unique_ptr<ChildProcess>> start(ProcessRequest request, Input input);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    /// An empty one.
    void sendLine() const;
    /// How it ended, or nothing if `isDone` holds first. The time limit counts anew with each call.
    std::optional<ProcessResult> wait(const std::function<bool()>& isDone);

private:
    struct State;

    ChildProcess();

    std::unique_ptr<State> m_state;
};

Result<ProcessResult> runProcess(ProcessRequest request);
/// One of our own programs, beside this one or where a package puts it.
std::filesystem::path helperProgram(std::string_view name);
/// Where the user's passes, targets and settings are kept. It need not exist.
std::filesystem::path configurationFolder();
/// For what can be made again. It need not exist.
std::filesystem::path cacheFolder();
/// Bytes that the process holds, other than mapped files.
std::size_t memoryInUse();
bool errorsGoToTerminal();

/// For the start of a program, before it has threads. Ctrl-C, SIGTERM and SIGHUP then run every OnInterruption before
/// they end it, and a file size limit or a closed pipe only fails the write that meets it.
void takeOverSignals();
/// Ends the program quietly, as is the custom, if it has written to a closed pipe.
void endIfPipeWasClosed();
/// An interruption waits for as long as the lock is held.
std::unique_lock<std::recursive_mutex> delayInterruption();

/// What to undo if the program is interrupted while this exists. It runs on another thread.
class OnInterruption {
public:
    explicit OnInterruption(std::function<void()> undo);
    OnInterruption(const OnInterruption&) = delete;
    OnInterruption& operator=(const OnInterruption&) = delete;
    ~OnInterruption();

private:
    std::function<void()> m_undo;
};

/// Gives null for a symbol that the library lacks.
using SymbolFinder = std::function<void*(const std::string&)>;
Result<SymbolFinder> loadLibrary(const std::string& name);

/// Converts text between encodings, which go by their usual names: "UTF-8", "UTF-16LE".
Result<std::string> transcode(std::string_view text, const char* from, const char* to);

} // namespace gm
