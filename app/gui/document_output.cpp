// All that a Document writes.

#include "gui/document.h"

#include "analysis/endpoints.h"
#include "analysis/key_matching.h"
#include "base/text.h"
#include "report/report.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

std::vector<std::string> noWarnings()
{
    return {};
}

std::vector<std::string> commandToRepeat(const Source& source, const fs::path& recipe, const fs::path& output,
                                         std::optional<Format> format)
{
    std::vector<std::string> words{"graphmedic", "repair",          source.path, "--no-auto",
                                   "--recipe",   recipe.filename(), "-o",        output.filename()};
    if (!source.options.checkpoint.empty())
        words.insert(words.end(), {"--checkpoint", source.options.checkpoint});
    if (!source.options.tags.empty())
        words.insert(words.end(), {"--tags", join(source.options.tags, ",")});
    for (const char* name : {"pb", "pbtxt", "meta", "saved-model"}) {
        if (format == parseFormat(name))
            words.insert(words.end(), {"--format", name});
    }
    return words;
}

} // namespace

void Document::write(const std::string& what, const std::function<Result<Warnings>()>& write,
                     const std::function<void()>& finish)
{
    work(
        "Saving", [write](const BackgroundJob::Stop&) { return write(); },
        [this, what, finish](const Warnings& warnings) {
            if (finish)
                finish();
            emit saved(what, warnings);
        });
}

void Document::saveAs(const fs::path& path, std::optional<Format> format)
{
    write(
        path,
        [path, format, analysis = diagnosis()->analysis] {
            return saveModel(analysis->snapshot(), path, {format, proposeSignature(*analysis)});
        },
        [this] { m_history.setClean(); });
}

void Document::saveOverSource()
{
    work(
        "Saving", [present = diagnosis()](const BackgroundJob::Stop&) { return replaceSource(present->snapshot()); },
        [this](const fs::path& backup) {
            // The history leads back to a file that is no longer there.
            m_history.setClean();
            open(m_source);
            m_waiting.emplace_back([this, backup] {
                emit saved(
                    fmt::format("{}. The original is kept as {}", m_source.path.string(), backup.filename().string()),
                    {});
            });
        });
}

void Document::exportForDeployment(const fs::path& path, std::optional<Format> format)
{
    const fs::path recipePath = path.string() + ".recipe.json";
    const fs::path reportPath = path.string() + ".html";
    const auto writeAll = [=, first = original().diagnosis, present = diagnosis(), steps = allSteps(),
                           checked = verification() != nullptr ? m_verification : std::nullopt,
                           command = commandToRepeat(m_source, recipePath, path, format)] {
        const Snapshot& snapshot = present->snapshot();
        return saveModel(snapshot, path, {format, proposeSignature(*present->analysis)})
            .and_then([&](const Warnings& warnings) {
                return saveBeside(snapshot, recipePath, encodeRecipe(recipeOf(steps, present->analysis->target())))
                    .and_then([&] {
                        return saveBeside(snapshot, reportPath,
                                          reportAsHtml({*first, *present, steps, checked, path, command}));
                    })
                    .map([&] { return warnings; });
            });
    };
    write(fmt::format("{}, with {} and {}", path.string(), reportPath.filename().string(),
                      recipePath.filename().string()),
          writeAll, [this] { m_history.setClean(); });
}

void Document::saveRecipe(const fs::path& path)
{
    write(path, [path, present = diagnosis(), steps = recipe()] {
        return saveBeside(present->snapshot(), path, encodeRecipe(steps)).map(noWarnings);
    });
}

void Document::saveCheckpoint(const fs::path& prefix)
{
    write(prefix, [prefix, analysis = diagnosis()->analysis]() -> Result<Warnings> {
        if (const KeyMatching matching = matchKeys(*analysis); !matching.candidates.empty())
            return fail("{} has no key in the checkpoint yet. Pair it first.", matching.candidates.begin()->first);
        return renamedForGraph(*analysis)
            .and_then([&](const Checkpoint& renamed) { return writeCheckpoint(renamed, prefix, true); })
            .map(noWarnings);
    });
}

void Document::savePicture(const fs::path& path, const std::function<Result<std::string>()>& make)
{
    write(path, [path, make, present = diagnosis()] {
        return make()
            .and_then([&](const std::string& content) { return saveBeside(present->snapshot(), path, content); })
            .map(noWarnings);
    });
}

} // namespace gm
