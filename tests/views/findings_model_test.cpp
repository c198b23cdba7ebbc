#include "support/helpers.h"

#include "panels/findings_model.h"

#include <QAbstractItemModelTester>

namespace gm {
namespace {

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
