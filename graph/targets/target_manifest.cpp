// Makes a Target of the files of its folder.

#include "targets/target_folder.h"

#include "base/json.h"
#include "base/text.h"
#include "targets/op_catalog.h"
#include "targets/target_migration.h"
#include "tensorflow/codec.h"
#include "tensorflow/wire.h"

#include <array>
#include <sstream>

namespace gm {
namespace {

constexpr const char* kVersionKey = "graphmedic_target";
/// In the order of Trait.
constexpr auto kTraitNames = std::to_array<std::string_view>({

    "lowers-only-if-and-while",
    "runs-grappler",
    "breaks-dead-loops",
    "plain-node-names",
    "forgives-handle-shapes",
    "fills-unused-batch-norm-outputs",
    "no-channels-first-layer-norm",
    "no-grouped-convolution",

    "reads-unneeded-nodes",

});

std::map<std::string, Target::Words, std::less<>> readOpLists(std::string_view text)
{
    std::map<std::string, Target::Words, std::less<>> lists;
    std::string label;
    std::string lines = lowered(text);
    std::ranges::replace(lines, '\r', '\n');
    for (const std::string& line : split(lines, '\n')) {
        std::istringstream words(line.substr(0, line.find('#')));
        for (std::string word; words >> word;) {
            if (word.ends_with(':'))
                label = word.substr(0, word.size() - 1);
            else
                lists[label].insert(word.substr(0, word.find(',')));
        }
    }
    return lists;
}

std::shared_ptr<const OpCatalog> readSignatures(const Bytes& opList)
{
    // The catalog decodes on first use, when it is too late to refuse.
    for (const wire::Field& op : wire::Fields(opList.view()))
        decodeOpDef(opList.share(op.bytes()));
    return std::make_shared<const OpCatalog>(opList);
}

/// Throws a std::exception for what is wrong with the manifest.
class ManifestReader {
public:
    ManifestReader(const Json& manifest, const TargetFinder& findOther) : m_manifest(manifest), m_findOther(findOther)
    {
    }

    Target read(const std::string& name, TargetFiles files)
    {
        requireKeys(m_manifest, {"graphmedic_target", "title", "caveat", "default", "position", "extends", "chooses",
                                 "reads", "signatures", "traits", "checks", "stages", "runtime_name", "formats",
                                 "automatic", "unknown_attributes", "constant_ops", "ir_reader"});
        if (m_manifest.contains("extends")) {
            const TargetPtr base = other(m_manifest["extends"]);
            m_target = *base;
            m_target.base = base;
            m_target.runtimeName.reset();
        }
        m_target.name = name;
        m_target.files = std::move(files);
        m_target.title = m_manifest.value("title", name);
        m_target.caveat = m_manifest.value("caveat", "");
        m_target.isDefault = m_manifest.value("default", false);
        m_target.position = m_manifest.value("position", 0);

        readFormats();
        readBehaviour();
        readStages();
        return std::move(m_target);
    }

private:
    TargetPtr other(const Json& name) const
    {
        TargetPtr found = m_findOther(name.get<std::string>());
        if (!found || !found->choices.empty())
            throw std::invalid_argument(name.dump() + " is no built-in target");
        return found;
    }

    /// The words are in the order of the enumerators.
    template <typename Choice>
    void readChoice(const char* key, const std::vector<std::string>& words, Choice& choice) const
    {
        const int chosen = indexOf(words, m_manifest.value(key, words[static_cast<int>(choice)]));
        if (chosen < 0)
            throw std::invalid_argument(fmt::format("{} has to be one of {}", key, join(words)));
        choice = static_cast<Choice>(chosen);
    }

    void readFormats()
    {
        for (const Json& name : m_manifest.value("chooses", Json::array())) {
            m_target.versions = m_target.choices.emplace_back(other(name))->versions;
            m_target.stages = m_target.choices.front()->stages;
        }
        if (m_manifest.contains("reads")) {
            requireKeys(m_manifest["reads"], {"tensorflow", "ir"});
            m_target.versions.clear();
            for (const auto& [format, range] : m_manifest["reads"].items()) {
                requireKeys(range, {"oldest", "newest", "newest_opset"});
                m_target.versions[format == "ir" ? Dialect::OpenVino : Dialect::TensorFlow] = {
                    range.value("oldest", 0), range.at("newest").get<int>(), range.value("newest_opset", 0)};
            }
        }
        m_target.formats = m_manifest.value("formats", m_target.formats);
        if (m_target.versions.empty())
            throw std::invalid_argument(R"(it needs "extends" or "reads")");
        if (m_manifest.contains("signatures")) {
            m_target.signatures = builtInSignatures(m_manifest["signatures"].get<std::string>());
            if (!m_target.signatures)
                throw std::invalid_argument("there are no signatures of " + m_manifest["signatures"].dump());
        } else if (m_target.files.contains("signatures.pb")) {
            m_target.signatures = readSignatures(m_target.files["signatures.pb"]);
        } else if (!m_target.signatures && m_target.reads(Dialect::TensorFlow)) {
            m_target.signatures = defaultTarget()->signatures;
        }
    }

    void readBehaviour()
    {
        for (const auto& [name, isSet] : m_manifest.value("traits", std::map<std::string, bool>())) {
            const int known = indexOf(kTraitNames, name);
            if (known < 0)
                throw std::invalid_argument(fmt::format("there is no trait \"{}\"", name));
            if (const auto trait = static_cast<Trait>(known); isSet)
                m_target.traits.insert(trait);
            else
                m_target.traits.erase(trait);
        }
        for (const auto& [check, use] : m_manifest.value("checks", std::map<std::string, std::string>())) {
            if (!isOneOf(use, {"on", "off", "error", "warning", "note"}))
                throw std::invalid_argument(fmt::format("{} has to be on, off, error, warning or note", check));
            m_target.checks[check] = use;
        }
        readChoice("unknown_attributes", {"ignored", "may-be-refused", "refused"}, m_target.unknownAttributes);
        readChoice("constant_ops", {"run", "folded", "refused"}, m_target.constantOps);
        const Json reader = m_manifest.value("ir_reader", Json::object());
        requireKeys(reader, {"legacy", "constant_shapes_from_ports"});
        m_target.irReader = {
            reader.value("legacy", m_target.irReader.isLegacy),
            reader.value("constant_shapes_from_ports", m_target.irReader.takesConstantShapesFromPorts)};
        m_target.automaticPasses = m_manifest.value("automatic", m_target.automaticPasses);
        if (m_target.files.contains("ops.txt"))
            m_target.opLists = readOpLists(m_target.file("ops.txt"));
    }

    void readStages()
    {
        Json listed = m_manifest.value("stages", Json());
        if (listed.is_null() && m_target.files.contains("run.py"))
            listed = Json::array({Json::object()});
        if (!listed.is_null()) {
            m_target.stages.clear();
            for (const Json& described : listed.get_ref<const Json::array_t&>())
                addStage(described);
        }
        if (m_manifest.contains("runtime_name"))
            m_target.runtimeName = m_manifest["runtime_name"].get<std::string>();
    }

    void addStage(const Json& described)
    {
        const Json reads = described.value("reads", Json{"tensorflow", "ir"});
        const auto formats = (reads.is_string() ? Json::array({reads}) : reads).get<std::vector<std::string>>();
        for (const std::string& format : formats) {
            if (!isOneOf(format, {"tensorflow", "ir"}) && !contains(m_target.stages, format, &TargetStage::writes))
                throw std::invalid_argument(fmt::format("a stage reads \"{}\", which none before it writes", format));
        }
        TargetStage stage = described.contains("target") ? borrowedStage(described, formats) : ownStage(described);
        stage.reads = formats;
        m_target.stages.push_back(std::move(stage));
    }

    TargetStage borrowedStage(const Json& described, const std::vector<std::string>& formats) const
    {
        requireKeys(described, {"reads", "writes", "target", "options"});
        const std::string writes = described.value("writes", "");
        const TargetPtr lender = other(described["target"]);
        const auto fits = [&](const TargetStage& stage) {
            // A program need not convert.
            return formats.size() == 1 && stage.takes(formats.front()) &&
                   (stage.writes == writes || (writes.empty() && !stage.program.empty()));
        };
        const auto found = std::ranges::find_if(lender->stages, fits);
        if (found == lender->stages.end())
            throw std::invalid_argument(lender->name + " has no stage that reads and writes those formats");
        TargetStage stage = *found;
        stage.target = lender;
        stage.writes = writes;
        stage.options = writes.empty() ? std::vector<std::string>() : stage.options;
        for (const std::string& option : described.value("options", std::vector<std::string>())) {
            if (option != "default-fp16" || !contains(stage.options, "fp16"))
                throw std::invalid_argument("the only option of a borrowed stage is default-fp16, where it has fp16");
            stage.options.push_back(option);
        }
        // --runtime is for a stage of the target's own, and else for the one that runs the model.
        stage.runtime = m_target.runtimeName || !stage.writes.empty() ? lender->name : "";
        return stage;
    }

    TargetStage ownStage(const Json& described)
    {
        requireKeys(described, {"reads", "writes", "runtime", "script", "program", "needs", "usual", "find",
                                "python_of_base", "frozen", "default_signature_only", "options"});
        TargetStage stage{.writes = described.value("writes", ""),
                          .owner = m_target.name,
                          .program = described.value("program", ""),
                          .needs = described.value("needs", "a Python"),
                          .usualRuntime = described.value("usual", "python3"),
                          .places = described.value("find", std::vector<std::string>{"bin/python3"}),
                          .options = described.value("options", std::vector<std::string>()),
                          .usesPythonOfBase = described.value("python_of_base", false),
                          .prefersFrozen = described.value("frozen", false),
                          .takesOnlyDefaultSignature = described.value("default_signature_only", false)};
        if (described.contains("runtime"))
            stage.runtime = m_target.name + "/" + described["runtime"].get<std::string>();
        const std::string ending = stage.ending();
        if (!ending.empty() &&
            (ending.rfind('.') != 0 || !isPlainFileName(ending.substr(1)) || lowered(ending) != ending))
            throw std::invalid_argument(R"(a stage writes "ir", or a lower-case ending such as ".tflite")");
        for (const std::string& option : stage.options) {
            if (ending.empty() || !isOneOf(option, {"fp16", "int8", "select-tf-ops"}))
                throw std::invalid_argument("options are fp16, int8 and select-tf-ops, for a stage that writes");
        }
        const std::string script = described.value("script", "run.py");
        if (described.contains("program") && !isPlainFileName(stage.program))
            throw std::invalid_argument("a program is one of GraphMedic's own, and has no path");
        if (stage.program.empty() && !m_target.files.contains(script))
            throw std::invalid_argument(
                fmt::format("the script of a stage, {}, is neither run.py nor in stages/, or is missing", script));
        if (stage.program.empty())
            stage.script = m_target.files[script];
        m_target.runtimeName = "";
        return stage;
    }

    const Json& m_manifest;
    const TargetFinder& m_findOther;
    Target m_target;
};

} // namespace

Result<TargetPtr> readTarget(const std::string& name, TargetFiles files, const TargetFinder& findOther)
{
    if (!files.contains("target.json"))
        return fail("it has no target.json");
    try {
        const std::string_view text = files["target.json"].view();
        const Json json = parseJson(text);
        const bool isVersion1 = json.contains(kVersionKey) && json[kVersionKey] == 1;

        const Json manifest = isVersion1 ? migrateManifest(json, files, findOther)
                                         : parseVersionedJson(text, kVersionKey, kTargetVersion);
        return std::make_shared<const Target>(ManifestReader(manifest, findOther).read(name, std::move(files)));
    } catch (const wire::Malformed& damage) {
        return fail("its signatures are damaged: {}", damage.what());
    } catch (const std::exception& error) {
        return fail("target.json has an error: {}", reasonOf(error));
    }
}

} // namespace gm
