#include "import/import.h"

#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "formats/model_files.h"
#include "formats/origin.h"
#include "import/archive.h"
#include "import/keras_import.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

// Errors in this file are the rest of a sentence that starts with the name of the model.

/// An export often has the same model in several forms. The first of these says most about it.
enum class ModelForm : std::uint8_t { SavedModel, Keras, Graph, MetaGraph, KerasWeights, None };

ModelForm formOf(const fs::path& path)
{
    const std::string name = lowered(path.filename().string());
    const std::string ending = fs::path(name).extension();
    if (isSavedModelFolder(path))
        return ModelForm::SavedModel;
    if (isKerasModel(path) || (ending == ".keras" && isFile(path)))
        return name.ends_with(".weights.h5") ? ModelForm::KerasWeights : ModelForm::Keras;
    // Label maps are .pbtxt too, and annotations .xml.
    if (isOneOf(ending, {".pbtxt", ".xml"}) ? sniffText(headOf(path)).has_value() : ending == ".pb" && isFile(path))
        return ModelForm::Graph;
    return ending == ".meta" ? ModelForm::MetaGraph : ModelForm::None;
}

Result<fs::path> modelAmong(const fs::path& unpacked)
{
    std::vector<fs::path> paths = allWithin(unpacked);
    const std::vector<fs::path> files = filtered(paths, isFile);
    paths.push_back(unpacked);
    std::sort(paths.begin(), paths.end());
    std::map<ModelForm, std::vector<fs::path>> found;
    for (const fs::path& path : paths)
        found[formOf(path)].push_back(path);
    auto& [form, models] = *found.begin();
    if (form == ModelForm::None && files.size() == 1)
        return files.front();
    if (form == ModelForm::None)
        return fail(
            "is an archive without a SavedModel, Keras file, GraphDef or IR: check that it is the file you meant");
    // What lies in a model is a part of it. A graph as text beside a binary one is its twin, or lacks the weights.
    const std::string inside = (models.front() / "").string();
    const bool hasBinary = contains(models, fs::path(".pb"), &fs::path::extension);
    std::erase_if(models, [&](const fs::path& model) {
        return model.string().starts_with(inside) || (hasBinary && model.extension() == ".pbtxt");
    });
    if (models.size() == 1)
        return models.front();
    const fs::path parent = models.front().parent_path();
    if (std::ranges::all_of(models, [&](const fs::path& model) { return model.parent_path() == parent; })) {
        if (const std::optional<fs::path> newest = newestVersionIn(parent))
            return *newest;
    }
    return fail(
        "holds several models ({}): unpack it, and open one of them",
        joinFirst(mapped(models, [&](const fs::path& model) { return model.lexically_relative(unpacked).string(); })));
}

class Importer {
public:
    Importer(const fs::path& path, const ImportOptions& options)
        : m_path(path.has_filename() ? path : path.parent_path()), m_options(options)
    {
    }

    ImportResult<Imported> open(const OpenOptions& opening)
    {
        fs::path model = m_path;
        // A .keras file is an archive itself, and a hub may have packed it again.
        for (const char* folder : {"outer", "inner"}) {
            const Result<fs::path> inner = isArchive(model) ? unpack(model, m_folder->path() / folder) : model;
            if (!inner)
                return tl::unexpected(named({inner.error().message}));
            model = *inner;
        }
        if (isKerasModel(model)) {
            const ImportResult<KerasExport> exported = exportFromKeras(model, m_folder->path() / "keras", m_options);
            if (!exported)
                return tl::unexpected(named(exported.error()));
            model = exported->savedModel;
            append(m_notes, exported->notes);
            append(m_sources, exported->sources);
        }
        m_options.showActivity("Reading the model");
        Result<Snapshot> snapshot = openModel(model, {.tags = opening.tags, .isBrief = opening.isBrief});
        if (!snapshot) {
            std::string message = snapshot.error().message;
            if (message.starts_with(model.string()))
                message.replace(0, model.string().size(), subject());
            return tl::unexpected(ImportRefusal{message});
        }
        adopt(*snapshot);
        if (!opening.checkpoint.empty())
            snapshot = withCheckpoint(*std::move(snapshot), opening.checkpoint);
        if (!snapshot)
            return tl::unexpected(ImportRefusal{snapshot.error().message});
        return Imported{*std::move(snapshot), m_notes};
    }

private:
    /// "models.zip: v2/model.h5"
    std::string subject() const { return m_path.string() + (m_entry.empty() ? "" : ": " + m_entry); }

    ImportRefusal named(ImportRefusal refusal) const
    {
        const bool isWhole = refusal.need == ImportRefusal::Need::Nothing && !refusal.message.ends_with('.');
        refusal.message = fmt::format("{} {}{}", subject(), refusal.message, isWhole ? "." : "");
        return refusal;
    }

    Result<fs::path> unpack(const fs::path& archive, const fs::path& folder)
    {
        m_options.showActivity("Unpacking " + archive.filename().string());
        const Result<std::vector<std::string>> leftOut = unpackArchive(archive, folder);
        if (!leftOut)
            return failure(leftOut);
        if (!leftOut->empty())
            m_notes.push_back(fmt::format("Links and devices are not unpacked: {}.", joinFirst(*leftOut)));
        Result<fs::path> model = modelAmong(folder);
        if (model && *model != folder) {
            m_entry = model->lexically_relative(folder);
            m_notes.push_back(fmt::format("Took {} from {}.", m_entry, archive.filename().string()));
        }
        return model;
    }

    void adopt(Snapshot& snapshot) const
    {
        auto origin = std::make_shared<Origin>(*snapshot.origin);
        origin->importedFrom = m_path;
        origin->importedFiles = m_folder;
        snapshot.origin = std::move(origin);
        snapshot.sources = std::make_shared<const std::vector<std::string>>(
            mapped(m_sources, [](const fs::path& source) { return fs::absolute(source).string(); }));
    }

    fs::path m_path;
    const ImportOptions& m_options;
    std::shared_ptr<const TemporaryFolder> m_folder = std::make_shared<const TemporaryFolder>();
    std::vector<fs::path> m_sources{m_path, m_folder->path()};
    std::string m_entry;
    std::vector<std::string> m_notes;
};

} // namespace

ImportResult<Imported> importModel(const fs::path& path, const OpenOptions& opening, const ImportOptions& options)
{
    // The weights of IR have no header, and may begin with any bytes.
    const bool isWeightsOfIr = path.extension() == ".bin" && isFile(fs::path(path).replace_extension(".xml"));
    if (!isWeightsOfIr && (isArchive(path) || isKerasModel(path)))
        return Importer(path, options).open(opening);
    Result<Snapshot> snapshot = openModel(path, opening);
    if (!snapshot)
        return tl::unexpected(ImportRefusal{snapshot.error().message});
    Imported imported{*std::move(snapshot)};
    if (const std::optional<fs::path> newest = isSavedModelFolder(path) ? std::nullopt : newestVersionIn(path))
        imported.notes.push_back(fmt::format("Took {}, the newest version.", newest->string()));
    return imported;
}

} // namespace gm
