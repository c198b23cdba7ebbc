#include "gui/page_parts.h"

#include "base/system.h"
#include "base/write_plan.h"
#include "panels/banner.h"
#include "support/qt_text.h"

#include <QLockFile>
#include <QUuid>

namespace gm {
namespace fs = std::filesystem;
namespace {

std::unique_ptr<QLockFile> tryToLock(const fs::path& file)
{
    auto lock = std::make_unique<QLockFile>(toQtPath(file) + ".lock");
    lock->setStaleLockTime(0);
    return lock->tryLock() ? std::move(lock) : nullptr;
}

void removeFile(const fs::path& file)
{
    std::error_code ignored;
    fs::remove(file, ignored);
}

/// Keeps the unsaved steps in a file, and offers those that a crash has left behind. The file is a recipe that also
/// says what was open, and it counts as left behind once nobody holds its lock.
class Recovery : public PagePart {
public:
    explicit Recovery(ModelPage& page)
        : PagePart(page), m_notice(page.notice()),
          m_file(configurationFolder() / "recovery" /
                 (QUuid::createUuid().toString(QUuid::Id128).toStdString() + ".json")),
          m_job(std::make_unique<BackgroundJob>(this, BackgroundJob::Order::OneAtATime))
    {
        std::error_code ignored;
        fs::create_directories(m_file.parent_path(), ignored);
        m_lock = tryToLock(m_file);
        connect(&m_document.history(), &QUndoStack::indexChanged, this, &Recovery::record);
        connect(&m_document.history(), &QUndoStack::cleanChanged, this, &Recovery::record);
    }

    ~Recovery() override
    {
        m_job.reset();
        removeFile(m_file);
    }

    void offerLeftovers()
    {
        m_notice.hide();
        // A lock that can be taken has lost its window, and goes when it is given back.
        for (fs::path lock : filesIn(m_file.parent_path(), ".lock"))
            tryToLock(lock.replace_extension());
        for (const fs::path& file : filesIn(m_file.parent_path(), ".json")) {
            Result<Recipe> recipe = tryToLock(file) ? loadRecipe(file) : fail("");
            if (!recipe)
                continue;
            std::map<std::string, std::string>& opened = recipe->opened;
            const bool isSample = opened.contains("sample");
            const Source source{opened[isSample ? "sample" : "model"],
                                {split(opened["tags"], ','), opened["checkpoint"]},
                                isSample,
                                {opened["custom_objects"]}};
            const auto restore = [this, file, source, steps = *recipe] {
                if (!m_page.files().mayDropEdits())
                    return;
                m_notice.hide();
                m_document.open(source, steps);
                // The file goes only once all its steps are back, and so are in ours.
                auto* watcher = new QObject(this);
                connect(&m_document.queue(), &WorkQueue::activityChanged, watcher, [this, watcher, file, steps] {
                    if (!m_document.queue().isIdle())
                        return;
                    if (m_document.recipe().steps == steps.steps)
                        removeFile(file);
                    m_document.queue().disconnect(watcher);
                });
            };
            const auto discard = [this, file] {
                removeFile(file);
                offerLeftovers();
            };
            return m_notice.announce(
                Banner::Tone::Neutral,
                toQt(fmt::format("GraphMedic ended without saving {} on {}.", counted(recipe->steps.size(), "step"),
                                 source.path.filename().string())),
                {{"Restore", restore}, {"Discard", discard}});
        }
    }

private:
    void record()
    {
        Recipe recipe = m_document.history().isClean() ? Recipe() : m_document.recipe();
        const Source& source = m_document.source();
        std::error_code ignored;
        const auto whole = [&](const fs::path& path) {
            return source.isSample || path.empty() ? path : fs::absolute(path, ignored);
        };
        recipe.opened = {{source.isSample ? "sample" : "model", whole(source.path)},
                         {"tags", join(source.options.tags, ",")},
                         {"checkpoint", whole(source.options.checkpoint)}};
        if (!source.keras.customObjects.empty())
            recipe.opened["custom_objects"] = whole(source.keras.customObjects);
        m_job->start(
            [file = m_file, recipe = std::move(recipe)](const BackgroundJob::Stop&) {
                if (recipe.steps.empty())
                    removeFile(file);
                return recipe.steps.empty() ? Result<>() : replaceFile(file, encodeRecipe(recipe));
            },
            [this](const Result<>& written) {
                if (!written)
                    m_notice.announce(Banner::Tone::Neutral,
                                      "Unsaved steps would not survive a crash. " + toQt(written.error().message),
                                      {{"Close", [this] { m_notice.hide(); }}});
            });
    }

    Banner& m_notice;
    std::filesystem::path m_file;
    std::unique_ptr<QLockFile> m_lock;
    std::unique_ptr<BackgroundJob> m_job;
};

} // namespace

void addRecovery(ModelPage& page, bool offersLeftovers)
{
    auto* recovery = new Recovery(page);
    if (offersLeftovers)
        recovery->offerLeftovers();
}

} // namespace gm
