#include "support/helpers.h"

#include "deploy/verify/loss.h"

#include <cmath>

namespace gm {
namespace {

using LossKind = Agreement::Kind;

Agreement afterInt8(const std::vector<std::vector<double>>& values, const std::vector<std::vector<double>>& originals,
                    DType type = DType::Float32, std::optional<double> tolerance = {})
{
    const auto rowOf = [&](const std::vector<double>& row) {
        return makeTensor(type, Shape::of({1, std::ssize(row)}), row);
    };
    return compareLossy(mapped(values, rowOf), mapped(originals, rowOf), LossLimits::of(Precision::Int8, tolerance));
}

TEST(Loss, IsAShareOfTheSpreadOverAllSamples)
{
    const Agreement agreement = afterInt8({{1.125, -0.875}, {-1.125, 0.875}}, {{1, -1}, {-1, 1}});
    EXPECT_EQ(agreement.kind, LossKind::Agrees);
    EXPECT_EQ(agreement.loss, 0.125);
    EXPECT_EQ(agreement.topClassShare, 1);
    EXPECT_EQ(afterInt8({{1.125, -0.875}}, {{1, -1}}, DType::Float32, 0.1).kind, LossKind::Differs);
}

TEST(Loss, IsNotHiddenByAnOffset)
{
    EXPECT_EQ(afterInt8({{10}, {10}}, {{9}, {11}}).kind, LossKind::Differs);
}

TEST(Loss, RuinsAnOutputThatIsNoLongerFinite)
{
    EXPECT_EQ(afterInt8({{1, std::nan("")}}, {{1, 2}}).kind, LossKind::Differs);
    EXPECT_EQ(afterInt8({{1, 2, 7}}, {{1, 2, -HUGE_VAL}}).loss, 0);
}

TEST(Loss, CountsNearTiesButForgivesThem)
{
    const Agreement tie = afterInt8({{5, 5.125, -9}}, {{5.125, 5, -9}});
    EXPECT_EQ(tie.kind, LossKind::Agrees);
    EXPECT_EQ(tie.topClassShare, 0);
    const Agreement swapped = afterInt8({{4, 6, -9, -9, -9, 0, 0, 0}}, {{6, 4, -9, -9, -9, 0, 0, 0}});
    EXPECT_LT(swapped.loss, 0.25);
    EXPECT_EQ(swapped.kind, LossKind::Differs);
}

TEST(Loss, LetsAFewIntegersChange)
{
    const std::vector<double> classes{0, 1, 2, 3, 4, 5, 6, 7};
    EXPECT_EQ(afterInt8({{0, 1, 2, 3, 4, 5, 6, 0}}, {classes}, DType::Int32).kind, LossKind::Agrees);
    EXPECT_EQ(afterInt8({{0, 1, 2, 3, 4, 5, 0, 0}}, {classes}, DType::Int32).kind, LossKind::Differs);
}

} // namespace
} // namespace gm
