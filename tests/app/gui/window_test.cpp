#include "app/gui/window_fixture.h"

#include <QAbstractButton>
#include <QClipboard>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QTextBrowser>
#include <QTimer>
#include <QTreeView>
#include <QWheelEvent>

namespace gm {
namespace {

TEST_F(Window, TakesAFrozenLstmFromBrokenToSaved)
{
    const std::string original = scratch.write("model.pb", contentOf(samplePath()));
    chooseFile(Qt::Key_O, original);
    EXPECT_EQ(textOf("verdict"),
              " 230 nodes · 3 errors · fails in TensorFlow 1.10, 1.14, 2.18, Model Optimizer 2020.1, OpenVINO 2026.4, "
              "TensorFlow Lite 2.18, OpenCV 4.13");
    EXPECT_TRUE(isInView("lstm/while/ReadVariableOp/Enter"));
    EXPECT_GE(canvas().transform().m11(), 1);

    auto& list = find<QTreeView>("findings");
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualRect(list.model()->index(1, 0)).center());
    settle();
    EXPECT_TRUE(isInView("lstm/while/ReadVariableOp_4/Enter"));
    EXPECT_THAT(textOf("inspectorTitle"), HasSubstr("lstm/while/ReadVariableOp_4/Enter"));

    click(find("preview"));
    EXPECT_EQ(bannerText(), "Preview: 5 nodes changed. Before: 3 errors. After: 2 errors.");
    EXPECT_EQ(boxOf("lstm/while/ReadVariableOp_4/Enter")->change, ChangeKind::Changed);
    EXPECT_TRUE(find("changes").isVisible());
    EXPECT_EQ(errorCount(), 3);

    press(Qt::Key_1, Qt::ControlModifier);
    click(find("apply"));
    EXPECT_EQ(errorCount(), 2);
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(errorCount(), 3);
    EXPECT_EQ(bytesOf(window->document().diagnosis()->snapshot()), contentOf(original));
    press(Qt::Key_Y, Qt::ControlModifier);
    EXPECT_EQ(errorCount(), 2);

    click(find("editPass"));
    press(Qt::Key_End, Qt::ControlModifier);
    type("local inner = repair; function repair(g, n, f) inner(g, n, f); n:set_attr('_mark', 'mine') end ");
    click(find("runPass"));
    EXPECT_EQ(errorCount(), 0);
    EXPECT_EQ(find<QPlainTextEdit>("passConsole").toPlainText(), "10 nodes changed");

    chooseFile(Qt::Key_S, scratch / "repaired.pb");
    EXPECT_THAT(bannerText(), HasSubstr("Saved"));
    EXPECT_FALSE(window->isWindowModified());
    EXPECT_EQ(runProgram("graphmedic", {"check", QString::fromStdString(scratch / "repaired.pb")}), 0);
    EXPECT_THAT(describeModel(openOrThrow(scratch / "repaired.pb")), HasSubstr("_mark: \"mine\""));
    EXPECT_EQ(contentOf(original), contentOf(samplePath()));
}

TEST_F(Window, EntersATensorIteratorFromAFindingRepairsAndSaves)
{
    chooseFile(Qt::Key_O, writeModelForMyriad(scratch));
    EXPECT_THAT(textOf("verdict"), HasSubstr("fails in MYRIAD 2020.1 · loads in OpenVINO 2026.4, MYRIAD 2022.3"));
    find("target").setFocus();
    press(Qt::Key_Down);

    auto& list = find<QTreeView>("findings");
    list.setFocus();
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualRect(list.model()->index(0, 0)).center());
    settle();
    EXPECT_EQ(boxOf("\nsteps")->faults.count, 1);
    press(Qt::Key_F4);
    EXPECT_THAT(textOf("trail"), HasSubstr("› steps (body)"));
    EXPECT_TRUE(isInView("half"));
    EXPECT_EQ(boxOf("item")->rows.at(0).text, "input 0, sliced on axis 1");
    EXPECT_TRUE(
        std::ranges::any_of(canvas().picture().wires, [](const Wire& wire) { return wire.label == "back edge"; }));
    press(Qt::Key_Home, Qt::AltModifier);
    EXPECT_EQ(boxOf("steps")->faults.count, 1);

    click(find("apply"));
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(errorCount(), 1);
    press(Qt::Key_Y, Qt::ControlModifier);
    chooseFile(Qt::Key_S, scratch / "repaired.xml");
    EXPECT_EQ(
        runProgram("graphmedic", {"check", QString::fromStdString(scratch / "repaired.xml"), "--target", "myriad"}), 0);
}

TEST_F(Window, MarksAConflictOnItsEdgeItsNodeAndEveryScopeAroundIt)
{
    click(find("sample"));
    EXPECT_EQ(boxOf("lstm/while/ReadVariableOp/Enter")->faults.count, 1);
    EXPECT_TRUE(std::ranges::any_of(canvas().picture().wires, [](const Wire& wire) {
        return wire.label == "float32 [24,128]" && wire.fault == "expects resource";
    }));
    EXPECT_FALSE(canvas().picture().isFallback);

    press(Qt::Key_0, Qt::ControlModifier | Qt::ShiftModifier);
    EXPECT_EQ(boxOf("lstm/while"), nullptr);
    EXPECT_EQ(boxOf("lstm")->faults.count, 3);
    doubleClick("lstm");
    EXPECT_EQ(boxOf("lstm/while")->kind, Box::Kind::ClosedScope);
    EXPECT_EQ(boxOf("lstm/while")->faults.count, 3);

    click(find("repairAll"));
    EXPECT_EQ(boxOf("lstm/while")->faults.count, 0);
    EXPECT_THAT(textOf("verdict"), HasSubstr("loads in TensorFlow 1.10, 1.14, 2.18"));
}

TEST_F(Window, PansZoomsFitsAndSearches)
{
    click(find("sample"));
    const QPoint before = spotOf("lstm/while/ReadVariableOp/Enter");
    drag(before, before + QPoint(60, 30));
    const QPoint dragged = spotOf("lstm/while/ReadVariableOp/Enter");
    EXPECT_EQ(dragged - before, QPoint(60, 30));

    QWheelEvent wheel(dragged, {}, {}, {0, 240}, Qt::NoButton, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(canvas().viewport(), &wheel);
    EXPECT_GT(canvas().transform().m11(), 1.2);
    EXPECT_LE((spotOf("lstm/while/ReadVariableOp/Enter") - dragged).manhattanLength(), 3);

    press(Qt::Key_0, Qt::ControlModifier);
    EXPECT_TRUE(
        canvas().viewport()->rect().contains(canvas().mapFromScene(boundsOf(canvas().picture())).boundingRect()));

    press(Qt::Key_F, Qt::ControlModifier);
    type("loopcond");
    QTest::keyClick(&find("search"), Qt::Key_Return);
    settle();
    EXPECT_TRUE(isInView("lstm/while/LoopCond"));
    EXPECT_GE(canvas().transform().m11(), 1);
}

TEST_F(Window, EntersAFunctionByADoubleClickOrByKeys)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [2]} \n y = act(x) \n function act(a: float32) -> (b: "
               "float32 = t:y:0) \n t = Tanh(a)");
    press(Qt::Key_F4);
    doubleClick("y");
    EXPECT_THAT(textOf("trail"), HasSubstr("› act"));
    EXPECT_TRUE(isInView("t"));

    press(Qt::Key_Left, Qt::AltModifier);
    press(Qt::Key_G, Qt::ControlModifier);
    for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Down, Qt::Key_Return})
        press(key);
    EXPECT_THAT(textOf("trail"), HasSubstr("› act"));
}

TEST_F(Window, TriesAShapeFromTheInspector)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [?,1,21]} \n y = Neg(x)");
    QTest::mouseClick(canvas().viewport(), Qt::LeftButton, {}, spotOf("x"));
    find("tryShape").setFocus();
    type("1,21");
    press(Qt::Key_Return);
    EXPECT_THAT(bannerText(), HasSubstr("did you mean 1,1,21?"));
    press(Qt::Key_A, Qt::ControlModifier);
    type("8,1,21");
    press(Qt::Key_Return);
    EXPECT_EQ(canvas().picture().wires.at(0).label, "[8,1,21]");
}

TEST_F(Window, ChecksForTheChosenTarget)
{
    openSketch("x = Placeholder() {dtype: float32} \n y = LeakyRelu(x)");
    EXPECT_THAT(
        textOf("verdict"),
        HasSubstr("no faults · fails in TensorFlow 1.10, Model Optimizer 2020.1 · not known for OpenVINO 2026.4, "
                  "TensorFlow Lite 2.18, OpenCV 4.13 · loads in TensorFlow 1.14, 2.18"));
    find("target").setFocus();
    press(Qt::Key_Home);
    EXPECT_EQ(errorCount(), 1);
}

TEST_F(Window, LeadsFromAPastedErrorToItsCause)
{
    click(find("sample"));
    press(Qt::Key_E, Qt::ControlModifier);
    QApplication::clipboard()->setText(
        "ValueError: Input 0 of node import/lstm/while/ReadVariableOp_8/Enter was passed float from "
        "import/lstm/recurrent_kernel:0 incompatible with expected resource.");
    press(Qt::Key_V, Qt::ControlModifier);
    ASSERT_TRUE(QTest::qWaitFor([&] { return !find<QTextBrowser>("explanation").toPlainText().isEmpty(); },
                                kPatienceMilliseconds));
    settle();
    EXPECT_THAT(find<QTextBrowser>("explanation").toPlainText().toStdString(),
                HasSubstr("The cause: lstm/recurrent_kernel was frozen"));
    EXPECT_TRUE(isInView("lstm/while/ReadVariableOp_8/Enter"));
}

TEST_F(Window, AScriptThatFailsOrIsStoppedChangesNothing)
{
    click(find("sample"));
    replaceScript("function run(graph)\n graph:find('input').name = 'a'\n oops()\nend");
    press(Qt::Key_F5);
    EXPECT_THAT(find<QPlainTextEdit>("passConsole").toPlainText().toStdString(),
                HasSubstr(":3: attempt to call a nil value"));

    replaceScript("function run(graph) graph:find('input').name = 'a' while true do end end");
    QTest::keyClick(window->windowHandle(), Qt::Key_F5);
    EXPECT_FALSE(find("repairAll").isEnabled());
    click(find("stop"));
    EXPECT_TRUE(find("repairAll").isEnabled());
    EXPECT_EQ(window->document().history().count(), 0);
}

TEST_F(Window, KeepsTheOpenModelWhenAnotherCannotBeRead)
{
    click(find("sample"));
    chooseFile(Qt::Key_O, scratch.write("page.pb", "<html>Not found</html>"));
    EXPECT_THAT(bannerText(), HasSubstr("HTML"));
    EXPECT_EQ(errorCount(), 3);
}

TEST_F(Window, AsksBeforeClosingWithUnsavedRepairs)
{
    click(find("sample"));
    click(find("repairAll"));
    for (const QMessageBox::StandardButton answer : {QMessageBox::Cancel, QMessageBox::Discard}) {
        QTimer::singleShot(0, [&] {
            QTest::mouseClick(qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->button(answer),
                              Qt::LeftButton);
        });
        EXPECT_EQ(window->close(), answer == QMessageBox::Discard);
    }
}

TEST_F(Window, ShowsMarkupInNamesAsText)
{
    openSketch("<b>bold</b> = Neg(<i>gone)");
    EXPECT_THAT(find<QTextBrowser>("findingText").toPlainText().toStdString(), HasSubstr("<b>bold</b>"));
    EXPECT_THAT(textOf("inspectorTitle"), HasSubstr("<b>bold"));
}

TEST(Screenshot, IsSavedOnceAllIsDrawnAndRefusedForABadFile)
{
    const Scratch scratch;
    const QString picture = QString::fromStdString(scratch / "window.png");
    EXPECT_EQ(runProgram("graphmedic-gui", {QString::fromStdString(scratch / "missing.pb"), "--screenshot", picture}),
              2);
    EXPECT_THAT(scratch.names(), IsEmpty());
    ASSERT_EQ(runProgram("graphmedic-gui",
                         {QString::fromStdString(samplePath()), "--target", "tf-1.14", "--screenshot", picture}),
              0);
    const QImage image(picture);
    int faultPixels = 0;
    for (int y = image.height() / 4; y < image.height() / 2; ++y) {
        for (int x = image.width() / 3; x < 2 * image.width() / 3; ++x)
            faultPixels += image.pixelColor(x, y) == Theme::current().colorOf(Severity::Error) ? 1 : 0;
    }
    EXPECT_GT(faultPixels, 200);
}

} // namespace
} // namespace gm
