#include "app/cli/command_fixture.h"

#include "analysis/interface.h"

namespace gm {
namespace {

using Json = nlohmann::json;

constexpr std::array kSources{std::pair("(x", "x = Placeholder() {dtype: float32, shape: [1,4]}\n"),
                              std::pair(" w", "w = Const() {dtype: float32, shape: [4,4]}\n"),
                              std::pair("(i,", "i = Placeholder() {dtype: float32, shape: [1,5,6,2]}\n"),
                              std::pair(" k)", "k = Const() {dtype: float32, shape: [3,3,2,2]}\n")};
constexpr std::string_view kConvolution = "{strides: [1,1,1,1], padding: SAME}";

class Splitting : public CommandLine {
protected:
    /// With those of the sources that the layers take.
    std::string modelOf(std::string_view layers) const
    {
        std::string sketch;
        for (const auto& [use, line] : kSources)
            sketch += contains(layers, use) ? line : "";
        return scratch.write("in.pb", sketchToBytes(sketch.append(layers)));
    }

    /// Zeta stands for any op that OpenCV lacks.
    Answer split(std::string_view layers, const std::vector<std::string>& more = {"--split"}) const
    {
        std::vector<std::string> words{"repair", modelOf(layers), "--target", "opencv", "-o", output, "--json"};
        append(words, more);
        return run(words);
    }

    /// "tensorflow: x -> a"
    static std::vector<std::string> partsOf(const Answer& answer)
    {
        EXPECT_EQ(answer.status, 0) << answer.out << answer.err;
        const Json json = answer.json();
        return mapped(json["parts"], [](const Json& part) {
            return fmt::format("{}: {} -> {}", part["runs_in"].get<std::string>(), join(part["inputs"], " "),
                               join(part["outputs"], " "));
        });
    }
};

TEST_F(Splitting, LeavesTheNetworkInTheTargetAndWritesTheRestBesideIt)
{
    const Answer answer = split("a = Zeta(x, x) \n b = MatMul(a, w) \n c = Relu(b) \n y = Zeta(c, c)");
    EXPECT_THAT(partsOf(answer), ElementsAre("tensorflow: x -> a", "opencv: a -> c", "tensorflow: c -> y"));
    EXPECT_EQ(answer.json()["parts"][1]["file"], output);
    EXPECT_THAT(openOrThrow(scratch / "out.part3.pb"),
                equalsSketch("c = Placeholder() {dtype: float32, shape: [1,4]} \n y = Zeta(c, c)"));
    EXPECT_THAT(findingsOf(diagnoseFor(openOrThrow(output), "opencv")), IsEmpty());
}

TEST_F(Splitting, CutsNothingOfAModelThatLoads)
{
    EXPECT_THAT(partsOf(split("y = MatMul(x, w)")), IsEmpty());
    EXPECT_THAT(scratch.names(), Not(Contains("out.part1.pb")));
}

TEST_F(Splitting, CutsWhereTheFewestTensorsCross)
{
    EXPECT_THAT(partsOf(split("b = MatMul(x, w) \n c = Relu(b) \n d = Tanh(c) \n e = Exp(c) \n y = Zeta(d, e)")),
                ElementsAre("opencv: x -> c", "tensorflow: c -> y"));
}

TEST_F(Splitting, GivesTheTargetSeveralPartsRatherThanAConvolutionToTheHost)
{
    EXPECT_THAT(
        partsOf(split(fmt::format("a = Conv2D(i, k) {0} \n b = Zeta(a, a) \n y = Conv2D(b, k) {0}", kConvolution))),
        ElementsAre("opencv: i -> a", "tensorflow: a -> b", "opencv: b -> y"));
}

TEST_F(Splitting, KeepsAnOutputThatItsOwnPartTakesToo)
{
    EXPECT_THAT(partsOf(split("a = MatMul(x, w) \n y = MatMul(a, w) \n z = Zeta(a, a)")),
                ElementsAre("opencv: x -> a y", "tensorflow: a -> z"));
    const Analysis written(openOrThrow(output));
    EXPECT_THAT(mapped(interfaceOf(written).outputs, [&](Port port) { return tensorName(written.main().index, port); }),
                UnorderedElementsAre("a", "y"));
}

TEST_F(Splitting, LeavesWithTheHostWhatWouldOnlyPassThroughTheTarget)
{
    EXPECT_THAT(partsOf(split("c = Zeta(x, x) \n a = Zeta(c, c) \n b = MatMul(a, w) \n d = Tanh(c) \n y = Zeta(b, d)")),
                ElementsAre("tensorflow: x -> a c", "opencv: a -> b", "tensorflow: c b -> y"));
}

TEST_F(Splitting, SetsAnOpenBatchToOneWhereThatLeavesMoreInTheTarget)
{
    const std::string layers = R"(open = Placeholder() {dtype: float32, shape: [-1,4]}
        a = MatMul(open, w)
        sizes = Shape(a)
        ones = Const() {dtype: float32, values: 1}
        filled = Fill(sizes, ones)
        b = Zeta(filled, filled)
        c = Mul(a, b)
        d = MatMul(c, w)
        y = Zeta(d, d))";
    EXPECT_THAT(partsOf(split(layers)), Contains("opencv: open b -> d").Times(1));
    EXPECT_THAT(split(layers).out, HasSubstr("fix-open-batch"));
    EXPECT_THAT(split(layers, {"--split", "--input-shape", "open=-1,4"}).out, Not(HasSubstr("fix-open-batch")));
}

TEST_F(Splitting, TakesTheRankAtACutFromTheLayerBehindIt)
{
    const std::string layers = "any = Placeholder() {dtype: float32} \n a = Zeta(any, any) \n y = MatMul(a, w)";
    EXPECT_THAT(partsOf(run({"repair", modelOf(layers), "--target", "tflite", "--split", "-o", output, "--json"})),
                ElementsAre("tensorflow: any -> a", "tflite: a -> y"));
}

const std::string kSelection = R"(rows = Placeholder() {dtype: float32, shape: [5,4]}
    mask = Placeholder() {dtype: bool, shape: [5]}
    chosen = Where(mask)
    a = GatherNd(rows, chosen)
)";

TEST_F(Splitting, HasTheHostPadWhatASelectionCanLeaveEmpty)
{
    EXPECT_THAT(partsOf(split(kSelection + "y = MatMul(a, w)")),
                ElementsAre("tensorflow: rows mask -> a/missing_rows a_padded", "opencv: a_padded -> y_padded",
                            "tensorflow: y_padded a/missing_rows -> y"));
}

TEST_F(Splitting, GivesTheHostASumThatWouldCountThePadding)
{
    EXPECT_THAT(
        partsOf(split(kSelection +
                      "b = MatMul(a, w) \n axis = Const() {values: [0]} \n y = Sum(b, axis) {keep_dims: true}")),
        Contains("opencv: a_padded -> b"));
}

TEST_F(Splitting, NamesALaterOutputSoThatAPlaceholderCanHaveThatName)
{
    EXPECT_THAT(partsOf(split("square = Const() {values: [2,2]} \n m = Reshape(x, square) \n q = Qr(m) {T: float32} \n"
                              "v = Const() {dtype: float32, shape: [2,3]} \n y = MatMul(q:1, v)")),
                ElementsAre("tensorflow: x -> q_1", "opencv: q_1 -> y"));
}

TEST_F(Splitting, DropsAControlEdgeThatWouldTieThePartsTogether)
{
    EXPECT_THAT(
        partsOf(split("a = Zeta(x, x) \n b = MatMul(a, w) \n c = Zeta(b, b) \n y = MatMul(b, w, ^c) \n z = Neg(c)")),
        ElementsAre("tensorflow: x -> a", "opencv: a -> b y", "tensorflow: b -> z"));
}

TEST_F(Splitting, MovesTheCutToTheLastTensorThatIsNamedOnAPath)
{
    const std::string layers = "a = MatMul(x, w) \n b = Relu(a) \n c = Tanh(b) \n d = Exp(c) \n y = Zeta(d, d)";
    EXPECT_THAT(partsOf(split(layers, {"--cut", "b"})), ElementsAre("opencv: x -> b", "tensorflow: b -> y"));
    EXPECT_THAT(partsOf(split(layers, {"--cut", "b", "--cut", "c"})),
                ElementsAre("opencv: x -> c", "tensorflow: c -> y"));
    EXPECT_THAT(split(layers, {"--cut", "w"}).err, HasSubstr("the cut cannot go through w"));
    EXPECT_THAT(split(layers, {"--cut", "gone"}).err, HasSubstr("no tensor gone"));
}

TEST_F(Splitting, IsProposedInOneSentenceAndNotDoneUnasked)
{
    const Answer answer = split("b = MatMul(x, w) \n y = Zeta(b, b)", {});
    EXPECT_EQ(answer.status, 1);
    EXPECT_EQ(
        answer.json()["findings"][0]["cause"],
        "The host has to do Zeta afterwards; OpenCV 4.13 computes 100% of the multiply-adds, from x to b; --split "
        "writes these parts");
    EXPECT_THAT(scratch.names(), Not(Contains("out.pb")));
}

TEST_F(Splitting, DeclinesWhereNothingWouldStayInTheTarget)
{
    const Answer answer = split("y = Zeta(x, x)");
    EXPECT_EQ(answer.status, 1);
    EXPECT_THAT(answer.err, HasSubstr("no layer of it would be left for OpenCV"));
}

TEST_F(Splitting, ReplacesNoFileThatBelongsToSomethingElse)
{
    scratch.write("out.part2.pb", "mine");
    EXPECT_EQ(split("b = MatMul(x, w) \n y = Zeta(b, b)").status, 2);
    EXPECT_EQ(contentOf(scratch / "out.part2.pb"), "mine");
    EXPECT_THAT(scratch.names(), Not(Contains("out.pb")));
}

TEST_F(Splitting, WritesNothingInADryRun)
{
    const std::vector<std::string> before = scratch.names();
    EXPECT_THAT(partsOf(split("b = MatMul(x, w) \n y = Zeta(b, b)", {"--split", "--dry-run"})),
                ElementsAre("opencv: x -> b", "tensorflow: b -> y"));
    EXPECT_EQ(scratch.names().size(), before.size() + 1);
}

} // namespace
} // namespace gm
