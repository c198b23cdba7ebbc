#include "targets/target_folder.h"

#include "base/system.h"
#include "base/text.h"
#include "base/text_file.h"
#include "targets/error_kinds.h"

#include <nlohmann/json.hpp>

namespace gm {
namespace fs = std::filesystem;

Result<TargetFiles> readTargetFiles(const fs::path& folder)
{
    std::vector<fs::path> paths;
    for (const auto& [name, extension] : {std::pair("help", ".md"),
                                          {"load", ".txt"},
                                          {"load", ".py"},
                                          {"rules", ".lua"},
                                          {"fast", ".lua"},
                                          {"stages", ".py"}})
        std::ranges::move(filesIn(folder / name, extension), std::back_inserter(paths));
    for (const char* name :
         {"target.json", "ops.txt", "rules.lua", "fast.lua", "errors.json", "run.py", "signatures.pb"}) {
        if (std::error_code ignored; fs::exists(folder / name, ignored))
            paths.push_back(folder / name);
    }
    TargetFiles files;
    for (const fs::path& path : paths) {
        const std::string name = path.lexically_relative(folder).generic_string();
        const Result<Bytes> content = readFile(path).and_then([&](const FileContent& file) {
            return name.ends_with(".pb") ? file.bytes
                                         : decodeText(file.bytes).map([](const TextFile& text) { return text.text; });
        });
        if (!content)
            return fail("{} cannot be read: {}", name, content.error().message);
        files[name] = *content;
    }
    // It is read only to explain a message, when it is too late to refuse.
    const auto errors = files.find("errors.json");
    return readErrorKinds(errors != files.end() ? errors->second.view() : "").map([&](auto&&) { return files; });
}

Result<TargetFiles> readTargetFile(const fs::path& file)
{
    const Result<FileContent> content = readFile(file);
    std::string_view rest = content ? content->bytes.view() : "";
    std::vector<std::string> lines;
    for (std::size_t end = rest.find('\n'); lines.size() < 3 && end != std::string_view::npos; end = rest.find('\n')) {
        lines.emplace_back(rest.substr(0, end));
        rest.remove_prefix(end + 1);
    }
    if (lines.size() < 3 || lines[0] != "graphmedic-target 1" || rest.empty())
        return fail("it is no target that this version can read");
    return describeTensorFlow(file.stem().string(), lines[1], static_cast<int>(parseInteger(lines[2]).value_or(0)),
                              content->bytes.share(rest));
}

TargetFiles describeTensorFlow(const std::string& name, const std::string& version, int graphVersion, Bytes opList)
{
    // It behaves like the oldest of its generation that is not older, or else like the newest.
    const std::string generation = "TensorFlow " + version.substr(0, version.find('.')) + ".";
    TargetPtr base;
    for (const TargetPtr& known : builtInTargets()) {
        if (known->runtimeName.value_or("").starts_with(generation) &&
            (!base || base->versions.at(Dialect::TensorFlow).newest < graphVersion))
            base = known;
    }
    nlohmann::ordered_json manifest{{"graphmedic_target", kTargetVersion},
                                    {"title", fmt::format("TensorFlow {} ({})", version, name)},
                                    {"extends", (base ? base : defaultTarget())->name},
                                    {"reads", {{"tensorflow", {{"newest", graphVersion}}}}},
                                    {"runtime_name", "TensorFlow " + version}};
    // TensorFlow 2.4 still refuses an attribute that an op lacks, and 2.8 ignores it.
    constexpr int kGraphVersionOf24 = 561;
    constexpr int kGraphVersionOf28 = 987;
    if (graphVersion < kGraphVersionOf28)
        manifest["unknown_attributes"] = graphVersion <= kGraphVersionOf24 ? "refused" : "may-be-refused";
    return {{"target.json", Bytes(manifest.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n")},
            {"signatures.pb", std::move(opList)}};
}

} // namespace gm
