#include "support/helpers.h"

#include "analysis/loops.h"

namespace gm {
namespace {

const std::string kSequenceInput = "x = Placeholder() {dtype: float32, shape: [4,2]}\n";

/// Squashes each row of x, by a While over two TensorLists.
const std::string kListLoop = kSequenceInput + R"(
    zero  = Const() {values: 0}
    count = Const() {values: 4}
    row   = Const() {values: [2]}
    in    = TensorListFromTensor(x, row)
    out   = TensorListReserve(row, count) {element_dtype: float32}
    loop  = StatelessWhile(zero, count, in, out) {cond: more, body: step}
    y     = TensorListStack(loop:3, row) {element_dtype: float32}
    function more(i: int32, n: int32, in: variant, out: variant) -> (go: bool = less:z:0)
    less  = Less(i, n)
    function step(i: int32, n: int32, in: variant, out: variant) -> (i2: int32 = sum:z:0, n2: int32 = n, in2: variant = in, out2: variant = set:output_handle:0)
    one   = Const() {values: 1}
    row   = Const() {values: [2]}
    sum   = AddV2(i, one:output:0)
    item  = TensorListGetItem(in, i, row:output:0) {element_dtype: float32}
    act   = Tanh(item:item:0)
    set   = TensorListSetItem(out, i, act:y:0))";

/// The ops along the first inputs, or along those given: "LoopCond < Less < Merge".
std::string opsBehind(const GraphIndex& index, std::string_view op, std::initializer_list<int> slots)
{
    NodeId id = *std::ranges::find_if(index.ids(), [&](NodeId node) { return index[node].op == op; });
    std::string ops(op);
    for (const int slot : slots) {
        id = index.input(id, slot).node;
        ops += " < " + index[id].op;
    }
    return ops;
}

TEST(Converter, IsToldOfOpenSizesListsFunctionsAndUnknownOps)
{
    EXPECT_THAT(findingsOf("x = Placeholder() {dtype: float32, shape: [?]} \n y = Neg(x)", "mo-2020.1"),
                ElementsAre("error input-shape at x"));
    EXPECT_THAT(findingsOf(kListLoop, "mo-2020.1"),
                UnorderedElementsAre("error converter-op at in", "error converter-op at out",
                                     "error converter-op at loop", "error converter-op at y",
                                     "warning converter-op at y"));
    EXPECT_THAT(
        findingsOf(kSequenceInput +
                       "c = Const() {dtype: float32} \n folded = Lgamma(c) \n sum = Add(x, folded) \n y = Lgamma(sum)",
                   "mo-2020.1"),
        ElementsAre("error converter-op at y"));
}

TEST(Converter, KnowsSpaceToBatchOnlyAroundAConvolution)
{
    const std::string spread = R"(
        x      = Placeholder() {dtype: float32, shape: [1,4,4,1]}
        blocks = Const() {values: [2, 2]}
        pads   = Const() {dtype: int32, shape: [2,2], values: [0, 0, 0, 0]}
        spread = SpaceToBatchND(x, blocks, pads)
        )";
    EXPECT_THAT(findingsOf(spread + "y = Neg(spread)", "mo-2020.1"), Contains("error converter-op at spread"));
    const std::string convolved = spread + "y = Conv2D(spread, x) {strides: [1,1,1,1], padding: SAME}\n";
    EXPECT_THAT(findingsOf(convolved, "mo-2020.1"), Contains("error converter-op at spread"));
    EXPECT_THAT(findingsOf(convolved + "z = BatchToSpaceND(y, blocks, pads)", "mo-2020.1"),
                testing::Not(Contains("error converter-op at spread")));
}

TEST(Converter, SettlesABranchOnlyByADefault)
{
    const std::string branches = R"(
        gate = Switch(x, choice)
        y    = Merge(gate, gate:1))";
    EXPECT_THAT(findingsOf(kSequenceInput + "choice = Placeholder() {dtype: bool, shape: []}" + branches, "mo-2020.1"),
                ElementsAre("error converter-branch at gate"));
    EXPECT_THAT(
        findingsOf(kSequenceInput + "choice = Placeholder() {dtype: bool, shape: []}" + branches + "\n z = Neg(x, ^y)",
                   "mo-2020.1"),
        IsEmpty());
    const std::string withDefault = "no = Const() {dtype: bool} \n choice = PlaceholderWithDefault(no) {shape: []}";
    EXPECT_THAT(findingsOf(kSequenceInput + withDefault + branches, "mo-2020.1"), IsEmpty());
}

TEST(Converter, GetsOtherRepairsWhereOneNodeIsDamaged)
{
    const Outcome outcome = repairAll(parseSketch(kSequenceInput + "a = Min(x) \n b = Snapshot(x)"), "mo-2020.1");
    EXPECT_THAT(outcome.findings, Contains("error input-count at a"));
    EXPECT_EQ(countOps(outcome.snapshot).count("Snapshot"), 0);
}

TEST(Converter, GetsNoGroupsAndStillWaitsForRealWork)
{
    const Outcome outcome = repairAll(parseSketch(kSequenceInput + R"(
        w     = Const() {dtype: float32}
        read  = Identity(w)
        work  = Neg(x)
        group = NoOp(^read, ^work)
        both  = IdentityN(w, x) {T: [float32, float32]}
        y     = Tanh(both:1, ^group))"),
                                      "mo-2020.1");
    EXPECT_THAT(outcome.snapshot, equalsSketch(kSequenceInput + "work = Neg(x) \n y = Tanh(x, ^work)"));
}

TEST(Converter, IsToldWhichPieceOfALoopIsMissing)
{
    const Diagnosis diagnosis = diagnoseFor(parseSketch(loopSketch(kSequenceInput, "next = Tanh(body)")), "mo-2020.1");
    ASSERT_THAT(findingsOf(diagnosis), Contains("error converter-loop at less"));
    EXPECT_EQ(diagnosis.findings.front().message, "less must take its bound straight from an Enter");
    EXPECT_THAT(findingsOf(loopSketch(kSequenceInput, "next = Add(body, h_switch:1)"), "mo-2020.1"),
                ElementsAre("error converter-loop at h_switch", "error converter-iterator at go_on",
                            "warning converter-op at i_enter", "warning converter-op at h_enter"));
}

TEST(LowerTensorLists, GivesTheLoopFormThatTheConverterMatches)
{
    const Outcome outcome = repairAll(parseSketch(kListLoop), "mo-2020.1");
    EXPECT_THAT(outcome.findings, IsEmpty());
    EXPECT_EQ(outcome.snapshot.graphIds().size(), 1);
    const Analysis analysis(outcome.snapshot);
    const GraphIndex& index = analysis.main().index;
    EXPECT_EQ(opsBehind(index, "LoopCond", {0, 0, 0, 0}), "LoopCond < Less < Merge < Enter < Const");
    EXPECT_EQ(opsBehind(index, "LoopCond", {0, 0, 1, 0, 0, 0}),
              "LoopCond < Less < Merge < NextIteration < Add < Identity < Switch");
    EXPECT_EQ(opsBehind(index, "LoopCond", {0, 1, 0}), "LoopCond < Less < Enter < StridedSlice");
    EXPECT_EQ(opsBehind(index, "TensorArrayReadV3", {2, 0, 1, 1}),
              "TensorArrayReadV3 < Enter < TensorArrayScatterV3 < Range < StridedSlice");
    EXPECT_EQ(opsBehind(index, "TensorArrayWriteV3", {3, 0, 0, 0, 0}),
              "TensorArrayWriteV3 < Identity < Switch < Merge < Enter < TensorArrayV3");
    EXPECT_EQ(opsBehind(index, "TensorArrayGatherV3", {1, 1, 1, 0}),
              "TensorArrayGatherV3 < Range < TensorArraySizeV3 < Exit < Switch");
    EXPECT_EQ(toString(analysis.main().facts(index.findTensor("y"))), "float32 [4,2]");
}

TEST(LowerTensorLists, ServesOldRuntimesToo)
{
    EXPECT_THAT(repairAll(parseSketch(kListLoop), "tf-1.10").findings, IsEmpty());
}

TEST(RestoreLoopIdentities, UndoesWhatTheCleanUpDid)
{
    const Snapshot healthy = repairAll(parseSketch(kListLoop), "mo-2020.1").snapshot;
    const Snapshot stripped = applyScript(R"(function run(graph)
        for _, node in ipairs(graph:nodes("TensorArrayWriteV3")) do
          local identity = node:producer(3)
          node:set_input(3, identity:input(0))
          graph:remove(identity)
        end
    end)",
                                          healthy)
                                  .snapshot;
    EXPECT_EQ(diagnoseFor(stripped, "mo-2020.1").findings.at(0).repairs.at(0), "restore-loop-identities");
    EXPECT_EQ(countOps(repairAll(stripped, "mo-2020.1").snapshot), countOps(healthy));
}

TEST(TripCount, FollowsCountersInBothDirections)
{
    const auto tripsWith = [](std::string_view from, std::string_view to) {
        std::string sketch = loopSketch(kSequenceInput, "next = Tanh(body)");
        const Analysis analysis(parseSketch(sketch.replace(sketch.find(from), from.size(), to)));
        return tripCount(analysis.main(), findLoops(analysis.main()).at(0));
    };
    EXPECT_EQ(tripsWith("Less(i, limit)", "Less(i, limit)"), 3);
    EXPECT_EQ(tripsWith("Less(i, limit)", "GreaterEqual(limit, i)"), 4);
    EXPECT_EQ(tripsWith("Less(i, limit)", "Greater(i, limit)"), 0);
    EXPECT_EQ(tripsWith("{values: 1}", "{values: 2}"), 2);
    EXPECT_EQ(tripsWith("Add(pivot, one)", "Sub(pivot, one)"), std::nullopt);
}

TEST(UnrollLoops, LeavesNoLoopArrayOrList)
{
    const Outcome outcome = applyPass("unroll-loops", parseSketch(kListLoop));
    EXPECT_THAT(outcome.findings, IsEmpty());
    EXPECT_THAT(outcome.printed, HasSubstr("Unrolling gives about"));
    std::map<std::string, int> ops = countOps(outcome.snapshot);
    ops.erase("Identity");
    EXPECT_THAT(ops, ElementsAre(std::pair("Pack", 1), std::pair("Placeholder", 1), std::pair("Tanh", 4),
                                 std::pair("Unpack", 1)));
}

TEST(UnrollLoops, RefusesPastItsLimitAndChangesNothing)
{
    const Snapshot model = parseSketch(kListLoop);
    const Outcome outcome = applyPass("unroll-loops:limit=10", model);
    EXPECT_THAT(outcome.declined, HasSubstr("past the limit of 10 nodes"));
    EXPECT_EQ(bytesOf(outcome.snapshot), bytesOf(model));
}

} // namespace
} // namespace gm
