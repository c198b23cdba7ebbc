#include "app/gui/window_fixture.h"

#include "canvas/minimap.h"

#include <QTabBar>
#include <QTableView>
#include <QTreeWidget>

namespace gm {
namespace {

const std::string kDense = R"(
    x = Placeholder() {dtype: float32, shape: [1,2]}
    dense/kernel = Const() {dtype: float32, shape: [2,3], values: [1, 2, 3, 4, 5, 6]}
    dense/read = Identity(dense/kernel)
    dense/MatMul = MatMul(x, dense/read)
    dense/Relu = Relu(dense/MatMul)
)";

std::string chainOf(int length, std::string_view op = "Neg")
{
    std::string sketch = "n0 = Placeholder() {dtype: float32, shape: [2]}\n";
    for (int number = 1; number <= length; ++number)
        sketch += fmt::format("n{} = {}(n{})\n", number, op, number - 1);
    return sketch;
}

TEST_F(Window, OpensAHealthyModelInNetworkWithMostOfTheRoom)
{
    window->resize(1366, 768);
    openSketch(kDense);
    EXPECT_EQ(canvas().view(), View::Network);
    EXPECT_FALSE(find("findings").isVisible());
    EXPECT_GE(canvas().width() * canvas().height(), 0.6 * 1366 * 768);
    EXPECT_EQ(QString::fromStdString(textOf("summary")).simplified(),
              "1 layer: 6 parameters · 24 bytes · 6 multiply‑adds · 3 elementwise operations");
    press(Qt::Key_5, Qt::ControlModifier);
    EXPECT_GT(find("history").height(), 100);
}

TEST_F(Window, OpensAFaultInTheViewThatShowsIt)
{
    openSketch(kDense + "y = Odd(dense/Relu)");
    EXPECT_EQ(canvas().view(), View::Network);
    EXPECT_EQ(canvas().look().selectedBox, boxOf("y"));
    chooseFile(Qt::Key_O, samplePath());
    EXPECT_EQ(canvas().view(), View::Ops);
    EXPECT_GT(find("findings").height(), 100);
}

TEST_F(Window, SwitchesViewsWithOneKeyAndKeepsTheSelection)
{
    openSketch(kDense);
    clickAt(canvas().mapFromScene(rowRect(*boxOf("dense/MatMul"), 1).center()));
    EXPECT_THAT(textOf("inspectorTitle"), HasSubstr("dense/Relu"));
    EXPECT_EQ(find<QTreeWidget>("outline").currentItem()->text(0), "MatMul  dense");
    press(Qt::Key_F4);
    EXPECT_EQ(canvas().look().selectedBox, boxOf("dense/Relu"));
    EXPECT_EQ(find<QTreeWidget>("outline").currentItem()->text(0), "dense/Relu");
    clickAt(spotOf("dense/read"));
    press(Qt::Key_F4);
    EXPECT_EQ(canvas().look().selectedBox, boxOf("dense/MatMul"));
    EXPECT_THAT(textOf("inspectorTitle"), HasSubstr("dense/read"));
}

TEST_F(Window, ShowsAWeightAsATableAndAnOpsDefaults)
{
    openSketch(kDense);
    clickAt(spotOf("dense/MatMul"));
    const auto rows = find<QTreeWidget>("inspector").findItems("transpose_a", Qt::MatchExactly | Qt::MatchRecursive);
    EXPECT_EQ(rows.last()->text(1), "default false, bool");
    clickAt(canvas().mapFromScene(rowRect(*boxOf("dense/MatMul"), 0).center()));
    showPage("Values");
    const QAbstractItemModel& table = *find<QTableView>("numbers").model();
    EXPECT_EQ(std::pair(table.rowCount(), table.columnCount()), std::pair(2, 3));
    EXPECT_EQ(table.index(1, 0).data().toString(), "4");
}

TEST_F(Window, OpensAnLstmInPlaceAndBringsItIntoSight)
{
    click(find("sample"));
    click(find("repairAll"));
    press(Qt::Key_F4);
    press(Qt::Key_0, Qt::ControlModifier | Qt::ShiftModifier);
    const std::string loop = "\nLSTM lstm/while/LoopCond";
    drag({10, 10}, QPoint(10, 10) + QPoint(0, canvas().height() - 30 - spotOf(loop).y()));
    doubleClick(loop);
    EXPECT_EQ(boxOf(loop)->kind, Box::Kind::OpenScope);
    EXPECT_EQ(boxOf(loop + "\nlstm/while/LoopCond")->kind, Box::Kind::ClosedScope);
    const Point bottom = boxOf(loop)->rect.farCorner();
    EXPECT_LE(canvas().mapFromScene(bottom.x, bottom.y).y(), canvas().height());
    EXPECT_GE(spotOf(loop).y(), 0);
}

TEST_F(Window, BringsAPreviewsChangesIntoSightAndTellsTheirKindsApart)
{
    openSketch(chainOf(400) + "i = Identity(n400) \n y = Abs(i)");
    ASSERT_FALSE(isInView("y"));
    command("remove-identity");
    EXPECT_TRUE(isInView("y") || isInView("i"));
    EXPECT_EQ(boxOf("i")->change, ChangeKind::Removed);
    EXPECT_EQ(boxOf("y")->change, ChangeKind::Changed);
    const Theme& theme = canvas().theme();
    EXPECT_EQ((std::set{theme.colorOf(ChangeKind::Added).rgb(), theme.colorOf(ChangeKind::Changed).rgb(),
                        theme.colorOf(ChangeKind::Removed).rgb()}
                   .size()),
              3);
}

TEST_F(Window, MarksAScopeAsRemovedWhenAllItsNodesAre)
{
    std::string sketch = chainOf(30) + "pass/i0 = Identity(n30)\n";
    for (int number = 1; number < 6; ++number)
        sketch += fmt::format("pass/i{} = Identity(pass/i{})\n", number, number - 1);
    openSketch(sketch + "y = Abs(pass/i5)");
    press(Qt::Key_F4);
    command("remove-identity");
    press(Qt::Key_0, Qt::ControlModifier | Qt::ShiftModifier);
    EXPECT_EQ(boxOf("pass")->change, ChangeKind::Removed);
}

TEST_F(Window, KeepsTheMinimapOffTheSelection)
{
    openSketch(chainOf(400));
    search("n200");
    ASSERT_TRUE(canvas().minimap().isVisible());
    const QPoint from = spotOf("n200");
    drag(from, canvas().minimap().geometry().center());
    ASSERT_NE(spotOf("n200"), from);
    EXPECT_FALSE(canvas().minimap().geometry().contains(spotOf("n200")));
}

TEST_F(Window, OpensAllGroupsOfALargeNetwork)
{
    openSketch(chainOf(1600));
    EXPECT_LT(canvas().picture().boxes.size(), 30);
    command("open all");
    EXPECT_NE(boxOf("n800"), nullptr);
}

TEST_F(Window, KeepsTheCallersInTheBreadcrumbsAndAsATree)
{
    openSketch("x = Placeholder() {dtype: float32, shape: [2]} \n y = outer(x) \n"
               "function outer(a: float32) -> (b: float32 = call:b:0) \n call = inner(a) \n"
               "function inner(a: float32) -> (b: float32 = t:y:0) \n t = Tanh(a)");
    search("op:Tanh");
    press(Qt::Key_F4);
    EXPECT_EQ(textOf("trail"), "sketch.pb › outer › inner");
    QTreeWidgetItem* outer =
        find<QTreeWidget>("outline").findItems("outer", Qt::MatchExactly | Qt::MatchRecursive).at(0);
    outer->setExpanded(true);
    EXPECT_EQ(outer->child(0)->text(0), "inner");
}

TEST_F(Window, OpensEachModelInATabWithItsOwnHistory)
{
    click(find("sample"));
    click(find("repairAll"));
    EXPECT_FALSE(find("modelTabs").isVisible());
    openSketch(kDense);
    auto& tabs = find<QTabBar>("modelTabs");
    EXPECT_EQ(tabs.tabText(0) + tabs.tabText(1), "frozen-lstm.pb •sketch.pb");
    EXPECT_FALSE(window->isWindowModified());

    press(Qt::Key_PageUp, Qt::ControlModifier);
    EXPECT_TRUE(window->isWindowModified());
    withDialogs([&] { press(Qt::Key_W, Qt::ControlModifier); }, {button("Cancel")});
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(errorCount(), 3);
    press(Qt::Key_W, Qt::ControlModifier);
    EXPECT_EQ(window->document().name(), "sketch.pb");
    press(Qt::Key_W, Qt::ControlModifier);
    EXPECT_TRUE(find("sample").isVisible());
}

} // namespace
} // namespace gm
