#include "support/helpers.h"

#include "targets/target_registry.h"

namespace gm {
namespace {

Result<TargetPtr> targetOfManifest(int version, const std::string& keys, bool hasScript = false)
{
    TargetFiles files{{"target.json", Bytes(fmt::format(R"({{"graphmedic_target": {}, {}}})", version, keys))}};
    if (hasScript)
        files["run.py"] = Bytes("pass");
    return readTarget("mine", files,
                      [](const std::string& name) { return TargetRegistry({}).find(name).value_or(nullptr); });
}

std::vector<std::string> stagesOf(const TargetPtr& target, Dialect dialect)
{
    std::vector<std::string> lines;
    for (const TargetStage* stage : target->stagesFor(dialect))
        lines.push_back(fmt::format("{} writes \"{}\"", stage->owner, stage->writes));
    return lines;
}

TEST(TargetOfVersion1, KeepsTheMeaningOfATraitThatIsNowAPartOfACheck)
{
    const auto findingsFor = [](const std::string& keys) {
        const Snapshot open = parseSketch("x = Placeholder() {dtype: float32, shape: [?,2]} \n y = Relu(x)");
        return findingsOf(diagnose(open, {.target = targetOfManifest(1, keys).value()}));
    };
    const std::string needsShapes = R"("extends": "tf-2.18", "traits": {"needs-fixed-shapes": true})";
    EXPECT_THAT(findingsFor(needsShapes), ElementsAre("error input-shape at x"));
    EXPECT_THAT(findingsFor(needsShapes + R"(, "checks": {"input-shape": "note"})"),
                ElementsAre("note input-shape at x"));
    EXPECT_THAT(findingsFor(needsShapes + R"(, "checks": {"input-shape": "off"})"), IsEmpty());
    EXPECT_THAT(findingsFor(R"("extends": "mo-2020.1")"), ElementsAre("error input-shape at x"));
    EXPECT_THAT(findingsFor(R"("extends": "mo-2020.1", "traits": {"needs-fixed-shapes": false})"), IsEmpty());
}

TEST(TargetOfVersion1, GetsTheChecksOfTheBuiltInTargetThatHadItsTraits)
{
    for (
        const auto& [name, base, traits] :
        {std::tuple(
             "tf-1.10", "tf-1.14",
             R"("no-import-into-hash-table": true, "crashes-in-partitioned-call": true, "no-defaults-in-functions": true)"),
         {"myriad-2020.1", "openvino", R"("measured-myriad-rules": true)"},
         {"myriad-2022.3", "openvino", R"("published-myriad-rules": true)"}}) {
        const auto partsOf = [](const TargetPtr& target) {
            auto parts = target->checks;
            std::erase_if(parts, [](const auto& entry) { return entry.first.find('/') == std::string::npos; });
            return parts;
        };
        const auto parts =
            partsOf(targetOfManifest(1, fmt::format(R"("extends": "{}", "traits": {{{}}})", base, traits)).value());
        EXPECT_THAT(parts, Not(IsEmpty()));
        EXPECT_EQ(parts, partsOf(TargetRegistry({}).find(name).value()));
    }
}

TEST(OwnTensorFlow, RefusesUnknownAttributesIfItIsOld)
{
    const auto manifestOf = [](const std::string& version, int graphVersion) {
        return std::string(describeTensorFlow("mine", version, graphVersion, {}).at("target.json").view());
    };
    EXPECT_THAT(manifestOf("2.4.3", 561), HasSubstr(R"("unknown_attributes": "refused")"));
    EXPECT_THAT(manifestOf("2.6.0", 808), HasSubstr(R"("unknown_attributes": "may-be-refused")"));
    EXPECT_THAT(manifestOf("2.8.0", 987), Not(HasSubstr("unknown_attributes")));
}

TEST(TargetOfVersion1, KeepsTheMeaningOfATraitThatIsNowAKey)
{
    const auto read = [](std::string_view base, std::string_view traits) {
        const TargetPtr target =
            targetOfManifest(1, fmt::format(R"("extends": "{}", "traits": {{{}}})", base, traits)).value();
        return std::tuple(target->unknownAttributes, target->constantOps, target->irReader.isLegacy,
                          target->irReader.takesConstantShapesFromPorts);
    };
    using Unknown = UnknownAttributes;
    using enum ConstantOps;
    EXPECT_EQ(read("mo-2020.1", ""), std::tuple(Unknown::MayBeRefused, Folded, false, false));
    EXPECT_EQ(
        read("tf-1.14",
             R"("refuses-unknown-attributes": false, "may-refuse-unknown-attributes": true, "folds-constants": true)"),
        read("mo-2020.1", ""));
    EXPECT_EQ(read("mo-2020.1", R"("may-refuse-unknown-attributes": false, "folds-constants": false)"),
              std::tuple(Unknown::Ignored, Run, false, false));
    EXPECT_EQ(read("tf-1.10", R"("may-refuse-unknown-attributes": false, "folds-nothing": true)"),
              std::tuple(Unknown::Refused, Refused, false, false));
    EXPECT_EQ(read("opencv", R"("folds-constants": false)"), std::tuple(Unknown::Ignored, Refused, false, false));
    EXPECT_EQ(read("myriad-2020.1", R"("legacy-ir-reader": false)"), std::tuple(Unknown::Ignored, Run, false, true));
    EXPECT_EQ(read("openvino", R"("legacy-ir-reader": true, "constant-shapes-from-ports": true)"),
              read("myriad-2020.1", ""));
    EXPECT_THAT(targetOfManifest(2, R"("extends": "opencv", "constant_ops": "fold")").error().message,
                ::testing::HasSubstr("constant_ops has to be one of run, folded, refused"));
}

TEST(TargetOfVersion1, HasItsRunnerAsStages)
{
    const TargetPtr converter =
        targetOfManifest(1, R"("extends": "tf-1.14", "runner": {"needs": "my kit", "usual": "py", "next": "openvino"})",
                         true)
            .value();
    EXPECT_THAT(stagesOf(converter, Dialect::TensorFlow), ElementsAre(R"(mine writes "ir")", R"(openvino writes "")"));
    EXPECT_EQ(converter->stages.front().needs, "my kit");
    EXPECT_EQ(converter->stages.front().usualRuntime, "py");
    EXPECT_EQ(converter->stages.back().runtime, "openvino");

    const TargetPtr device = targetOfManifest(1, R"("extends": "openvino", "reads": {"ir": {"newest": 10}})").value();
    EXPECT_EQ(firstTargetFor(Dialect::TensorFlow, device)->name, "mo-2020.1");
    EXPECT_TRUE(device->isReferenceFor(Dialect::OpenVino));
}

TEST(TargetStages, AMistakeInThemIsNamed)
{
    for (const auto& [stages, reason] : {std::pair(R"([{"reads": ".cards"}])", "none before it writes"),
                                         {R"([{"writes": "../x"}])", "ending such as"},
                                         {R"([{"script": "gone.py"}])", "gone.py"},
                                         {R"([{"program": "/bin/sh"}])", "has no path"},
                                         {R"([{"reads": "ir", "target": "tflite"}])", "tflite has no stage"},
                                         {R"([{"wrties": ".x"}])", "wrties"},
                                         {R"({"reads": "ir"})", "target.json has an error"}}) {
        const Result<TargetPtr> target =
            targetOfManifest(2, fmt::format(R"("extends": "tf-2.18", "stages": {})", stages), true);
        ASSERT_FALSE(target) << stages;
        EXPECT_THAT(target.error().message, HasSubstr(reason));
    }
    EXPECT_THAT(targetOfManifest(3, R"("extends": "tf-2.18")").error().message, HasSubstr("of version 3"));
}

} // namespace
} // namespace gm
