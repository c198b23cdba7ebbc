#include "analysis/interface.h"
#include "deploy/verify/agreement.h"
#include "deploy/verify/input_sets.h"
#include "support/sketch.h"

#include <gmock/gmock.h>

namespace gm {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::Gt;
using testing::HasSubstr;
using testing::Le;
using testing::Lt;
using testing::SizeIs;

/// Every value that the seeded runs give the input of that name.
std::set<double> seededValues(const std::string& sketch, const std::string& name = "x")
{
    const Analysis model(parseSketch(sketch));
    const Pairing pairing = Pairing::of(model, model, {interfaceOf(model).outputs, {}, true}).value();
    const std::vector<InputSet> sets = usualInputs(pairing, SizeGuess::Small).value();
    std::set<double> values;
    for (const InputSet& set : sets) {
        for (const auto& [fed, value] : pairing.feedsOfModel(set.values)) {
            for (const double number : fed == name ? value.numbers() : std::vector<double>())
                values.insert(number);
        }
    }
    return values;
}

Agreement compareRows(std::vector<double> values, std::vector<double> originals)
{
    const Shape shape = Shape::of({1, std::ssize(values)});
    return compareOutput(makeTensor(DType::Float32, shape, values), makeTensor(DType::Float32, shape, originals),
                         {1e-4});
}

const std::string kTableOf100 = "table = Const() {dtype: float32, shape: [100,2]} \n axis = Const() {values: 0} \n";

TEST(SeededInputs, HaveEveryRowOfATableAndNoOther)
{
    for (const char* type : {"int64", "float32"})
        EXPECT_THAT(seededValues(kTableOf100 + fmt::format(R"(x = Placeholder() {{dtype: {}, shape: [1,4]}}
                                                              ids = Cast(x) {{DstT: int32}}
                                                              y = GatherV2(table, ids, axis))",
                                                           type)),
                    AllOf(SizeIs(100), Each(AllOf(Ge(0), Le(99)))));
}

TEST(SeededInputs, FollowIdsThroughACallAndAnOffset)
{
    EXPECT_THAT(seededValues(kTableOf100 + R"(
        x = Placeholder() {dtype: int32, shape: [1,8]}
        ids = PartitionedCall(x) {f: lowered, Tin: [int32], Tout: [int32]}
        y = GatherV2(table, ids, axis)
        function lowered(a: int32) -> (b: int32 = less:z:0)
        one = Const() {values: 1}
        less = Sub(a, one:output:0))"),
                AllOf(Contains(1), Contains(100), Each(Le(100))));
}

TEST(SeededInputs, SpanBytesAndWideIntegers)
{
    EXPECT_THAT(seededValues("x = Placeholder() {dtype: uint8, shape: [1,8,8,3]} \n y = Cast(x) {DstT: float32}"),
                SizeIs(256));
    EXPECT_THAT(seededValues("x = Placeholder() {dtype: int64, shape: [8]} \n y = Neg(x)"),
                AllOf(Contains(Gt(1e10)), Contains(Lt(-1e10))));
}

TEST(SeededInputs, KeepSizesSmallAndLengthsWithinTheSequence)
{
    EXPECT_THAT(seededValues(R"(x = Placeholder() {dtype: int32, shape: [2]}
                                one = Const() {dtype: float32, values: 1}
                                y = Fill(x, one))"),
                Each(AllOf(Ge(0), Le(8))));
    EXPECT_THAT(seededValues(R"(x = Placeholder() {dtype: int32, shape: [4]}
                                steps = Placeholder() {dtype: float32, shape: [4,3,2]}
                                y = ReverseSequence(steps, x) {seq_dim: 1})"),
                ElementsAre(0, 1, 2, 3));
}

TEST(SeededInputs, HitWhatAnInputIsComparedWith)
{
    EXPECT_THAT(seededValues(R"(x = Placeholder() {dtype: int32, shape: [4]}
                                mark = Const() {values: 50256}
                                y = Equal(x, mark))"),
                Contains(50256));
}

TEST(SeededInputs, TakeBothSidesOfAFlagWithADefault)
{
    EXPECT_THAT(seededValues(R"(x = Placeholder() {dtype: float32, shape: [4]}
                                on = Const() {dtype: bool, values: 1}
                                flag = PlaceholderWithDefault(on) {shape: []}
                                minus = Neg(x)
                                y = SelectV2(flag, x, minus))",
                             "flag"),
                ElementsAre(0, 1));
}

TEST(Agreement, ALargeElementHidesNoOther)
{
    const Agreement masked = compareRows({-1e9, -1e9, -1e9, 1, -2}, {-1e9, -1e9, -1e9, -1, 2});
    EXPECT_EQ(masked.kind, Agreement::Kind::Differs);
    EXPECT_THAT(describeAgreement(masked), HasSubstr("the cosine is -1.000000; the top class DIFFERS"));
    EXPECT_EQ(compareRows({640, 480, 0.91}, {640, 480, 0.9}).kind, Agreement::Kind::Differs);
}

TEST(Agreement, WhatACancellationLeavesIsNotHeldToItsOwnSize)
{
    const Agreement agreement = compareRows({3, 2.000001, 2e-7}, {3, 2, -1e-7});
    EXPECT_EQ(agreement.kind, Agreement::Kind::Agrees);
    EXPECT_EQ(agreement.isTopClassSame, true);
}

TEST(Agreement, TwoEmptyOutputsProveNothing)
{
    EXPECT_EQ(compareRows({}, {}).kind, Agreement::Kind::Unknown);
}

} // namespace
} // namespace gm
