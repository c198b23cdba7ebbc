#include "app/cli/command_fixture.h"

namespace gm {
namespace {

const std::string kMatrix = "x = Placeholder() {dtype: float32, shape: [1,3]}\n";
const std::string kImage = R"(x = Placeholder() {dtype: float32, shape: [1,4,6,3]}
    image = MaxPool(x) {ksize: [1,1,1,1], strides: [1,1,1,1], padding: VALID, data_format: NHWC}
)";

class Consumers : public CommandLine {
protected:
    Answer ask(const std::string& command, const std::string& target, const std::string& sketch,
               std::vector<std::string> options = {})
    {
        options.insert(options.begin(), {command, scratch.write("in.pb", sketchToBytes(sketch)), "--target", target});
        return run(std::move(options));
    }

    /// The check of the first finding, once it is shown that `repair` clears it.
    std::string repairedFault(const std::string& target, const std::string& sketch)
    {
        const Answer checked = ask("check", target, sketch, {"--json"});
        EXPECT_EQ(checked.status, 1) << sketch;
        const Answer repaired = ask("repair", target, sketch, {"-o", output});
        EXPECT_EQ(repaired.status, 0) << repaired.out;
        return checked.json()["findings"].empty() ? "" : checked.json()["findings"][0]["check"];
    }
};

TEST_F(Consumers, WhatTheyComputeWronglyIsAnErrorWithARepair)
{
    EXPECT_EQ(repairedFault("opencv", kMatrix + "one = Const() {dtype: float32, values: 1} \n y = Sub(one, x)"),
              "reversed-subtraction");
    EXPECT_EQ(repairedFault("opencv", kImage + "y = Softmax(image)"), "softmax-axis");
    EXPECT_EQ(repairedFault("openvino", kImage + "y = LogSoftmax(image)"), "openvino-log-softmax-axis");
}

TEST_F(Consumers, OpenCvGetsItsWeightsFolded)
{
    const std::string model = kMatrix + R"(w = Const() {dtype: float32, values: [1, 4, 16]}
        root = Rsqrt(w)
        y = Mul(x, root))";
    EXPECT_EQ(ask("check", "tflite", model).status, 0);
    EXPECT_EQ(repairedFault("opencv", model), "unsupported-op");
    EXPECT_THAT(describeModel(openOrThrow(output)), HasSubstr("0.5, 0.25"));
}

TEST_F(Consumers, AnOpenBatchBecomesOneOnlyWhereOpenCvNeedsIt)
{
    const std::string input = "x = Placeholder() {dtype: float32, shape: [-1,3]}\n";
    const std::string sized = input + R"(sizes = Shape(x)
        factors = Cast(sizes) {DstT: float32}
        first = Const() {dtype: int32, values: 0}
        count = Prod(factors, first)
        y = Mul(x, count))";
    const Answer fixed = ask("repair", "opencv", sized, {"-o", output});
    EXPECT_EQ(fixed.status, 0);
    EXPECT_THAT(fixed.out, HasSubstr("loads in OpenCV 4.13 with a batch of 1"));
    EXPECT_EQ(ask("repair", "opencv", sized, {"--dry-run", "--input-shape", "x=-1,3"}).status, 1);
    EXPECT_THAT(ask("repair", "opencv", input + "y = Neg(x)", {"--dry-run"}).out, Not(HasSubstr("batch of 1")));
}

TEST_F(Consumers, OpenCvGetsNoSumOfIntegersThatMayCancel)
{
    const std::string model = R"(x = Placeholder() {dtype: int32, shape: [1,4]}
        axis = Const() {dtype: int32, values: 1}
        total = Sum(x, axis) {keep_dims: true}
        y = Cast(total) {DstT: float32})";
    const Answer plain = ask("repair", "opencv", model, {"--dry-run"});
    EXPECT_EQ(plain.status, 1);
    EXPECT_THAT(plain.out, testing::AllOf(HasSubstr("--dry-run --pass compute-in-floats:largest=255"),
                                          HasSubstr("largest=255 is an example")));
    EXPECT_EQ(ask("repair", "opencv", model, {"--dry-run", "--pass", "compute-in-floats:largest=1"}).status, 0);
}

TEST_F(Consumers, OpenCvGetsANameForEachOutputOnRequest)
{
    const std::string model = kMatrix + "a = Tanh(x) \n b = Exp(x) \n both = IdentityN(a, b) {T: [float32, float32]}";
    const Answer plain = ask("repair", "opencv", model, {"--dry-run"});
    EXPECT_EQ(plain.status, 1);
    EXPECT_THAT(plain.out, HasSubstr("--dry-run --pass separate-outputs"));
    EXPECT_EQ(ask("repair", "opencv", model, {"--pass", "separate-outputs", "-o", output}).status, 0);
    EXPECT_THAT(run({"inspect", output}).out, testing::AllOf(HasSubstr("both_output_0"), HasSubstr("both_output_1")));
}

TEST_F(Consumers, TheRepairsForOpenCvEndOnAFillOfOpenSizes)
{
    const std::string model = R"(sizes = Placeholder() {dtype: int32, shape: [2]}
        value = Placeholder() {dtype: float32, shape: []}
        y = Fill(sizes, value) {T: float32})";
    EXPECT_EQ(ask("repair", "opencv", model, {"--dry-run"}).status, 1);
}

TEST_F(Consumers, AnUntriedDtypeIsNeitherAnErrorNorSaidToLoad)
{
    const std::string model = "x = Placeholder() {dtype: variant, shape: [2, 3]} \n y = ZerosLike(x)";
    const Answer answer = ask("check", "tflite", model, {"--json"});
    EXPECT_EQ(answer.status, 1);
    EXPECT_EQ(answer.json()["verdict"], "unknown");
    EXPECT_EQ(answer.json()["findings"][0]["severity"], "warning");
    EXPECT_EQ(answer.json()["findings"][0]["uncertain"], true);
    EXPECT_THAT(ask("check", "tflite", model).out, HasSubstr("it is not known whether it loads in TensorFlow Lite"));

    EXPECT_EQ(ask("repair", "tflite", model, {"-o", output}).status, 1);
    EXPECT_FALSE(std::filesystem::exists(output));
    EXPECT_EQ(ask("check", "tflite", kMatrix + "y = Digamma(x)", {"--json"}).json()["verdict"], "fails");
}

TEST_F(Consumers, OpenVinoTakesFloat64WhereItsDigitsDoNotMatterOrOnRequest)
{
    const std::string input = "x = Placeholder() {dtype: float64, shape: [2, 3]} \n";
    EXPECT_EQ(ask("check", "openvino", input + "c = Cast(x) {DstT: float32} \n y = Tanh(c)").status, 0);
    const std::string model = input + "y = Tanh(x)";
    EXPECT_THAT(ask("check", "openvino", model).out,
                testing::AllOf(HasSubstr("fails in OpenVINO"), HasSubstr("--pass narrow-floats\n")));
    EXPECT_EQ(ask("repair", "openvino", model, {"-o", output}).status, 1);
    EXPECT_EQ(ask("repair", "openvino", model, {"-o", output, "--pass", "narrow-floats"}).status, 0);
}

TEST_F(Consumers, AnOpOfWhichOnlyTheShapeIsReadNeedsNoKernel)
{
    EXPECT_EQ(repairedFault("tflite", "x = Placeholder() {dtype: float64, shape: [2]} \n t = Tanh(x) \n y = Shape(t)"),
              "unsupported-op");
}

TEST_F(Consumers, AnOutputThatFoldsToAConstantIsNotPromisedToOpenCv)
{
    for (const std::string op : {"Shape", "Size", "ZerosLike"}) {
        const std::string model = fmt::format("{}a = {}(x) \n y = Identity(a)", kMatrix, op);
        const Answer answer = ask("repair", "opencv", model, {"-o", output});
        EXPECT_EQ(answer.status, 1) << op;
        EXPECT_THAT(answer.out, HasSubstr("no layer for an output that is a constant")) << op;
    }
}

TEST_F(Consumers, OnlyADropoutThatKeepsEveryElementIsOfferedForRemoval)
{
    const auto keeping = [](const std::string& share) {
        return kMatrix + "keep = Const() {dtype: float32, values: " + share + R"(}
            sizes = Const() {dtype: int32, shape: [2], values: [1,3]}
            noise = RandomUniform(sizes) {dtype: float32}
            moved = Add(keep, noise)
            mask = Floor(moved)
            y = Mul(x, mask))";
    };
    EXPECT_THAT(ask("check", "opencv", keeping("0.5")).out, Not(HasSubstr("remove-dropout")));
    EXPECT_THAT(ask("check", "opencv", keeping("1")).out, HasSubstr("remove-dropout"));
    EXPECT_EQ(repairedFault("opencv", keeping("1")), "unsupported-op");
}

TEST_F(Consumers, ADeclinedRepairDoesNotBlameTheFormatOfItsSource)
{
    const std::string folder = scratch / "saved";
    ASSERT_EQ(ask("repair", "tf-2.18", kMatrix + "y = Ndtri(x)", {"-o", folder, "--format", "saved-model"}).status, 0);
    const Answer answer = run({"repair", folder, "--target", "opencv", "-o", output});
    EXPECT_EQ(answer.status, 1);
    EXPECT_THAT(answer.out, testing::AllOf(HasSubstr("does not support Ndtri"), Not(HasSubstr("reads no SavedModel"))));
}

TEST_F(Consumers, TheFormatThatCountsIsThatOfTheOutput)
{
    const std::string folder = scratch / "saved";
    ASSERT_EQ(ask("repair", "tf-2.18", kMatrix + "y = Tanh(x)", {"-o", folder, "--format", "saved-model"}).status, 0);
    EXPECT_THAT(run({"check", folder, "--target", "opencv"}).out, HasSubstr("OpenCV 4.13 reads no SavedModel"));
    EXPECT_EQ(run({"repair", folder, "--target", "opencv", "-o", scratch / "other"}).status, 1);
    EXPECT_FALSE(std::filesystem::exists(scratch / "other"));
    EXPECT_EQ(run({"repair", folder, "--target", "opencv", "-o", output}).status, 0);
}

TEST_F(Consumers, TheReportHasTheCodeThatLoadsTheResultWithNamesAsText)
{
    const std::string report = scratch / "report.html";
    ASSERT_EQ(
        ask("repair", "tflite", kMatrix + "y = Tanh(x)", {"-o", scratch / "@inputs@\\.pb", "--report", report}).status,
        0);
    EXPECT_THAT(contentOf(report), testing::ContainsRegex(R"(from_frozen_graph\([^@]+@inputs@\\\\\.pb)"));
}

TEST_F(Consumers, ExplainKnowsTheirErrorTexts)
{
    const std::string model = scratch.write("in.pb", sketchToBytes(kMatrix + "y = Digamma(x)"));
    for (const auto& [target, text] :
         {std::pair("tflite", "error: 'tf.Digamma' op is neither a custom op nor a flex op"),
          std::pair("opencv", R"(Can't create layer "y" of type "Digamma")"),
          std::pair("openvino", "No conversion rule found for operations: Digamma")}) {
        const nlohmann::json answer = run({"explain", model, text, "--target", target, "--json"}).json();
        EXPECT_EQ(answer["target"], target);
        EXPECT_EQ(answer["findings"][0]["check"], "unsupported-op") << target;
    }
}

} // namespace
} // namespace gm
