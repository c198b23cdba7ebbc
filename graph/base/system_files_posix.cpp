#include "base/system.h"

#include <fcntl.h>
#include <glob.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace gm {
namespace {

constexpr std::size_t kChunkSize = std::size_t{8} << 20;

tl::unexpected<Error> systemFailure()
{
    return fail("{}", std::generic_category().message(errno));
}

class Descriptor {
public:
    explicit Descriptor(int number) : m_number(number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor()
    {
        if (m_number >= 0)
            close(m_number);
    }
    int number() const { return m_number; }

private:
    int m_number;
};

struct GuardedRange {
    std::atomic<char*> begin;
    std::atomic<std::size_t> size;
    std::atomic<bool> faulted;
};

// A signal handler can reach nothing but globals, and must not lock.
std::array<GuardedRange, 256> guardedRanges;
struct sigaction previousBusAction;
std::size_t pageSize = 0;

void replaceLostPage(int /*signal*/, siginfo_t* info, void* /*context*/)
{
    const char* address = static_cast<char*>(info->si_addr);
    for (GuardedRange& range : guardedRanges) {
        char* begin = range.begin;
        if (begin == nullptr || address < begin || address >= begin + range.size)
            continue;
        range.faulted = true;
        const std::size_t offset = static_cast<std::size_t>(address - begin) / pageSize * pageSize;
        if (mmap(begin + offset, range.size - offset, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
            MAP_FAILED)
            return;
    }
    sigaction(SIGBUS, &previousBusAction, nullptr);
}

GuardedRange* guard(char* begin, std::size_t size)
{
    static std::once_flag installed;
    std::call_once(installed, [] {
        pageSize = sysconf(_SC_PAGESIZE);
        struct sigaction action{};
        action.sa_sigaction = replaceLostPage;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGBUS, &action, &previousBusAction);
    });
    for (GuardedRange& range : guardedRanges) {
        char* vacant = nullptr;
        if (range.begin.compare_exchange_strong(vacant, begin)) {
            range.size = size;
            range.faulted = false;
            return &range;
        }
    }
    return nullptr;
}

class Mapping {
public:
    Mapping(int descriptor, const struct stat& status, char* begin)
        : m_file(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)), m_status(status), m_begin(begin),
          m_range(guard(begin, status.st_size))
    {
    }
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping()
    {
        if (m_range != nullptr) {
            m_range->size = 0;
            m_range->begin = nullptr;
        }
        munmap(m_begin, m_status.st_size);
    }

    bool isGuarded() const { return m_range != nullptr && m_file.number() >= 0; }
    std::string_view view() const { return {m_begin, static_cast<std::size_t>(m_status.st_size)}; }
    bool isIntact() const
    {
        struct stat now{};
        return !m_range->faulted && fstat(m_file.number(), &now) == 0 && now.st_size == m_status.st_size &&
               now.st_mtim.tv_sec == m_status.st_mtim.tv_sec && now.st_mtim.tv_nsec == m_status.st_mtim.tv_nsec;
    }

private:
    Descriptor m_file;
    struct stat m_status;
    char* m_begin;
    GuardedRange* m_range;
};

Result<FileContent> copyWhole(int descriptor, std::size_t size)
{
    const std::shared_ptr<char[]> content = std::make_unique_for_overwrite<char[]>(size);
    std::size_t done = 0;
    while (done < size) {
        const ssize_t count = read(descriptor, content.get() + done, size - done);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return systemFailure();
        done += std::max<ssize_t>(count, 0);
    }
    return FileContent{Bytes(content, {content.get(), done})};
}

Result<FileContent> mapWhole(int descriptor, const struct stat& status)
{
    void* begin = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    // That says nothing about the file, and must not pass for damage.
    if (begin == MAP_FAILED && errno == ENOMEM)
        throw std::bad_alloc();
    if (begin == MAP_FAILED)
        return systemFailure();
    auto mapping = std::make_shared<const Mapping>(descriptor, status, static_cast<char*>(begin));
    if (!mapping->isGuarded())
        return copyWhole(descriptor, status.st_size);
    return FileContent{Bytes(mapping, mapping->view()), [mapping] { return mapping->isIntact(); }};
}

// Does nothing to bytes that are not of a mapped file.
void adviseMapped(std::string_view bytes, int advice)
{
    for (const GuardedRange& range : guardedRanges) {
        char* begin = range.begin;
        if (begin == nullptr || bytes.data() < begin || bytes.data() + bytes.size() > begin + range.size)
            continue;
        const auto offset = static_cast<std::size_t>(bytes.data() - begin);
        madvise(begin + (offset / pageSize * pageSize), bytes.size() + (offset % pageSize), advice);
    }
}

} // namespace

Result<FileContent> readFile(const std::filesystem::path& path, std::size_t largestCopied)
{
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (file.number() < 0 || fstat(file.number(), &status) != 0)
        return systemFailure();
    if (!S_ISREG(status.st_mode))
        return fail("Not a regular file");
    const auto size = static_cast<std::size_t>(status.st_size);
    return size <= largestCopied ? copyWhole(file.number(), size) : mapWhole(file.number(), status);
}

void releasePages(std::string_view bytes)
{
    adviseMapped(bytes, MADV_DONTNEED);
}

void streamThrough(std::string_view bytes, const std::function<void(std::string_view)>& read)
{
    for (std::size_t done = 0; done < bytes.size(); done += kChunkSize) {
        read(bytes.substr(done, kChunkSize));
        releasePages(bytes.substr(done, kChunkSize));
    }
}

Result<> writeNewFile(const std::filesystem::path& path, const Rope& content)
{
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (file.number() < 0)
        return systemFailure();
    // The disk works while the rest is written, so that the flush has little left to wait for.
    const auto startFlush = [&] { sync_file_range(file.number(), 0, 0, SYNC_FILE_RANGE_WRITE); };
    std::size_t unflushed = 0;
    for (std::string_view piece : content.pieces()) {
        while (!piece.empty()) {
            const std::string_view chunk = piece.substr(0, kChunkSize);
            // A write that meets a page which is not mapped yet goes on in ever smaller steps.
            adviseMapped(chunk, MADV_POPULATE_READ);
            const ssize_t count = write(file.number(), chunk.data(), chunk.size());
            if (count < 0 && errno != EINTR)
                return errno == EFAULT ? fail("its source was cut short on disk while it was open") : systemFailure();
            releasePages(piece.substr(0, std::max<ssize_t>(count, 0)));
            piece.remove_prefix(std::max<ssize_t>(count, 0));
            unflushed += std::max<ssize_t>(count, 0);
            if (unflushed >= kChunkSize) {
                startFlush();
                unflushed = 0;
            }
        }
    }
    startFlush();
    return {};
}

Result<> flushFile(const std::filesystem::path& path)
{
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.number() < 0 || fsync(file.number()) != 0)
        return systemFailure();
    return {};
}

std::optional<FileIdentity> identityOf(const std::filesystem::path& path)
{
    struct stat status{};
    if (stat(path.c_str(), &status) != 0)
        return std::nullopt;
    return FileIdentity(status.st_dev, status.st_ino);
}

bool isFile(const std::filesystem::path& path)
{
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
}

std::vector<std::filesystem::path> filesIn(const std::filesystem::path& folder, std::string_view extension)
{
    std::vector<std::filesystem::path> files;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error); !error && entry != end(entry);
         entry.increment(error)) {
        if (extension.empty() || entry->path().extension() == extension)
            files.push_back(entry->path());
    }
    std::ranges::sort(files);
    return files;
}

std::vector<std::string> pathsMatching(const std::string& pattern)
{
    glob_t found{};
    std::vector<std::string> paths;
    if (glob(pattern.c_str(), 0, nullptr, &found) == 0) // NOLINT(concurrency-mt-unsafe): only with GLOB_TILDE.
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    return paths;
}

Result<std::string> transcode(std::string_view text, const char* from, const char* to)
{
    iconv_t converter = iconv_open(to, from);
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        return systemFailure();
    std::string source(text);
    std::string converted(2 * text.size(), '\0');
    char* in = source.data();
    char* out = converted.data();
    std::size_t inLeft = source.size();
    std::size_t outLeft = converted.size();
    iconv(converter, &in, &inLeft, &out, &outLeft);
    iconv_close(converter);
    if (inLeft > 0)
        return fail("the text is not valid {} at byte {}", from, text.size() - inLeft);
    converted.resize(converted.size() - outLeft);
    return converted;
}

} // namespace gm
