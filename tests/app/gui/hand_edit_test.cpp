#include "app/gui/window_fixture.h"

#include "editors/code_editor.h"
#include "formats/npy.h"

#include <QComboBox>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTabWidget>

namespace gm {
namespace {

const std::string kInput = "x = Placeholder() {dtype: float32, shape: [2,2]}\n";

/// tests/runtime/tf2/test_handover.py has real TensorFlow run what this recipe makes.
TEST_F(Window, RepairsAFrozenLstmByHandAndTheRecipeReplays)
{
    chooseFile(Qt::Key_O, samplePath());
    for (int edits = 0; errorCount() > 0 && edits < 30; ++edits) {
        press(Qt::Key_F8);
        showPage("Edit");
        if (!textOf("inspectorTitle").starts_with("Enter")) {
            enter("editOp", "Identity");
            continue;
        }
        auto& choices = find<QComboBox>("attribute T");
        choices.setFocus();
        press(Qt::Key_Home);
    }
    EXPECT_EQ(errorCount(), 0);
    EXPECT_EQ(window->document().history().count(), 15);

    press(Qt::Key_5, Qt::ControlModifier);
    withDialogs([&] { click(find("saveRecipe")); }, {file(scratch / "steps.json")});
    ASSERT_EQ(runProgram("graphmedic", {"repair", samplePath().c_str(), "--no-auto", "--recipe",
                                        (scratch / "steps.json").c_str(), "-o", (scratch / "out.pb").c_str()}),
              0);
    EXPECT_EQ(contentOf(scratch / "out.pb"), bytesOf(model()));
    EXPECT_EQ(contentOf(scratch / "steps.json"), contentOf(sourcePath("tests/data/by-hand.recipe.json")));
}

TEST_F(Window, EditsTagsSignaturesAndKeysInTheInspector)
{
    ASSERT_EQ(runProgram("graphmedic", {"convert", sourcePath("resources/samples/cnn.pb").c_str(), "--format",
                                        "saved-model", "-o", (scratch / "saved").c_str()}),
              0);
    chooseFile(Qt::Key_O, scratch / "saved/saved_model.pb");
    showPage("Edit");
    const std::string key = model().metadata->signatures.front().inputs.front().key;
    enter("editTags", "train");
    enter(QString::fromStdString("serving_default input " + key), "picture");
    enter("serving_default name serving_default", "classify");
    EXPECT_EQ(window->document().history().count(), 3);
    EXPECT_THAT(model().metadata->tags, ElementsAre("train"));
    EXPECT_EQ(model().metadata->signatures.front().name, "classify");
    EXPECT_EQ(model().metadata->signatures.front().inputs.front().key, "picture");
    EXPECT_EQ(countOf(window->document().diagnosis()->findings, Severity::Warning), 2);
    canvas().setFocus();
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(model().metadata->signatures.front().name, "serving_default");
}

TEST_F(Window, EditsANodeInTheInspectorOneUndoStepEach)
{
    const std::string sketch = kInput + "a = Neg(x) \n y = MatMul(x, x)";
    openSketch(sketch);
    clickAt(spotOf("y"));
    press(Qt::Key_F2);
    type("result");
    press(Qt::Key_Return);
    click(find("attribute transpose_a"));
    enter("editNew", "_rank=2");
    enter("editInput1", "nowhere");
    EXPECT_EQ(bannerText(), "there is no node nowhere");

    QWidget& field = find("editInput1");
    QTest::keyClick(&field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(&field, Qt::Key_A);
    QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Down);
    QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Return);
    settle();
    click(find("remove _rank"));
    EXPECT_THAT(model(), equalsSketch(kInput + "a = Neg(x) \n result = MatMul(x, a) {transpose_a: true}"));

    canvas().setFocus();
    for (int step = 0; step < 5; ++step)
        press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(bytesOf(model()), sketchToBytes(sketch));
}

TEST_F(Window, RewiresInsertsBypassesAndDeletesOnTheCanvas)
{
    openSketch(kInput + "a = Neg(x) \n b = Abs(x) \n c = Exp(a) \n y = Tanh(c)");
    drag(spotOfEdgeInto("c"), spotOf("b"));
    EXPECT_THAT(model(), equalsSketch(kInput + "a = Neg(x) \n b = Abs(x) \n c = Exp(b) \n y = Tanh(c)"));

    press(Qt::Key_0, Qt::ControlModifier);
    clickAt(spotOfEdgeInto("y"));
    withDialogs([&] { press(Qt::Key_Insert); }, {typed("Relu")});
    press(Qt::Key_0, Qt::ControlModifier);
    clickAt(spotOf("b"));
    clickAt(spotOf("c"), Qt::ControlModifier);
    press(Qt::Key_B);
    clickAt(spotOf("a"));
    press(Qt::Key_Delete);
    EXPECT_THAT(model(), equalsSketch(kInput + "c/Relu = Relu(x) \n y = Tanh(c/Relu)"));

    clickAt(spotOf("c/Relu"));
    press(Qt::Key_Delete);
    EXPECT_EQ(errorCount(), 1);
}

TEST_F(Window, MarksInputsAndOutputs)
{
    openSketch(kInput + "a = Neg(x) \n b = Abs(a) \n y = Tanh(b)");
    clickAt(spotOf("b"));
    press(Qt::Key_O);
    clickAt(spotOf("a"));
    press(Qt::Key_I);
    EXPECT_THAT(model(), equalsSketch("a = Placeholder() {dtype: float32, shape: [2,2]} \n b = Abs(a)"));
}

TEST_F(Window, EditsTheSourceOfANodeAndMarksAnErrorOnItsLine)
{
    openSketch(kInput + "y = Neg(x)");
    clickAt(spotOf("y"));
    showPage("Source");
    auto& editor = find<CodeEditor>("sourceText");
    const QString source = editor.text();
    editor.setFocus();
    paste(QString(source).replace("input:", "inptu:"));
    click(find("applySource"));
    EXPECT_EQ(editor.errorLine(), 3);
    editor.setFocus();
    paste(QString(source).replace("Neg", "Abs"));
    click(find("applySource"));
    EXPECT_THAT(model(), equalsSketch(kInput + "y = Abs(x)"));
}

TEST_F(Window, EditsTheXmlOfALayerInABody)
{
    chooseFile(Qt::Key_O, sourcePath("tests/data/recurrence.xml"));
    search("op:Tanh");
    showPage("Source");
    auto& editor = find<CodeEditor>("sourceText");
    editor.setFocus();
    paste(editor.text().replace("\"Tanh\"", "\"Sigmoid\""));
    click(find("applySource"));
    EXPECT_THAT(editor.text().toStdString(), HasSubstr("type=\"Sigmoid\""));
    EXPECT_EQ(bytesOf(model()), QString::fromStdString(contentOf(sourcePath("tests/data/recurrence.xml")))
                                    .replace("\"Tanh\"", "\"Sigmoid\"")
                                    .toStdString());
}

TEST_F(Window, ShowsExportsAndImportsTheValuesOfAConstant)
{
    openSketch(kInput + "w = Const() {dtype: float32, shape: [2,2], values: [-1, 0, 2, 3]} \n y = Mul(x, w)");
    search("w");
    showPage("Values");
    EXPECT_THAT(textOf("statistics"), HasSubstr("min -1, mean 1, max 3, deviation 1.581, 1 zero"));
    const QImage heat = find<QLabel>("heatMap").pixmap().toImage();
    EXPECT_GT(heat.pixelColor(0, 0).blue(), heat.pixelColor(0, 0).red());
    EXPECT_EQ(heat.pixelColor(heat.rect().bottomRight()), canvas().theme().colorOf(Severity::Error));

    withDialogs([&] { click(find("exportValues")); }, {file(scratch / "w.npy")});
    EXPECT_EQ(toString(decodeNpy(Bytes(contentOf(scratch / "w.npy"))).value()), "float32 [2,2] {-1, 0, 2, 3}");
    scratch.write("new.npy", encodeNpy(makeTensor(DType::Float32, Shape::of({2}), std::vector{5.0, 6.0}))->flatten());
    withDialogs([&] { click(find("importValues")); }, {file(scratch / "new.npy")});
    EXPECT_THAT(model(),
                equalsSketch(kInput + "w = Const() {dtype: float32, shape: [2], values: [5, 6]} \n y = Mul(x, w)"));
}

TEST_F(Window, StartsAPassFromAFindingAndSavesItAsTheUsersOwn)
{
    click(find("sample"));
    click(find("newPass"));
    press(Qt::Key_F5);
    EXPECT_THAT(find<QPlainTextEdit>("passConsole").toPlainText().toStdString(),
                HasSubstr("0\tlstm/kernel:0\tfloat32"));
    EXPECT_EQ(find<QTabWidget>("passTabs").count(), 2);

    replaceScript(
        "pass = {parameters = {{name = 'to'}}}\nfunction run(graph, given) graph:find('OLD').name = given.to end");
    press(Qt::Key_F, Qt::ControlModifier);
    paste("OLD");
    find("replaceText").setFocus();
    paste("input");
    click(find("replaceAll"));
    withDialogs([&] { click(find("savePass")); }, {typed("christen")});
    command("christen", {typed("image")});
    click(find("Keep"));
    EXPECT_NE(window->document().diagnosis()->analysis->main().index.find("image"), kNoNode);
    EXPECT_EQ(runProgram("graphmedic", {"repair", samplePath().c_str(), "--pass", "christen:to=image", "--dry-run"}),
              0);
}

TEST_F(Window, CompletesOurApiAndShowsCallTips)
{
    click(find("sample"));
    replaceScript("-- ");
    auto& editor = dynamic_cast<CodeEditor&>(*find<QTabWidget>("passTabs").currentWidget());
    type("\rtensor:replace_");
    ASSERT_TRUE(editor.isListActive());
    QTest::keyClick(&editor, Qt::Key_Tab);
    QTest::keyClicks(&editor, "(");
    EXPECT_EQ(editor.text(1), "tensor:replace_with(");
    EXPECT_TRUE(editor.isCallTipActive());
    editor.SendScintilla(QsciScintilla::SCI_CALLTIPCANCEL);
    activate();
    click(find("runPass"));
    EXPECT_EQ(editor.errorLine(), 2);
}

TEST_F(Window, StopsAScriptThatEatsMemory)
{
    click(find("sample"));
    replaceScript("function run(graph) graph:find('input').name = 'a' local s = 'x' while true do s = s .. s end end");
    press(Qt::Key_F5);
    EXPECT_THAT(bannerText(), HasSubstr("limit of 1024 MiB"));
    EXPECT_EQ(bytesOf(model()), contentOf(samplePath()));
}

} // namespace
} // namespace gm
