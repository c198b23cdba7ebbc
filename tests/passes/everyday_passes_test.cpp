#include "support/helpers.h"

#include <regex>

namespace gm {
namespace {

const std::string kBatchOfMatrices = "x = Placeholder() {dtype: float32, shape: [?,2,3]}\n";

Snapshot after(std::string_view call, const std::string& sketch)
{
    const Outcome outcome = applyPass(call, parseSketch(sketch));
    EXPECT_EQ(outcome.error + outcome.declined, "");
    EXPECT_THAT(outcome.findings, Not(Contains(HasSubstr("error"))));
    return outcome.snapshot;
}

TEST(Passes, ThatCallThemselvesExactAreTestedInTheRealRuntime)
{
    std::string tests;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(sourcePath("tests/runtime")))
        tests += entry.path().extension() == ".py" ? contentOf(entry.path()) : "";
    for (const Pass& pass : builtInPasses())
        EXPECT_TRUE(pass.exactness != Exactness::Exact ||
                    std::regex_search(tests, std::regex("\"" + pass.name + "[\":]")))
            << pass.name;
}

TEST(Passes, NameOnlyChecksThatExistAndStateTheirCondition)
{
    for (const Pass& pass : builtInPasses()) {
        EXPECT_THAT(pass.offeringChecks(), testing::IsSubsetOf(checkNames())) << pass.name;
        EXPECT_EQ(pass.condition.empty(), pass.exactness != Exactness::Conditional) << pass.name;
    }
}

TEST(RestoreControlEdge, HangsTheConstantOnAnIdentityOfTheSwitch)
{
    EXPECT_THAT(repairAll(parseSketch(loopSketch(kBatchOfMatrices,
                                                 "c = Const(h_switch:1) {dtype: float32} \n next = Add(body, c)")))
                    .snapshot,
                equalsSketch(loopSketch(kBatchOfMatrices, "c = Const(^body) {dtype: float32} \n next = Add(body, c)")));
}

TEST(RestoreControlEdge, IsNotOfferedForAnyOtherSurplusInput)
{
    EXPECT_THAT(repairAll(parseSketch(kBatchOfMatrices + "y = Neg(x, x)")).findings,
                ElementsAre("error input-count at y"));
}

TEST(BringIntoLoop, AnchorsAConstantAndEntersAnythingElse)
{
    EXPECT_THAT(
        repairAll(parseSketch(loopSketch(kBatchOfMatrices, "c = Const() {dtype: float32} \n next = Add(body, c)")))
            .snapshot,
        equalsSketch(loopSketch(kBatchOfMatrices, "c = Const(^pivot) {dtype: float32} \n next = Add(body, c)")));
    EXPECT_THAT(
        repairAll(parseSketch(loopSketch(kBatchOfMatrices, "next = Add(body, x)"))).snapshot,
        equalsSketch(loopSketch(kBatchOfMatrices, "next/Enter = Enter(x) {frame_name: loop, is_constant: true, "
                                                  "parallel_iterations: 10} \n next = Add(body, next/Enter, ^pivot)")));
}

TEST(RetypePlaceholder, DeclinesConsumersThatDisagree)
{
    EXPECT_THAT(repairAll(parseSketch(kBatchOfMatrices + "a = Neg(x) \n b = Neg(x) {T: int32}")).declined,
                HasSubstr("disagree"));
}

TEST(DuplicateNames, AreRepairedOnlyForEqualNodes)
{
    EXPECT_THAT(repairAll(parseSketch(kBatchOfMatrices + kBatchOfMatrices + "y = Neg(x)")).snapshot,
                equalsSketch(kBatchOfMatrices + "y = Neg(x)"));
    EXPECT_THAT(repairAll(parseSketch(kBatchOfMatrices + "x = Const() \n y = Neg(x) {T: float32}")).findings,
                ElementsAre("error duplicate-name at x"));
}

TEST(FillMissingAttributes, DeclinesWhatTheGraphDoesNotTell)
{
    EXPECT_THAT(repairAll(parseSketch(kBatchOfMatrices + "y = Cast(x)")).declined,
                HasSubstr("nothing in the graph tells DstT"));
}

TEST(DropNewerAttributes, DropsDefaultsAndDeclinesTheRest)
{
    const Outcome outcome = repairAll(
        parseSketch(kBatchOfMatrices +
                    "a = Cast(x) {DstT: float16, Truncate: false} \n b = Cast(x) {DstT: float16, Truncate: true}"),
        "tf-1.10");
    EXPECT_THAT(
        outcome.snapshot,
        equalsSketch(kBatchOfMatrices + "a = Cast(x) {DstT: float16} \n b = Cast(x) {DstT: float16, Truncate: true}"));
    EXPECT_THAT(outcome.declined, HasSubstr("Truncate of b does not hold its default"));
}

TEST(LowerNewerOps, KeepsTheNameAndOnlyTheOlderOpsAttributes)
{
    const std::string inputs = "x = Placeholder() {dtype: float32} \n c = Const() {dtype: float32, shape: [3]} \n";
    const std::string newer =
        inputs +
        "y = FusedBatchNormV3(x, c, c, c, c) {is_training: false, epsilon: 0.5, exponential_avg_factor: 0.1}\n";
    EXPECT_THAT(repairAll(parseSketch(newer), "tf-1.10").snapshot,
                equalsSketch(inputs + "y = FusedBatchNorm(x, c, c, c, c) {is_training: false, epsilon: 0.5}"));
    EXPECT_THAT(repairAll(parseSketch(newer + "z = Neg(y:5)"), "tf-1.10").declined, HasSubstr("takes output 5"));
}

TEST(Prune, KeepsWhatFillsTheTablesThatRemain)
{
    const std::string needed = R"(
        key   = Placeholder() {dtype: int64}
        table = HashTableV2() {key_dtype: int64, value_dtype: int64}
        pairs = Const() {dtype: int64, values: [1]}
        fill  = InitializeTableV2(table, pairs, pairs)
        y     = LookupTableFindV2(table, key, pairs)
    )";
    EXPECT_THAT(
        after("prune:outputs=y",
              needed + "other = Neg(key) \n all = NoOp(^fill, ^other) \n function unused(a: int32) -> (b: int32 = a)"),
        equalsSketch(needed + "all = NoOp(^fill)"));
}

TEST(Extract, FeedsEachCutTensorWithItsOwnDtypeAndShape)
{
    EXPECT_THAT(
        after("extract:inputs=top:1,outputs=y",
              kBatchOfMatrices + "k = Const() {values: 2} \n top = TopKV2(x, k) \n y = Neg(top:1) \n z = Neg(y)"),
        equalsSketch("top_1 = Placeholder() {dtype: int32, shape: [?,2,2]} \n y = Neg(top_1)"));
}

TEST(Extract, RefusesToCutALoopAndProposesNames)
{
    const Snapshot model = parseSketch(loopSketch(kBatchOfMatrices, "next = Tanh(body)"));
    EXPECT_THAT(applyPass("extract:outputs=next", model).declined, HasSubstr("inside a loop"));
    EXPECT_THAT(applyPass("extract:outputs=h_entre", model).error, HasSubstr("Did you mean h_enter"));
}

TEST(FixTrainingFlag, LeavesOnlyTheInferenceBranch)
{
    EXPECT_THAT(after("fix-training-flag", kBatchOfMatrices + R"(
        flag  = Placeholder() {dtype: bool, shape: []}
        split = Switch(x, flag)
        size  = Shape(split:1)
        noise = RandomUniform(size) {dtype: float32}
        keep  = Const(^size) {dtype: float32, values: 0.5}
        sum   = Add(keep, noise)
        mask  = Floor(sum)
        grown = RealDiv(split:1, keep)
        kept  = Mul(grown, mask)
        plain = Neg(split)
        y     = Merge(kept, plain))"),
                equalsSketch(kBatchOfMatrices + R"(
        flag  = Const() {dtype: bool, values: 0}
        split = Identity(x)
        plain = Neg(split)
        y     = Identity(plain))"));
}

TEST(FoldConstants, LeavesReshapeToWorkOutTheBatch)
{
    EXPECT_THAT(after("fold-constants", kBatchOfMatrices + R"(
        shape = Shape(x)
        parts = Unpack(shape) {num: 3}
        width = Mul(parts:1, parts:2)
        sizes = Pack(parts, width)
        y     = Reshape(x, sizes))"),
                equalsSketch(kBatchOfMatrices + "y/sizes = Const() {values: [-1, 6]} \n y = Reshape(x, y/sizes)"));
}

TEST(FoldConstants, KeepsAKernelThatSomethingIsComputedFrom)
{
    const std::string kernel = R"(
        x    = Placeholder() {dtype: float32, shape: [1,2]}
        w    = Const() {dtype: float32, shape: [2,1], values: [1, 2]}
        read = Identity(w)
        y    = MatMul(x, read)
        )";

    const std::string shared = kernel + "minus = Neg(read) \n z = MatMul(x, minus)";

    EXPECT_THAT(
        after("fold-constants", shared),
        equalsSketch(kernel +
                     "minus = Const() {dtype: float32, shape: [2,1], values: [-1, -2]} \n z = MatMul(x, minus)"));
}

TEST(FoldConstants, KeepsAFoldedConstantInItsLoop)
{
    const std::string rest = "\n next = Mul(body, scale)";
    EXPECT_THAT(after("fold-constants",
                      loopSketch(kBatchOfMatrices, "rank = Rank(body) \n scale = Cast(rank) {DstT: float32}" + rest)),
                equalsSketch(loopSketch(kBatchOfMatrices, "scale = Const(^body) {dtype: float32, values: 3}" + rest)));
}

TEST(FoldConstants, TrustsNeitherNotesNorDefaultsAndGrowsNoWeights)
{
    const std::string sketch = kBatchOfMatrices + R"(
        noted = Neg(x) {_output_shapes: [[8,2,3]]}
        size  = Size(noted)
        c     = Const() {values: [1000]}
        open  = PlaceholderWithDefault(c) {shape: [1]}
        twice = Add(open, open)
        one   = Const()
        ones  = Fill(c, one)
        y     = Mul(ones, size))";
    EXPECT_THAT(after("fold-constants", sketch), equalsSketch(sketch));
}

TEST(RemoveIdentity, SparesPivotsOutputsAndControlEdges)
{
    EXPECT_THAT(after("remove-identity",
                      loopSketch(kBatchOfMatrices,
                                 "a = CheckNumerics(body) {message: m} \n b = Identity(a, ^one) \n next = Neg(b, ^a)") +
                          "out = StopGradient(y)"),
                equalsSketch(loopSketch(kBatchOfMatrices, "b = Identity(body, ^one) \n next = Neg(b, ^body)") +
                             "out = Identity(y)"));
}

TEST(RemoveIdentity, SparesOneThatMakesACallRun)
{
    const std::string sketch = kBatchOfMatrices + R"(
        guard = PartitionedCall(x) {Tout: [float32], f: checked}
        done  = Identity(guard)
        y     = Neg(x, ^done)
        function checked(a: float32) -> (b: float32 = a))";
    EXPECT_THAT(after("remove-identity", sketch), equalsSketch(sketch));
}

TEST(InlineCalls, LeavesBehindWhatNoResultNeeds)
{
    EXPECT_THAT(after("inline-calls", kBatchOfMatrices + R"(
        y = PartitionedCall(x) {Tout: [float32], f: twice}
        function twice(a: float32) -> (b: float32 = sum:z:0)
        sum  = Add(a, a)
        idle = Neg(sum:z:0))"),
                equalsSketch(kBatchOfMatrices + "y = Identity(y/sum) \n y/sum = Add(x, x)"));
}

TEST(InlineCalls, KeepsTheNameAndNumbersOfAnOutput)
{
    EXPECT_THAT(after("inline-calls", kBatchOfMatrices + R"(
        y = PartitionedCall(x) {Tout: [float32, float32], f: outer}
        function outer(a: float32) -> (b: float32 = a, c: float32 = call:d:0)
        call = inner(a)
        function inner(a: float32) -> (d: float32 = neg:y:0)
        neg = Neg(a))"),
                equalsSketch(kBatchOfMatrices + "y/call/neg = Neg(x) \n y = IdentityN(x, y/call/neg)"));
}

TEST(InlineCalls, DeclinesRecursionAndChangesNothing)
{
    const Snapshot model = parseSketch(
        kBatchOfMatrices + "y = f(x) \n function f(a: float32) -> (b: float32 = again:b:0) \n again = f(a)");
    const Outcome outcome = applyPass("inline-calls", model);
    EXPECT_THAT(outcome.declined, HasSubstr("without end"));
    EXPECT_EQ(bytesOf(outcome.snapshot), bytesOf(model));
}

TEST(Rename, UpdatesInputsControlsAndColocation)
{
    const auto sketch = [](std::string_view name) {
        return fmt::format("{0} = Unique({1}) \n y = Neg({0}:1, ^{0}) {{_class: [\"loc:@{0}\"]}}", name, "x");
    };
    const std::string input = "x = Placeholder() {dtype: int32}\n";
    EXPECT_THAT(after("rename:from=old,to=new", input + sketch("old")), equalsSketch(input + sketch("new")));
    EXPECT_THAT(applyPass("rename:from=old,to=y", parseSketch(input + sketch("old"))).error,
                HasSubstr("the name y is taken"));
}

TEST(SetInputShape, DropsNotesOnlyIfTheyNoLongerHold)
{
    const auto sketch = [](std::string_view shape, std::string_view notes) {
        return fmt::format("x = Placeholder() {{dtype: float32, shape: {}}} \n y = Neg(x) {{{}}}", shape, notes);
    };
    EXPECT_THAT(after("set-input-shape:name=x,shape=8,3", sketch("[?,3]", "_output_shapes: [[?,3]]")),
                equalsSketch(sketch("[8,3]", "_output_shapes: [[?,3]]")));
    EXPECT_THAT(after("set-input-shape:name=x,shape=8,3", sketch("[1,3]", "_output_shapes: [[1,3]]")),
                equalsSketch(sketch("[8,3]", "")));
}

TEST(ReplaceInputPipeline, TakesShapesFromTheQueue)
{
    EXPECT_THAT(after("replace-input-pipeline", R"(
        q     = FIFOQueueV2() {component_types: [float32, int32], shapes: [[5], []]}
        n     = Const() {values: 32}
        batch = QueueDequeueManyV2(q, n) {component_types: [float32, int32]}
        y     = Neg(batch))"),
                equalsSketch("batch_0 = Placeholder() {dtype: float32, shape: [32,5]} \n y = Neg(batch_0)"));
}

TEST(DefaultAttributes, ComeAndGo)
{
    const std::string bare = kBatchOfMatrices + "y = Unpack(x) {num: 2}";
    const std::string full = kBatchOfMatrices + "y = Unpack(x) {num: 2, axis: 0}";
    EXPECT_THAT(after("add-default-attributes", bare), equalsSketch(full));
    EXPECT_THAT(after("strip-default-attributes", full), equalsSketch(bare));
}

TEST(DefaultAttributes, AreWrittenOutInFunctionsThatTensorFlow110Inlines)
{
    const std::string bare =
        kBatchOfMatrices + "y = f(x) \n function f(a: float32) -> (b: float32 = n:output:0) \n n = Unpack(a) {num: 2";
    EXPECT_THAT(findingsOf(bare + "}", "tf-1.14"), IsEmpty());
    EXPECT_THAT(findingsOf(bare + "}", "tf-1.10"), ElementsAre("warning missing-attribute at y"));
    EXPECT_THAT(repairAll(parseSketch(bare + "}"), "tf-1.10").snapshot, equalsSketch(bare + ", axis: 0}"));
}

TEST(DefaultAttributes, AreWrittenOutInTheBodyOfALoopForTensorFlow110)
{
    const std::string bare = kBatchOfMatrices + R"(
        y = While(x) {cond: more, body: step}
        function more(a: float32) -> (b: float32 = a)
        function step(a: float32) -> (b: float32 = n:y:0)
        parts = Unpack(a) {num: 2)";
    const std::string rest = "} \n n = Neg(a)";
    EXPECT_THAT(findingsOf(bare + rest, "tf-1.14"), IsEmpty());
    EXPECT_THAT(findingsOf(bare + rest, "tf-1.10"), ElementsAre("warning missing-attribute at y"));
    EXPECT_THAT(repairAll(parseSketch(bare + rest), "tf-1.10").snapshot, equalsSketch(bare + ", axis: 0" + rest));
}

TEST(ClearDevices, ReachesIntoFunctions)
{
    const std::string function =
        kBatchOfMatrices + "y = f(x) \n function f(a: float32) -> (b: float32 = n:y:0) \n n = Neg(a)";
    EXPECT_THAT(repairAll(parseSketch(function + " {device: /gpu:2}")).snapshot, equalsSketch(function));
}

} // namespace
} // namespace gm
