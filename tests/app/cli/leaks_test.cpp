#include "app/cli/command_fixture.h"

#include "deploy/isolate/trials.h"
#include "report/folders.h"

#include <filesystem>

namespace gm {
namespace {

class Leaks : public CommandLine {
protected:
    /// The host fails as long as the file holds each of the words.
    Answer anonymized(const std::string& model, const std::vector<std::string>& needed, const std::string& file) const
    {
        std::string test = "true";
        for (const std::string& word : needed)
            test += fmt::format(R"( && grep -aq '{}' "$1")", word);
        const std::string host = scratch.writeProgram("host", fmt::format("! ( {} )", test));
        return run({"reduce", model, "-o", file, "--command", host + " {}", "--anonymize"});
    }

    /// A custom op takes the constant, whose bytes spell a word.
    std::string modelWith(const std::string& dtype, int count, const std::string& more = "") const
    {
        return scratch.write("model.pbtxt", fmt::format(R"(
            node {{ name: "w" op: "Const" attr {{ key: "dtype" value {{ type: {0} }} }} attr {{ key: "value" value {{
                   tensor {{ dtype: {0} tensor_shape {{ dim {{ size: {1} }} }} tensor_content: "{2}" }} }} }} }}
            node {{ name: "y" op: "Odd" input: "w" {3} }})",
                                                        dtype, count, weights, more));
    }

    const std::string weights = [] {
        std::string bytes;
        for (char letter = 'A'; letter < 'A' + 20; ++letter)
            bytes += std::string("weights") + letter;
        return bytes;
    }();
    const std::string part = scratch / "part.pb";
};

TEST_F(Leaks, WeightsOfEveryDtypeAreReplaced)
{
    for (const auto& [dtype, size] : {std::pair("DT_QUINT8", 1),
                                      {"DT_INT8", 1},
                                      {"DT_HALF", 2},
                                      {"DT_BFLOAT16", 2},
                                      {"DT_QINT32", 4},
                                      {"DT_INT32", 4},
                                      {"DT_INT64", 8},
                                      {"DT_COMPLEX64", 8}}) {
        const Answer answer = anonymized(modelWith(dtype, 160 / size), {"Odd"}, part);
        EXPECT_THAT(answer.out, HasSubstr("The weights are noise.")) << dtype << answer.err;
        EXPECT_THAT(contentOf(part), Not(HasSubstr("weights"))) << dtype;
    }
}

TEST_F(Leaks, StringsAreReplacedAndWhatTheFaultNeedsIsNamed)
{
    const std::string model = modelWith("DT_UINT8", 160, R"(
        attr { key: "path" value { s: "/home/secret" } } attr { key: "pattern" value { s: "needed" } }
        attr { key: "labels" value { tensor { dtype: DT_STRING tensor_shape { dim { size: 2 } } string_val: ["secret", "too"] } } }
        experimental_debug_info { original_node_names: "secret" })");
    const Answer answer = anonymized(model, {"Odd", "needed", "weightsA"}, part);
    EXPECT_THAT(contentOf(part), Not(HasSubstr("secret")));
    EXPECT_THAT(answer.out,
                HasSubstr("These weights are the ORIGINAL ones, since no part with noise in their place failed: n0."));
    EXPECT_THAT(answer.out, HasSubstr("in their place failed: pattern of n1. The others were replaced."));
}

TEST_F(Leaks, WeightsInAFunctionAreReplaced)
{
    const std::string model = scratch.write("model.pb", sketchToBytes(R"(
        x = Placeholder() {dtype: float32, shape: [2]}
        y = PartitionedCall(x) {Tin: [float32], Tout: [float32], f: scale}
        function scale(in: float32) -> (out: float32 = scaled:z:0)
        w = Const() {dtype: float32, shape: [2], values: [1234, 5678]}
        scaled = Mul(in, w:output:0))"));
    EXPECT_THAT(anonymized(model, {"PartitionedCall"}, part).out, HasSubstr("The weights are noise."));
    EXPECT_THAT(describeModel(openOrThrow(part)), testing::AllOf(HasSubstr("= Const("), Not(HasSubstr("1234"))));
}

TEST_F(Leaks, TheBlobsAndNotesOfAnOldIrAreReplaced)
{
    scratch.write("old.bin", weights);
    const std::string model = scratch.write("old.xml", R"(<net name="secret" version="7"><layers>
        <layer id="0" name="secret/x" type="Input" precision="FP32"><output><port id="0"><dim>1</dim><dim>4</dim></port></output></layer>
        <layer id="1" name="secret/y" type="FullyConnected" precision="FP32"><data out-size="10" origin="/home/secret"/>
          <input><port id="0"><dim>1</dim><dim>4</dim></port></input><output><port id="1"><dim>1</dim><dim>10</dim></port></output>
          <blobs><weights offset="0" size="160"/></blobs></layer></layers>
        <edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/></edges>
        <statistics><layer><name>secret/y</name></layer></statistics></net>)");
    const Answer answer = anonymized(model, {"FullyConnected"}, scratch / "part.xml");
    EXPECT_THAT(answer.out, HasSubstr("The weights are noise.")) << answer.err;
    EXPECT_THAT(contentOf(scratch / "part.xml"), Not(HasSubstr("secret")));
    EXPECT_THAT(contentOf(scratch / "part.bin"), testing::AllOf(testing::SizeIs(160), Not(HasSubstr("weights"))));
}

TEST_F(Leaks, AGraphWithACycleIsReduced)
{
    const std::string model = scratch.write("cycle.pb", sketchToBytes(R"(
        x = Placeholder() {dtype: float32, shape: [2]}
        a = Add(x, b) {T: float32}
        b = Tanh(a) {T: float32}
        y = Relu(a) {T: float32})"));
    EXPECT_EQ(anonymized(model, {"Tanh"}, part).status, 0);
    EXPECT_THAT(contentOf(part), Not(HasSubstr("Relu")));
}

TEST_F(Leaks, TheReportAndTheRecipeHaveNoFolders)
{
    const std::string folder = scratch / "customer acme";
    std::filesystem::create_directory(folder);
    const std::string model =
        scratch.write("customer acme/m.pb", sketchToBytes("x = Placeholder() {dtype: float32} \n y = Neg(x)"));
    const std::string script =
        scratch.write("customer acme/edit.lua", R"(function run(graph) graph:node("y").name = "z" end)");
    const std::string python =
        scratch.writeProgram("customer acme/python", R"(echo "File \"$0\", line 1" >&2; exit 1)");
    run({"repair", model, "--script", script, "-o", std::filesystem::relative(folder) / "out.pb", "--force", "--verify",
         "--python", python, "--report=" + folder + "/r.html", "--save-recipe", folder + "/r.json"});
    const std::string page = contentOf(folder + "/r.html");
    EXPECT_THAT(page,
                HasSubstr("repair m.pb --script edit.lua -o out.pb --force --verify --python python --report=r.html"));
    for (const std::string& text : {page, contentOf(folder + "/r.json")})
        EXPECT_THAT(text, testing::AllOf(Not(HasSubstr("acme")), Not(HasSubstr("/tmp/"))));
}

TEST(Failures, AWordThatWasAlsoTheNameOfANodeIsNoNewOne)
{
    const Failure whole{.marks = {"lacks"}, .names = {"Dequantize"}};
    EXPECT_TRUE((Failure{.marks = {"lacks", "Dequantize"}}.isLike(whole)));
    EXPECT_FALSE((Failure{.marks = {"lacks", "Relu"}}.isLike(whole)));
}

TEST(Folders, GoFromPathsAndNotFromTheNamesOfNodesAndDevices)
{
    EXPECT_EQ(withoutFolders("OpenCV(4.13) /io/opencv/src/net.cpp:279: error in '/tmp/gone/model'"),
              "OpenCV(4.13) net.cpp:279: error in 'model'");
    constexpr std::string_view kNoPaths = "dense/BiasAdd on /job:worker/device:GPU:0 takes /layer1/conv.0 and a / b";
    EXPECT_EQ(withoutFolders(kNoPaths), kNoPaths);
}

} // namespace
} // namespace gm
