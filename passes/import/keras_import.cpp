#include "import/keras_import.h"

// The script gets a folder with request.json and a copy of the model. It adds a line to `progress` for each step, names
// the layers that have bytecode in `lambdas`, writes the SavedModel `export`, and last answer.json. The cache keeps the
// export and the answer.

#include "base/digest.h"
#include "base/embedded.h"
#include "base/json.h"
#include "base/system.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "base/write_plan.h"
#include "deploy/verify/runner.h"
#include "deploy/verify/runtime_search.h"
#include "import/archive.h"
#include "import/import_cache.h"

namespace gm {
namespace fs = std::filesystem;

EmbeddedFiles embeddedRunners();

namespace {

using Need = ImportRefusal::Need;
using Lines = std::vector<std::string>;

tl::unexpected<ImportRefusal> refusal(std::string message, Need need = Need::Nothing)
{
    return tl::unexpected(ImportRefusal{std::move(message), need});
}

std::string contentOrNothing(const fs::path& file)
{
    return std::string(readFile(file).value_or(FileContent()).bytes.view());
}

/// An object, which is empty if there is no answer.
Json answerIn(const fs::path& folder)
{
    const Json answer = Json::parse(contentOrNothing(folder / "answer.json"), nullptr, false);
    return answer.is_object() ? answer : Json::object();
}

std::vector<EmbeddedFile> kerasScripts()
{
    return filtered(embeddedRunners(), [](const EmbeddedFile& file) { return file.name.starts_with("keras_import/"); });
}

/// Works on a copy, so that the content which is digested is the content which is loaded.
class KerasImport {
public:
    KerasImport(const fs::path& model, fs::path result, const ImportOptions& options)
        : m_result(std::move(result)), m_options(options),
          m_copy(m_work.path() / (fs::is_directory(model) ? "model" : "model.h5"))
    {
        if (!options.keras.customObjects.empty())
            m_customObjects = fs::absolute(options.keras.customObjects).lexically_normal();
        copyModel(model);
        m_digest = digestOfFiles(m_copy);
    }

    ImportResult<KerasExport> run()
    {
        const std::string custom = isFile(m_customObjects) ? digestOfFiles(m_customObjects) : "";
        if (!m_customObjects.empty() && custom.empty())
            return refusal(fmt::format("needs its custom objects, and {} cannot be read", m_customObjects.string()),
                           Need::CustomObjects);
        Lines parts{m_digest, custom, m_customObjects};
        for (const EmbeddedFile& script : kerasScripts())
            parts.emplace_back(script.content);
        const std::string key = sha256(join(parts, "\n"));
        const ImportCache cache;
        if (!cache.fetch(key, m_result) || !areModulesUnchanged()) {
            if (const ImportResult<void> made = makeWithAnyPython(); !made)
                return tl::unexpected(made.error());
            cache.store(key, m_result);
        }
        // Whether a command works must not depend on what the cache holds.
        const Json answer = answerIn(m_result);
        if (!answer.value("code", Lines()).empty() && !isTrusted())
            return askForConsent(answer);
        KerasExport exported{m_result / "export", answer.value("notes", Lines())};
        append(exported.sources, answer.value("modules", Lines()));
        if (!m_customObjects.empty())
            exported.sources.push_back(m_customObjects);
        return exported;
    }

private:
    void copyModel(const fs::path& model) const
    {
        if (!fs::is_directory(model)) {
            fs::copy_file(model, m_copy);
            fs::permissions(m_copy, fs::perms::owner_write, fs::perm_options::add);
            return;
        }
        fs::create_directory(m_copy);
        for (const fs::path& part : filesIn(model)) {
            const std::string name = part.filename();
            if (!isOneOf(name, {"config.json", "metadata.json", "assets"}) && !contains(name, ".weights."))
                continue;
            fs::copy(part, m_copy / name, fs::copy_options::recursive);
            fs::permissions(m_copy / name, fs::perms::owner_write, fs::perm_options::add);
        }
    }

    bool isTrusted() const { return m_options.keras.trustsCode || m_options.keras.trustedDigest == m_digest; }

    tl::unexpected<ImportRefusal> askForConsent(const Json& answer) const
    {
        return tl::unexpected(ImportRefusal{"holds code that Keras would run with your rights", Need::Consent,
                                            answer.value("code", Lines()), m_digest});
    }

    static Lines digestsOfModules(const Json& answer)
    {
        return mapped(answer.value("modules", Lines()), digestOfFiles);
    }

    bool areModulesUnchanged() const
    {
        const Json answer = answerIn(m_result);
        return answer.value("digests", Lines()) == digestsOfModules(answer);
    }

    ImportResult<void> makeWithAnyPython() const
    {
        const Runtimes& runtimes = m_options.runtimes;
        const TargetPtr tensorFlow = defaultTarget();
        const std::string python =
            referenceLaunch(m_options.target ? *m_options.target : *tensorFlow, Dialect::TensorFlow, runtimes).runtime;
        ImportResult<void> made = make(python);
        if (made || made.error().need != Need::Python || !runtimes.python.empty())
            return made;
        m_options.showActivity("Looking for TensorFlow");
        Runtimes search = runtimes;
        search.ofTarget.clear();
        const FoundRuntime found = findRuntime(ownRuntimesOf(tensorFlow).front(), search);
        return found.version.empty() || found.path == python ? made : make(found.path);
    }

    Result<> writeRequest() const
    {
        const Json request{{"model", m_copy.filename().string()},
                           {"custom_objects", m_customObjects.string()},
                           {"trusts_code", isTrusted()}};
        Result<> written =
            replaceFile(m_work.path() / "request.json", request.dump(-1, ' ', false, Json::error_handler_t::replace));
        for (const EmbeddedFile& script : kerasScripts()) {
            if (written)
                written = replaceFile(m_work.path() / fs::path(script.name).filename(), script.content);
        }
        fs::remove(m_work.path() / "answer.json");
        fs::remove(m_work.path() / "progress");
        return written;
    }

    /// Each step has the time limit to itself.
    ProcessResult follow(ChildProcess& process) const
    {
        const fs::path file = m_work.path() / "progress";
        for (std::string progress;;) {
            if (const auto ended = process.wait([&] { return contentOrNothing(file) != progress; }))
                return *ended;
            progress = contentOrNothing(file);
            m_options.showActivity(std::string(lastLineOf(progress)));
        }
    }

    ImportResult<void> make(const std::string& python) const
    {
        if (const Result<> written = writeRequest(); !written)
            return refusal("cannot be imported. " + written.error().message);
        const auto process = ChildProcess::start({{python, m_work.path() / "keras_import.py", m_work.path()},
                                                  "",
                                                  m_options.runtimes.timeLimit,
                                                  m_options.runtimes.stop},
                                                 ChildProcess::Input::FromRequest);
        if (!process)
            return refusal(fmt::format("is a Keras file, which needs a Python that has TensorFlow, and {}: install one",
                                       process.error().message),
                           Need::Python);
        const ProcessResult ended = follow(**process);
        if (m_options.runtimes.stop != nullptr && *m_options.runtimes.stop)
            return refusal("was not opened, since the work was stopped");
        Json answer = answerIn(m_work.path());
        if (answer.empty())
            return explainSilence(python, ended);
        if (answer.contains("refusal"))
            return explainRefusal(answer);
        answer["digests"] = digestsOfModules(answer);
        fs::remove_all(m_result);
        fs::create_directory(m_result);
        fs::rename(m_work.path() / "export", m_result / "export");
        return writeNewFile(m_result / "answer.json", Rope(Bytes(answer.dump()))).map_error([](const Error& error) {
            return ImportRefusal{"cannot be imported: " + error.message};
        });
    }

    tl::unexpected<ImportRefusal> blameBytecode(const std::string& reason) const
    {
        return refusal(fmt::format("{}. A Lambda's code ({}) may need the Python that wrote it, or names from its "
                                   "module; to replace it, define lambdas = {{\"LAYER\": function}}",
                                   reason, contentOrNothing(m_work.path() / "lambdas")),
                       Need::CustomObjects);
    }

    tl::unexpected<ImportRefusal> explainRefusal(const Json& answer) const
    {
        const std::string reason = answer.value("refusal", "");
        const std::string need = answer.value("needs", "");
        if (need == "consent")
            return askForConsent(answer);
        if (need == "lambdas")
            return blameBytecode(reason);
        if (need == "custom-objects")
            return refusal(reason, Need::CustomObjects);
        return refusal(reason, need == "python" ? Need::Python : Need::Nothing);
    }

    tl::unexpected<ImportRefusal> explainSilence(const std::string& python, const ProcessResult& ended) const
    {
        const std::string step(lastLineOf(contentOrNothing(m_work.path() / "progress")));
        if (ended.ending == ProcessResult::Ending::Stopped)
            return refusal(fmt::format("was given up after {:g} seconds of \"{}\": allow more with --timeout",
                                       std::chrono::duration<double>(m_options.runtimes.timeLimit).count(),
                                       step.empty() ? "Starting Python" : step));
        const std::string cause(
            trimmed(fmt::format("{} {} {}", ended.ending == ProcessResult::Ending::Crashed ? "signal" : "exit status",
                                ended.code, lastLineOf(ended.errors))));
        if (step.empty() || step.starts_with("Starting"))
            return refusal(fmt::format("is a Keras file, and {} does not start Keras ({}): install TensorFlow there",
                                       python, cause),
                           Need::Python);
        const std::string reason = fmt::format("made Python crash at \"{}\" ({})", step, cause);
        if (!contentOrNothing(m_work.path() / "lambdas").empty())
            return blameBytecode(reason);
        return refusal(reason + ": check that Keras itself loads it, or download it again");
    }

    fs::path m_result;
    const ImportOptions& m_options;
    TemporaryFolder m_work;
    fs::path m_copy;
    fs::path m_customObjects;
    std::string m_digest;
};

} // namespace

bool isKerasModel(const fs::path& path)
{
    return headOf(path).starts_with("\x89HDF") ||
           (isFile(path / "config.json") && contains(headOf(path / "metadata.json"), "\"keras_version\"") &&
            !isFile(path / "saved_model.pb"));
}

ImportResult<KerasExport> exportFromKeras(const fs::path& model, const fs::path& folder, const ImportOptions& options)
{
    options.showActivity("Reading the Keras file");
    return KerasImport(model, folder, options).run();
}

} // namespace gm
