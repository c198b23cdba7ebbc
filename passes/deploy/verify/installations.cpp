#include "deploy/verify/installations.h"

#include "base/containers.h"
#include "base/system.h"
#include "base/text.h"

#include <algorithm>
#include <cstdlib>

namespace gm {
namespace fs = std::filesystem;
namespace {

/// Empty unless it is absolute.
std::string pathInVariable(const char* name)
{
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets one.
    return value != nullptr && *value == '/' ? value : "";
}

fs::path realPathOf(const fs::path& path)
{
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

struct Installations {
    enum class Kind : std::uint8_t {
        Activated,
        /// The system's, or one that a variable names.
        Trusted,
        /// In a hidden folder of the home that a tool manages.
        Managed,
        /// Elsewhere in the home, where an unpacked download could have put it.
        Loose
    };

    std::string pattern;
    Kind kind = Kind::Trusted;
};

std::vector<Installations> usualInstallations()
{
    using enum Installations::Kind;
    std::vector<Installations> roots;
    const auto add = [&](const std::string& base, std::initializer_list<const char*> patterns,
                         Installations::Kind kind) {
        for (const char* pattern : patterns) {
            if (!base.empty())
                roots.push_back({base + pattern, kind});
        }
    };
    for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX", "MODEL_OPTIMIZER", "INTEL_OPENVINO_DIR"})
        add(pathInVariable(name), {""}, Activated);
    add(pathInVariable("GRAPHMEDIC_RUNTIMES"), {"/*"}, Trusted);
    const std::string home = pathInVariable("HOME");
    add(home, {"/.cache/graphmedic/runtimes/*", "/.virtualenvs/*", "/.conda/envs/*", "/.pyenv/versions/*"}, Managed);
    add(fs::path(pathInVariable("CONDA_EXE")).parent_path().parent_path(), {"/envs/*", ""}, Trusted);
    add(pathInVariable("MAMBA_ROOT_PREFIX"), {"/envs/*", ""}, Trusted);
    add(home,
        {"/.venv", "/venv", "/*conda*/envs/*", "/*mamba*/envs/*", "/miniforge*/envs/*", "/*conda*", "/*mamba*",
         "/miniforge*", "/intel/openvino*"},
        Loose);
    add("/", {"opt/*conda*/envs/*", "opt/*conda*", "opt/miniforge*", "opt/intel/openvino*", "usr/local", "usr"},
        Trusted);
    return roots;
}

/// A venv's Python is a link to another, and yet a runtime of its own. A library is the file that it leads to.
fs::path identityOfRuntime(const fs::path& path, const TargetStage& stage)
{
    if (!path.has_parent_path())
        return path;
    return stage.program.empty() ? realPathOf(path.parent_path()) / path.filename() : realPathOf(path);
}

std::vector<Candidate> eachOnce(std::vector<Candidate> candidates, const TargetStage& stage)
{
    std::set<fs::path> seen;
    std::vector<Candidate> once;
    for (Candidate& candidate : candidates) {
        if (seen.insert(identityOfRuntime(candidate.path, stage)).second)
            once.push_back(std::move(candidate));
    }
    return once;
}

/// As a shell would find it, but for the entries of PATH that mean the working directory. Empty if there is none.
std::string onSearchPath(const std::string& program)
{
    const char* variable = std::getenv("PATH"); // NOLINT(concurrency-mt-unsafe): nothing sets one.
    for (const std::string& folder : split(variable != nullptr ? variable : "", ':')) {
        if (const fs::path path = fs::path(folder) / program; path.is_absolute() && isFile(path))
            return path;
    }
    return {};
}

} // namespace

std::vector<Candidate> installedFor(const TargetStage& stage, const fs::path& model)
{
    const fs::path home = realPathOf(pathInVariable("HOME") + "/.").lexically_normal();
    std::vector<fs::path> barred{realPathOf(".")};
    if (!model.empty())
        append(barred, {realPathOf(model).parent_path(), realPathOf(fs::absolute(model).parent_path())});
    const auto isBarred = [&](const fs::path& path, Installations::Kind kind) {
        const auto isIn = [](const fs::path& inner, const fs::path& folder) {
            return inner.string().starts_with((folder / "").string());
        };
        const fs::path place = realPathOf(path.parent_path()) / path.filename();
        return kind >= Installations::Kind::Managed && std::ranges::any_of(barred, [&](const fs::path& folder) {
                   // All of the home lies in "/".
                   const bool isHome = folder / "" == home / "";
                   return isIn(place, folder) && (isHome ? kind == Installations::Kind::Loose : !isIn(home, folder));
               });
    };
    std::vector<Candidate> found;
    for (const auto& [pattern, kind] : usualInstallations()) {
        for (const std::string& place : stage.places) {
            // The later name, and so mostly the newer version, comes first.
            const std::vector<std::string> paths = pathsMatching(fmt::format("{}/{}", pattern, place));
            for (const std::string& path : paths | std::views::reverse) {
                if (!isBarred(path, kind))
                    found.push_back({path, kind == Installations::Kind::Activated});
            }
        }
    }
    return eachOnce(std::move(found), stage);
}

std::vector<Candidate> candidatesFor(const TargetStage& stage, std::vector<Candidate> first, const fs::path& model)
{
    const std::vector<Candidate> installed = installedFor(stage, model);
    append(first, filtered(installed, &Candidate::isChosen));
    // The loader looks a library up by itself.
    if (std::string usual = stage.program.empty() ? onSearchPath(stage.usualRuntime) : stage.usualRuntime;
        !usual.empty())
        first.push_back({std::move(usual)});
    append(first, installed);
    return eachOnce(std::move(first), stage);
}

} // namespace gm
