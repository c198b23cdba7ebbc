#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "analysis/reachability.h"
#include "ops/dialect.h"
#include "ops/formula.h"
#include "ops/op_table.h"
#include "support/helpers.h"

namespace gm {
namespace {

using ::testing::ElementsAre;

TEST(OpTable, OneRowGivesAnElementwiseOpItsShapesValuesFamilyAndCost)
{
    OpTable ops;
    ops.add("CubePlus", exact([](auto x, auto y) { return (x * x * x) + y; }), Family::Arithmetic);
    const OpRow& row = ops["CubePlus"];
    const Node node{.op = "CubePlus"};

    const TensorFacts column{DType::Float32, Shape::of({kUnknownDim, 5, 1})};
    const TensorFacts line{DType::Float32, Shape::of({3})};
    const std::array inputs{&column, &line};
    TensorFacts result{DType::Float32};
    const RuleSettings settings;
    OpContext context(node, nullptr, inputs, {&result, 1}, settings);
    row.rule(context);
    EXPECT_EQ(toString(result.shape), "[?,5,3]");
    EXPECT_EQ(workOf(row, context).elementwiseOps, 15);
    EXPECT_EQ(row.family, Family::Arithmetic);
    EXPECT_TRUE(overlap(row.kinds, OpKind::Elementwise));

    const auto folded = [&](DType type, const Numbers& left) {
        const std::vector operands{makeTensor(type, Shape::of({2}), left),
                                   makeTensor(type, Shape::scalar(), Numbers{1})};
        return evaluate(row, {node, nullptr, operands, {&type, 1}, 2}).at(0).value_or(Tensor());
    };
    EXPECT_EQ(toString(folded(DType::Float32, {0.5, -2})), "float32 [2] {1.125, -7}");
    const Tensor large = folded(DType::Int64, {1 << 20, 3});
    EXPECT_EQ(static_cast<Dim>(codecOf(DType::Int64)->readWhole(large.data.view().data())), (Dim{1} << 60) + 1);
}

TEST(OpTable, OneLineTakesSizesFromValuesAndAttributes)
{
    const TensorFacts images{DType::Float32, Shape::of({2, 5, 3})};
    const TensorFacts sizes{DType::Int32, Shape::of({2}), std::make_shared<const Numbers>(Numbers{7, kUnknownNumber})};
    const TensorFacts count{DType::Int32, Shape::scalar(), std::make_shared<const Numbers>(1, 9)};
    const TensorFacts unknown;
    const Node node{.attrs = {{"depth", Attr::ofInt(4)},
                              {"side", Attr::ofString("6")},
                              {"shape", Attr::ofShape(Shape::of({1, 8}))}}};
    const auto shapeBy = [&](std::string_view line) {
        const std::array inputs{&images, &sizes, &count, &unknown};
        TensorFacts result;
        const RuleSettings settings;
        OpContext context(node, nullptr, inputs, {&result, 1}, settings);
        pattern(line)(context);
        return toString(result.shape);
    };
    EXPECT_EQ(shapeBy("[b,?,c] [2] -> [b,w,h,c]; hw=#1"), "[2,?,7,3]");
    EXPECT_EQ(shapeBy("-> [n,S]; n=#2 S=#1"), "[9,7,?]");
    EXPECT_EQ(shapeBy("-> [S,d,s,m]; S=shape d=depth s=side m=missing"), "[1,8,4,6,?]");
    EXPECT_EQ(shapeBy("-> [n,h,w]; n=#3 hw=#3"), "[?,?,?]");
    EXPECT_EQ(shapeBy("-> [S]; S=#3"), "?");
    EXPECT_THROW(shapeBy("-> [S]; S=#0"), ShapeConflict);
}

TEST(OpTable, RefusesASecondRowForAnOp)
{
    OpTable ops;
    ops.add("Left Right");
    EXPECT_THROW(ops.add("Right"), std::logic_error);
}

TEST(OpTable, AWildcardStandsOnlyForOpsWithoutARow)
{
    EXPECT_TRUE(isVariableWrite("ScatterSomethingNew"));
    EXPECT_FALSE(isVariableWrite("ScatterNd"));
    EXPECT_EQ(familyOf("MyFusedConv2DRelu"), Family::Convolution);
    EXPECT_EQ(familyOf(""), Family::Other);
}

TEST(OpTable, EachDialectHasItsOwnMeaningOfAName)
{
    const auto is = [](Dialect dialect, std::string_view op, OpKind kinds) {
        return overlap(rulesOf(dialect).rowOf(op).kinds, kinds);
    };
    EXPECT_TRUE(is(Dialect::TensorFlow, "ScatterUpdate", OpKind::VariableWrite));
    EXPECT_FALSE(is(Dialect::OpenVino, "ScatterUpdate", OpKind::VariableWrite));
    EXPECT_TRUE(is(Dialect::OpenVino, "Const", OpKind::Constant));
    EXPECT_FALSE(is(Dialect::TensorFlow, "Parameter", OpKind::Fed));
}

TEST(Dependence, TellsValuesFromShapesAndConstantsFromBoth)
{
    const Analysis analysis(parseSketch(R"(
        x      = Placeholder() {dtype: float32, shape: [?,2]}
        two    = Const() {dtype: float32, values: 2}
        minus  = Neg(two)
        sizes  = Shape(x)
        rank   = Rank(x)
        filled = Fill(sizes, minus)
        y      = Mul(x, filled)
    )"));
    const GraphIndex& index = analysis.main().index;
    const auto names = [&](const std::vector<bool>& marks) {
        std::vector<std::string> found;
        for (const NodeId id : markedNodes(index, marks))
            found.push_back(index[id].name);
        return found;
    };
    EXPECT_THAT(names(dependsOnInputs(index, Taking::Values)), ElementsAre("x", "y"));
    EXPECT_THAT(names(dependsOnInputs(index, Taking::ValuesOrShapes)),
                ElementsAre("x", "sizes", "rank", "filled", "y"));
    const auto all = [](NodeId) { return true; };
    EXPECT_THAT(names(constantNodes(analysis.main(), {all})), ElementsAre("two", "minus", "rank"));
    EXPECT_THAT(names(constantNodes(analysis.main(), {all, true})),
                ElementsAre("two", "minus", "sizes", "rank", "filled"));
    const auto noNeg = [&](NodeId id) { return index.op(id) != "Neg"; };
    EXPECT_THAT(names(constantNodes(analysis.main(), {noNeg, true})), ElementsAre("two", "sizes", "rank"));
}

} // namespace
} // namespace gm
