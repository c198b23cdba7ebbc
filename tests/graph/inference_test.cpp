#include "support/helpers.h"

#include "analysis/interface.h"
#include "analysis/reachability.h"
#include "analysis/training.h"

namespace gm {
namespace {

std::string factsOf(std::string_view sketch, std::string_view tensor = "y", int producer = 26)
{
    const Analysis analysis(parseSketch(sketch, producer));
    const TensorFacts& facts = analysis.main().facts(analysis.main().index.findTensor(tensor));
    std::string text = toString(facts);
    for (const double value : facts.values ? *facts.values : Numbers())
        text += std::isnan(value) ? " ?" : fmt::format(" {:g}", value);
    return text;
}

std::string sliced(std::string_view begin, std::string_view end, std::string_view strides, std::string_view masks)
{
    return factsOf(fmt::format(R"(
        x = Placeholder() {{dtype: float32, shape: [?,5,6]}}
        b = Const() {{values: {}}}
        e = Const() {{values: {}}}
        s = Const() {{values: {}}}
        y = StridedSlice(x, b, e, s) {{{}}})",
                               begin, end, strides, masks));
}

TEST(Inference, StridedSliceFollowsEveryMask)
{
    EXPECT_EQ(sliced("[0,1]", "[0,4]", "[1,2]", "begin_mask: 1, end_mask: 1"), "float32 [?,2,6]");
    EXPECT_EQ(sliced("[0,-1]", "[0,0]", "[1,1]", "ellipsis_mask: 1, shrink_axis_mask: 2"), "float32 [?,5]");
    EXPECT_EQ(
        sliced("[0,0,0]", "[0,0,0]", "[1,1,-1]", "new_axis_mask: 1, shrink_axis_mask: 3, begin_mask: 4, end_mask: 4"),
        "float32 [1,5,6]");
    EXPECT_EQ(sliced("[0,4,-100]", "[1,0,100]", "[1,-3,1]", "shrink_axis_mask: 1"), "float32 [2,6]");
}

TEST(Inference, AStackHandsOnWhatIsPushed)
{
    EXPECT_EQ(factsOf(R"(
        x     = Placeholder() {dtype: float32, shape: [?,3]}
        size  = Const() {values: -1}
        stack = StackV2(size) {elem_type: float32}
        y     = StackPushV2(stack, x))"),
              "float32 [?,3]");
}

TEST(Inference, SizesFlowThroughShapeArithmetic)
{
    constexpr std::string_view kSketch = R"(
        x     = Placeholder() {dtype: float32, shape: [?,4,6]}
        shape = Shape(x)
        parts = Unpack(shape) {num: 3}
        width = Mul(parts:1, parts:2)
        sizes = Pack(parts, width)
        y     = Reshape(x, sizes))";
    EXPECT_EQ(factsOf(kSketch, "sizes"), "int32 [2] ? 24");
    EXPECT_EQ(factsOf(kSketch), "float32 [?,24]");
}

TEST(Inference, AnEmptyPlaceholderShapeIsAScalarOnlyInNewerFiles)
{
    EXPECT_EQ(factsOf("y = Placeholder() {dtype: int32, shape: []}", "y", 21), "int32");
    EXPECT_EQ(factsOf("y = Placeholder() {dtype: int32, shape: []}", "y", 22), "int32 []");
}

TEST(Inference, ADefaultIsNoKnownValue)
{
    EXPECT_EQ(factsOf("c = Const() {values: 3} \n y = PlaceholderWithDefault(c) {shape: []}"), "int32 []");
}

TEST(Inference, ALoopKeepsWhatEveryIterationKeeps)
{
    constexpr std::string_view kInput = "x = Placeholder() {dtype: float32, shape: [2,3]}";
    EXPECT_EQ(factsOf(loopSketch(kInput, "next = Tanh(body)")), "float32 [2,3]");
    EXPECT_EQ(factsOf(loopSketch(kInput, "next = ConcatV2(body, body, one)")), "float32 [2,?]");
    EXPECT_EQ(factsOf(loopSketch(kInput, "next = Tanh(body)"), "i"), "int32 [] ?");
}

TEST(Inference, TheSampleLstmIsKnownThroughItsLoopAndArraysEvenWhileBroken)
{
    const Analysis analysis(openOrThrow(samplePath()));
    const GraphAnalysis& graph = analysis.main();
    EXPECT_EQ(toString(graph.facts(graph.index.findTensor("lstm/while/ReadVariableOp"))), "float32 [24,128]");
    EXPECT_EQ(toString(graph.facts(graph.index.findTensor("lstm/while/TensorArrayReadV3"))), "float32 [?,24]");
    EXPECT_EQ(toString(graph.facts(graph.index.findTensor("dense/truediv"))), "float32 [?,?,52]");
}

TEST(Inference, HandlesCarryTheShapeOfWhatTheyHold)
{
    EXPECT_EQ(factsOf(R"(
        v = VarHandleOp() {dtype: float32, shape: [7,3]}
        i = Placeholder() {dtype: int32, shape: [?,2]}
        y = ResourceGather(v, i) {dtype: float32})"),
              "float32 [?,2,3]");
    EXPECT_EQ(factsOf(R"(
        any  = Const() {values: -1}
        size = Const() {values: 4}
        item = Placeholder() {dtype: float32, shape: [5]}
        new  = TensorListReserve(any, size) {element_dtype: float32}
        set  = TensorListSetItem(new, size, item)
        y    = TensorListStack(set, any) {element_dtype: float32})"),
              "float32 [4,5]");
}

TEST(Inference, EachCallHasResultsOfItsOwn)
{
    constexpr std::string_view kSketch = R"(
        a = Placeholder() {dtype: float32, shape: [2,3]}
        b = Placeholder() {dtype: float32, shape: [2,5]}
        y = PartitionedCall(a) {Tout: [float32], f: act}
        z = act(b)
        function act(in: float32) -> (out: float32 = t:y:0)
        t = Tanh(in))";
    EXPECT_EQ(factsOf(kSketch, "y"), "float32 [2,3]");
    EXPECT_EQ(factsOf(kSketch, "z"), "float32 [2,5]");
    const Analysis analysis(parseSketch(kSketch));
    EXPECT_EQ(toString(analysis.graph(1).facts(analysis.graph(1).index.findTensor("t"))), "float32 [2,?]");
}

TEST(Inference, AnIfGivesWhatItsBranchesShare)
{
    EXPECT_EQ(factsOf(R"(
        p = Placeholder() {dtype: bool, shape: []}
        x = Placeholder() {dtype: float32, shape: [2,3]}
        y = If(p, x) {Tout: [float32], then_branch: twice, else_branch: same}
        function twice(in: float32) -> (out: float32 = both:output:0)
        axis = Const() {values: 0}
        both = ConcatV2(in, in, axis:output:0)
        function same(in: float32) -> (out: float32 = in))"),
              "float32 [?,3]");
}

TEST(Inference, AFunctionThatCallsItselfEnds)
{
    EXPECT_EQ(factsOf(R"(
        x = Placeholder() {dtype: float32, shape: [2]}
        y = again(x)
        function again(in: float32) -> (out: float32 = more:out:0)
        more = again(in))"),
              "float32");
}

TEST(Endpoints, AreWhatGradientsTakeWhereNothingElseIsLeft)
{
    const Analysis analysis(parseSketch(R"(
        x      = Placeholder() {dtype: float32, shape: [2]}
        seed   = Placeholder() {dtype: float32, shape: [2]}
        hidden = Relu(x)
        y      = Sigmoid(hidden)
        start  = Identity(seed)
        back   = SigmoidGrad(y, start)
        first  = BiasAddGrad(back))"));
    EXPECT_THAT(nodesOf(interfaceOf(analysis).outputs), ElementsAre(analysis.main().index.find("y")));
}

TEST(Endpoints, IncludeWhatALoopTakesFromAnInputOnItsWay)
{
    const Analysis analysis(parseSketch(
        loopSketch("x = Const() {dtype: float32} \n fed = Placeholder() {dtype: float32} \n other = Neg(fed)\n",
                   "inside = Enter(fed) {frame_name: loop, is_constant: true} \n next = Add(body, inside)")));
    EXPECT_THAT(nodesOf(interfaceOf(analysis).outputs), Contains(analysis.main().index.find("y")));
}

TEST(Endpoints, LeaveOutTheCounterOfAWhileWhoseResultIsTaken)
{
    const Analysis analysis(parseSketch(R"(
        x     = Placeholder() {dtype: float32, shape: [2]}
        zero  = Const() {values: 0}
        loop  = StatelessWhile(zero, x) {cond: more, body: step}
        count = Identity(loop)
        last  = Identity(loop:1)
        y     = Neg(last)
        function more(i: int32, h: float32) -> (go: bool = less:z:0)
        less  = Less(i, i)
        function step(i: int32, h: float32) -> (i2: int32 = i, h2: float32 = h))"));
    EXPECT_THAT(nodesOf(interfaceOf(analysis).outputs), ElementsAre(analysis.main().index.find("y")));
}

TEST(Endpoints, LeaveOutTrainingSaversAndPlumbing)
{
    const Analysis analysis(parseSketch(R"(
        x      = Placeholder() {dtype: float32, shape: [2]}
        labels = Placeholder() {dtype: float32, shape: [2]}
        w      = VariableV2() {dtype: float32, shape: [2]}
        read   = Identity(w)
        logits = Mul(x, read)
        y      = Relu(logits)
        grad   = ReluGrad(labels, logits)
        rate   = Const() {dtype: float32}
        unused = Mul(grad, rate)
        step   = ApplyGradientDescent(w, rate, grad))"));
    const Endpoints& endpoints = interfaceOf(analysis);
    EXPECT_THAT(endpoints.inputs, ElementsAre(analysis.main().index.find("x")));
    EXPECT_THAT(endpoints.outputs, ElementsAre(analysis.main().index.findTensor("y")));
}

TEST(TrainingFlags, AreToldByWhatTheySwitchAndNotByTheirName)
{
    const auto flagsWhenNoiseIsOn = [](int branch) {
        return findTrainingFlags(Analysis(parseSketch(fmt::format(R"(
            a     = Placeholder() {{dtype: bool, shape: []}}
            x     = Placeholder() {{dtype: float32, shape: [2]}}
            split = Switch(x, a)
            size  = Shape(split:{0})
            noise = RandomUniform(size) {{dtype: float32}}
            keep  = Const(^size) {{dtype: float32, values: 0.5}}
            sum   = Add(keep, noise)
            mask  = Floor(sum)
            kept  = Mul(split:{0}, mask)
            grown = RealDiv(kept, keep)
            y     = Merge(grown, split:{1}))",
                                                                  branch, 1 - branch))));
    };
    EXPECT_THAT(flagsWhenNoiseIsOn(1), ElementsAre(std::pair(0, 0.0)));
    EXPECT_THAT(flagsWhenNoiseIsOn(0), ElementsAre(std::pair(0, 1.0)));
    EXPECT_THAT(findTrainingFlags(Analysis(parseSketch(R"(
        is_training = Placeholder() {dtype: bool, shape: []}
        x           = Placeholder() {dtype: float32, shape: [2]}
        split       = Switch(x, is_training)
        flipped     = Neg(split:1)
        y           = Merge(flipped, split))"))),
                IsEmpty());
}

} // namespace
} // namespace gm
