#include "app/gui/window_fixture.h"

#include "base/system.h"
#include "checkpoint/checkpoint.h"
#include "editors/code_editor.h"
#include "gui/samples.h"
#include "support/write_checkpoint.h"

#include <QAbstractButton>
#include <QAccessible>
#include <QDockWidget>
#include <QDropEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QMimeData>
#include <QTableWidget>
#include <QTextBrowser>
#include <QTreeWidget>
#include <QXmlStreamReader>

namespace gm {
namespace {

const std::string kChain = "x = Placeholder() {dtype: float32, shape: [2]} \n a = Identity(x) \n b = Neg(a) {_note: "
                           "keep} \n c = Abs(b) \n y = Exp(c) \n z = Sin(x)";

std::vector<std::string> rowsOf(QTreeWidget& list)
{
    std::vector<std::string> rows;
    for (QTreeWidgetItemIterator row(&list); *row != nullptr; ++row)
        rows.push_back(((*row)->text(0) + " " + (*row)->text(1)).trimmed().toStdString());
    return rows;
}

TEST_F(Window, PreviewsRemovedNodesOnTheCanvasAndAsText)
{
    openSketch(kChain);
    command("remove-identity");
    EXPECT_EQ(boxOf("a")->change, ChangeKind::Removed);
    EXPECT_EQ(boxOf("b")->change, ChangeKind::Changed);
    EXPECT_THAT(find<CodeEditor>("textDiff").text().toStdString(), HasSubstr("- inputs: (a)\n+ inputs: (x)\n"));
    EXPECT_THAT(model(), equalsSketch(kChain));
    click(find("Keep"));
    EXPECT_EQ(boxOf("a"), nullptr);
}

TEST_F(Window, PreviewsTheFindingsThatGoAndTheHistoryGoesBackToAnyStep)
{
    click(find("sample"));
    click(find("preview"));
    EXPECT_THAT(
        rowsOf(find<QTreeWidget>("changes")),
        testing::IsSupersetOf(
            {"Findings that go (1)", "lstm/kernel was frozen to float32, but the loop still reads it as a variable"}));
    click(find("Keep"));
    click(find("repairAll"));
    press(Qt::Key_5, Qt::ControlModifier);
    auto& history = find<QListView>("history");
    EXPECT_EQ(history.model()->index(2, 0).data().toString(), "Repair all  —  exact; 10 nodes changed");
    QTest::mouseClick(history.viewport(), Qt::LeftButton, {},
                      history.visualRect(history.model()->index(0, 0)).center());
    settle();
    EXPECT_EQ(bytesOf(model()), contentOf(samplePath()));
}

TEST_F(Window, ComparesWithAnotherModel)
{
    openSketch("w = Const() {dtype: float32, values: 1.5} \n y = Neg(w)");
    command("compare",
            {file(scratch.write(
                "old.pb", sketchToBytes("v = Const() {dtype: float32, values: 1} \n y = Neg(v) \n gone = Abs(y)")))});
    EXPECT_EQ(bannerText(), "From old.pb to this model: 1 node changed, 1 removed.");
    EXPECT_THAT(rowsOf(find<QTreeWidget>("changes")), Contains("~ w name: v → w;  value: differs by up to 0.5"));
    auto& earlier = find<Canvas>("earlierCanvas");
    const NodeId gone = earlier.diagnosis()->analysis->main().index.find("gone");
    EXPECT_TRUE(earlier.isVisible());
    EXPECT_EQ(earlier.picture().boxShowing({kMainGraph, gone})->change, ChangeKind::Removed);
    EXPECT_EQ(boxOf("y")->change, ChangeKind::Changed);

    const QPointF before = earlier.visibleRect().center();
    drag({20, 20}, {80, 60});
    EXPECT_LT((earlier.visibleRect().center() - before + QPointF(60, 40)).manhattanLength(), 4);
    command("zoom in");
    EXPECT_EQ(earlier.transform(), canvas().transform());
}

TEST_F(Window, VerifiesAndLeadsFromARefusalToItsCause)
{
    // It answers as a runner does. tests/runtime has the real ones.
    const QString python = QString::fromStdString(
        scratch.writeProgram("python", "echo 'TensorFlow 9' > \"$2/progress\"\n"
                                       "echo 'Input 0 of node lstm/while/ReadVariableOp_4/Enter was passed float from "
                                       "lstm/bias:0 incompatible with expected resource.' > \"$2/error\"\n"));
    chooseFile(Qt::Key_O, samplePath());
    press(Qt::Key_7, Qt::ControlModifier);
    paste(python);
    click(find("verifyModel"));
    EXPECT_THAT(find<QTextBrowser>("verification").toPlainText().toStdString(),
                HasSubstr("The cause: lstm/bias was frozen"));

    click(find("repairAll"));
    EXPECT_EQ(find<QTextBrowser>("verification").toPlainText(), "");
}

TEST_F(Window, PairsCheckpointKeysOneByOneAndByAnExpression)
{
    Checkpoint stored;
    for (const char* key : {"left/w", "right/w", "up/w"})
        stored.tensors[key] =
            toStored(makeTensor(DType::Float32, Shape::of({1}), std::vector{static_cast<double>(key[0])}));
    ASSERT_TRUE(writeCheckpoint(stored, scratch / "old", false));
    std::string sketch;
    for (const char* name : {"a/w", "b/w", "c/w"})
        sketch +=
            fmt::format("{0} = VariableV2() {{dtype: float32, shape: [1]}} \n {0}/y = Neg({0}) {{T: float32}}\n", name);
    openSketch(sketch);
    press(Qt::Key_6, Qt::ControlModifier);
    withDialogs([&] { click(find("openCheckpoint")); }, {file(scratch / "old.index")});
    EXPECT_EQ(errorCount(), 3);

    auto& table = find<QTableWidget>("keys");
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualItemRect(table.item(0, 2)).center());
    table.setFocus();
    press(Qt::Key_F2);
    typed("up/w")(table);
    settle();
    find("keyExpression").setFocus();
    paste("^b");
    enter("keyReplacement", "left");
    EXPECT_EQ(errorCount(), 0);
    withDialogs([&] { click(find("writeCheckpoint")); }, {file(scratch / "new.index")});
    EXPECT_EQ(readTensor(*openCheckpoint(scratch / "new").value(), "c/w")->numberAt(0), 'r');
}

TEST_F(Window, LetsTheUserChooseTheWeightsToTrain)
{
    click(find("Train a frozen graph"));
    command("Repair unfreeze", {button("OK")});
    withDialogs([&] { click(find("Choose weights…")); }, {[](QWidget& dialog) {
                    dialog.findChild<QLineEdit*>("pattern")->setFocus();
                    paste("Conv2D|MatMul");
                    button("Leave these")(dialog);
                    button("OK")(dialog);
                }});
    click(find("Keep"));
    EXPECT_EQ(std::ranges::count(model().variables.added.entries, true, &AddedVariables::Entry::isTrainable), 5);
}

TEST_F(Window, SearchesByOpAttributeAndExpressionAndGoesBackAndForward)
{
    openSketch(kChain);
    for (const auto& [query, title] :
         {std::pair("op:abs", "Abs\nc"), {"_note=kee", "Neg\nb"}, {"/^[y-z]$/", "Exp\ny"}}) {
        search(query);
        EXPECT_EQ(textOf("inspectorTitle"), title);
    }
    click(find("back"));
    EXPECT_EQ(textOf("inspectorTitle"), "Neg\nb");
    press(Qt::Key_Right, Qt::AltModifier);
    EXPECT_EQ(textOf("inspectorTitle"), "Exp\ny");
}

TEST_F(Window, OffersNoMatchFromAModelThatIsGone)
{
    openSketch("y = f() \n function f() -> (b: int32 = inner:output:0) \n inner = Const()");
    press(Qt::Key_F, Qt::ControlModifier);
    type("inner");
    settle();
    ASSERT_NE(QApplication::activePopupWidget(), nullptr);
    window->document().open({scratch.write("other.pb", sketchToBytes("a = NoOp()"))});
    settle();
    EXPECT_EQ(QApplication::activePopupWidget(), nullptr);
}

TEST_F(Window, TracesAndFocuses)
{
    openSketch(kChain);
    search("c");
    press(Qt::Key_U);
    EXPECT_THAT((std::vector{boxOf("x")->isDimmed, boxOf("z")->isDimmed}), ElementsAre(false, true));
    press(Qt::Key_F4);
    press(Qt::Key_U);
    EXPECT_THAT((std::vector{boxOf("x")->isDimmed, boxOf("y")->isDimmed, boxOf("z")->isDimmed}),
                ElementsAre(false, true, true));
    press(Qt::Key_D);
    EXPECT_THAT((std::vector{boxOf("x")->isDimmed, boxOf("y")->isDimmed}), ElementsAre(true, false));
    press(Qt::Key_N);
    EXPECT_THAT((std::vector{boxOf("a") != nullptr, boxOf("x") != nullptr, boxOf("z") != nullptr}),
                ElementsAre(true, false, false));
    press(Qt::Key_Escape);
    EXPECT_NE(boxOf("z"), nullptr);
}

TEST_F(Window, ShowsBreadcrumbsLoopsAndAMinimap)
{
    click(find("sample"));
    EXPECT_EQ(textOf("trail"), "frozen-lstm.pb › lstm › while");
    EXPECT_EQ(boxOf("lstm/while/LoopCond")->loopDepth, 1);
    EXPECT_EQ(boxOf("input")->loopDepth, 0);
    const QPointF before = canvas().visibleRect().center();
    QTest::mouseClick(&find("minimap"), Qt::LeftButton, {}, find("minimap").rect().bottomRight() - QPoint(6, 6));
    EXPECT_GT(canvas().visibleRect().center().y(), before.y());
    press(Qt::Key_0, Qt::ControlModifier);
    EXPECT_FALSE(find("minimap").isVisible());
}

TEST_F(Window, ExportsPicturesInWhichNamesStayText)
{
    openSketch("<script>&amp; = NoOp()");
    for (const char* name : {"a.svg", "a.png", "a.dot"})
        command("export picture", {file(scratch / name)});
    QXmlStreamReader svg(QByteArray::fromStdString(contentOf(scratch / "a.svg")));
    svg.readNextStartElement();
    EXPECT_THAT(svg.readElementText(QXmlStreamReader::IncludeChildElements).toStdString(), HasSubstr("<script>&amp;"));
    EXPECT_GT(QImage((scratch / "a.png").c_str()).width(), 100);
    EXPECT_THAT(contentOf(scratch / "a.dot"), HasSubstr("&#60;script&#62;&#38;amp;"));
}

TEST_F(Window, OpensADroppedFileAndRemembersItTheDocksAndTheTheme)
{
    QMimeData dragged;
    dragged.setUrls({QUrl::fromLocalFile(samplePath().c_str())});
    QDragEnterEvent enter({50, 200}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
    QDropEvent drop({50, 200}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
    for (QEvent* event : std::initializer_list<QEvent*>{&enter, &drop})
        QApplication::sendEvent(window.get(), event);
    settle();
    command("show outline");
    command("theme dark");
    EXPECT_TRUE(canvas().theme().isDark);
    ASSERT_TRUE(window->close());

    applyTheme("light");
    reopenWindow();
    click(find("recent"));
    EXPECT_EQ(errorCount(), 3);
    EXPECT_FALSE(find("outline").isVisible());
    EXPECT_TRUE(canvas().theme().isDark);
    applyTheme("");
}

TEST_F(Window, KeepsTheSizeOfItsDocksFromOneStartToTheNext)
{
    reopenWindow();
    openSketch(kChain);
    const QSize size = find("Targets dock").size();
    for (int start = 0; start < 3; ++start) {
        ASSERT_TRUE(window->close());
        reopenWindow();
        openSketch(kChain);
        EXPECT_EQ(find("Targets dock").width(), size.width());
        EXPECT_EQ(find("Targets dock").height(), size.height());
    }
}

TEST_F(Window, OffersToReloadAChangedFileAndReplaysTheSteps)
{
    openSketch(kChain);
    command("remove-identity");
    click(find("Keep"));
    scratch.write("sketch.pb", sketchToBytes("x = Placeholder() {dtype: int32} \n i = Identity(x) \n y = Neg(i)"));
    ASSERT_TRUE(QTest::qWaitFor([&] { return bannerText("notice") == "sketch.pb has changed on the disk."; }));
    settle();
    click(find("Reload and replay my steps"));
    EXPECT_THAT(model(), equalsSketch("x = Placeholder() {dtype: int32} \n y = Neg(x)"));
}

TEST_F(Window, RestoresTheStepsThatACrashLeftBehind)
{
    chooseFile(Qt::Key_O, samplePath());
    click(find("apply"));
    const std::vector<std::filesystem::path> files = filesIn(configurationFolder() / "recovery", ".json");
    ASSERT_EQ(files.size(), 1);
    EXPECT_FALSE(MainWindow().findChild<QWidget*>("Restore"))
        << "the file of a window that is still open is not offered";
    // What a crash leaves is the file, with nobody to hold its lock.
    std::filesystem::copy_file(files.front(), files.front().parent_path() / "crashed.json");
    const std::filesystem::path staleLock = files.front().parent_path() / "idle.json.lock";
    ASSERT_TRUE(writeNewFile(staleLock, Rope(Bytes(std::string("2147483646\ngraphmedic-gui\n\n")))));
    reopenWindow();
    EXPECT_FALSE(std::filesystem::exists(staleLock));
    EXPECT_EQ(bannerText("notice"), "GraphMedic ended without saving 1 step on frozen-lstm.pb.");
    click(find("Restore"));
    EXPECT_EQ(errorCount(), 2);
    EXPECT_TRUE(window->isWindowModified());
    reopenWindow();
    EXPECT_THAT(filesIn(configurationFolder() / "recovery", ".json"), IsEmpty());
}

TEST_F(Window, AsksBeforeItReplacesTheOriginalAndKeepsABackup)
{
    const std::string original = scratch.write("model.pb", contentOf(samplePath()));
    chooseFile(Qt::Key_O, original);
    click(find("repairAll"));
    withDialogs([&] { press(Qt::Key_S, Qt::ControlModifier); }, {file(original), button("Yes"), button("Cancel")});
    EXPECT_EQ(contentOf(original), contentOf(samplePath()));
    withDialogs([&] { press(Qt::Key_S, Qt::ControlModifier); }, {file(original), button("Yes"), button("Save")});
    EXPECT_THAT(bannerText(), HasSubstr("kept as model.backup1.pb"));
    EXPECT_EQ(contentOf(scratch / "model.backup1.pb"), contentOf(samplePath()));
    EXPECT_THAT(findingsOf(diagnoseFor(openOrThrow(original))), IsEmpty());
}

TEST_F(Window, OpensEverySample)
{
    for (const SampleModel& sample : samples()) {
        command(QString("sample ") + sample.title);
        EXPECT_EQ(window->document().name(), sample.file);
        EXPECT_EQ(window->document().target().name, sample.target);
    }
}

TEST_F(Window, NamesEveryControlForScreenReaders)
{
    click(find("sample"));
    showPage("Edit");
    for (QWidget* widget : window->findChildren<QWidget*>()) {
        const bool isPartOfAnother =
            widget->objectName().startsWith("qt_") || widget->inherits("QTabBar") || widget->window() != window.get();
        if ((widget->focusPolicy() & Qt::TabFocus) == 0 || isPartOfAnother || widget->focusProxy() != nullptr)
            continue;
        EXPECT_NE(QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name) + widget->accessibleName(), "")
            << widget->metaObject()->className() << " in " << widget->parent()->metaObject()->className();
    }
}

} // namespace
} // namespace gm
