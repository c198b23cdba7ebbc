#include "app/gui/deployment_fixture.h"

#include "base/system.h"
#include "deploy/verify/runtime_search.h"
#include "formats/save.h"
#include "targets/target_registry.h"

#include <QLineEdit>
#include <QSettings>

namespace gm {
namespace {

std::vector<std::string> allTargets()
{
    return mapped(TargetRegistry({}).all(), [](const TargetPtr& target) { return target->name; });
}

/// Every runtime is a stand-in, which takes any model for the Relu of x.
class Package : public Deployment {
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
                                            isLibrary ? helperProgram("libstand_in_openvino_saving.so").string()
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

    void prepareFor(const QString& target, const Scratch& folder)
    {
        openDialog();
        chooseInDialog(target);
        fillIn("output", folder / ".");
        clickOn("prepare");
        ASSERT_THAT(outcome(), HasSubstr("Written"));
        closeDialog();
    }
};

class OneJob : public Package, public testing::WithParamInterface<std::string> {};

TEST_P(OneJob, TheWindowAndTheCommandLineWriteTheSameFiles)
{
    const TargetPtr target = TargetRegistry({}).find(GetParam()).value();
    const std::string source = scratch.write(
        "stale.pb",
        sketchToBytes("x = Placeholder() {dtype: float32, shape: [1,4]} \n y = Relu(x) {_output_shapes: [[7]]}"));
    const Scratch ofWindow;
    const Scratch ofCommand;
    chooseFile(Qt::Key_O, source);
    prepareFor(QString::fromStdString(target->title), ofWindow);
    EXPECT_EQ(runProgram("graphmedic", {"deploy", source.c_str(), "--target", target->name.c_str(), "-o",
                                        QString::fromStdString(ofCommand / ".")}),
              0);

    const std::string ending = target->stagesFor(Dialect::TensorFlow).front()->ending();
    const std::string file = "model" + (ending.empty() ? ".pb" : ending);
    const std::set<std::string> expected{
        file, ending == ".xml" ? "model.bin" : file, "recipe.json", "report.html", "run.py", "sample.npz"};
    EXPECT_THAT(ofWindow.names(), testing::UnorderedElementsAreArray(expected));
    EXPECT_EQ(contentsOf(ofWindow), contentsOf(ofCommand));
    EXPECT_THAT(contentOf(ofWindow / "report.html"), HasSubstr("y agrees with the original"));

    // The document now has the steps, and stands at the first target of the way.
    if (!target->reads(Dialect::TensorFlow))
        return;
    const Scratch ofSaveAs;
    window->output().saveAs(ofSaveAs / file, std::nullopt);
    settle();
    EXPECT_EQ(contentOf(ofSaveAs / file), contentOf(ofCommand / file));
}

INSTANTIATE_TEST_SUITE_P(EveryTarget, OneJob, testing::ValuesIn(allTargets()));

TEST_F(Package, ForASecondTargetStartsFromTheUsersOwnEdits)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [1,4]} \n y = Relu(x)");
    window->document().setTarget("opencv");
    settle();
    click(find("repairAll"));
    window->document().perform({Step::Kind::Pass, "rename", {{"from", "y"}, {"to", "mine"}}});
    const Scratch first;
    const Scratch second;
    prepareFor("OpenCV", first);
    EXPECT_THAT(describeModel(openOrThrow(first / "model.pb")), HasSubstr("mine = ClipByValue("));
    prepareFor("TensorFlow 2.18", second);
    EXPECT_THAT(openOrThrow(second / "model.pb"),
                equalsSketch("x = Placeholder() {dtype: float32, shape: [1,4]} \n mine = Relu(x)"));
    EXPECT_THAT(mapped(loadRecipe(second / "recipe.json")->steps, &Step::name), ElementsAre("rename"));
    window->document().history().undo();
    EXPECT_THAT(describeModel(model()), HasSubstr("mine = ClipByValue("));
}

TEST_F(Package, LeavesNoErrorAboutTheFormatOfTheSource)
{
    const Snapshot relu = parseSketch("x = Placeholder() {dtype: float32, shape: [1,4]} \n y = Relu(x)");
    ASSERT_TRUE(saveModel(relu, scratch / "text.pbtxt"));
    chooseFile(Qt::Key_O, scratch / "text.pbtxt");
    window->document().setTarget("opencv");
    settle();
    ASSERT_EQ(errorCount(), 1);
    prepareFor("OpenCV", Scratch());
    EXPECT_EQ(errorCount(), 0);
    EXPECT_THAT(bannerText(), HasSubstr("Passed in OpenCV"));
}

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
