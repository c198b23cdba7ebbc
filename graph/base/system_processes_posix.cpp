#include "base/containers.h"
#include "base/system.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

namespace gm {

struct CloseFile {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

namespace {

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
    std::vector<char*> pointers = mapped(words, [](std::string& word) { return word.data(); });
    pointers.push_back(nullptr);
    return pointers;
}

/// Returns the error number.
int spawn(pid_t& child, ProcessRequest& request, const std::array<int, 3>& streams)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int number = 0; number < std::ssize(streams); ++number)
        posix_spawn_file_actions_adddup2(&actions, streams[number], number);
    std::vector<std::string> variables = environmentFor(request);
    // A group of its own, so that a wrapper script cannot leave the real runtime running.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t noSignals;
    sigemptyset(&noSignals);
    posix_spawnattr_setsigmask(&attributes, &noSignals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    const std::unique_lock starting = delayInterruption();
    const int error = posix_spawnp(&child, request.command.front().c_str(), &actions, &attributes,
                                   pointersTo(request.command).data(), pointersTo(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

std::filesystem::path ownFolderIn(const char* setting, const char* usual)
{
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets variables meanwhile.
        return std::filesystem::path(value != nullptr ? value : "");
    };
    const std::filesystem::path chosen = variable(setting);
    return (chosen.is_absolute() ? chosen : "/" / variable("HOME") / usual) / "graphmedic";
}

} // namespace

struct ChildProcess::State {
    void endGroup() const
    {
        if (child > 0)
            kill(-child, SIGKILL);
    }

    ProcessRequest request;
    // Files in place of pipes, so that neither side can ever wait for the other.
    std::array<Stream, 3> streams{Stream(std::tmpfile()), Stream(std::tmpfile()), Stream(std::tmpfile())};
    /// A socket, since writing to the pipe of a child that has ended raises a signal.
    std::array<int, 2> lines{-1, -1};
    pid_t child = 0;
    OnInterruption guard{[this] { endGroup(); }};
};

ChildProcess::ChildProcess() : m_state(std::make_unique<State>()) {}

ChildProcess::~ChildProcess()
{
    m_state->endGroup();
    if (m_state->child > 0)
        waitpid(m_state->child, nullptr, 0);
    for (const int end : m_state->lines) {
        if (end >= 0)
            close(end);
    }
}

Result<std::unique_ptr<ChildProcess>> ChildProcess::start(ProcessRequest request, Input input)
{
    std::unique_ptr<ChildProcess> process(new ChildProcess);
    State& state = *process->m_state;
    const auto& [in, out, errors] = state.streams;
    if (!in || !out || !errors ||
        pwrite(fileno(in.get()), request.input.data(), request.input.size(), 0) != std::ssize(request.input) ||
        (input == Input::Lines && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, state.lines.data()) != 0))
        return fail("no temporary file could be made");
    const int source = input == Input::Lines ? state.lines[0] : fileno(in.get());
    if (const int error = spawn(state.child, request, {source, fileno(out.get()), fileno(errors.get())}); error != 0)
        return fail("{} cannot be started: {}", request.command.front(), std::generic_category().message(error));
    state.request = std::move(request);
    return process;
}

void ChildProcess::sendLine() const
{
    send(m_state->lines[1], "\n", 1, MSG_NOSIGNAL);
}

std::optional<ProcessResult> ChildProcess::wait(const std::function<bool()>& isDone)
{
    State& state = *m_state;
    const auto deadline = std::chrono::steady_clock::now() + state.request.timeLimit;
    ProcessResult result;
    int status = 0;
    while (waitpid(state.child, &status, WNOHANG) == 0) {
        if (isDone())
            return std::nullopt;
        if (std::chrono::steady_clock::now() > deadline || (state.request.stop != nullptr && *state.request.stop)) {
            state.endGroup();
            result.ending = ProcessResult::Ending::Stopped;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    {
        const std::unique_lock ending = delayInterruption();
        state.endGroup();
        state.child = 0;
    }
    if (result.ending != ProcessResult::Ending::Stopped && WIFSIGNALED(status))
        result = {.ending = ProcessResult::Ending::Crashed, .code = WTERMSIG(status)};
    else if (result.ending != ProcessResult::Ending::Stopped)
        result.code = WEXITSTATUS(status);
    result.output = contentOf(state.streams[1]);
    result.errors = contentOf(state.streams[2]);
    return result;
}

Result<ProcessResult> runProcess(ProcessRequest request)
{
    return ChildProcess::start(std::move(request), ChildProcess::Input::FromRequest).map([](const auto& child) {
        return child->wait([] { return false; }).value_or(ProcessResult());
    });
}

std::filesystem::path helperProgram(std::string_view name)
{
    std::error_code ignored;
    const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
    return std::filesystem::exists(folder / name, ignored) ? folder / name : folder / "../libexec/graphmedic" / name;
}

std::filesystem::path configurationFolder()
{
    return ownFolderIn("XDG_CONFIG_HOME", ".config");
}

std::filesystem::path cacheFolder()
{
    return ownFolderIn("XDG_CACHE_HOME", ".cache");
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
