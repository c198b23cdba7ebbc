#include "support/helpers.h"
#include "support/network_rules.h"

#include "base/text.h"
#include "picture/box_text.h"
#include "picture/dot.h"
#include "picture/picture_maker.h"

namespace gm {
namespace {

Picture draw(const Snapshot& snapshot, NodeId reveal, GraphvizLayout graphviz = GraphvizLayout())
{
    return PictureMaker(std::move(graphviz))
        .make({.diagnosis = std::make_shared<const Diagnosis>(diagnoseFor(snapshot)),
               .view = View::Ops,
               .reveal = {kMainGraph, reveal}});
}

std::vector<std::string> stubsIn(const Picture& picture)
{
    std::vector<std::string> texts;
    for (const Box& box : picture.boxes) {
        if (box.kind == Box::Kind::Stub)
            texts.push_back(box.subtitle);
    }
    return texts;
}

TEST(Layout, FallsBackWhenGraphvizIsMissingFailsOrOverruns)
{
    const Scratch scratch;
    const Snapshot sample = openOrThrow(samplePath());
    const NodeId inLoop = diagnoseFor(sample).findings.front().node;
    const Picture proper = draw(sample, inLoop);
    EXPECT_FALSE(proper.isFallback);
    EXPECT_THAT(overlapsIn(proper), IsEmpty());
    for (const std::string_view command : {"", "exit 1", "echo 1 2 nonsense", "exec sleep 60"}) {
        const Picture picture =
            draw(sample, inLoop,
                 GraphvizLayout(command.empty() ? "missing-program" : scratch.writeProgram("layout", command),
                                std::chrono::milliseconds(100)));
        EXPECT_TRUE(picture.isFallback) << command;
        EXPECT_EQ(picture.boxes.size(), proper.boxes.size());
        EXPECT_THAT(overlapsIn(picture), IsEmpty());
    }
}

/// By the lines between the ends of their curves.
bool cross(const Wire& one, const Wire& other)
{
    const auto sideOf = [](Point from, Point to, Point point) {
        return ((to.x - from.x) * (point.y - from.y)) - ((to.y - from.y) * (point.x - from.x));
    };
    for (std::size_t at = 3; at < one.points.size(); at += 3) {
        for (std::size_t there = 3; there < other.points.size(); there += 3) {
            const auto [a, b, c, d] =
                std::tuple(one.points[at - 3], one.points[at], other.points[there - 3], other.points[there]);
            if (sideOf(a, b, c) * sideOf(a, b, d) < 0 && sideOf(c, d, a) * sideOf(c, d, b) < 0)
                return true;
        }
    }
    return false;
}

TEST(Layout, KeepsOtherWiresOffTheArrowsOfFaults)
{
    const Snapshot sample = openOrThrow(samplePath());
    const Picture picture = draw(sample, diagnoseFor(sample).findings.front().node);
    const std::vector<Wire> faulty = filtered(picture.wires, [](const Wire& wire) { return !wire.fault.empty(); });
    ASSERT_GE(faulty.size(), 3);
    for (const Wire& fault : faulty) {
        for (const Wire& wire : picture.wires)
            EXPECT_FALSE(wire.fault.empty() && cross(fault, wire)) << fault.label << " and " << wire.label;
    }
}

TEST(Picture, ShowsAConstantInsideItsConsumer)
{
    const Picture picture = draw(parseSketch("x = Placeholder() {dtype: float32, shape: [2]} \n c = Const() {dtype: "
                                             "float32, values: 0.5} \n y = Mul(x, c)"),
                                 kNoNode);
    ASSERT_EQ(picture.boxes.size(), 2);
    EXPECT_EQ(picture.boxes[1].rows.at(0).text, "y = 0.5");
    EXPECT_LT(picture.boxes[0].rect.farCorner().y, picture.boxes[1].rect.corner.y);
    EXPECT_EQ(picture.wires.at(0).label, "float32 [2]");
}

TEST(Picture, SplitsAFlatGraphSoThatAnyNodeCanBeShown)
{
    std::string sketch = "n0 = Placeholder() {dtype: float32}\n";
    for (int number = 1; number < 12000; ++number)
        sketch += fmt::format("n{} = Add(n{}, n0)\n", number, number - 1);
    const Picture picture = draw(parseSketch(sketch), 7777);
    EXPECT_LT(picture.boxes.size(), 500);
    EXPECT_TRUE(std::ranges::any_of(
        picture.boxes, [](const Box& box) { return box.kind == Box::Kind::Node && box.node.node == 7777; }));
}

TEST(Picture, GroupsAFlatGraphByItsNameStemsAndSaysWhatRepeats)
{
    std::string sketch = "step_0_c = Placeholder() {dtype: float32}\n";
    for (int step = 1; step <= 600; ++step)
        sketch += fmt::format("step_{0}_a = Neg(step_{1}_c) \n step_{0}_b = MatMul(step_{0}_a, step_{0}_a) \n "
                              "step_{0}_c = Neg(step_{0}_b)\n",
                              step, step - 1);
    const Picture picture = draw(parseSketch(sketch), kNoNode);
    ASSERT_EQ(picture.boxes.size(), 6);
    EXPECT_EQ(picture.boxes[1].title, "▸ step_101 … step_201");
    EXPECT_EQ(picture.boxes[1].subtitle, "101 × 3 ops: MatMul, Neg");
}

TEST(Picture, SetsHundredsOfInitializersAsideAndShowsTheModel)
{
    std::string sketch =
        "x = Placeholder() {dtype: float32} \n w = VariableV2() {dtype: float32, shape: []} \n y = Mul(x, w)\n";
    for (int number = 0; number < 200; ++number)
        sketch += fmt::format("p{0} = Placeholder() {{dtype: float32}} \n a{0} = Assign(w, p{0})\n", number);
    std::set<std::string> titles;
    for (const Box& box : draw(parseSketch(sketch), kNoNode).boxes)
        titles.insert(box.title);
    EXPECT_THAT(titles, ElementsAre("Mul", "Placeholder", "VariableV2", "▸ initializers and savers"));
}

TEST(Picture, BearsANameWithThousandsOfSlashes)
{
    std::string prefix;
    for (int depth = 0; depth < 10000; ++depth)
        prefix += "a/";
    std::string sketch;
    for (int number = 0; number < 6; ++number)
        sketch += fmt::format("{}{} = NoOp()\n", prefix, number);
    EXPECT_EQ(draw(parseSketch(sketch), 0).boxes.size(), 7);
}

TEST(Picture, HasOneRuleForAHubInBothViews)
{
    const auto stubsFor = [](int steps, View view) {
        std::string sketch = "x = Placeholder() {dtype: float32, shape: [2]} \n s0 = Neg(x)\n";
        for (int step = 1; step <= steps; ++step)
            sketch += fmt::format("s{} = Sub(s{}, x)\n", step, step - 1);
        return stubsIn(pictureForFile(diagnoseFor(parseSketch(sketch)), {.view = view}));
    };
    for (const View view : {View::Network, View::Ops}) {
        EXPECT_THAT(stubsFor(9, view), IsEmpty());
        EXPECT_EQ(stubsFor(10, view), std::vector<std::string>(9, "from x"));
    }
}

TEST(Picture, LeavesOutAFanOfControlEdges)
{
    const auto wiresFor = [](int waiting) {
        std::string sketch = "pivot = NoOp()\n";
        for (int number = 0; number < waiting; ++number)
            sketch += fmt::format("n{} = NoOp(^pivot)\n", number);
        return draw(parseSketch(sketch), kNoNode).wires.size();
    };
    EXPECT_EQ(wiresFor(8), 8);
    EXPECT_EQ(wiresFor(9), 0);
}

TEST(Picture, JoinsTheEdgesBetweenTwoBoxesAndShowsTheOneAtFault)
{
    const auto wireInto = [](std::string_view consumer) {
        return draw(parseSketch(fmt::format("x = Placeholder() {{dtype: float32, shape: [3,2]}} \n u = Unpack(x) "
                                            "{{num: 3, axis: 0}} \n y = {}",
                                            consumer)),
                    kNoNode)
            .wires.at(1);
    };
    EXPECT_EQ(wireInto("Add(u, u)").label, "float32 [2]");
    EXPECT_EQ(wireInto("Add(u, u:1)").label, "2 × float32 [2]");
    EXPECT_EQ(wireInto("AddN(u, u:1, u:2)").label, "3 tensors");
    EXPECT_FALSE(wireInto("Add(u, u:1)").edge.has_value());
    const Wire faulty = wireInto("Reshape(u, u:1) {T: float32, Tshape: int32}");
    EXPECT_EQ(faulty.fault, "expects int32");
    EXPECT_EQ(faulty.edge.value_or(Use()).slot, 1);
}

TEST(Picture, GoesOverToOpsForAFaultThatTheNetworkHides)
{
    const auto viewAtFirstFault = [](const Snapshot& model) {
        const Diagnosis diagnosis = diagnoseFor(model);
        return pictureForFile(diagnosis, {.fault = diagnosis.findings.at(0)}).view();
    };
    EXPECT_EQ(viewAtFirstFault(openOrThrow(samplePath())), View::Ops);
    EXPECT_EQ(viewAtFirstFault(parseSketch("x = Placeholder() {dtype: int32} \n y = Relu(x) {T: float32}")),
              View::Network);
}

TEST(Picture, KeepsNamesAsTextInBothViews)
{
    const Diagnosis diagnosis =
        diagnoseFor(parseSketch("<b>&\\N = Placeholder() {dtype: float32} \n y = Neg(<b>&\\N)"));
    for (const View view : {View::Network, View::Ops})
        EXPECT_THAT(renderPicture(pictureForFile(diagnosis, {.view = view}), "svg").value(),
                    HasSubstr("&lt;b&gt;&amp;\\N"));
}

TEST(Picture, ForAFileCensorsWholeNamesAndShowsNoStrings)
{
    const std::string name = "secret_" + std::string(200, 'x') + "_of_a_customer";
    const Scratch scratch;
    const Snapshot model = openOrThrow(scratch.write("m.pbtxt", R"(
        node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
               attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape {} string_val: "password" } } } }
        node { op: "ReadFile" input: "c" name: ")" + name + "\" }"));
    EXPECT_THAT(dotOf(draw(model, kNoNode)), AllOf(HasSubstr("customer"), HasSubstr("password")));
    const Censor censor = [&](std::string_view text) { return std::string(text == name ? "hidden" : text); };
    EXPECT_THAT(dotOf(pictureForFile(diagnoseFor(model), {.view = View::Ops}, censor)),
                AllOf(HasSubstr("hidden"), Not(HasSubstr("customer")), Not(HasSubstr("password"))));
}

TEST(BoxText, IsCutAtWholeCharacters)
{
    std::string text = "a";
    for (int count = 0; count < 50; ++count)
        text += "模";
    for (const Keep keep : {Keep::Start, Keep::End, Keep::BothEnds}) {
        const std::string cut = elided(text + "z", keep);
        EXPECT_EQ(printable(cut), cut);
        EXPECT_NEAR(widthOfText(cut), 205, 10);
        EXPECT_EQ(cut.starts_with('a'), keep != Keep::End);
        EXPECT_EQ(cut.ends_with('z'), keep != Keep::Start);
    }
}

} // namespace
} // namespace gm
