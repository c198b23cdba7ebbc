#include "report/folders.h"

#include "base/text.h"
#include "base/write_plan.h"

#include <algorithm>

namespace gm {
namespace {

bool isPartOfName(unsigned char symbol)
{
    return std::isalnum(symbol) != 0 || symbol > 127 || symbol == '_' || symbol == '-' || symbol == '.';
}

bool isFolder(std::string_view path)
{
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

bool hasFileEnding(std::string_view name)
{
    constexpr std::size_t kLongestEnding = 5;
    const std::string_view ending = name.substr(std::min(name.rfind('.'), name.size() - 1) + 1);
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(ending, [](unsigned char symbol) { return std::isalnum(symbol) == 0; }) - ending.begin());
    return length > 0 && length <= kLongestEnding && std::isalpha(static_cast<unsigned char>(ending.front())) != 0;
}

/// How much of a text that starts with a slash is folders. Devices and the nodes of some converters start so too.
std::size_t lengthOfFolders(std::string_view text)
{
    constexpr std::size_t kLongestPath = 4096;
    text = text.substr(0, std::min(text.find('\n'), kLongestPath));
    // Only the disk can tell whether a space belongs to the name of a folder. Slashes alone start a comment.
    std::size_t known = 0;
    for (std::size_t slash = text.find('/', 1); slash != std::string_view::npos && isFolder(text.substr(0, slash));
         slash = text.find('/', slash + 1))
        known = text.find_first_not_of('/') < slash ? slash : 0;
    std::string_view path = text.substr(0, text.find_first_of(" \t\"'`,;()[]<>", known));
    while (path.size() > 1 && path.ends_with('/'))
        path.remove_suffix(1);
    const std::size_t last = path.rfind('/');
    const bool isPath = known > 0 || (last > 0 && hasFileEnding(path.substr(last)));
    return isPath ? last + 1 : 0;
}

bool takesPath(std::string_view option)
{
    return !isOneOf(option, {"--pass", "--param", "--input-shape", "--outputs", "--map", "--tags"});
}

} // namespace

std::string withoutFolders(std::string_view text)
{
    std::string plain;
    for (std::size_t at = 0; at < text.size();) {
        const bool startsPath = text[at] == '/' && (at == 0 || (!isPartOfName(text[at - 1]) && text[at - 1] != '<'));
        const std::size_t folders = startsPath ? lengthOfFolders(text.substr(at)) : 0;
        if (folders == 0)
            plain += text[at];
        at += std::max<std::size_t>(folders, 1);
    }
    return plain;
}

std::vector<NamedPath> pathsInCommand(const std::vector<std::string>& words)
{
    std::vector<NamedPath> paths;
    std::string option;
    for (std::string word : words) {
        if (word.starts_with('-')) {
            const std::size_t end = word.starts_with("--") ? std::min(word.find('='), word.size()) : 2;
            option = word.substr(0, end);
            word.erase(0, word.starts_with("--") ? end + 1 : end);
        }
        if (word.find('/') != std::string::npos && takesPath(option))
            paths.push_back({word, placeOf(word).filename()});
        if (!word.empty())
            option.clear();
    }
    std::ranges::stable_sort(paths, std::greater(), [](const NamedPath& named) { return named.path.size(); });
    return paths;
}

std::string withFileNames(std::string text, const std::vector<NamedPath>& paths)
{
    for (const auto& [path, fileName] : paths) {
        const bool hasFolder = path.find('/') < path.find_last_not_of('/');
        for (std::size_t at = text.find(path); hasFolder && at != std::string::npos; at = text.find(path, at)) {
            // The end of an absolute path is left to withoutFolders.
            const bool isWhole = at == 0 || text[at - 1] != '/';
            if (isWhole)
                text.replace(at, path.size(), fileName + (path.ends_with('/') ? "/" : ""));
            at += isWhole ? fileName.size() : 1;
        }
    }
    return text;
}

} // namespace gm
