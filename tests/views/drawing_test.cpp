#include "support/helpers.h"

#include "canvas/compose.h"
#include "panels/findings_model.h"

#include <QAbstractItemModelTester>

namespace gm {
namespace {

const std::atomic<bool> kGoOn = false;

Drawing draw(const Snapshot& snapshot, NodeId reveal,
             std::unique_ptr<LayoutClient> layouts = std::make_unique<LayoutClient>())
{
    return DrawingComposer(std::move(layouts))
        .draw({.diagnosis = std::make_shared<const Diagnosis>(diagnoseFor(snapshot)),
               .reveal = reveal,
               .theme = Theme::current()},
              kGoOn);
}

int overlapsIn(const Drawing& drawing)
{
    int count = 0;
    for (const Box& one : drawing.boxes) {
        for (const Box& other : drawing.boxes)
            count += &one < &other && one.depth == other.depth && one.rect.intersects(other.rect) ? 1 : 0;
    }
    return count;
}

TEST(Layout, FallsBackWhenGraphvizIsMissingFailsOrOverruns)
{
    const Scratch scratch;
    const Snapshot sample = openOrThrow(samplePath());
    const NodeId inLoop = diagnoseFor(sample).findings.front().node;
    const Drawing proper = draw(sample, inLoop);
    EXPECT_FALSE(proper.isFallback);
    EXPECT_EQ(overlapsIn(proper), 0);
    for (const std::string_view command : {"", "exit 1", "echo 1 2 nonsense", "exec sleep 60"}) {
        const Drawing drawing = draw(
            sample, inLoop,
            std::make_unique<LayoutClient>(
                QString::fromStdString(command.empty() ? "missing-program" : scratch.writeProgram("layout", command)),
                std::chrono::milliseconds(100)));
        EXPECT_TRUE(drawing.isFallback) << command;
        EXPECT_EQ(drawing.boxes.size(), proper.boxes.size());
        EXPECT_EQ(overlapsIn(drawing), 0);
    }
}

TEST(Drawing, ShowsAConstantInsideItsConsumer)
{
    const Drawing drawing = draw(parseSketch("x = Placeholder() {dtype: float32, shape: [2]} \n c = Const() {dtype: "
                                             "float32, values: 0.5} \n y = Mul(x, c)"),
                                 kNoNode);
    ASSERT_EQ(drawing.boxes.size(), 2);
    EXPECT_EQ(drawing.boxes[1].rows.at(0).text, "y = 0.5");
    EXPECT_LT(drawing.boxes[0].rect.bottom(), drawing.boxes[1].rect.top());
    EXPECT_EQ(drawing.wires.at(0).label, "float32 [2]");
}

TEST(Drawing, SplitsAFlatGraphSoThatAnyNodeCanBeShown)
{
    std::string sketch = "n0 = Placeholder() {dtype: float32}\n";
    for (int number = 1; number < 12000; ++number)
        sketch += fmt::format("n{} = Add(n{}, n0)\n", number, number - 1);
    const Drawing drawing = draw(parseSketch(sketch), 7777);
    EXPECT_LT(drawing.boxes.size(), 500);
    EXPECT_TRUE(std::ranges::any_of(drawing.boxes,
                                    [](const Box& box) { return box.kind == Box::Kind::Node && box.node == 7777; }));
}

TEST(Drawing, GroupsAFlatGraphByItsNameStemsAndSaysWhatRepeats)
{
    std::string sketch = "step_0_c = Placeholder() {dtype: float32}\n";
    for (int step = 1; step <= 600; ++step)
        sketch += fmt::format("step_{0}_a = Neg(step_{1}_c) \n step_{0}_b = MatMul(step_{0}_a, step_{0}_a) \n "
                              "step_{0}_c = Neg(step_{0}_b)\n",
                              step, step - 1);
    const Drawing drawing = draw(parseSketch(sketch), kNoNode);
    ASSERT_EQ(drawing.boxes.size(), 6);
    EXPECT_EQ(drawing.boxes[1].title, "▸ step_101 … step_201");
    EXPECT_EQ(drawing.boxes[1].subtitle, "101 × 3 ops: MatMul, Neg");
}

TEST(Drawing, SetsHundredsOfInitializersAsideAndShowsTheModel)
{
    std::string sketch =
        "x = Placeholder() {dtype: float32} \n w = VariableV2() {dtype: float32, shape: []} \n y = Mul(x, w)\n";
    for (int number = 0; number < 200; ++number)
        sketch += fmt::format("p{0} = Placeholder() {{dtype: float32}} \n a{0} = Assign(w, p{0})\n", number);
    std::set<std::string> titles;
    for (const Box& box : draw(parseSketch(sketch), kNoNode).boxes)
        titles.insert(box.title.toStdString());
    EXPECT_THAT(titles, ElementsAre("Mul", "Placeholder", "VariableV2", "▸ initializers and savers"));
}

TEST(Drawing, BearsANameWithThousandsOfSlashes)
{
    std::string prefix;
    for (int depth = 0; depth < 10000; ++depth)
        prefix += "a/";
    std::string sketch;
    for (int number = 0; number < 6; ++number)
        sketch += fmt::format("{}{} = NoOp()\n", prefix, number);
    EXPECT_EQ(draw(parseSketch(sketch), 0).boxes.size(), 7);
}

TEST(FindingsModel, ListsCausesWithTheirFindingsBelow)
{
    FindingsModel model;
    const QAbstractItemModelTester tester(&model, QAbstractItemModelTester::FailureReportingMode::Fatal);
    const auto diagnosis =
        std::make_shared<const Diagnosis>(diagnoseFor(parseSketch("a = Neg(gone) \n b = Neg(gone) \n c = Odd()")));
    model.setDiagnosis(diagnosis, std::make_shared<const FindingsModel::Groups>(groupByCause(diagnosis->findings)));
    ASSERT_EQ(model.rowCount(), 2);
    EXPECT_EQ(model.index(0, 0).data().toString(), "The node gone is missing (2)");
    EXPECT_EQ(model.index(1, 0, model.index(0, 0)).data().toString(), "b takes gone, and there is no such node");
}

} // namespace
} // namespace gm
