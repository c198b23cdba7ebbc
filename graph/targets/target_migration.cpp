#include "targets/target_migration.h"

namespace gm {
namespace {

void migrateTraits(Json& manifest)
{
    for (const auto& [trait, check] : {std::pair("no-import-into-hash-table", "table-initializer/table-import"),
                                       {"crashes-in-partitioned-call", "function-call/kernel-crash"},
                                       {"no-defaults-in-functions", "missing-attribute/absent-default"},
                                       {"needs-fixed-shapes", "input-shape/open-sizes"},
                                       {"measured-myriad-rules", "myriad-limits/measured"},
                                       {"published-myriad-rules", "myriad-limits/published"}}) {
        if (!manifest.contains("traits") || !manifest["traits"].contains(trait))
            continue;
        manifest["checks"][check] = manifest["traits"][trait].get<bool>() ? "on" : "off";
        manifest["traits"].erase(trait);
    }
}

Json stagesOfRunner(Json runner)
{
    runner["reads"] = {"tensorflow", "ir"};
    runner["default_signature_only"] = runner.contains("program");
    if (!runner.contains("next"))
        return Json::array({runner});
    // Only OpenVINO could be next, and the runner was taken to be like Model Optimizer.
    const Json next{{"reads", "ir"}, {"target", runner["next"]}};
    runner.erase("next");
    runner.update({{"writes", "ir"}, {"frozen", true}, {"python_of_base", true}});
    return Json::array({runner, next});
}

} // namespace

Json migrateManifest(Json manifest, bool hasScript)
{
    migrateTraits(manifest);
    const Json runner = manifest.value("runner", Json::object());
    requireKeys(runner, {"program", "needs", "usual", "next"});
    manifest.erase("runner");
    if (hasScript || runner.contains("program"))
        manifest["stages"] = stagesOfRunner(runner);
    // Such a target got its TensorFlow models through Model Optimizer.
    if (manifest.value("extends", "") == "openvino" && manifest.contains("reads") &&
        !manifest["reads"].contains("tensorflow")) {
        Json stages = manifest.value("stages", Json::array({{{"reads", "ir"}, {"target", "openvino"}}}));
        stages.insert(stages.begin(), Json{{"reads", "tensorflow"}, {"writes", "ir"}, {"target", "mo-2020.1"}});
        manifest["stages"] = stages;
    }
    return manifest;
}

void joinRules(std::map<std::string, Bytes>& files)
{
    const auto isRules = [](const auto& file) { return file.first == "rules.lua" || file.first.starts_with("rules/"); };
    std::string script;
    for (const auto& file : files) {
        if (isRules(file))
            script.append(script.empty() ? "" : "\n").append(file.second.view());
    }
    std::erase_if(files, isRules);
    files["rules.lua"] = Bytes(std::move(script));
}

} // namespace gm
