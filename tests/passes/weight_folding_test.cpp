#include "support/helpers.h"

namespace gm {
namespace {

const std::string kOperands = R"(
    x = Placeholder() {dtype: float32, shape: [?]}
    w = Const() {dtype: float32, shape: [2,3], values: [1, 4, 16, 64, 256, 1024]}
    row = Const() {dtype: float32, values: [1, 2, 3]}
)";

/// The value that takes the place of the node `c`.
std::string folded(const std::string& nodes)
{
    const Snapshot result =
        applyPass("fold-weights", parseSketch(kOperands + nodes + "\n y = Shape(c)\n z = IdentityN(x, c)")).snapshot;
    for (const NodeId id : result.main().nodes.ids()) {
        if (const Node& node = result.main().nodes[id]; node.name == "c" && node.op == "Const")
            return toString(*node.attrs["value"].tensor(), 12);
    }
    return "not folded";
}

std::string integers(std::string_view name, std::string_view value)
{
    return fmt::format("{} = Const() {{values: {}}}\n", name, value);
}

TEST(FoldWeights, ComputesChainsAndBroadcasts)
{
    EXPECT_EQ(folded("read = Identity(w) \n root = Rsqrt(read) \n c = Mul(root, row)"),
              "float32 [2,3] {1, 1, 0.75, 0.125, 0.125, 0.09375}");
    EXPECT_EQ(folded("c = Sub(row, w)"), "float32 [2,3] {0, -2, -13, -63, -254, -1021}");
    EXPECT_EQ(folded("c = MatMul(w, w) {transpose_b: true}"), "float32 [2,2] {273, 17472, 17472, 1118208}");
}

TEST(FoldWeights, ComparesSingleStringsUnlessOneCanBeFed)
{
    const std::string phases = R"(
        test  = Const() {dtype: string, values: "test"}
        train = Const() {dtype: string, values: "train"}
        phase = PlaceholderWithDefault(test) {dtype: string, shape: []}
    )";
    EXPECT_EQ(folded(phases + "c = Equal(test, train)"), "bool [] {false}");
    EXPECT_EQ(folded(phases + "c = Equal(train, train)"), "bool [] {true}");
    EXPECT_EQ(folded(phases + "c = NotEqual(test, train)"), "bool [] {true}");
    EXPECT_EQ(folded(phases + "c = Equal(phase, train)"), "not folded");
}

TEST(FoldWeights, LeavesAValidNodeForAnOutputThatIsConstant)
{
    const std::string sketch = "a = Const() {dtype: float32, values: [1, -2]} \n b = Abs(a) \n y = Identity(b)";
    EXPECT_THAT(applyPass("fold-weights", parseSketch(sketch)).findings, IsEmpty());
}

TEST(FoldWeights, MovesElements)
{
    EXPECT_EQ(folded(integers("order", "[1, 0]") + "c = Transpose(w, order)"),
              "float32 [3,2] {1, 64, 4, 256, 16, 1024}");
    EXPECT_EQ(folded(integers("axes", "[-1]") + "c = ReverseV2(w, axes)"), "float32 [2,3] {16, 4, 1, 1024, 256, 64}");
    EXPECT_EQ(folded(integers("times", "[2]") + "c = Tile(row, times)"), "float32 [6] {1, 2, 3, 1, 2, 3}");
    EXPECT_EQ(folded("parts = Unpack(w) {num: 3, axis: 1} \n c = Pack(parts:2, parts) {axis: 1}"),
              "float32 [2,2] {16, 1, 1024, 64}");
}

TEST(FoldWeights, ComputesPadsAndActivations)
{
    const std::string margins = "margins = Const() {dtype: int32, shape: [1,2], values: [1, 0]} \n";
    EXPECT_EQ(folded(margins + "padded = Pad(row, margins) \n square = Square(padded) \n c = Relu6(square)"),
              "float32 [4] {0, 1, 4, 6}");
    EXPECT_EQ(folded("logits = Log(row) \n c = Softmax(logits)"), "float32 [3] {0.1666667, 0.3333333, 0.5}");
}

TEST(FoldWeights, GoesOnWhereAValueHasDecidedAShape)
{
    EXPECT_EQ(folded(R"(
        roots  = Sqrt(row)
        places = Where(roots) {T: float32}
        sizes  = Shape(places)
        one    = Const() {dtype: float32, values: 1}
        c      = Fill(sizes, one))"),
              "float32 [3,1] {1, 1, 1}");
}

TEST(FoldConstants, LeavesCompressedWeightsAndWhatIsOverItsLimit)
{
    const Snapshot model = parseSketch(R"(
        x      = Placeholder() {dtype: float32}
        packed = Const() {dtype: int8, shape: [100], values: [3]}
        wide   = Cast(packed) {SrcT: int8, DstT: float32}
        large  = Const() {dtype: float32, shape: [1100000], values: [3]}
        minus  = Neg(large)
        y      = IdentityN(x, wide, minus))");
    EXPECT_EQ(countOps(applyPass("fold-constants", model).snapshot), countOps(model));
    EXPECT_EQ(countOps(applyPass("fold-weights", model).snapshot),
              (std::map<std::string, int>{{"Const", 2}, {"IdentityN", 1}, {"Placeholder", 1}}));
}

TEST(FoldWeights, LeavesWhatDependsOnAnInputOrIsDamaged)
{
    EXPECT_EQ(folded("c = Mul(x, row)"), "not folded");
    EXPECT_EQ(folded("c = Mul(row)"), "not folded");
    EXPECT_EQ(folded(integers("order", "[0, 7]") + "c = Transpose(w, order)"), "not folded");
    EXPECT_EQ(folded(integers("first", "[2]") + integers("count", "[5]") + "c = Slice(row, first, count)"),
              "not folded");
    EXPECT_EQ(folded(integers("sizes", "[7]") + "c = Reshape(w, sizes)"), "not folded");
}

TEST(FoldWeights, DoesNotBlowUpAFill)
{
    EXPECT_EQ(folded(integers("sizes", "[30000, 30000]") +
                     "one = Const() {dtype: float32, values: 1} \n c = Fill(sizes, one)"),
              "not folded");
}

} // namespace
} // namespace gm
