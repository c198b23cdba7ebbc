// What "Repair all" may take for training's, and what it has to keep.

#include "support/helpers.h"

#include "analysis/interface.h"
#include "analysis/training.h"
#include "analysis/variable_writes.h"

namespace gm {
namespace {

const std::string kFourRows = "x = Placeholder() {dtype: float32, shape: [4,3]}\n";
const std::string kPlainFlag = "flag = Placeholder() {dtype: bool, shape: []}\n";

std::vector<std::string> outputNamesOf(const Snapshot& model)
{
    const Analysis analysis(model);
    std::vector<std::string> names;
    for (const Port& port : interfaceOf(analysis).outputs)
        names.push_back(tensorName(analysis.main().index, port));
    return names;
}

std::size_t flagCountOf(const std::string& sketch)
{
    return findTrainingFlags(Analysis(parseSketch(sketch))).size();
}

/// The true side gives `drawn`, the false side hands x on.
std::string behindFlag(std::string_view flag, std::string_view trueSide)
{
    return fmt::format(R"({}{}
        split = Switch(x, flag)
        on    = Identity(split:1)
        size  = Shape(on)
        noise = RandomUniform(size) {{dtype: float32}}
        keep  = Const(^on) {{dtype: float32, values: 0.8}}
        sum   = Add(keep, noise)
        mask  = Floor(sum)
        {}
        y     = Merge(split, drawn))",
                       kFourRows, flag, trueSide);
}

constexpr std::string_view kScaledUp = "scaled = RealDiv(on, keep) \n drawn = Mul(scaled, mask)";

std::string flagWithDefault(int value)
{
    return fmt::format("preset = Const() {{dtype: bool, values: {}}}\n"
                       "flag = PlaceholderWithDefault(preset) {{shape: []}}\n",
                       value);
}

TEST(TrainingFlag, IsProvedByADropoutAndNotByOtherNoise)
{
    EXPECT_EQ(flagCountOf(behindFlag(kPlainFlag, kScaledUp)), 1);
    EXPECT_EQ(flagCountOf(behindFlag(kPlainFlag, "drawn = Mul(on, mask)")), 0);
    EXPECT_EQ(flagCountOf(behindFlag(kPlainFlag, "drawn = Add(on, mask)")), 0);
}

TEST(TrainingFlag, ThatSwitchesOtherNoiseIsFixedOnlyWhenAsked)
{
    const Snapshot model = parseSketch(behindFlag(kPlainFlag, "drawn = Add(on, mask)"));
    const Outcome unasked = repairAll(model, "tflite");
    EXPECT_EQ(countOps(unasked.snapshot)["RandomUniform"], 1);
    EXPECT_THAT(unasked.findings, Contains("warning training-flag at flag"));
    EXPECT_EQ(countOps(applyPass("fix-training-flag", model).snapshot)["RandomUniform"], 0);
}

TEST(TrainingFlag, IsProvedByChoosingAKeepProbability)
{
    EXPECT_THAT(findTrainingFlags(Analysis(parseSketch(kPlainFlag + kFourRows + R"(
        all   = Const() {dtype: float32, values: 1}
        half  = Const() {dtype: float32, values: 0.5}
        keep  = Select(flag, all, half)
        size  = Shape(x)
        noise = RandomUniform(size) {dtype: float32}
        sum   = Add(keep, noise)
        mask  = Floor(sum)
        grown = RealDiv(x, keep)
        y     = Mul(grown, mask))"))),
                ElementsAre(std::pair(0, 1.0)));
}

TEST(TrainingFlag, IsProvedByBatchStatisticsOnlyWhereMovingOnesAreTheOtherChoice)
{
    const auto choosing = [](int axis, std::string_view otherwise, std::string_view offset = "shape: [3]") {
        return flagCountOf(fmt::format(R"({}{}
            axes     = Const() {{values: [{}]}}
            mean     = Mean(x, axes) {{keep_dims: true}}
            squares  = SquaredDifference(x, mean)
            variance = Mean(squares, axes) {{keep_dims: true}}
            own      = Switch(variance, flag)
            other    = Const() {{dtype: float32, {}}}
            stored   = Switch(other, flag)
            chosen   = Merge(stored, own:1)
            root     = Sqrt(chosen)
            normal   = RealDiv(x, root)
            offset   = Const() {{dtype: float32, {}}}
            y        = Add(normal, offset))",
                                       kFourRows, kPlainFlag, axis, otherwise, offset));
    };
    EXPECT_EQ(choosing(0, "shape: [3]"), 1);
    EXPECT_EQ(choosing(0, "values: 1"), 0);
    EXPECT_EQ(choosing(1, "shape: [3]"), 0);
    // Without a scale or an offset of its own, it chooses between an utterance's statistics and stored ones.
    EXPECT_EQ(choosing(0, "shape: [3]", "values: 1"), 0);
}

TEST(TrainingFlag, ThatChoosesADistanceStays)
{
    const Snapshot model = parseSketch(kFourRows + kPlainFlag + R"(
        split   = Switch(x, flag)
        squared = SquaredDifference(split:1, split:1)
        plain   = Abs(split)
        y       = Merge(plain, squared))");
    EXPECT_EQ(countOps(repairAll(model, "tflite").snapshot)["Placeholder"], 2);
}

TEST(TrainingFlag, KeepsADefaultOfTrueUnlessThePassIsAskedFor)
{
    const Snapshot on = parseSketch(behindFlag(flagWithDefault(1), kScaledUp));
    const Outcome unasked = repairAll(on, "tflite");
    EXPECT_EQ(countOps(unasked.snapshot)["RandomUniform"], 1);
    EXPECT_THAT(unasked.findings, Contains("warning training-flag at flag"));
    EXPECT_EQ(countOps(applyPass("fix-training-flag", on).snapshot)["RandomUniform"], 0);

    const Snapshot off = parseSketch(behindFlag(flagWithDefault(0), kScaledUp));
    EXPECT_EQ(countOps(repairAll(off, "tflite").snapshot)["RandomUniform"], 0);
}

TEST(TrainingFlag, IsNotTheRateOfExploration)
{
    EXPECT_EQ(flagCountOf(kFourRows + R"(
        epsilon = Placeholder() {dtype: float32, shape: []}
        size    = Shape(x)
        noise   = RandomUniform(size) {dtype: float32}
        greedy  = GreaterEqual(noise, epsilon)
        other   = Neg(x)
        y       = Select(greedy, x, other))"),
              0);
}

TEST(BatchNormInTraining, IsNotDecomposedUnasked)
{
    const Snapshot model = parseSketch(R"(
        x     = Placeholder() {dtype: float32, shape: [2,4,4,3]}
        scale = Const() {dtype: float32, shape: [3]}
        none  = Const() {dtype: float32, shape: [0]}
        y     = FusedBatchNorm(x, scale, scale, none, none) {is_training: true})");
    for (const char* target : {"opencv", "mo-2020.1"})
        EXPECT_THAT(repairAll(model, target).findings, Contains("warning training-mode at y")) << target;
    EXPECT_EQ(countOps(applyPass("spell-out-batch-norms", model, "opencv").snapshot)["FusedBatchNorm"], 0);
}

TEST(Outputs, IncludeThoseThatDependOnNoInput)
{
    EXPECT_THAT(outputNamesOf(parseSketch(kFourRows + R"(
        y       = Relu(x)
        grid    = Const() {dtype: float32, shape: [20,4]}
        factor  = Const() {dtype: float32, values: 300}
        anchors = Mul(grid, factor)
        priors  = Const() {dtype: float32, shape: [7,2]}
        number  = Const() {values: 91}
        classes = Identity(number)
        version = Const() {dtype: float32, values: 1.5})")),
                ElementsAre("y", "anchors", "priors", "classes", "version"));
}

TEST(Outputs, LeaveOutUnusedSizesAndTheSlotsOfAnOptimizer)
{
    EXPECT_THAT(outputNamesOf(parseSketch(kFourRows + R"(
        kernel = Const() {dtype: float32, shape: [3,2]}
        read   = Identity(kernel)
        y      = MatMul(x, read)
        slot   = Const() {dtype: float32, shape: [3,2]}
        second = Const() {dtype: float32, shape: [3,2]}
        rate   = Const() {dtype: float32, values: 0.01}
        sizes  = Const() {values: [1, 1]})")),
                ElementsAre("y"));
    EXPECT_THAT(outputNamesOf(parseSketch(kFourRows + "rank = Const() {values: 2} \n y = Softmax(x)")),
                ElementsAre("y"));
}

TEST(Outputs, IncludeSmallConstantsThatNoOpWasBuiltWith)
{
    EXPECT_THAT(outputNamesOf(parseSketch(kFourRows + R"(
        rate    = Const() {values: [16000]}
        y       = Relu(x)
        version = Const() {values: 2})")),
                ElementsAre("rate", "y", "version"));
    EXPECT_THAT(outputNamesOf(parseSketch(kFourRows + R"(
        w        = VariableV2() {dtype: float32, shape: [3]}
        momentum = Const() {dtype: float32, values: 0.99}
        y        = Mul(x, w)
        version  = Const() {values: 2})")),
                ElementsAre("y", "version"));
}

TEST(Outputs, BehindAGradientCountUnlessTheGraphTrains)
{
    const std::string saliency = kFourRows + R"(
        hidden = Relu(x)
        y      = Tanh(hidden)
        back   = ReluGrad(hidden, hidden)
        map    = Abs(back))";
    EXPECT_THAT(outputNamesOf(parseSketch(saliency)), ElementsAre("y", "map"));
    EXPECT_THAT(outputNamesOf(parseSketch(saliency + "\n of_bias = BiasAddGrad(back)")), ElementsAre("y", "map"));
    EXPECT_THAT(outputNamesOf(parseSketch(saliency + R"(
        weights = VariableV2() {dtype: float32, shape: [4,3]}
        rate    = Const() {dtype: float32}
        step    = ApplyGradientDescent(weights, rate, back))")),
                ElementsAre("y"));
}

TEST(Outputs, IncludeOneThatAnUpdateWaitsFor)
{
    const Snapshot model = parseSketch(kFourRows + R"(
        count = Const() {dtype: float32, values: 0}
        y     = Add(x, count)
        one   = Const() {dtype: float32, values: 1}
        step  = AssignAdd(count, one, ^y))");
    EXPECT_THAT(outputNamesOf(model), ElementsAre("y"));
    EXPECT_THAT(repairAll(model).declined, HasSubstr("the host runs step"));
    EXPECT_THAT(outputNamesOf(applyPass("expose-state", model).snapshot), ElementsAre("y", "step"));
}

TEST(TrainingFlag, IsNoKeepProbabilityThatInferenceScalesBy)
{
    EXPECT_THAT(findTrainingFlags(Analysis(parseSketch(kPlainFlag + kFourRows + R"(
        keep  = Placeholder() {dtype: float32, shape: []}
        split = Switch(x, flag)
        size  = Shape(split:1)
        noise = RandomUniform(size) {dtype: float32}
        sum   = Add(keep, noise)
        mask  = Floor(sum)
        grown = RealDiv(split:1, keep)
        drawn = Mul(grown, mask)
        plain = Mul(split, keep)
        y     = Merge(plain, drawn))"))),
                ElementsAre(std::pair(0, 0.0)));
}

TEST(DeadBranch, GoesWhereItHoldsAnOpThatTheTargetLacks)
{
    const std::string branch = "scaled = Ndtri(on) \n drawn = Mul(scaled, mask)";
    const Outcome outcome =
        repairAll(parseSketch(behindFlag("flag = Const() {dtype: bool, values: 0}\n", branch)), "tflite");
    EXPECT_THAT(outcome.findings, IsEmpty());
    EXPECT_EQ(countOps(outcome.snapshot).count("Ndtri"), 0);
}

const std::string kRecurrence = kFourRows + R"(
    state = Const() {dtype: float32, shape: [4,3]}
    read  = ReadVariableOp(state) {dtype: float32}
    twice = Add(read, read)
    next  = Add(x, twice)
    write = AssignVariableOp(state, next, ^read) {dtype: float32}
    y     = Identity(next, ^write))";

TEST(State, StaysForEveryTargetAndItsFindingOffersToExposeIt)
{
    for (const char* target : {"tf-2.18", "tflite", "opencv", "openvino", "mo-2020.1"}) {
        const Diagnosis left = diagnoseFor(repairAll(parseSketch(kRecurrence), target).snapshot, target);
        const auto write =
            std::ranges::find_if(left.findings, [](const Finding& finding) { return finding.hasKind("frozen-state"); });
        ASSERT_NE(write, left.findings.end()) << target;
        EXPECT_EQ(write->repairs.front(), "expose-state");
    }
}

TEST(State, IncludesAVariableThatTheOutputsReadOnlyThroughAnother)
{
    const Outcome outcome = repairAll(parseSketch(kFourRows + R"(
        first  = Const() {dtype: float32, shape: [4,3]}
        second = Const() {dtype: float32, shape: [4,3]}
        old    = ReadVariableOp(first) {dtype: float32}
        older  = ReadVariableOp(second) {dtype: float32}
        shift  = AssignVariableOp(second, old, ^older) {dtype: float32}
        store  = AssignVariableOp(first, x, ^old) {dtype: float32}
        y      = Add(older, x, ^shift, ^store))"));
    EXPECT_EQ(countOps(outcome.snapshot)["AssignVariableOp"], 2);
    EXPECT_THAT(outputNamesOf(applyPass("expose-state", outcome.snapshot).snapshot),
                testing::IsSupersetOf({"shift", "store"}));
}

TEST(State, InACallIsExposedByTheRepairOfItsFinding)
{
    Pipeline pipeline(diagnoseFor(parseSketch(kFourRows + R"(
        state = Const() {dtype: float32, shape: [4,3]}
        y     = StatefulPartitionedCall(x, state) {Tin: [float32, resource], Tout: [float32], f: cell}
        function cell(in: float32, memory: resource) -> (out: float32 = result:output:0)
        read   = ReadVariableOp(memory) {dtype: float32}
        next   = Add(in, read:value:0)
        write  = AssignVariableOp(memory, next:z:0) {dtype: float32}
        result = Identity(next:z:0, ^write))")));
    // The first repair inlines the call.
    for (int step = 0; step < 2; ++step) {
        const Diagnosis& state = pipeline.diagnosis();
        const auto write = std::ranges::find_if(state.findings, [](const Finding& finding) {
            return std::ranges::count(finding.repairs, "expose-state") > 0;
        });
        ASSERT_NE(write, state.findings.end());
        ASSERT_TRUE(pipeline.perform(stepToRepair(state.snapshot(), *write)));
    }
    EXPECT_THAT(findingsOf(pipeline.diagnosis()), IsEmpty());
    EXPECT_EQ(countOps(pipeline.diagnosis().snapshot())["Placeholder"], 2);
}

TEST(State, LeavesAFirstValueThatIsNoOutput)
{
    const Outcome exposed = applyPass("expose-state", parseSketch(kRecurrence));
    EXPECT_THAT(exposed.printed, HasSubstr("state starts from state/first_value"));
    EXPECT_THAT(outputNamesOf(exposed.snapshot), ElementsAre("write", "y"));
}

TEST(State, ThatTheHostUpdatesIsToldFromTheAveragesOfABatchNorm)
{
    const auto updatesOf = [](std::string_view variance) {
        const Analysis model(parseSketch(kFourRows + fmt::format(R"(
            average = VariableV2() {{dtype: float32, shape: [3]}}
            y       = Sub(x, average)
            axes    = Const() {{values: [0]}}
            mean    = Mean(x, axes)
            {}
            change  = Sub(average, mean)
            rate    = Const() {{dtype: float32, values: 0.1}}
            step    = Mul(change, rate)
            update  = AssignSub(average, step))",
                                                                 variance)));
        return updatesThatHostRuns(model, {model.main().index.findTensor("y")}).size();
    };
    EXPECT_EQ(updatesOf(""), 1);
    const std::string variance = "squares = SquaredDifference(x, mean) \n variance = Mean(squares, axes) \n";
    EXPECT_EQ(updatesOf(variance), 1);
    EXPECT_EQ(updatesOf(variance + "factor = Rsqrt(variance)"), 0);
}

TEST(OpenCvRules, RewriteAMaximumOfScalars)
{
    const Outcome outcome = repairAll(parseSketch(R"(
        a = Placeholder() {dtype: float32, shape: []}
        b = Placeholder() {dtype: float32, shape: []}
        y = Maximum(a, b))"),
                                      "opencv");
    EXPECT_EQ(outcome.error, "");
    EXPECT_THAT(describeModel(outcome.snapshot), testing::Not(HasSubstr("y = Maximum(")));
}

TEST(DropAssertions, DeclinesOneThatStopsEveryRun)
{
    const auto declinedFor = [](int holds) {
        return applyPass("drop-assertions", parseSketch(kFourRows + fmt::format(R"(
            holds = Const() {{dtype: bool, values: {}}}
            check = Assert(holds, x)
            y     = Relu(x, ^check))",
                                                                                holds)))
            .declined;
    };
    EXPECT_THAT(declinedFor(0), HasSubstr("check stops every run"));
    EXPECT_EQ(declinedFor(1), "");
}

TEST(DropSummaries, KeepsAResultThatOnlyASummaryTakes)
{
    const Snapshot model = parseSketch(kFourRows + R"(
        y         = Relu(x)
        scores    = Softmax(x)
        tag       = Const() {dtype: string}
        histogram = HistogramSummary(tag, scores)
        axes      = Const() {values: [0, 1]}
        mean      = Mean(x, axes)
        scalar    = ScalarSummary(tag, mean))");
    EXPECT_THAT(outputNamesOf(repairAll(model, "mo-2020.1").snapshot), ElementsAre("y", "scores"));
}

} // namespace
} // namespace gm
