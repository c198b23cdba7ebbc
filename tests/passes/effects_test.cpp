#include "support/helpers.h"

#include "script/library.h"

namespace gm {
namespace {

const std::string kPairInput = "x = Placeholder() {dtype: float32, shape: [2]}\n";
const std::string kWriting = kPairInput + R"(
    v     = VarHandleOp() {dtype: float32, shape: [2]}
    write = AssignVariableOp(v, x) {dtype: float32}
    after = Identity(x, ^write)
    y     = Neg(after))";
const std::string kBranching = kPairInput + R"(
    p     = Placeholder() {dtype: bool, shape: []}
    gate  = Switch(x, p)
    pivot = Identity(gate:1)
    one   = Const(^pivot) {dtype: float32, value: float32 [] {1}}
    other = Neg(gate)
    join  = Merge(one, other) {N: 2}
    y     = Identity(join))";

Outcome edit(std::string_view exactness, std::string_view body, const std::string& sketch)
{
    return applyScript(fmt::format("pass = {{ exactness = '{}' }} function run(graph) {} end", exactness, body),
                       parseSketch(sketch));
}

TEST(ExactScripts, CannotLoseAnEffectAnOrderAnAnchorOrAnOutput)
{
    const std::string unorder = "graph:node('after'):remove_control(graph:node('write'))";
    for (const auto& [body, sketch, reason] : std::vector<std::array<std::string, 3>>{
             {unorder, kWriting, "after would no longer wait for write"},
             {"graph:node('y'):set_input(0, 'x')", kWriting, "y would no longer wait for write"},
             {"graph:node('write'):become('NoOp', {})", kWriting, "lose the effect of write"},
             {"graph:remove(graph:node('y'))", kWriting, "remove y, which the host knows"},
             {"graph:node('one'):remove_control(graph:node('pivot'))", kBranching, "take one out of its branch"}}) {
        const Outcome outcome = edit("exact", body, sketch);
        EXPECT_THAT(outcome.declined, HasSubstr(reason));
        EXPECT_THAT(outcome.snapshot, equalsSketch(sketch));
        EXPECT_EQ(edit("lossy", body, sketch).declined, "") << body;
        EXPECT_EQ(edit("exact", "exactness('lossy', 'I say so') " + body, sketch).declined, "") << body;
    }
}

TEST(ExactScripts, MayMoveAnOrderToAnotherEdge)
{
    const Outcome outcome =
        edit("exact", "local y = graph:node('y') y:set_input(0, 'x') y:keep_waiting('after')", kWriting);
    EXPECT_EQ(outcome.error + outcome.declined, "");
    EXPECT_THAT(outcome.snapshot, equalsSketch(kWriting.substr(0, kWriting.rfind("Neg")) + "Neg(x, ^after)"));
}

TEST(Scripts, AskTheAccountOfEffects)
{
    const Outcome outcome = edit("lossy", R"(
        for _, name in ipairs({ "write", "y", "noise", "strange" }) do
          local node = graph:node(name)
          print(name, node.effects.must_run, node.effects.is_seeded, node.follows_effect, node:is("variable_write"))
        end)",
                                 kWriting + R"(
        size    = Const() {dtype: int32, value: int32 [1] {2}}
        noise   = RandomUniform(size) {dtype: float32, seed: 3}
        strange = NobodyKnows(x))");
    EXPECT_EQ(outcome.printed, "write\ttrue\tfalse\ttrue\ttrue\ny\tfalse\tfalse\ttrue\tfalse\n"
                               "noise\tfalse\ttrue\tfalse\tfalse\nstrange\ttrue\ttrue\ttrue\tfalse\n");
    EXPECT_THAT(edit("lossy", "graph:node('y'):is('fish')", kWriting).error, HasSubstr("no family of ops fish"));
}

TEST(ExactPasses, AreTakenBackIfTheyMakeAnErrorThatNoRepairClears)
{
    const Snapshot model = parseSketch(kPairInput + "y = Neg(x)");
    for (const std::string exactness : {"exact", "lossy"}) {
        Pipeline pipeline(diagnoseFor(model));
        const std::string source =
            "pass = { exactness = '" + exactness + "' } function run(g) g:node('y'):become('Add') end";
        ASSERT_TRUE(pipeline.run(loadPass(source, "mine").value()));
        EXPECT_EQ(pipeline.diagnosis().hasErrors(), exactness == "lossy");
        EXPECT_EQ(pipeline.reports().back().declined.size(), exactness == "exact" ? 1 : 0);
    }
}

TEST(Rewrites, SayWhenTheyAreLessExactThanTheirPass)
{
    for (const auto& [rest, exactness] :
         {std::pair("init = NoOp()", Exactness::Conditional), {"z = Neg(y)", Exactness::Exact}}) {
        const std::string model = "x = Placeholder() {dtype: float32, shape: [1,2]} \n y = Relu(x) \n";
        Pipeline pipeline(diagnoseFor(parseSketch(model + rest), "opencv"));
        const FindingGroup offer = groupByCause(pipeline.diagnosis().findings).front();
        EXPECT_THAT(describeRepair(*pipeline.diagnosis().library->findPass(offer.repairs.front()).value(), offer),
                    testing::StartsWith(std::string(toString(exactness))));
        ASSERT_TRUE(pipeline.repairAll());
        EXPECT_EQ(pipeline.reports().front().exactness, exactness);
    }
}

TEST(InlineCalls, SparesTensorFlow110ItsPartitionedCall)
{
    const Snapshot model = parseSketch(kPairInput + R"(
        y = PartitionedCall(x) {Tin: [float32], Tout: [float32], f: f}
        function f(a: float32) -> (b: float32 = n:y:0)
        n = Neg(a))");
    EXPECT_THAT(findingsOf(diagnoseFor(model, "tf-1.14")), IsEmpty());
    EXPECT_THAT(findingsOf(diagnoseFor(model, "tf-1.10")), ElementsAre("warning function-call at y"));
    EXPECT_THAT(findingsOf(diagnoseFor(repairAll(model, "tf-1.10").snapshot, "tf-1.10")), IsEmpty());
}

TEST(InlineCalls, TakesCallsOutOfAnIfThatTensorFlow114DoesNotLower)
{
    const Snapshot model = parseSketch(kPairInput + R"(
        p = Placeholder() {dtype: bool, shape: []}
        y = If(p, x) {Tout: [float32], then_branch: outer, else_branch: inner}
        function outer(a: float32) -> (b: float32 = call:output:0)
        call = PartitionedCall(a) {Tin: [float32], Tout: [float32], f: inner}
        function inner(a: float32) -> (b: float32 = a))");
    EXPECT_THAT(findingsOf(diagnoseFor(model, "tf-1.14")), ElementsAre("warning function-call at y"));
    EXPECT_THAT(describeModel(repairAll(model, "tf-1.14").snapshot), Not(HasSubstr("PartitionedCall")));
}

TEST(LowerControlFlow, SparesTensorFlow110ItsOwnLoweringOfAnIf)
{
    const Snapshot model = parseSketch(kPairInput + R"(
        p = Placeholder() {dtype: bool, shape: []}
        y = If(p, x) {Tout: [float32], then_branch: f, else_branch: f, _lower_using_switch_merge: true}
        function f(a: float32) -> (b: float32 = n:y:0)
        n = Neg(a))");
    EXPECT_THAT(findingsOf(diagnoseFor(model, "tf-1.14")), IsEmpty());
    EXPECT_THAT(findingsOf(diagnoseFor(model, "tf-1.10")), ElementsAre("warning unknown-attribute at y"));
    EXPECT_THAT(describeModel(repairAll(model, "tf-1.10").snapshot), Not(HasSubstr("If(")));
}

TEST(MoveEnterControls, HidesAConstantFromGrappler)
{
    const auto loopFrom = [](const std::string& entry) {
        return kPairInput + "zero = Const() {values: 0} \n limit = Const() {values: 3} \n" + entry + R"(
            merge = Merge(enter, next) {N: 2}
            three = Const(^merge) {values: 3}
            less  = Less(merge, three)
            cond  = LoopCond(less)
            turn  = Switch(merge, cond)
            next  = NextIteration(turn:1)
            y     = Exit(turn))";
    };
    EXPECT_THAT(repairAll(parseSketch(loopFrom("enter = Enter(zero, ^limit) {frame_name: \"loop\"}"))).snapshot,
                equalsSketch(loopFrom("enter/Identity = Identity(zero, ^limit) \n"
                                      "enter = Enter(enter/Identity) {frame_name: \"loop\"}")));
    EXPECT_THAT(findingsOf(loopFrom("enter = Enter(zero, ^x) {frame_name: \"loop\"}")), IsEmpty());
}

TEST(Prune, KeepsTheSaverThatUnfreezingHasAdded)
{
    const Snapshot frozen = parseSketch("x = Placeholder() {dtype: float32, shape: [1,2]} \n"
                                        "w = Const() {dtype: float32, shape: [2,2], values: [1,2,3,4]} \n"
                                        "y = MatMul(x, w)");
    const Snapshot unfrozen = applyPass("unfreeze", frozen).snapshot;
    ASSERT_THAT(describeModel(unfrozen), HasSubstr("SaveV2"));
    EXPECT_EQ(describeModel(applyPass("prune", unfrozen).snapshot), describeModel(unfrozen));
}

TEST(Rewrites, OfShapeNGoOnWaitingForAllItsInputs)
{
    const Outcome outcome = applyPass("replace-missing-layers:ops=ShapeN",
                                      parseSketch(kWriting + "\n both = ShapeN(x, after) \n z = Add(both, both:1)"));
    EXPECT_EQ(outcome.declined, "");
    EXPECT_THAT(describeModel(outcome.snapshot), HasSubstr("both = Shape(x, ^after)"));
}

TEST(RemoveDeadBranches, TakesALoopThatNeverRunsAwayFromTensorFlow114)
{
    const Snapshot model = parseSketch(kPairInput + R"(
        never = Const() {dtype: bool, values: 0}
        gate  = Switch(x, never)
        enter = Enter(gate:1) {frame_name: "loop"}
        merge = Merge(enter, next) {N: 2}
        stop  = Const(^merge) {dtype: bool, values: 0}
        cond  = LoopCond(stop)
        turn  = Switch(merge, cond)
        next  = NextIteration(turn:1)
        exit  = Exit(turn)
        join  = Merge(gate, exit) {N: 2}
        y     = Neg(join))");
    EXPECT_THAT(findingsOf(diagnoseFor(model, "tf-1.14")), ElementsAre("warning loop-frames at cond"));
    const Snapshot repaired = repairAll(model, "tf-1.14").snapshot;
    EXPECT_THAT(findingsOf(diagnoseFor(repaired, "tf-1.14")), IsEmpty());
    for (const NodeId id : repaired.main().nodes.ids())
        EXPECT_THAT(repaired.main().nodes[id].op, testing::AnyOf("Placeholder", "Identity", "Neg", "Const"));
}

TEST(UnrollLoops, DeclinesALoopCondWithoutALoop)
{
    const Snapshot model = parseSketch("p = Placeholder() {dtype: bool} \n stray = LoopCond(p)");
    EXPECT_THAT(applyPass("unroll-loops", model).declined, HasSubstr("stray is a LoopCond that belongs to no whole"));
}

TEST(LowerControlFlow, DeclinesCallsThatMultiplyWithoutEnd)
{
    const Snapshot model = parseSketch(kPairInput + R"(y = f(x)
        function f(a: float32) -> (b: float32 = sum:z:0)
        left  = f(a)
        right = f(a)
        sum   = Add(left:b:0, right:b:0))");
    EXPECT_THAT(applyPass("lower-control-flow", model).declined, HasSubstr("a function that calls itself"));
}

TEST(Prune, KeepsAConstantOrNamesIt)
{
    const Snapshot model =
        parseSketch(kPairInput + "y = Neg(x) \n release = Const() {dtype: int32, value: int32 [] {3}}");
    EXPECT_EQ(countOps(applyPass("prune", model).snapshot)["Const"], 1);
    EXPECT_THAT(applyPass("prune:outputs=y", model).printed, HasSubstr("the host may fetch them: release"));
}

TEST(TrainingFlags, AreNotTheDataThatMeetsNoise)
{
    const std::string noisy = R"(
        size  = Const() {dtype: int32, value: int32 [1] {2}}
        noise = RandomUniform(size) {dtype: float32}
        sum   = Add(keep, noise)
        mask  = Floor(sum))";
    const auto flagsIn = [](const std::string& sketch) {
        return edit("lossy", "print(#graph:training_flags())", sketch).printed;
    };
    EXPECT_EQ(flagsIn("keep = Placeholder() {dtype: float32}" + noisy), "0\n");
    EXPECT_EQ(flagsIn(kPairInput + "keep = Placeholder() {dtype: float32, shape: [2]}" + noisy + "\n y = Mul(x, mask)"),
              "0\n");
    EXPECT_EQ(flagsIn(kPairInput + "keep = Placeholder() {dtype: float32}" + noisy +
                      "\n kept = Mul(x, mask) \n y = RealDiv(kept, keep)"),
              "1\n");
}

} // namespace
} // namespace gm
