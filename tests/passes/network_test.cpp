#include "support/helpers.h"
#include "support/network_rules.h"

#include "base/text.h"
#include "base/write_plan.h"
#include "network/layer_names.h"
#include "picture/picture_maker.h"
#include "picture/scope_tree.h"
#include "script/library.h"

namespace gm {
namespace {

using Kind = NetworkBox::Kind;

const std::string kBatchOfImages = "x = Placeholder() {dtype: float32, shape: [?,8,8,3]}\n";

std::string weight(std::string_view name, std::string_view shape)
{
    return fmt::format("{} = Const() {{dtype: float32, shape: {}}}\n", name, shape);
}

Network networkOf(const Snapshot& snapshot)
{
    const Diagnosis diagnosis = diagnoseFor(snapshot);
    Network network = gm::networkOf(diagnosis);
    EXPECT_THAT(brokenRulesOf(network, diagnosis), IsEmpty());
    return network;
}

Network networkOf(const std::string& sketch)
{
    return networkOf(parseSketch(sketch));
}

/// "Conv2D (3×3, SAME): kernel [3,3,3,4] | Relu"
std::vector<std::string> linesOf(const Network& network, BoxId parent = kWholeNetwork)
{
    std::vector<std::string> lines;
    for (const BoxId id : network[parent].members) {
        const NetworkBox& box = network[id];
        std::vector<std::string> rows;
        std::ranges::transform(box.rows, std::back_inserter(rows), &NetworkBox::Row::text);
        lines.push_back(box.title + (box.details.empty() ? "" : " (" + box.details + ")") +
                        (rows.empty() ? "" : ": " + join(rows, " | ")));
    }
    return lines;
}

BoxId firstOf(const Network& network, Kind kind)
{
    return static_cast<BoxId>(std::ranges::find(network.boxes, kind, &NetworkBox::kind) - network.boxes.begin());
}

TEST(Network, StacksAConvolutionWithWhatKeras3WritesBehindIt)
{
    const Network network = networkOf(kBatchOfImages + weight("w", "[3,3,3,4]") + weight("b", "[4]") +
                                      weight("variance", "[4]") + weight("gamma", "[4]") + weight("beta", "[4]") + R"(
        read = Identity(w)
        conv = Conv2D(x, read) {strides: [1,2,2,1], padding: "SAME"}
        biased = AddV2(conv, b)
        root = Rsqrt(variance)
        factor = Mul(root, gamma)
        scaled = Mul(biased, factor)
        shifted = AddV2(scaled, beta)
        gate = Sigmoid(shifted)
        swish = Mul(shifted, gate)
        y = Identity(swish))");
    EXPECT_THAT(linesOf(network),
                ElementsAre("x", "Conv2D (3×3, stride 2, SAME): kernel [3,3,3,4] | bias [4] | BatchNorm | Swish", "y"));
    EXPECT_EQ(network[kWholeNetwork].cost.parameters, 108 + (4 * 4));
    EXPECT_EQ(network[kWholeNetwork].cost.bytes, 4 * 124);
    EXPECT_EQ(network[kWholeNetwork].cost.multiplyAdds, 4 * 4 * 108);
}

TEST(Network, StacksNothingOnAResultThatAnotherLayerTakesToo)
{
    const Network network = networkOf(kBatchOfImages + weight("w", "[1,1,3,3]") + R"(
        conv = Conv2D(x, w) {strides: [1,1,1,1], padding: "VALID"}
        relu = Relu(conv)
        y = Sub(relu, conv))");
    EXPECT_THAT(linesOf(network), ElementsAre("x", "Conv2D (1×1, VALID): kernel [1,1,3,3]", "Relu", "Sub", "y"));
}

TEST(Network, MakesARowOfShapeArithmetic)
{
    const Network network = networkOf(kBatchOfImages + R"(
        sizes = Shape(x) {out_type: int32}
        zero = Const() {dtype: int32, values: 0}
        batch = GatherV2(sizes, zero, zero)
        rest = Const() {dtype: int32, values: 192}
        packed = Pack(batch, rest)
        y = Reshape(x, packed))");
    EXPECT_THAT(linesOf(network), ElementsAre("x", "Reshape: shape = ?, 192", "y"));
    EXPECT_EQ(network.links.size(), 2);
}

TEST(Network, LooksThroughAWrapperAndOpensOtherCallsInPlace)
{
    const Snapshot model = parseSketch(R"(
        x = Placeholder() {dtype: float32, shape: [2]}
        y = wrapper(x)
        function wrapper(a: float32) -> (b: float32 = second:b:0)
        first = block(a)
        second = block(first:b:0)
        function block(a: float32) -> (b: float32 = e:y:0)
        n = Neg(a)
        e = Exp(n:y:0)
        function unused(a: float32) -> (b: float32 = t:y:0)
        t = Tanh(a))");
    const Network network = networkOf(model);
    EXPECT_THAT(linesOf(network), ElementsAre("x", "block: Exp, Neg", "block: Exp, Neg", "y", "Not on the path"));
    EXPECT_THAT(linesOf(network, firstOf(network, Kind::Call)), ElementsAre("Neg", "Exp"));
    EXPECT_EQ(network[firstOf(network, Kind::Side)].name, "3 nodes, 1 function");
    EXPECT_EQ(pictureForFile(diagnoseFor(model), {}).openScopes.size(), 2);
}

TEST(Network, BearsAFunctionThatCallsItselfTwice)
{
    const Network network = networkOf(R"(
        x = Placeholder() {dtype: float32}
        y = twice(x)
        function twice(a: float32) -> (b: float32 = second:b:0)
        first = twice(a)
        second = twice(first:b:0))");
    EXPECT_THAT(linesOf(network), ElementsAre("x", "twice", "twice", "y"));
}

TEST(Network, ShowsBothFormsOfALoopAsOneBoxWithoutPlumbing)
{
    const Network frames = networkOf(loopSketch("x = Placeholder() {dtype: float32, shape: [2]}", "next = Tanh(body)"));
    const Network functional = networkOf(R"(
        x = Placeholder() {dtype: float32, shape: [2]}
        zero = Const() {dtype: int32, values: 0}
        loop = While(zero, x) {cond: more, body: step}
        y = Identity(loop:1)
        function more(i: int32, h: float32) -> (go: bool = less:z:0)
        three = Const() {dtype: int32, values: 3}
        less = Less(i, three:output:0)
        function step(i: int32, h: float32) -> (j: int32 = sum:z:0, g: float32 = next:y:0)
        one = Const() {dtype: int32, values: 1}
        sum = AddV2(i, one:output:0)
        next = Tanh(h))");
    for (const Network* network : {&frames, &functional}) {
        const BoxId loop = firstOf(*network, Kind::Loop);
        EXPECT_EQ((*network)[loop].details, "3 steps");
        EXPECT_THAT(linesOf(*network, loop), ElementsAre("state 1", "Tanh"));
        EXPECT_EQ((*network)[kWholeNetwork].members.size(), 3);
    }
}

TEST(Network, ShowsThePlumbingOfALoopWhereAFaultLiesInIt)
{
    const Snapshot broken = openOrThrow(samplePath());
    const auto entersOf = [](const Network& network) {
        return std::ranges::count(network.boxes, "Enter", &NetworkBox::title);
    };
    const Network network = networkOf(broken);
    const Findings findings = diagnoseFor(broken).findings;
    EXPECT_EQ(entersOf(network), 3);
    EXPECT_EQ(countFaults(network, findings)[firstOf(network, Kind::Loop)].count, 3);
    EXPECT_FALSE(showsPlainly(network, {findings[0].graph, findings[0].node}, findings[0].input));
    EXPECT_EQ(entersOf(networkOf(repairAll(broken).snapshot)), 0);
}

TEST(Network, CountsTheFaultsOfABodyOnItsTensorIterator)
{
    const Scratch scratch;
    const Diagnosis diagnosis = diagnoseFor(openOrThrow(writeModelForMyriad(scratch)), "myriad-2020.1");
    const Network network = gm::networkOf(diagnosis);
    const BoxId loop = firstOf(network, Kind::Loop);
    EXPECT_THAT(brokenRulesOf(network, diagnosis), IsEmpty());
    EXPECT_EQ(network[loop].title, "TensorIterator");
    EXPECT_THAT(network[loop].details, testing::MatchesRegex("[0-9]+ steps"));
    EXPECT_EQ(countFaults(network, diagnosis.findings)[loop].count, 1);
}

TEST(Network, DrawsAnLstmAsOneBoxAroundItsLoop)
{
    const Network network = networkOf(repairAll(openOrThrow(samplePath())).snapshot);
    const BoxId lstm = firstOf(network, Kind::Recognised);
    ASSERT_LT(lstm, std::ssize(network.boxes));
    EXPECT_EQ(network[lstm].title, "LSTM");
    EXPECT_EQ(network[lstm].details, "32 units");
    EXPECT_EQ(network[firstOf(network, Kind::Loop)].parent, lstm);
    EXPECT_EQ(network[lstm].cost.multiplyAdds, network[firstOf(network, Kind::Loop)].cost.multiplyAdds);
}

std::string attentionBlocks(int count, std::string_view weighing = "Softmax")
{
    std::string sketch = "s0 = Placeholder() {dtype: float32, shape: [1,5,4]}\n";
    for (int block = 1; block <= count; ++block)
        sketch += fmt::format("a{0} = BatchMatMulV2(s{1}, s{1}) {{adj_y: true}} \n b{0} = {2}(a{0}) \n "
                              "c{0} = BatchMatMulV2(b{0}, s{1}) \n s{0} = AddV2(s{1}, c{0})\n",
                              block, block - 1, weighing);
    return sketch;
}

TEST(Network, PutsTransformerBlocksIntoOneBoxThatStartsOpen)
{
    const Network network = networkOf(attentionBlocks(12));
    const BoxId blocks = firstOf(network, Kind::Blocks);
    EXPECT_THAT(linesOf(network), ElementsAre("s0", "Transformer block × 12: Attention, AddV2", "s12"));
    EXPECT_EQ(linesOf(network, blocks).front(), "Attention (1 head of 4, 5 steps)");
    EXPECT_THAT(pictureForFile(diagnoseFor(parseSketch(attentionBlocks(12))), {}).openScopes,
                ElementsAre(network[blocks].key));
    EXPECT_THAT(linesOf(networkOf(attentionBlocks(1, "Tanh"))),
                testing::Not(testing::Contains(testing::HasSubstr("Attention"))));
}

TEST(Network, ShowsWhatIsStoredForTheNextRun)
{
    const Network network = networkOf(R"(
        x = Placeholder() {dtype: float32, shape: [2]}
        total = VariableV2() {dtype: float32, shape: [2]}
        sum = AddV2(x, total)
        store = Assign(total, sum) {T: float32}
        y = Identity(sum, ^store))");
    EXPECT_THAT(linesOf(network), testing::Contains(testing::StartsWith("State (kept for the next run)")));
}

TEST(Network, TakesTheUsersLayersAndTellsOfAnErrorInOne)
{
    const Scratch scratch;
    std::filesystem::create_directories(scratch / "layers");
    ASSERT_TRUE(replaceFile(scratch / "layers/snake.lua",
                            R"(layer "Snake" { match = function(x) return x + Square(Sin(x)) end })"));
    ASSERT_TRUE(replaceFile(scratch / "layers/broken.lua", R"(layer "Broken" { colour = 1 })"));
    Diagnosis diagnosis = diagnoseFor(parseSketch(kBatchOfImages + "s = Sin(x) \n q = Square(s) \n y = AddV2(q, x)"));
    diagnosis.library = std::make_shared<const Library>(scratch / "");
    EXPECT_THAT(
        linesOf(gm::networkOf(diagnosis)),
        ElementsAre("x", "Snake", "y", testing::HasSubstr("broken.lua:1: the layer Broken has no field colour")));
}

TEST(Network, SetsTheOptimizerAndItsGradientsAside)
{
    const Network network = networkOf(R"(
        x = Placeholder() {dtype: float32, shape: [1,2]}
        w = VariableV2() {dtype: float32, shape: [2,2]}
        product = MatMul(x, w)
        y = Identity(product)
        gradients/w = MatMul(x, product) {transpose_a: true}
        gradients/x = MatMul(product, w)
        rate = Const() {dtype: float32, values: 0.1}
        step = ApplyGradientDescent(w, rate, gradients/w))");
    EXPECT_THAT(linesOf(network),
                ElementsAre("x", "MatMul (2 units): kernel [2,2]", "y", "Not on the path: optimizer"));
}

std::string residualBlocks(int count)
{
    std::string sketch = "s0 = Placeholder() {dtype: float32, shape: [2]}\n";
    for (int block = 1; block <= count; ++block)
        sketch += fmt::format("a{0} = Neg(s{1}) \n b{0} = Exp(a{0}) \n s{0} = Sub(s{1}, b{0})\n", block, block - 1);
    return sketch;
}

TEST(Network, InventsNoGroupsUpTo1500BoxesAndRunsStraight)
{
    const Network network = networkOf(residualBlocks(499));
    EXPECT_EQ(network[kWholeNetwork].members.size(), 1499);
    const Picture picture = pictureForFile(diagnoseFor(parseSketch(residualBlocks(499))), {});
    int turns = 0;
    for (std::size_t nth = 1; nth < picture.boxes.size(); ++nth) {
        const Rect& above = picture.boxes[nth - 1].rect;
        const Rect& box = picture.boxes[nth].rect;
        const bool isBelow = box.corner.y > above.corner.y;
        turns += isBelow ? 0 : 1;
        EXPECT_EQ(std::abs(box.center().x - above.center().x) < 0.01, isBelow);
    }
    EXPECT_GT(turns, 10);
    EXPECT_NEAR(picture.size.width / picture.size.height, 1.5, 0.5);
}

TEST(Network, GroupsMoreBoxesBetweenBlocksAndSaysWhatRepeats)
{
    const Network network = networkOf(residualBlocks(640));
    const std::vector<BoxId>& members = network[kWholeNetwork].members;
    ASSERT_LT(members.size(), 24);
    EXPECT_EQ(network[members[1]].title, "(Exp, Neg) × 40");
    for (const BoxId group : std::span(members).subspan(1, members.size() - 2))
        EXPECT_EQ(network[network.leavesOf(group).back()].title, "Sub");
}

TEST(Network, TakesThePriorBoxOfOpenCvForNoData)
{
    EXPECT_THAT(
        linesOf(networkOf("x = Placeholder() {dtype: float32} \n p = PriorBox(x) \n y = DetectionOutput(x, p)")),
        ElementsAre("x", testing::StartsWith("DetectionOutput"), "y"));
}

TEST(Network, DrawsCyclesAndMissingInputs)
{
    const Network network =
        networkOf("x = Placeholder() {dtype: float32} \n a = Add(x, c) \n b = Mul(a, gone) \n c = Neg(b) \n "
                  "i = Identity(j) \n j = Identity(i) \n y = Add(c, i)");
    EXPECT_THAT(linesOf(network), UnorderedElementsAre("x", "Add", "Mul", "Neg", "Add", "y"));
}

TEST(DistinctShortForms, KeepTheWordsThatSetANameApart)
{
    EXPECT_THAT(distinctShortForms({"net/block_1_expand/conv", "net/block_1_project/conv", "net/block_2_expand/conv"}),
                ElementsAre("…1_expand/…", "…1_project/…", "…2_…"));
}

TEST(ScopeTree, DissolvesAScopeThatDataLeavesAndEntersAgain)
{
    std::string sketch = "t0 = Placeholder() {dtype: float32}\n";
    std::string last = "t0";
    int number = 0;
    for (const char* scope : {"shared", "between", "shared", "after"}) {
        for (int nth = 0; nth < 5; ++nth) {
            const std::string name = fmt::format("{}/t{}", scope, ++number);
            sketch += fmt::format("{} = Neg({})\n", name, std::exchange(last, name));
        }
    }
    const Diagnosis diagnosis = diagnoseFor(parseSketch(sketch));
    const ScopeTree tree(diagnosis.analysis->main().index);
    std::vector<std::string> labels;
    for (const ScopeId child : tree[kRootScope].children)
        labels.push_back(tree[child].label);
    EXPECT_THAT(labels, ElementsAre("between", "after"));
}

} // namespace
} // namespace gm
