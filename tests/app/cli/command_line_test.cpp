#include "app/cli/command_fixture.h"

namespace gm {
namespace {

TEST_F(CommandLine, CheckPrintsCausesAndExitsWith1)
{
    const Answer answer = run({"check", sample});
    EXPECT_EQ(answer.status, 1);
    EXPECT_THAT(answer.out,
                HasSubstr("error: lstm/kernel was frozen to float32, but the loop still reads it as a variable\n"));
    EXPECT_THAT(answer.out, HasSubstr("230 nodes, 3 errors: fails in TensorFlow 2.18\n"));
    EXPECT_EQ(answer.err, "");
}

TEST_F(CommandLine, CheckJsonHasTheKeysOfTheContract)
{
    const nlohmann::json finding = run({"check", sample, "--json"}).json()["findings"][0];
    EXPECT_EQ(finding["check"], "input-dtype");
    EXPECT_EQ(finding["severity"], "error");
    EXPECT_EQ(finding["node"], "lstm/while/ReadVariableOp/Enter");
    EXPECT_THAT(finding["message"].get<std::string>(), HasSubstr("expects resource"));
    EXPECT_THAT(finding["cause"].get<std::string>(), HasSubstr("lstm/kernel"));
    EXPECT_EQ(finding["repairs"], nlohmann::json::array({"retype-frozen-chain"}));
}

TEST_F(CommandLine, AFindingInAFunctionSaysWhich)
{
    const std::string model =
        scratch.write("f.pb", sketchToBytes("y = f() \n function f() -> (b: float32 = n:y:0) \n n = Neg(gone)"));
    EXPECT_EQ(run({"check", model, "--json"}).json()["findings"][0]["function"], "f");
}

TEST_F(CommandLine, RepairWritesAFileThatPassesCheckAndLeavesItsInput)
{
    const Answer answer = run({"repair", sample, "-o", output, "--input-shape", "input=1,5,24"});
    EXPECT_EQ(answer.status, 0);
    EXPECT_THAT(answer.out, HasSubstr("applied retype-frozen-chain (exact): 15 nodes changed"));
    EXPECT_EQ(run({"check", output, "--target", "tf-1.10"}).status, 0);
    EXPECT_EQ(run({"inspect", output, "--json"}).json()["inputs"]["input:0"]["shape"],
              nlohmann::json::array({1, 5, 24}));
    EXPECT_EQ(contentOf(sample), contentOf(samplePath()));
}

TEST_F(CommandLine, RepairWritesNothingWhileErrorsRemainUnlessForced)
{
    EXPECT_EQ(run({"repair", beyondRepair, "-o", output}).status, 1);
    EXPECT_EQ(run({"repair", sample, "-o", output, "--no-auto"}).status, 1);
    EXPECT_EQ(run({"repair", sample, "-o", output, "--input-shape", "input=5,24"}).status, 1);
    EXPECT_EQ(run({"repair", sample, "-o", output, "--pass", "fix-training-flag"}).status, 1);
    EXPECT_EQ(run({"repair", sample, "-o", output, "--dry-run"}).status, 0);
    EXPECT_FALSE(std::filesystem::exists(output));
    EXPECT_EQ(run({"repair", beyondRepair, "-o", output, "--force"}).status, 1);
    EXPECT_THAT(openOrThrow(output), equalsSketch("y = Neg(gone) \n z = NoOp()"));
}

TEST_F(CommandLine, PassesAndScriptsRunInTheOrderGiven)
{
    const std::string script = scratch.write("mine.lua", "function run(graph) graph:find('a').name = 'b' end");
    const Answer answer = run({"repair", sample, "--pass", "rename:from=input,to=a", "--script", script, "--pass",
                               "rename:from=b,to=c", "-o", output});
    EXPECT_EQ(answer.status, 0) << answer.err;
    EXPECT_TRUE(run({"inspect", output, "--json"}).json()["inputs"].contains("c:0"));
}

TEST_F(CommandLine, TheExtensionOrTheOptionChoosesTheFormat)
{
    EXPECT_EQ(run({"convert", sample, "-o", scratch / "a.pbtxt"}).status, 0);
    EXPECT_EQ(run({"inspect", scratch / "a.pbtxt", "--json"}).json()["format"], "text GraphDef");
    EXPECT_EQ(run({"repair", scratch / "a.pbtxt", "-o", scratch / "served", "--format", "saved-model"}).status, 0);
    EXPECT_EQ(run({"inspect", scratch / "served", "--json"})
                  .json()["signatures"]["serving_default"]["inputs"]["input"]["tensor"],
              "input:0");
}

TEST_F(CommandLine, InspectListsEveryTensorOfABrokenModel)
{
    const std::string model =
        scratch.write("m.pb", sketchToBytes("v = VariableV2() {dtype: float32, shape: [?,24]} \n y = Unique(gone)"));
    const Answer answer = run({"inspect", model, "--tensors", "--json"});
    EXPECT_EQ(answer.status, 0);
    EXPECT_EQ(answer.json()["tensors"], nlohmann::json::parse(R"({"v:0": {"dtype": "float32_ref", "shape": [null, 24]},
        "y:0": {"dtype": "float32", "shape": [null]}, "y:1": {"dtype": "int32", "shape": [null]}})"));
}

TEST_F(CommandLine, InspectListsTheTensorsOfFunctionsToo)
{
    const std::string model = scratch.write("m.pb", sketchToBytes(R"(
        x = Placeholder() {dtype: float32, shape: [2,3]}
        y = act(x)
        function act(in: float32) -> (out: float32 = t:y:0)
        t = Tanh(in))"));
    EXPECT_EQ(run({"inspect", model, "--tensors", "--json"}).json()["function_tensors"]["act"]["t:0"],
              nlohmann::json::parse(R"({"dtype": "float32", "shape": [2, 3]})"));
    EXPECT_THAT(run({"inspect", model, "--tensors"}).out, HasSubstr("Tensors in act"));
}

TEST_F(CommandLine, ExplainLeadsToTheCause)
{
    const Answer answer = run({"explain", sample,
                               "Input 0 of node import/lstm/while/ReadVariableOp/Enter was passed float from "
                               "import/lstm/kernel:0 incompatible with expected resource."});
    EXPECT_EQ(answer.status, 0);
    EXPECT_THAT(answer.out, testing::AllOf(HasSubstr("lstm/kernel was frozen"), Not(HasSubstr("lstm/bias"))));
}

TEST_F(CommandLine, WhatCannotWorkGetsOneLineAndStatus2)
{
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{"check", scratch / "missing.pb"}, "missing.pb"},
        {{"check", scratch.write("empty.pb", "")}, "is empty"},
        {{"check", scratch.write("cut.pb", contentOf(sample).substr(0, 5000))}, "cut off"},
        {{"check", scratch.write("page.pb", "<html>no</html>")}, "HTML"},
        {{"check", scratch / "."}, "folder"},
        {{"check", sample, "--target", "tf-3"}, "The targets are"},
        {{"check", sample, "--input-shape", "1,2"}, "NAME=1,5,24"},
        {{"check", sample, "--target", "myriad"}, "does not read"},
        {{"convert", sample, "-o", scratch / "out.xml"}, "Repair it for the target openvino"},
        {{"repair", sample, "-o", output, "--pass", "renumber-ids"}, "for IR only"},
        {{"repair", sample}, "-o OUT"},
        {{"repair", sample, "-o", sample}, "never changed"},
        {{"repair", sample, "-o", output, "--pass", "prun"}, "Did you mean prune?"},
        {{"repair", sample, "-o", output, "--script", scratch / "missing.lua"}, "missing.lua"},
        {{"convert", sample, "-o", output, "--format", "onnx"}, "The formats are"},
        {{"convert", sample, "-o", scratch / "nowhere/out.pb"}, "nowhere"},
    };
    for (const auto& [arguments, message] : cases) {
        const Answer answer = run(arguments);
        EXPECT_EQ(answer.status, 2) << message;
        EXPECT_THAT(answer.err, HasSubstr(message));
        EXPECT_EQ(std::ranges::count(answer.err, '\n'), 1) << answer.err;
    }
    for (const std::vector<std::string>& arguments :
         {std::vector<std::string>{}, {"frobnicate"}, {"check"}, {"check", sample, "--frob"}})
        EXPECT_EQ(run(arguments).status, 2);
}

TEST_F(CommandLine, TextFromAModelCannotSteerTheTerminalOrBreakTheJson)
{
    const std::string model = scratch.write("m.pb", sketchToBytes("a\x1b[2J\xff = NoOp() \n b = NoOp()"));
    EXPECT_THAT(run({"check", model}).out, testing::AllOf(HasSubstr("node-name"), Not(HasSubstr("\x1b"))));
    EXPECT_EQ(run({"check", model, "--json"}).json()["findings"][0]["node"], "a\x1b[2J\xef\xbf\xbd");
}

TEST_F(CommandLine, DiffListsWhatARepairChangedAndIgnoresTheFormat)
{
    run({"convert", sample, "-o", scratch / "same.pbtxt"});
    EXPECT_EQ(run({"diff", sample, scratch / "same.pbtxt"}).status, 0);
    run({"repair", writeModelForMyriad(scratch), "--target", "myriad", "-o", scratch / "out.xml"});
    const Answer answer = run({"diff", scratch / "model.xml", scratch / "out.xml", "--json"});
    EXPECT_EQ(answer.status, 1);
    std::vector<std::string> nodes;
    for (const nlohmann::json& difference : answer.json().flatten())
        nodes.push_back(difference.is_string() ? difference.get<std::string>() : "");
    EXPECT_THAT(nodes, testing::IsSupersetOf({"half", "scale", "steps (body)"}));
    EXPECT_EQ(answer.json()["differences"].size(), 2);
}

TEST_F(CommandLine, ListsTargetsAndPasses)
{
    EXPECT_THAT(run({"targets"}).out, HasSubstr("TensorFlow 2.18 (default)"));
    EXPECT_THAT(run({"passes"}).out, HasSubstr("retype-frozen-chain (exact; automatic)"));
    EXPECT_EQ(run({"passes", "prune"}).out, contentOf(sourcePath("resources/passes/cleanup/prune.lua")));
}

TEST_F(CommandLine, TheManualsListsAreCurrent)
{
    for (const std::string list : {"checks", "passes"})
        EXPECT_EQ(contentOf(sourcePath("docs/" + list + ".md")), run({list, "--markdown"}).out)
            << "graphmedic " << list << " --markdown writes it";
}

TEST_F(CommandLine, ChecksForAllTargets)
{
    const std::string model =
        scratch.write("m.pb", sketchToBytes("x = Placeholder() {dtype: float32, shape: [?,2]} \n y = Relu(x)"));
    const Answer text = run({"check", model, "--target", "all"});
    EXPECT_EQ(text.status, 1);
    EXPECT_THAT(text.out, testing::ContainsRegex("mo-2020.1 .* needs the shape of x"));
    EXPECT_THAT(run({"check", model, "--target", "all", "--json"}).json()["targets"],
                Contains(run({"check", model, "--target", "tflite", "--json"}).json()));
    EXPECT_EQ(run({"check", model, "--target", "all", "--input-shape", "x=1,2"}).status, 0);
}

} // namespace
} // namespace gm
