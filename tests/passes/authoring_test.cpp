#include "support/helpers.h"

#include "authoring/rule_drafts.h"
#include "deploy/job/deployment_plan.h"
#include "deploy/job/target_status.h"
#include "diagnosis/help.h"
#include "formats/attr_text.h"
#include "ops/op_kinds.h"
#include "script/library.h"

namespace gm {
namespace {

using testing::AllOf;

const std::string kBatchOfPairs = "x = Placeholder() {dtype: float32, shape: [?,2]} \n";

Snapshot after(const Snapshot& snapshot, const Step& step, std::string_view target = "tf-2.18")
{
    Pipeline pipeline(diagnoseFor(snapshot, target));
    const Result<> done = pipeline.perform(step);
    if (!done)
        throw std::runtime_error(done.error().message);
    EXPECT_FALSE(pipeline.diagnosis().hasErrors());
    return pipeline.diagnosis().snapshot();
}

TEST(TypedValues, TakeTheirDtypeFromTheTensorThatTheyReplace)
{
    const Tensor like = makeTensor(DType::Float32, Shape::of({1, 2}), std::vector{0.0, 0.0});
    EXPECT_EQ(*parseTensorLike("3, 4", like), makeTensor(DType::Float32, Shape::of({1, 2}), std::vector{3.0, 4.0}));
    EXPECT_EQ(*parseTensorLike("[[1], [2]]", like),
              makeTensor(DType::Float32, Shape::of({2, 1}), std::vector{1.0, 2.0}));
    EXPECT_EQ(parseTensorLike("0.5", like)->shape.rank(), 0);
    EXPECT_THAT(parseTensorLike("[[1], [2, 3]]", like).error().message, HasSubstr("all of one length"));
}

TEST(AddNode, MakesConstantsOfTheDtypesThatTheOpAsksFor)
{
    Snapshot model =
        after(parseSketch(kBatchOfPairs), {Step::Kind::Pass, "add-node", {{"op", "Mul"}, {"inputs", "x\n3"}}});
    model = after(model, {Step::Kind::Pass, "add-node", {{"op", "Reshape"}, {"name", "y"}, {"inputs", "Mul\n[-1]"}}});
    const Diagnosis result = diagnoseFor(model);
    const GraphAnalysis& main = result.analysis->main();
    EXPECT_EQ(main.inputFacts(main.index.find("Mul"), 1).dtype, DType::Float32);
    EXPECT_EQ(main.inputFacts(main.index.find("y"), 1).dtype, DType::Int32);
    EXPECT_EQ(main.facts({main.index.find("y"), 0}).shape.rank(), 1);
    EXPECT_THAT(applyPass("add-node:op=t(x)", model).error, HasSubstr("there is no op t(x)"));
}

TEST(InsertExpression, GoesOnOneEdgeOrOnAll)
{
    const Snapshot model = parseSketch(kBatchOfPairs + "a = Neg(x) \n b = Abs(x)");
    EXPECT_THAT(describeModel(after(model, stepToInsert("x / 255", "a", 0))),
                AllOf(HasSubstr("RealDiv(x"), Not(HasSubstr("Neg(x)")), HasSubstr("Abs(x)")));
    EXPECT_THAT(describeModel(after(model, stepToInsert("x / 255", "x", std::nullopt))),
                AllOf(Not(HasSubstr("Neg(x)")), Not(HasSubstr("Abs(x)"))));
}

TEST(InsertExpression, WorksInAnIr)
{
    const Diagnosis ir = diagnoseFor(openOrThrow(sourcePath("tests/data/recurrence.xml")), "openvino");
    const GraphIndex& index = ir.analysis->main().index;
    const std::string input = index[index.withOp(isPlaceholder).front()].name;
    EXPECT_THAT(bytesOf(after(ir.snapshot(), stepToInsert(R"(Convert(x, "f32") / 255)", input, {}), "openvino")),
                AllOf(HasSubstr(R"(type="Convert")"), HasSubstr(R"(type="Divide")")));
}

TEST(DraftedRule, MatchesWhatIsLikeTheSelectionAndNothingElse)
{
    const Diagnosis model = diagnoseFor(parseSketch(kBatchOfPairs + R"(
        k = Const() {dtype: float32, values: 2}
        a = Mul(x, k)
        b = LeakyRelu(a) {alpha: 0.5}
        c = Mul(b, k)
        d = LeakyRelu(c) {alpha: 0.5}
        e = Mul(d, x)
        f = LeakyRelu(e) {alpha: 0.5}
        g = Mul(f, k)
        h = LeakyRelu(g) {alpha: 0.25})"));
    const GraphIndex& index = model.analysis->main().index;
    const std::string rule =
        draftRule(model.analysis->main(), {index.find("a"), index.find("b")}, model.analysis->dialect()).value();
    EXPECT_THAT(matchesOfScript(model.analysis, rule, {}).value().nodes,
                ElementsAre(NodeRef{kMainGraph, index.find("b")}, NodeRef{kMainGraph, index.find("d")}));
    EXPECT_THAT(draftRule(model.analysis->main(), {index.find("a"), index.find("h")}, model.analysis->dialect())
                    .error()
                    .message,
                HasSubstr("end in one"));
}

TEST(Help, FitsTheKindOfFinding)
{
    const Diagnosis bytes = diagnoseFor(parseSketch("x = Placeholder() {dtype: uint8} \n y = Relu(x) {T: float32}"));
    EXPECT_THAT(helpOn(bytes.findings.front(), nullptr), AllOf(HasSubstr("Cast"), Not(HasSubstr("freezer"))));
    EXPECT_THAT(helpOn(diagnoseFor(openOrThrow(samplePath())).findings.front(), nullptr),
                AllOf(HasSubstr("freezer"), Not(HasSubstr("pixels"))));
}

std::string statusFor(const Snapshot& snapshot, std::string_view target)
{
    const Diagnosis model = diagnoseFor(snapshot, target);
    return afterTrial(model, statusOf(model)).text();
}

TEST(TargetStatus, TellsWhatItTakes)
{
    const Snapshot open = parseSketch(kBatchOfPairs + "y = Relu(x)");
    EXPECT_EQ(statusFor(open, "tf-2.18"), "loads");
    EXPECT_EQ(statusFor(open, "mo-2020.1"), "needs the shape of x");
    EXPECT_EQ(statusFor(openOrThrow(samplePath()), "tf-2.18"), "repairable with one click");
    EXPECT_THAT(statusFor(parseSketch(kBatchOfPairs + "y = Unheard(x)"), "tf-2.18"),
                AllOf(HasSubstr("no repair helps"), HasSubstr("Unheard")));
}

TEST(DeploymentPlan, GoesThroughTheConverterWithTheUsersShape)
{
    const Diagnosis model = diagnoseFor(parseSketch(kBatchOfPairs + "y = Relu(x)"));
    const TargetPtr myriad = model.library->targets().find("myriad-2020.1").value();
    const DeploymentPlan plan = planDeployment(model, {myriad, {}, {}, {{"x", Shape::of({3, 2})}}}).value();
    EXPECT_EQ(plan.result.analysis->target().name, "mo-2020.1");
    EXPECT_EQ(plan.errorCount, 0);
    EXPECT_THAT(describeModel(plan.result.snapshot()), HasSubstr("[3,2]"));
    EXPECT_THAT(planDeployment(model, {myriad, {}, {"nowhere"}}).error().message, HasSubstr("nowhere"));
}

} // namespace
} // namespace gm
