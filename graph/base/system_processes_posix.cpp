#include "base/system.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

namespace gm {
namespace {

struct CloseFile {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using Stream = std::unique_ptr<std::FILE, CloseFile>;

std::string contentOf(const Stream& stream)
{
    constexpr off_t kMostBytes = off_t{1} << 28;
    std::string text(std::clamp<off_t>(lseek(fileno(stream.get()), 0, SEEK_END), 0, kMostBytes), '\0');
    text.resize(std::max<ssize_t>(pread(fileno(stream.get()), text.data(), text.size(), 0), 0));
    return text;
}

std::vector<std::string> environmentFor(const ProcessRequest& request)
{
    constexpr std::string_view kLibraries = "LD_LIBRARY_PATH=";
    std::vector<std::string> variables;
    std::string libraries = std::string(kLibraries) + request.libraryFolder.string();
    for (char* const* entry = environ; *entry != nullptr; ++entry) {
        const std::string_view variable = *entry;
        if (request.libraryFolder.empty() || !variable.starts_with(kLibraries))
            variables.emplace_back(variable);
        else if (variable != kLibraries)
            libraries.append(":").append(variable.substr(kLibraries.size()));
    }
    if (!request.libraryFolder.empty())
        variables.push_back(libraries);
    return variables;
}

std::vector<char*> pointersTo(std::vector<std::string>& words)
{
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

ProcessResult waitFor(pid_t child, const ProcessRequest& request)
{
    const auto deadline = std::chrono::steady_clock::now() + request.timeLimit;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (std::chrono::steady_clock::now() > deadline || (request.stop != nullptr && *request.stop)) {
            kill(-child, SIGKILL);
            waitpid(child, &status, 0);
            return {.ending = ProcessResult::Ending::Stopped};
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (WIFSIGNALED(status))
        return {.ending = ProcessResult::Ending::Crashed, .code = WTERMSIG(status)};
    return {.code = WEXITSTATUS(status)};
}

} // namespace

Result<ProcessResult> runProcess(ProcessRequest request)
{
    // Files in place of pipes, so that neither side can ever wait for the other.
    const std::array streams{Stream(std::tmpfile()), Stream(std::tmpfile()), Stream(std::tmpfile())};
    if (!streams[0] || !streams[1] || !streams[2] ||
        pwrite(fileno(streams[0].get()), request.input.data(), request.input.size(), 0) != std::ssize(request.input))
        return fail("no temporary file could be made");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int number = 0; number < std::ssize(streams); ++number)
        posix_spawn_file_actions_adddup2(&actions, fileno(streams[number].get()), number);
    std::vector<std::string> variables = environmentFor(request);
    // A group of its own, so that a wrapper script cannot leave the real runtime running.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t noSignals;
    sigemptyset(&noSignals);
    posix_spawnattr_setsigmask(&attributes, &noSignals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    const auto endGroup = [&child] {
        if (child > 0)
            kill(-child, SIGKILL);
    };
    const OnInterruption guard(endGroup);
    std::unique_lock starting = delayInterruption();
    const int error = posix_spawnp(&child, request.command.front().c_str(), &actions, &attributes,
                                   pointersTo(request.command).data(), pointersTo(variables).data());
    starting.unlock();
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        return fail("{} cannot be started: {}", request.command.front(), std::generic_category().message(error));
    ProcessResult result = waitFor(child, request);
    endGroup();
    result.output = contentOf(streams[1]);
    result.errors = contentOf(streams[2]);
    return result;
}

std::filesystem::path helperProgram(std::string_view name)
{
    std::error_code ignored;
    const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
    return std::filesystem::exists(folder / name, ignored) ? folder / name : folder / "../libexec/graphmedic" / name;
}

std::filesystem::path configurationFolder()
{
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets variables meanwhile.
        return std::filesystem::path(value != nullptr ? value : "");
    };
    const std::filesystem::path chosen = variable("XDG_CONFIG_HOME");
    return (chosen.is_absolute() ? chosen : "/" / variable("HOME") / ".config") / "graphmedic";
}

std::size_t memoryInUse()
{
    std::size_t total = 0;
    std::size_t resident = 0;
    std::size_t ofFiles = 0;
    std::ifstream("/proc/self/statm") >> total >> resident >> ofFiles;
    return (resident - ofFiles) * sysconf(_SC_PAGESIZE);
}

bool errorsGoToTerminal()
{
    return isatty(STDERR_FILENO) != 0;
}

Result<SymbolFinder> loadLibrary(const std::string& name)
{
    void* library = dlopen(name.c_str(), RTLD_NOW);
    if (library == nullptr)
        return fail("{}", dlerror()); // NOLINT(concurrency-mt-unsafe): its message is per thread.
    return [library](const std::string& symbol) { return dlsym(library, symbol.c_str()); };
}

} // namespace gm
