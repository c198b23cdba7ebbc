#include "app/gui/window_fixture.h"

#include "deploy/package/package.h"
#include "formats/save.h"

#include <QAbstractButton>
#include <QLineEdit>
#include <QTextBrowser>

namespace gm {
namespace {

using testing::AllOf;

class Saving : public Window {
protected:
    void openSavedModel()
    {
        const Snapshot frozen = parseSketch(R"(
            x = Placeholder() {dtype: float32, shape: [1,2]}
            w = Const() {dtype: float32, shape: [2,2], values: 3}
            y = MatMul(x, w))");
        const ServingSignature signature{"serving_default", {{"x", "x:0"}}, {{"y", "y:0"}}};
        ASSERT_TRUE(
            saveModel(applyPass("unfreeze", frozen).snapshot, scratch / "sm", {parseFormat("saved-model"), signature}));
        window->document().open({scratch / "sm"});
        settle();
    }

    /// It says that it is TensorFlow of that version, and has run the model.
    void usePython(const std::string& version)
    {
        const std::string python = scratch.writeProgram(
            "python", fmt::format(R"(printf 'TensorFlow {}\nloaded\nran\n' > "$2/progress")", version));
        find<QLineEdit>("python").setText(QString::fromStdString(python));
    }

    void deliver()
    {
        window->output().deploy(
            {.files = asPackage(*document().diagnosis()->analysis, scratch / "."), .target = defaultTarget()});
        settle();
    }

    std::string verification() { return find<QTextBrowser>("verification").toPlainText().toStdString(); }
    Document& document() { return window->document(); }

    const Step endless{Step::Kind::Script, "endless", {}, "function run() while true do end end"};
};

TEST_F(Saving, AsAGraphDefFreezesFirstAndSpeaksOfTheFile)
{
    openSavedModel();
    window->output().saveAs(scratch / "out.pb", std::nullopt);
    settle();
    EXPECT_THAT(bannerText(), HasSubstr("Read back for TensorFlow 2.18, it has no faults."));
    EXPECT_THAT(describeModel(openOrThrow(scratch / "out.pb")),
                AllOf(Not(HasSubstr("VarHandleOp")), HasSubstr("{3, 3")));
    EXPECT_EQ(document().recipe().steps.front().name, "freeze");
}

TEST_F(Saving, WritesNoPartOfAnExportThatCannotBeWhole)
{
    chooseFile(Qt::Key_O, scratch.write("report.html", contentOf(samplePath())));
    deliver();
    EXPECT_THAT(bannerText(), HasSubstr("never changed"));
    EXPECT_THAT(scratch.names(), ElementsAre("report.html"));
}

TEST_F(Saving, KeepsItsFailureWhateverIsDoneMeanwhile)
{
    chooseFile(Qt::Key_O, samplePath());
    click(find("repairAll"));
    for (const Action& meanwhile : std::vector<Action>{
             [&] { document().history().undo(); }, [&] { document().verify({}); },
             [&] { document().useCheckpoint(sourcePath("resources/samples/weights")); },
             [&] { window->output().saveRecipe(scratch / "steps.json"); }, [&] { document().open({samplePath()}); },
             [&] { find<QAbstractButton>("stop").click(); }}) {
        window->output().saveAs(scratch / "nowhere/out.pb", std::nullopt);
        meanwhile();
        settle();
        EXPECT_THAT(bannerText(), HasSubstr("Cannot write"));
        document().discardPreview();
    }
}

TEST_F(Saving, OfAnEarlierStateLeavesThePresentOneUnsaved)
{
    chooseFile(Qt::Key_O, samplePath());
    click(find("apply"));
    click(find("repairAll"));
    window->output().saveAs(scratch / "out.pb", std::nullopt);
    document().history().undo();
    settle();
    EXPECT_THAT(bannerText(), HasSubstr("Saved"));
    EXPECT_THAT(findingsOf(diagnose(openOrThrow(scratch / "out.pb"))), IsEmpty());
    EXPECT_TRUE(window->isWindowModified());
}

TEST_F(Saving, OfAStateFarBackInTheHistoryOfALargeModelHasThatState)
{
    constexpr int kSteps = 6;
    std::string text = R"(node { name: "n0" op: "NoOp" })";
    for (int nth = 0; nth < 70'000; ++nth)
        text += fmt::format("\nnode {{ name: \"other{}\" op: \"NoOp\" }}", nth);
    document().open({scratch.write("large.pbtxt", text)});
    std::weak_ptr<const Analysis> first;
    for (int step = 0; step < kSteps; ++step) {
        document().perform(
            {Step::Kind::Pass, "rename", {{"from", fmt::format("n{}", step)}, {"to", fmt::format("n{}", step + 1)}}});
        ASSERT_TRUE(QTest::qWaitFor([&] { return document().queue().isIdle(); }, kPatienceMilliseconds));
        first = step == 0 ? document().diagnosis()->analysis : first;
    }
    EXPECT_TRUE(QTest::qWaitFor([&] { return first.expired(); }, kPatienceMilliseconds));
    document().history().setIndex(1);
    EXPECT_EQ(document().recipe().steps.size(), 1);
    window->output().saveAs(scratch / "out.pb", Format());
    settle();
    EXPECT_EQ(openOrThrow(scratch / "out.pb").main().nodes[0].name, "n1");
    document().history().setIndex(kSteps);
    EXPECT_EQ(model().main().nodes[0].name, "n6");
}

TEST_F(Saving, WaitsForARepairAndSaysSoIfThatIsStopped)
{
    chooseFile(Qt::Key_O, samplePath());
    document().perform({Step::Kind::RepairAll});
    window->output().saveAs(scratch / "out.pb", std::nullopt);
    settle();
    EXPECT_THAT(findingsOf(diagnose(openOrThrow(scratch / "out.pb"))), IsEmpty());

    document().perform(endless);
    window->output().saveAs(scratch / "later.pb", std::nullopt);
    document().history().undo();
    settle();
    EXPECT_THAT(bannerText(),
                AllOf(HasSubstr("was stopped, since the history has moved"), HasSubstr("Nothing was saved")));
}

TEST_F(Saving, APreviewIsNotCalledVerifiedForTheStateBehindIt)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [2]} \n i = Identity(x) \n y = Neg(i)");
    usePython("2.18.0");
    press(Qt::Key_F6);
    EXPECT_THAT(verification(), HasSubstr("Passed"));
    command("remove-identity");
    EXPECT_EQ(verification(), "");
}

TEST_F(Saving, AnotherRuntimeThanTheTargetIsNoPass)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [2]} \n y = Neg(x)");
    usePython("1.14.0");
    press(Qt::Key_F6);
    EXPECT_THAT(verification(), AllOf(Not(HasSubstr("Passed")), HasSubstr("TensorFlow 2.18, was not asked")));
}

} // namespace
} // namespace gm
