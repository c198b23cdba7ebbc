// Nodes with many inputs are edited in place, and must behave as all others do.

#include "support/helpers.h"

#include "base/stop.h"
#include "base/text.h"
#include "edits/rewriter.h"

namespace gm {
namespace {

constexpr int kWidth = 40;

/// "PREFIX0, PREFIX1, ..."
std::string listed(std::string_view prefix)
{
    std::vector<std::string> names(kWidth);
    for (int nth = 0; nth < kWidth; ++nth)
        names[nth] = fmt::format("{}{}", prefix, nth);
    return join(names);
}

/// An input, and the line once for each number.
std::string forEachNumber(fmt::format_string<int&> line)
{
    std::string sketch = "x = Placeholder() {dtype: float32, shape: [2]}\n";
    for (int nth = 0; nth < kWidth; ++nth)
        sketch += fmt::format(line, nth) + "\n";
    return sketch;
}

const std::string kNegations = forEachNumber("n{0} = Neg(x)");
const std::string kWideSum = kNegations + "y = AddN(" + listed("n") + ")\n";

TEST(WideNodes, TakeTheSourcesOfRemovedNodesInTheirSlots)
{
    const Snapshot model =
        parseSketch(forEachNumber("n{0} = Neg(x) \n i{0} = Identity(n{0})") + "y = AddN(" + listed("i") + ")");
    const std::string before = describeModel(model);
    EXPECT_THAT(applyPass("remove-identity", model).snapshot, equalsSketch(kWideSum));
    EXPECT_EQ(describeModel(model), before);
}

TEST(WideNodes, TellTheirUsesAfterEachEditAndAfterItIsTakenBack)
{
    const Snapshot model = parseSketch(kWideSum);
    const Outcome outcome = applyScript(R"(function run(graph)
        local y, n3 = graph:node("y"), graph:node("n3")
        local function tell()
          for _, use in ipairs(n3:uses()) do print(use.input or "control") end
          print("-")
        end
        attempt(function()
          y:set_input(7, n3)
          y:add_control(n3)
          y:add_control(graph:node("x"))
          tell()
          graph:refresh()
          y:set_input(3, graph:node("x"))
          y:remove_control(n3)
          tell()
          decline("enough")
        end)
        tell()
      end)",
                                        model);
    EXPECT_EQ(outcome.printed, "3\n7\ncontrol\n-\n7\n-\n3\n-\n");
    EXPECT_EQ(bytesOf(outcome.snapshot), bytesOf(model));
}

TEST(WideNodes, FollowARename)
{
    const Snapshot renamed = applyPass("rename:from=n17,to=m", parseSketch(kWideSum)).snapshot;
    EXPECT_EQ(renamed.main().nodes[kWidth + 1].inputs[17].node, "m");
    EXPECT_THAT(findingsOf(diagnoseFor(renamed)), IsEmpty());
}

TEST(WideNodes, StillWaitForAnEffectInAnExactPass)
{
    const Snapshot model =
        parseSketch(kNegations + "said = Print(x) {U: []} \n y = Neg(x, ^said, " + listed("^n") + ")");
    const Outcome outcome = applyScript(R"(pass = { exactness = "exact" }
        function run(graph)
          for _, name in ipairs({ "n0", "said", "n39" }) do
            attempt(function() graph:node("y"):remove_control(graph:node(name)) end)
          end
        end)",
                                        model);
    EXPECT_EQ(outcome.declined, "y would no longer wait for said (Print)");
    const std::vector<Input>& inputs = outcome.snapshot.main().nodes[kWidth + 2].inputs;
    EXPECT_EQ(inputs.size(), kWidth);
    EXPECT_THAT(inputs, Contains(Input{"said", kControlPort}));
    EXPECT_THAT(inputs, Not(Contains(Input{"n39", kControlPort})));
}

TEST(WideNodes, ThatCallAFunctionTakeFrozenValues)
{
    std::string arguments;
    std::string types;
    for (int nth = 0; nth < kWidth; ++nth) {
        arguments += fmt::format("{}a{}: resource", nth > 0 ? ", " : "", nth);
        types += nth > 0 ? ", resource" : "resource";
    }
    const Snapshot model =
        parseSketch(forEachNumber("w{0} = Const() {{dtype: float32, values: {0}}}") + "y = StatefulPartitionedCall(" +
                        listed("w") + ") {f: f, Tin: [" + types + "], Tout: [float32]}\nfunction f(" + arguments +
                        ") -> (r: float32 = read:value:0)\nread = ReadVariableOp(a5) {dtype: float32}",
                    1994);
    const std::string before = describeModel(model);
    const Outcome outcome = repairAll(model);
    EXPECT_THAT(outcome.findings, IsEmpty());
    EXPECT_THAT(outcome.snapshot.main().nodes[kWidth + 1].attrs["Tin"].items(),
                testing::Each(Attr::ofType(DType::Float32)));
    EXPECT_EQ(describeModel(model), before);
}

TEST(WideNodes, CarryANewBatchSizeToTheConstantsThatTheyJoin)
{
    const Snapshot model = parseSketch(kNegations + "zeros = Const() {dtype: float32, shape: [2]} \n y = AddN(" +
                                       listed("n") + ", zeros)");
    const Diagnosis resized = diagnoseFor(applyPass("set-input-shape:name=x,shape=5", model).snapshot);
    EXPECT_THAT(findingsOf(resized), IsEmpty());
    EXPECT_EQ(resized.analysis->main().facts(resized.analysis->main().index.findTensor("zeros")).shape, Shape::of({5}));
}

TEST(Stop, EndsAPrimitiveAndAnAnalysisFromInside)
{
    const Diagnosis model = diagnoseFor(parseSketch(kWideSum));
    const std::atomic<bool> stop = true;
    const StopScope scope(&stop);
    EXPECT_THROW(Analysis(model.snapshot()), Stopped);
    // The script's own watch has no flag here, so only the edit can notice.
    const Result<> renamed = Pipeline(model).perform({Step::Kind::Pass, "rename", {{"from", "x"}, {"to", "z"}}});
    ASSERT_FALSE(renamed);
    EXPECT_THAT(renamed.error().message, HasSubstr("was stopped"));
}

TEST(Stop, EndsTheCommitAndTheFreeingOfEdits)
{
    const Diagnosis model = diagnoseFor(parseSketch(kWideSum));
    Rewriter rewriter(model.analysis);
    rewriter.main().add("extra", "NoOp", {});
    const std::atomic<bool> stop = true;
    const StopScope scope(&stop);
    EXPECT_THROW(rewriter.commit(), Stopped);
    EXPECT_THROW(rewriter.dismantle(), Stopped);
}

TEST(Stop, ThatNeverComesLeavesTheResultAsItIs)
{
    const Diagnosis model = diagnoseFor(parseSketch(kWideSum));
    const std::atomic<bool> stop = false;
    Pipeline pipeline(model, {.stop = &stop});
    ASSERT_TRUE(pipeline.perform({Step::Kind::Pass, "rename", {{"from", "x"}, {"to", "z"}}}));
    EXPECT_EQ(describeModel(pipeline.diagnosis().snapshot()),
              describeModel(applyPass("rename:from=x,to=z", model.snapshot()).snapshot));
}

} // namespace
} // namespace gm
