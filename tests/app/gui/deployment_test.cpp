#include "app/gui/deployment_fixture.h"

#include "deploy/verify/runtimes.h"

#include <QLineEdit>

namespace gm {
namespace {

using testing::AllOf;

TEST_F(Deployment, TheTargetsSayWhatEachNeedsAndAClickSwitches)
{
    chooseFile(Qt::Key_O, samplePath());
    auto& targets = find<QTreeWidget>("targets");
    const auto statusOf = [&](const QString& title) {
        return targets.findItems(title, Qt::MatchContains).front()->text(1).toStdString();
    };
    waitFor([&] { return statusOf("Model Optimizer").starts_with("needs"); });
    EXPECT_EQ(statusOf("TensorFlow 2.18"), "repairable with one click");
    EXPECT_THAT(statusOf("Model Optimizer"), HasSubstr("needs the shape of"));
    clickOnRow(targets, "TensorFlow 1.14");
    settle();
    EXPECT_EQ(window->document().target().name, "tf-1.14");
}

TEST_F(Deployment, AllTargetsAreInViewOnASmallScreen)
{
    window->resize(1366, 768);
    openSketch("x = Placeholder() {dtype: float32, shape: [1,2]} \n y = Relu(x)");
    const auto& targets = find<QTreeWidget>("targets");
    const QRect last = targets.visualItemRect(targets.topLevelItem(targets.topLevelItemCount() - 1));
    EXPECT_LE(last.bottom(), targets.viewport()->rect().bottom());
}

TEST_F(Deployment, TheTargetsOfALargeModelAreListedBeforeTheirVerdicts)
{
    std::string chain = "chain/n0 = Placeholder() {dtype: float32, shape: [1,2]}\n";
    for (int nth = 1; nth <= 6000; ++nth)
        chain += fmt::format("chain/n{} = Relu(chain/n{})\n", nth, nth - 1);
    auto& targets = find<QTreeWidget>("targets");
    QStringList statuses;
    QObject::connect(&window->document(), &Document::opened, &targets, [&] {
        for (const QTreeWidgetItem* row : targets.findItems("OpenCV", Qt::MatchContains))
            statuses << row->text(1);
    });
    openSketch(chain);
    EXPECT_THAT(statuses, ElementsAre("checking"));
    waitFor([&] { return targets.findItems("TensorFlow 1.14", Qt::MatchContains).front()->text(1) == "loads"; });
}

TEST_F(Deployment, WritesNothingThatTheRuntimeRefusesUnlessAskedTo)
{
    const std::string python = scratch.writeProgram(
        "python", "echo 'TensorFlow 2.18.0' > \"$2/progress\"\n echo 'Out of patience' > \"$2/error\"\n");
    chooseFile(Qt::Key_O, samplePath());
    find<QLineEdit>("python").setText(QString::fromStdString(python));
    openDialog();
    fillIn("output", scratch / "out");
    clickOn("prepare");
    EXPECT_THAT(outcome(), HasSubstr("Out of patience"));
    EXPECT_THAT(scratch.names(), ElementsAre("python"));

    clickOn("writeAnyway");
    EXPECT_THAT(outcome(), HasSubstr("Failed in TensorFlow 2.18.0"));
    EXPECT_THAT(contentOf(scratch / "out/report.html"),
                AllOf(HasSubstr("Out of patience"), HasSubstr("--no-auto --recipe recipe.json -o out")));
    EXPECT_EQ(loadRecipe(scratch / "out/recipe.json")->steps.size(), 1);
    EXPECT_EQ(contentOf(scratch / "out/model.pb"), bytesOf(model()));
}

TEST_F(Deployment, AsksForAShapeOnlyWhereTheTargetNeedsOne)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [?,4]} \n y = Relu(x)");
    openDialog();
    EXPECT_EQ(window->findChild<QWidget*>("shape x"), nullptr);
    chooseInDialog("Model Optimizer");
    EXPECT_EQ(find<QLineEdit>("shape x").text(), "[1,4]");
    EXPECT_TRUE(find("prepare").isEnabled());
    fillIn("shape x", "many");
    EXPECT_THAT(textOf("planStatus"), HasSubstr("Give the sizes"));
    EXPECT_FALSE(find("prepare").isEnabled());
}

TEST_F(Deployment, MakesUpNoSizeButThatOfTheBatch)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [?,?,4]} \n y = Relu(x)");
    openDialog();
    chooseInDialog("Model Optimizer");
    EXPECT_EQ(find<QLineEdit>("shape x").text(), "[1,?,4]");
    EXPECT_FALSE(find("prepare").isEnabled());
    fillIn("shape x", "1,7,4");
    waitFor([&] { return find("prepare").isEnabled(); });
}

TEST_F(Deployment, LeavesAStepThatIsNotAutomaticUnticked)
{
    openSketch(R"(
        x     = Placeholder() {dtype: float32, shape: [2]}
        total = Const() {dtype: float32, shape: [2]}
        write = AssignAdd(total, x)
        y     = Relu(write))");
    openDialog();
    QTreeWidgetItem* step = find<QTreeWidget>("plannedSteps").topLevelItem(0);
    ASSERT_NE(step, nullptr);
    EXPECT_EQ(step->text(0), "Make state an input and an output");
    EXPECT_EQ(step->checkState(0), Qt::Unchecked);
    EXPECT_FALSE(find("prepare").isEnabled());
    step->setCheckState(0, Qt::Checked);
    EXPECT_TRUE(find("prepare").isEnabled());
}

TEST_F(Deployment, OffersTheConversionsThatTheTargetHas)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [4,4]} \n y = MatrixInverse(x)");
    openDialog();
    EXPECT_FALSE(find("precision").isVisible() || find("selectOps").isVisible());
    chooseInDialog("TensorFlow Lite");
    EXPECT_THAT(find<QComboBox>("precision").currentText().toStdString(), HasSubstr("fp32"));
    EXPECT_FALSE(find("calibration").isVisible() || find("prepare").isEnabled());
    clickOn("selectOps");
    waitFor([&] { return find("prepare").isEnabled(); });
    chooseInDialog("MYRIAD 2020.1");
    EXPECT_THAT(find<QComboBox>("precision").currentText().toStdString(), HasSubstr("fp16"));
}

TEST_F(Deployment, AsksForSamplesBeforeInt8)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [1,4]} \n y = Relu(x)");
    openDialog();
    chooseInDialog("TensorFlow Lite");
    QTest::keyClick(&find("precision"), Qt::Key_End);
    EXPECT_THAT(textOf("planStatus"), HasSubstr("For int8, choose an .npz"));
    EXPECT_FALSE(find("prepare").isEnabled());
    fillIn("calibration", scratch.write("samples.npz", ""));
    EXPECT_TRUE(find("prepare").isEnabled());
}

TEST_F(Deployment, WritesNoPackageThatWasNotRun)
{
    openSketch("x = Placeholder() {dtype: float32, shape: []} \n y = Relu(x)");
    const std::string python = scratch.writeProgram("python", "exit 1");
    find<QLineEdit>("python").setText(QString::fromStdString(python));
    ASSERT_TRUE(rememberRuntime("opencv", python));
    openDialog();
    chooseInDialog("OpenCV");
    fillIn("output", scratch / "out");
    for (QTreeWidgetItemIterator step(&find<QTreeWidget>("plannedSteps")); *step != nullptr; ++step)
        (*step)->setCheckState(0, Qt::Checked);
    clickOn("prepare");
    EXPECT_THAT(outcome(), HasSubstr("Nothing was written, since"));
    EXPECT_THAT(scratch.names(), Not(Contains("out")));
}

} // namespace
} // namespace gm
