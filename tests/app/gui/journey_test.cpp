// From the welcome page to files that tests/journeys/judge_files.py gives to the real runtimes.

#include "app/gui/deployment_fixture.h"

#include "editors/code_editor.h"
#include "script/library.h"

namespace gm {
namespace {

using testing::AllOf;

class Journey : public Deployment {
protected:
    static std::string given(const char* path)
    {
        return qEnvironmentVariable("GRAPHMEDIC_SHARED").toStdString() + "/" + path;
    }

    static std::string result(const char* name)
    {
        return qEnvironmentVariable("GRAPHMEDIC_RESULTS").toStdString() + "/" + name;
    }

    void SetUp() override
    {
        ASSERT_TRUE(qEnvironmentVariableIsSet("GRAPHMEDIC_RESULTS")) << "Use tests/journeys/run.sh.";
        // Opening a Keras file finds and starts TensorFlow.
        patience = 10 * kPatienceMilliseconds;
        Window::SetUp();
        window->resize(1366, 768);
    }

    void open(const QString& button, const char* path)
    {
        withDialogs([&] { clickOn(button); }, {file(given(path))});
    }

    std::string deliverTo(const char* name)
    {
        fillIn("output", result(name));
        clickOn("prepare");
        return outcome();
    }

    void select(const QString& query)
    {
        press(Qt::Key_F, Qt::ControlModifier);
        paste(query);
        settle();
        press(Qt::Key_Return);
    }

    void saveAs(const char* name)
    {
        withDialogs([&] { press(Qt::Key_S, Qt::ControlModifier); }, {typed(QString::fromStdString(result(name)))});
    }
};

TEST_F(Journey, AKerasFileBecomesAPackageForTensorFlowLiteInFiveClicks)
{
    std::filesystem::copy_file(sourcePath("tests/data/tfk114-lstm.h5"), result("lstm.h5"));
    withDialogs([&] { clickOn("openFile"); }, {file(result("lstm.h5"))});
    openDialog();
    chooseInDialog("TensorFlow Lite");
    clickOn("prepare");
    EXPECT_THAT(outcome(), AllOf(HasSubstr("Passed in TensorFlow Lite"), HasSubstr("model.tflite")));
    EXPECT_THAT(contentOf(result("lstm-tflite/report.html")), HasSubstr("Passed in TensorFlow Lite"));
    EXPECT_LE(clicks, 5);
}

TEST_F(Journey, AKerasCnnGoesToOpenCvAndWithItsTwinSignatureToOpenVino)
{
    open("openFolder", "zoo/k3-cnn-sm/saved_model");
    clickOnRow(find<QTreeWidget>("targets"), "OpenCV");
    openDialog();
    EXPECT_THAT(deliverTo("cnn"), HasSubstr("Passed in OpenCV"));
    EXPECT_THAT(contentOf(result("cnn/report.html")), HasSubstr("Passed in OpenCV"));
    EXPECT_LE(clicks, 6);
    closeDialog();
    EXPECT_EQ(errorCount(), 0);

    openDialog();
    chooseInDialog("OpenVINO");
    EXPECT_THAT(deliverTo("cnn-ir"), HasSubstr("Passed in OpenVINO"));
    EXPECT_THAT(contentOf(result("cnn-ir/report.html")), Not(HasSubstr("opencv-rules")));
}

TEST_F(Journey, APackageIsComparedWithTheModelAsTheUserLeftIt)
{
    open("openFile", "zoo/k3-plain-cnn/model.pb");
    select("op:Placeholder");
    withDialogs([&] { press(Qt::Key_Insert); }, {typed("x * 2 - 1")});
    select("op:Relu");
    press(Qt::Key_O);
    window->document().perform({Step::Kind::Pass, "rename", {{"from", "x"}, {"to", "pixels"}}});
    window->document().perform({Step::Kind::Script, "negate", {}, R"(
        function run(graph) graph:outputs()[1].node:become("Neg") end)"});
    openDialog();
    chooseInDialog("OpenCV");
    EXPECT_THAT(deliverTo("edited"), AllOf(HasSubstr("Passed in OpenCV"), HasSubstr("taken with your edits")));
    EXPECT_EQ(loadRecipe(result("edited/recipe.json"))->steps.at(3).name, "negate");
}

TEST_F(Journey, AFrozenLstmBecomesAnIrForMyriad)
{
    if (!qEnvironmentVariableIsSet("MODEL_OPTIMIZER"))
        GTEST_SKIP() << "There is no Model Optimizer.";
    open("openFile", "cases/frozen-lstm/model.pb");
    openDialog();
    chooseInDialog("MYRIAD 2020.1");
    fillIn("shape input", "2,9,24");
    EXPECT_THAT(deliverTo("myriad"), AllOf(HasSubstr("converts the model"), HasSubstr("model.bin")));
    clickOn("openIr");
    activate();
    settle();
    EXPECT_EQ(window->document().target().name, "myriad-2020.1");
    EXPECT_EQ(errorCount(), 0);
}

TEST_F(Journey, AnInputTakesBytesFromTheKeyboardAlone)
{
    withDialogs([&] { press(Qt::Key_O, Qt::ControlModifier); },
                {typed(QString::fromStdString(given("zoo/k3-plain-cnn/model.pb")))});
    select("op:Placeholder");
    press(Qt::Key_F2);
    for (int field = 0; field < 3; ++field)
        press(Qt::Key_Tab);
    press(Qt::Key_U);
    select("op:Placeholder");
    withDialogs([&] { press(Qt::Key_Insert); }, {typed(R"(Cast(x, "float32") / 255)")});
    EXPECT_EQ(errorCount(), 0);
    saveAs("bytes.pb");
    EXPECT_THAT(bannerText(), HasSubstr("Saved"));
}

TEST_F(Journey, ASelectionBecomesARuleOfTheUsersOwn)
{
    open("openFile", "zoo/k3-plain-cnn/model.pb");
    select("op:Relu");
    press(Qt::Key_R);
    waitFor([&] { return textOf("matches") == " The rules match 3 nodes"; });
    press(Qt::Key_End, Qt::ControlModifier);
    for (int line = 0; line < 3; ++line)
        press(Qt::Key_Up);
    press(Qt::Key_End, Qt::ShiftModifier);
    type("return Maximum(x, 0)");
    click(find("previewPass"));
    EXPECT_THAT(bannerText(), HasSubstr("Preview"));
    EXPECT_THAT(describeModel(model()), HasSubstr("= Relu("));
    click(find("Keep"));
    EXPECT_THAT(describeModel(model()), AllOf(HasSubstr("= Maximum("), Not(HasSubstr("= Relu("))));
    withDialogs([&] { click(find("savePass")); }, {typed("no-relu")});
    EXPECT_THAT(contentOf(userPassPath("no-relu")), HasSubstr("Maximum(x, 0)"));
    saveAs("rule.pb");
    EXPECT_THAT(bannerText(), HasSubstr("Saved"));
}

} // namespace
} // namespace gm
