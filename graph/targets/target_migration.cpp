#include "targets/target_migration.h"

namespace gm {
namespace {

void joinRules(TargetFiles& files)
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

/// `base` has what the manifest leaves unsaid.
void migrateTraits(Json& manifest, const Target& base)
{
    Json traits = manifest.value("traits", Json::object());
    const auto take = [&](const char* trait, bool inherited) {
        const bool isSet = traits.value(trait, inherited);
        traits.erase(trait);
        return isSet;
    };
    for (const auto& [trait, check] : {std::pair("no-import-into-hash-table", "table-initializer/table-import"),
                                       {"crashes-in-partitioned-call", "function-call/kernel-crash"},
                                       {"no-defaults-in-functions", "missing-attribute/absent-default"},
                                       {"needs-fixed-shapes", "input-shape/open-sizes"},
                                       {"measured-myriad-rules", "myriad-limits/measured"},
                                       {"published-myriad-rules", "myriad-limits/published"}}) {
        if (traits.contains(trait))
            manifest["checks"][check] = take(trait, false) ? "on" : "off";
    }
    manifest["unknown_attributes"] = "ignored";
    if (take("may-refuse-unknown-attributes", base.unknownAttributes == UnknownAttributes::MayBeRefused))
        manifest["unknown_attributes"] = "may-be-refused";
    if (take("refuses-unknown-attributes", base.unknownAttributes == UnknownAttributes::Refused))
        manifest["unknown_attributes"] = "refused";
    manifest["constant_ops"] = take("folds-nothing", base.constantOps == ConstantOps::Refused) ? "refused" : "run";
    if (take("folds-constants", base.constantOps == ConstantOps::Folded))
        manifest["constant_ops"] = "folded";
    manifest["ir_reader"]["legacy"] = take("legacy-ir-reader", base.irReader.isLegacy);
    manifest["ir_reader"]["constant_shapes_from_ports"] =
        take("constant-shapes-from-ports", base.irReader.takesConstantShapesFromPorts);
    manifest["traits"] = traits;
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

Json migrateManifest(Json manifest, TargetFiles& files, const TargetFinder& findOther)
{
    joinRules(files);
    const TargetPtr base = manifest.contains("extends") ? findOther(manifest["extends"].get<std::string>()) : nullptr;
    migrateTraits(manifest, base ? *base : Target());
    const Json runner = manifest.value("runner", Json::object());
    requireKeys(runner, {"program", "needs", "usual", "next"});
    manifest.erase("runner");
    if (files.contains("run.py") || runner.contains("program"))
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

} // namespace gm
