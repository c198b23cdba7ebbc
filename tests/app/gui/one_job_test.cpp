#include "app/gui/deployment_fixture.h"

#include "base/system.h"
#include "deploy/verify/runtime_search.h"
#include "targets/target_registry.h"

#include <QLineEdit>
#include <QSettings>

namespace gm {
namespace {

/// The name of a target, and of the output.
using Choice = std::pair<std::string, std::string>;

std::vector<Choice> allChoices()
{
    std::vector<Choice> choices{
        {"tflite", "m.tflite"}, {"mo-2020.1", "m.xml"}, {"myriad-2020.1", "m.xml"}, {"tf-2.18", "m.pbtxt"}};
    for (const TargetPtr& target : TargetRegistry({}).all())
        choices.emplace_back(target->name, "m.pb");
    return choices;
}

class OneJob : public Deployment, public testing::WithParamInterface<Choice> {
protected:
    void SetUp() override
    {
        for (const TargetPtr& target : TargetRegistry({}).all()) {
            for (const NeededRuntime& runtime : ownRuntimesOf(target)) {
                const std::string python = fmt::format(R"(cp '{}' "${{1%/*}}/graphmedic_target.py"
                                                          STANDS_FOR='{}' exec /usr/bin/python3 "$@")",
                                                       sourcePath("tests/data/stand_in.py").string(), target->title);
                const bool isLibrary = !runtime.stage->program.empty();
                ASSERT_TRUE(rememberRuntime(runtime.name(),
                                            isLibrary ? helperProgram("libstand_in_openvino.so").string()
                                                      : std::string(scratch.writeProgram(target->name, python))));
            }
        }
        Deployment::SetUp();
    }

    /// A report is taken without the command that repeats it.
    static std::map<std::string, std::string> contentsOf(const Scratch& folder)
    {
        std::map<std::string, std::string> files;
        for (const std::string& name : folder.names()) {
            std::string& content = files[name] = contentOf(folder / name);
            if (const std::size_t at = content.find("To repeat it"); at != std::string::npos)
                content.erase(at, content.find("</pre>", at) - at);
        }
        return files;
    }
};

TEST_P(OneJob, TheWindowAndTheCommandLineWriteTheSameFiles)
{
    const auto& [name, file] = GetParam();
    const TargetPtr target = TargetRegistry({}).find(name).value();
    const std::string source = scratch.write(
        "stale.pb",
        sketchToBytes("x = Placeholder() {dtype: float32, shape: [?,4]} \n y = Relu(x) {_output_shapes: [[7]]}"));
    const Scratch ofWindow;
    const Scratch ofCommand;
    chooseFile(Qt::Key_O, source);
    openDialog();
    chooseInDialog(QString::fromStdString(target->title));
    const bool asksForShape = window->findChild<QWidget*>("shape x") != nullptr;
    fillIn("output", ofWindow / file);
    clickOn("prepare");
    ASSERT_THAT(outcome(), HasSubstr("Written"));

    const QString output = QString::fromStdString(ofCommand / file);
    QStringList words{"repair", source.c_str(), "--target",       name.c_str(),    "-o",
                      output,   "--report",     output + ".html", "--save-recipe", output + ".recipe.json"};
    if (asksForShape)
        words << "--input-shape" << "x=1,4";
    // Unlike the window, --verify writes nothing without a run. A model that has to be converted is run without it.
    if (target->reads(Dialect::TensorFlow))
        words << "--verify";
    EXPECT_EQ(runProgram("graphmedic", words), 0);

    std::set<std::string> expected{file, file + ".html", file + ".recipe.json"};
    const TargetStage& first = *target->stagesFor(Dialect::TensorFlow).front();
    if (const std::string ending = first.ending(); !ending.empty() && !convertsOnlyIfWanted(first))
        expected.insert({"m" + ending, ending == ".xml" ? "m.bin" : file});
    EXPECT_THAT(ofWindow.names(), testing::UnorderedElementsAreArray(expected));
    EXPECT_EQ(contentsOf(ofWindow), contentsOf(ofCommand));
    const std::string report = contentOf(ofWindow / (file + ".html"));
    EXPECT_THAT(report, Not(HasSubstr("Not verified: there is no runtime")));
    if (!target->stages.back().program.empty()) {
        EXPECT_THAT(report, HasSubstr("OpenVINO 2026.4.0 loads the model."));
        EXPECT_THAT(report, HasSubstr("y agrees with the original"));
    }
    if (file == "m.tflite")
        EXPECT_THAT(contentOf(ofWindow / file), testing::StartsWith("TFL3"));
    else
        EXPECT_THAT(findingsOf(diagnose(openOrThrow(ofWindow / file))), IsEmpty());

    // The document now has the steps, and stands at the first target of the way.
    if (!target->reads(Dialect::TensorFlow))
        return;
    const Scratch ofSaveAs;
    window->output().saveAs(ofSaveAs / file, std::nullopt);
    settle();
    EXPECT_EQ(contentOf(ofSaveAs / file), contentOf(ofCommand / file));
}

INSTANTIATE_TEST_SUITE_P(EveryTarget, OneJob, testing::ValuesIn(allChoices()));

class StoredRuntimes : public Window {
protected:
    static QSettings settingsFile()
    {
        return {QString::fromStdString(configurationFolder() / "settings.ini"), QSettings::IniFormat};
    }
};

TEST_F(StoredRuntimes, MoveFromTheSettingsOnceAndAreNotWrittenThereAgain)
{
    const std::string python = scratch.writeProgram("python", "exit 1");
    window.reset();
    settingsFile().setValue("runtimes/python", python.c_str());
    settingsFile().setValue("runtimes/openvino", "libopenvino_c.so");
    reopenWindow();
    EXPECT_EQ(rememberedRuntimes().value(), (RuntimePaths{{"tf-2.18", python}}));

    const std::string library = scratch.write("libopenvino_c.so", "");
    openSketch("x = Placeholder() {dtype: float32} \n y = Neg(x)");
    EXPECT_EQ(find<QLineEdit>("python").placeholderText().toStdString(), python);
    find<QLineEdit>("openVino").setText(library.c_str());
    window->close();
    reopenWindow();
    EXPECT_EQ(rememberedRuntimes().value(), (RuntimePaths{{"openvino", library}, {"tf-2.18", python}}));
    EXPECT_THAT(settingsFile().allKeys().filter("runtimes"), IsEmpty());
}

TEST_F(StoredRuntimes, InTheSettingsGiveWayToThoseThatAreRememberedAndWaitForAMissingFile)
{
    window.reset();
    ASSERT_TRUE(rememberRuntime("tf-2.18", "python3.12"));
    settingsFile().setValue("runtimes/python", "python3.7");
    settingsFile().setValue("runtimes/openvino", (scratch / "not-mounted.so").c_str());
    reopenWindow();
    EXPECT_EQ(rememberedRuntimes().value(), (RuntimePaths{{"tf-2.18", "python3.12"}}));
    EXPECT_THAT(settingsFile().allKeys().filter("runtimes"), ElementsAre("runtimes/openvino"));
}

} // namespace
} // namespace gm
