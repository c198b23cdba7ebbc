// Another size for an input, where the graph cannot tell what came from the former one.

#include "support/helpers.h"

namespace gm {
namespace {

/// The shape of y, or why the change was declined.
std::string resultOfResize(std::string_view from, std::string_view to, std::string_view sketch)
{
    const Outcome outcome =
        applyPass(fmt::format("set-input-shape:name=x,shape={}", to),
                  parseSketch(fmt::format("x = Placeholder() {{dtype: float32, shape: [{}]}}\n{}", from, sketch)));
    if (!outcome.declined.empty())
        return outcome.declined;
    const Analysis analysis(outcome.snapshot);
    return toString(analysis.main().facts(analysis.main().index.findTensor("y")).shape);
}

std::string afterSigmoid(std::string_view op, std::string_view values)
{
    return fmt::format("s = Sigmoid(x) \n by = Const() {{dtype: float32, values: {}}} \n y = {}(s, by)", values, op);
}

TEST(AmbiguousSizes, DeclinesANumberThatLooksLikeAFormerSize)
{
    for (const char* values : {"20", "-20", "19", "10", "9.5", "0.05", "0.1", "[1, 1, 28, 20]"}) {
        for (const char* op : {"Mul", "Minimum", "Add"})
            EXPECT_THAT(resultOfResize("1,20,28,4", "1,40,28,4", afterSigmoid(op, values)), HasSubstr("by gives y"))
                << op << values;
    }
    EXPECT_THAT(resultOfResize("1,20,4", "1,-1,4", afterSigmoid("Mul", "20")), HasSubstr("former size 20"));
    EXPECT_THAT(resultOfResize("1,5,4", "1,9,4", afterSigmoid("Mul", "5")), HasSubstr("former size 5"));
    EXPECT_THAT(resultOfResize("1,20,2", "1,40,2", R"(
        sides = Const() {values: [28, 20]}
        scale = Cast(sides) {DstT: float32}
        y     = Mul(x, scale))"),
                HasSubstr("the number 20"));
    EXPECT_THAT(resultOfResize("1,52,52,1", "1,80,80,1", R"(
        a = MaxPool(x) {ksize: [1,2,2,1], strides: [1,4,4,1], padding: VALID}
        grid = Const() {dtype: float32, values: 13}
        y = RealDiv(a, grid))"),
                HasSubstr("former size 13"));
}

TEST(AmbiguousSizes, KeepsOtherNumbers)
{
    for (const char* values : {"28", "15", "6", "0.5", "0"})
        EXPECT_EQ(resultOfResize("1,20,28,4", "1,40,28,4", afterSigmoid("Mul", values)), "[1,40,28,4]") << values;
    EXPECT_EQ(resultOfResize("1,7,4", "1,9,4", afterSigmoid("Minimum", "6")), "[1,9,4]");
    EXPECT_EQ(resultOfResize("20,4", "40,4", afterSigmoid("Mul", "20")), "[40,4]");
    EXPECT_EQ(
        resultOfResize("1,20", "1,40",
                       "leak = Const() {dtype: float32, values: 0.1} \n low = Mul(x, leak) \n y = Maximum(low, x)"),
        "[1,40]");
}

TEST(AmbiguousSizes, TellsTheScaleOfPixelsFromTheLastPlace)
{
    EXPECT_EQ(resultOfResize("1,256,3", "1,512,3", "by = Const() {dtype: float32, values: 255} \n y = RealDiv(x, by)"),
              "[1,512,3]");
    EXPECT_THAT(resultOfResize("1,256,3", "1,512,3", afterSigmoid("Mul", "255")), HasSubstr("by gives y"));
}

TEST(AmbiguousSizes, DeclinesAResizeThatMayKeepTheAspectRatio)
{
    const std::string resize = "size = Const() {values: [12, 17]} \n y = ResizeBilinear(x, size)";
    EXPECT_THAT(resultOfResize("1,50,70,3", "1,50,90,3", resize), HasSubstr("y resizes to 12x17"));
    EXPECT_THAT(resultOfResize("1,50,70,3", "1,-1,-1,3", resize), HasSubstr("aspect ratio of the former 50x70"));
    EXPECT_EQ(resultOfResize("1,50,70,3", "2,100,140,3", resize), "[2,12,17,3]");
    EXPECT_EQ(resultOfResize("1,50,50,3", "1,50,90,3", resize), "[1,12,17,3]");
}

TEST(AmbiguousSizes, DeclinesAResizeOrAPadThatIsComputedFromAFormerSize)
{
    EXPECT_THAT(resultOfResize("1,50,70,3", "1,100,140,3", R"(
        sides  = Const() {values: [50, 70]}
        margin = Const() {values: 4}
        size   = Sub(sides, margin)
        y      = ResizeBilinear(x, size))"),
                HasSubstr("sides gives size the number 50"));
    EXPECT_THAT(
        resultOfResize("1,16", "1,12", "rest = Const() {shape: [2,2], values: [0, 0, 0, 0]} \n y = Pad(x, rest)"),
        HasSubstr("y pads by nothing"));
}

TEST(AmbiguousSizes, DeclinesAReshapeWhoseOpenSizeCanTakeTheChange)
{
    const auto reshaped = [](std::string_view from, std::string_view to, std::string_view sizes) {
        return resultOfResize(from, to,
                              fmt::format("sizes = Const() {{values: [{}]}} \n y = Reshape(x, sizes)", sizes));
    };
    EXPECT_THAT(reshaped("1,20", "1,40", "-1,20"), HasSubstr("y may keep its 20"));
    EXPECT_THAT(reshaped("?,20", "?,40", "-1,20"), HasSubstr("y may keep its 20"));
    EXPECT_THAT(reshaped("1,20", "1,40", "1,20,-1"), HasSubstr("y may keep its 20"));
    EXPECT_THAT(reshaped("1,4,3", "1,8,3", "1,-1,4,3"), HasSubstr("y may keep its 4"));
    EXPECT_EQ(reshaped("1,8,8,4", "1,16,16,4", "-1,64,4"), "[1,256,4]");
    EXPECT_EQ(reshaped("1,20", "1,30", "-1,20"), "[1,30]");
    EXPECT_EQ(reshaped("1,20", "3,20", "-1,20"), "[3,20]");
    EXPECT_EQ(reshaped("1,5,4,2", "1,10,4,2", "1,5,-1"), "[1,10,8]");
    EXPECT_EQ(reshaped("1,8,8,4", "1,16,16,4", "-1,8,8,2,2"), "[1,16,16,2,2]");
}

} // namespace
} // namespace gm
