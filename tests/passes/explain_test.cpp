#include "support/helpers.h"

#include "explain/explain.h"

namespace gm {
namespace {

Explanation explain(const Snapshot& snapshot, std::string_view text)
{
    const Diagnosis model = diagnose(snapshot);
    return explainError(model.analysis, model.library, text);
}

/// "node named: check at node | advice"
std::string explained(const Snapshot& snapshot, std::string_view text)
{
    const Explanation explanation = explain(snapshot, text);
    const auto nameOf = [&](GraphId graph, NodeId node) {
        return node == kNoNode ? "-" : snapshot.graphs[graph]->nodes[node].name;
    };
    std::string line = nameOf(explanation.graph, explanation.node) + ":";
    for (const Finding& cause : explanation.causes)
        line += fmt::format(" {} at {}", cause.check, nameOf(cause.graph, cause.node));
    return explanation.advice.empty() ? line : line + " | " + explanation.advice;
}

TEST(Explain, FindsTheNodeInAPythonTraceback)
{
    EXPECT_EQ(explained(openOrThrow(samplePath()), R"(Traceback (most recent call last):
  File "/home/me/input", line 418, in import_graph_def
    graph._c_graph, serialized, options)  # pylint: disable=protected-access
ValueError: Input 0 of node import/lstm/while/ReadVariableOp_4/Enter was passed float from
import/lstm/bias:0 incompatible with expected resource.)"),
              "lstm/while/ReadVariableOp_4/Enter: input-dtype at lstm/while/ReadVariableOp_4/Enter");
}

TEST(Explain, FindsTheSliceBehindAConverterCrashThatNamesNoNode)
{
    const Snapshot model = parseSketch(R"(
        x   = Placeholder() {dtype: float32, shape: [3]}
        one = Const() {values: [1]}
        y   = StridedSlice(x, one, one, one) {new_axis_mask: 1})");
    EXPECT_EQ(explained(model, "AttributeError: 'NoneType' object has no attribute 'step'"), "-: converter-slice at y");
}

TEST(Explain, TakesMessagesOfOtherBindingsAndScopes)
{
    const Snapshot model =
        parseSketch("add = NoOp() {_class: [\"loc:@gone\"]} \n other = NoOp() {_class: [\"loc:@lost\"]}");
    for (const char* text :
         {"Microsoft.ML.Transforms.TensorFlow.TFException: 'Node 'prefix/import_1/add' expects to be colocated with "
          "unknown node 'gone''\r\n   at Microsoft.ML.TFGraph.Import()",
          "Exception in thread \"main\" java.lang.IllegalArgumentException: Node 'add' expects to be colocated with "
          "unknown node 'gone'\n\tat org.tensorflow.Graph.importGraphDef(Native Method)"})
        EXPECT_EQ(explained(model, text), "add: colocation at add");
}

TEST(Explain, LeadsFromModelOptimizersBareMaskErrorToTheOpenInput)
{
    const Snapshot model = parseSketch(R"(
        x     = Placeholder() {dtype: float32, shape: [?,1,21]}
        other = Placeholder() {dtype: float32, shape: [?]}
        c     = Const() {values: [1]}
        lstm/strided_slice = StridedSlice(x, c, c, c)
        z     = Neg(other))");
    EXPECT_EQ(
        explained(
            model,
            "[ ERROR ]  Cannot infer shapes or values for node \"lstm/strided_slice\".\n[ ERROR ]  'shrink_axis_mask'"),
        "lstm/strided_slice: input-shape at x | Inputs: x has rank 3, [?,1,21]; other has rank 1, [?]. Give "
        "--input-shape other=1 --input-shape x=1,1,21.");
    EXPECT_THAT(explained(model, "KeyError: 'shrink_axis_mask'"), HasSubstr("input-shape at x"));
}

TEST(Explain, NoticesThatTheMessageComesFromAnOlderRuntime)
{
    const Snapshot model =
        parseSketch("x = Placeholder() {dtype: float32} \n y = Cast(x) {DstT: int32, Truncate: false}");
    const std::string text = "NodeDef mentions attr 'Truncate' not in Op<name=Cast; signature=x:SrcT -> y:DstT>; "
                             "NodeDef: {{node y}} = Cast[]";
    EXPECT_THAT(explained(model, text),
                testing::AllOf(testing::StartsWith("y: unknown-attribute at y |"), HasSubstr("targets --add")));
    EXPECT_EQ(explain(model, text).target, "tf-1.10");
}

TEST(Explain, LeadsFromMessagesThatNameNoNodeToTheRightTarget)
{
    EXPECT_THAT(
        explained(openOrThrow(writeModelForMyriad(Scratch())), "RuntimeError: AssertionFailed: !ieDims.empty()"),
        HasSubstr("myriad-limits at half"));
    const Snapshot loop =
        parseSketch(loopSketch("x = Placeholder() {dtype: float32, shape: [2]}", "next = Add(body, h_switch:1)"));
    EXPECT_THAT(explained(loop, "[ ERROR ]  Graph contains a cycle. Can not proceed."),
                HasSubstr("converter-loop at h_switch"));
}

TEST(Explain, SaysWhatToAskOfTheAuthorWhereNoEditHelps)
{
    EXPECT_THAT(
        explained(parseSketch("x = Placeholder() {dtype: float32} \n y = PyFunc(x) {token: pyfunc_0, Tout: [float32]}"),
                  "ValueError: callback pyfunc_0 is not found"),
        testing::AllOf(HasSubstr("python-callback at y"), HasSubstr("Ask the author")));
}

TEST(Explain, ShowsNoFaultOfAnotherKindOrTargetAtTheNamedNode)
{
    const Snapshot model = parseSketch("x = Placeholder() {dtype: float32, shape: [2]} \n y = Lgamma(x)");
    for (const char* text : {"Table not initialized. [[node y]]", "Op type not registered 'Other' [[node y]]"}) {
        EXPECT_THAT(explained(model, text), testing::StartsWith("y: | No cause was found"));
        EXPECT_EQ(explain(model, text).target, "tf-2.18");
    }
    EXPECT_THAT(explained(model, "Something went wrong at node y"), testing::StartsWith("y: | The message names y"));
    EXPECT_THAT(explained(model, "2 nodes in a cycle"), HasSubstr("It usually means this: "));
}

TEST(Explain, TakesAKeyErrorForAnOpThatThePythonImporterLacks)
{
    const Snapshot model = parseSketch("x = Placeholder() {dtype: float32} \n y = AddV2(x, x) \n z = Mine(x)");
    EXPECT_THAT(explained(model, "KeyError: 'Mine'"), testing::StartsWith("-: unknown-op at z |"));
    EXPECT_THAT(explained(model, "KeyError: 'weights'"), testing::StartsWith("-: |"));
}

TEST(Explain, DoesNotInventACause)
{
    EXPECT_THAT(explained(openOrThrow(samplePath()), "Segmentation fault on input"),
                testing::StartsWith("-: | The message names no node"));
}

} // namespace
} // namespace gm
