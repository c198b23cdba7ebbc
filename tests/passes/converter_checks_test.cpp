// tests/runtime holds the same verdicts against the real consumers.

#include "support/helpers.h"

namespace gm {
namespace {

const std::string kImage = "x = Placeholder() {dtype: float32, shape: [1,4,4,6]}\n";

void expectFoundAndRepaired(const std::string& sketch, const std::string& finding, const char* target = "mo-2020.1")
{
    EXPECT_THAT(findingsOf(sketch, target), ElementsAre(finding));
    EXPECT_THAT(repairAll(parseSketch(sketch), target).findings, IsEmpty());
}

TEST(ConverterLayout, FindsAProductOfImagesButNoneOfRankThree)
{
    expectFoundAndRepaired(kImage + "y = BatchMatMul(x, x) {adj_x: false, adj_y: true}", "error converter-layout at y");
    EXPECT_THAT(findingsOf("x = Placeholder() {dtype: float32, shape: [1,4,4]} \n"
                           "y = BatchMatMul(x, x) {adj_x: false, adj_y: false}",
                           "mo-2020.1"),
                IsEmpty());
}

TEST(ConverterImage, FindsHalfPixelCentersAndNamesThem)
{
    const std::string resize = kImage + "size = Const() {shape: [2], values: [8,8]} \n"
                                        "y = ResizeBilinear(x, size) {align_corners: false, half_pixel_centers: ";
    expectFoundAndRepaired(resize + "true}", "error converter-image at y");
    EXPECT_EQ(diagnoseFor(parseSketch(resize + "true}"), "mo-2020.1").findings.front().message,
              "Model Optimizer ignores half_pixel_centers of y");
    EXPECT_THAT(findingsOf(resize + "false}", "mo-2020.1"), IsEmpty());
}

TEST(ConverterFusion, FindsAMaximumThatIsNoLeakyRelu)
{
    const auto maximumWith = [](const std::string& factor) {
        return kImage + "c = Const() {dtype: float32, values: " + factor + "} \n m = Mul(x, c) \n y = Maximum(x, m)";
    };
    expectFoundAndRepaired(maximumWith("2"), "error converter-fusion at y");
    EXPECT_THAT(findingsOf(maximumWith("0.2"), "mo-2020.1"), IsEmpty());
}

const std::string kWeights = "w = Const() {dtype: float32, shape: [2,3], values: 1} \n";
const std::string kRows = "x = Placeholder() {dtype: float32, shape: [2,3]} \n";

std::string verdictOn(const std::string& sketch, const char* target)
{
    const Diagnosis diagnosis = diagnoseFor(parseSketch(sketch), target);
    const Finding* obstacle = firstObstacle(diagnosis.findings);
    return obstacle == nullptr ? "loads" : (obstacle->isUncertain ? "unknown: " : "fails: ") + obstacle->check;
}

TEST(NoOutput, KeepsAStoreOfWeightsFromBeingSaidToLoadInAConsumer)
{
    const std::string store = kWeights + "b = Const() {dtype: float32, shape: [3], values: 1}";
    EXPECT_EQ(verdictOn(store, "opencv"), "fails: no-output");
    EXPECT_EQ(verdictOn(store, "mo-2020.1"), "fails: converter-output");
    EXPECT_EQ(verdictOn(store, "openvino"), "unknown: no-output");
    EXPECT_EQ(verdictOn(store, "tflite"), "unknown: no-output");
    EXPECT_EQ(verdictOn(store, "tf-2.18"), "loads");
}

TEST(ConverterOutput, FindsOutputsThatNoPlaceholderLeadsTo)
{
    EXPECT_EQ(verdictOn(kWeights + "y = Relu(w)", "mo-2020.1"), "fails: converter-output");
    EXPECT_EQ(verdictOn(kRows, "mo-2020.1"), "fails: converter-output");
    EXPECT_EQ(verdictOn(kRows + kWeights + "y = Relu(w)", "mo-2020.1"), "unknown: converter-output");
    EXPECT_EQ(verdictOn(kWeights + "d = PlaceholderWithDefault(w) {shape: [2,3]} \n y = Relu(d)", "mo-2020.1"),
              "unknown: converter-output");
    EXPECT_EQ(verdictOn(kRows + kWeights + "y = Add(x, w)", "mo-2020.1"), "loads");
    EXPECT_THAT(findingsOf(kRows + kWeights + "y = Relu(x) \n z = Identity(w)", "mo-2020.1"),
                ElementsAre("warning converter-output at z"));
}

TEST(ForwardedOutput, GetsALayerOfItsOwn)
{
    const std::string network = kRows + "y = Tanh(x) \n";
    expectFoundAndRepaired(network + "z = Identity(x)", "warning opencv-input-as-output at z", "opencv");
    expectFoundAndRepaired(network + "s = StopGradient(x) \n z = Identity(s)", "warning openvino-forwarded-output at z",
                           "openvino");
    expectFoundAndRepaired(network + kWeights + "z = Identity(w)", "warning openvino-forwarded-output at z",
                           "openvino");
    expectFoundAndRepaired(network + "z = Const() {values: 7}", "warning openvino-constant-output at z", "openvino");
    EXPECT_THAT(findingsOf(network + "z = Identity(y)", "openvino"), IsEmpty());
}

TEST(EmptySplit, FindsARemainderOfNothingForTensorFlow110)
{
    const auto splitInto = [](const std::string& sizes) {
        return kImage + "sizes = Const() {shape: [2], values: " + sizes +
               "} \n axis = Const() {values: 3} \n y = SplitV(x, sizes, axis) {num_split: 2}";
    };
    expectFoundAndRepaired(splitInto("[6,-1]"), "error empty-split at y", "tf-1.10");
    EXPECT_THAT(findingsOf(splitInto("[5,-1]"), "tf-1.10"), IsEmpty());
    EXPECT_THAT(findingsOf(splitInto("[6,-1]"), "tf-1.14"), IsEmpty());
}

TEST(GroupedConvolution, IsAsSevereAsTheTargetSays)
{
    const std::string grouped = kImage + R"(
        kernel = Const() {dtype: float32, shape: [1,1,3,4], values: 1}
        y = Conv2D(x, kernel) {strides: [1,1,1,1], padding: "SAME", data_format: "NHWC", dilations: [1,1,1,1]})";
    expectFoundAndRepaired(grouped, "warning grouped-convolution at y", "tf-1.14");
    EXPECT_THAT(findingsOf(grouped, "mo-2020.1"), Contains("error grouped-convolution at y"));
    EXPECT_THAT(findingsOf(grouped, "tf-2.18"), IsEmpty());
}

} // namespace
} // namespace gm
