// Another size for an input that had a fixed one: what follows it, and what is declined.

#include "support/helpers.h"

namespace gm {
namespace {

/// The shape of y, or why the change was declined.
std::string shapeAfterResize(std::string_view from, std::string_view to, std::string_view sketch)
{
    const Outcome outcome =
        applyPass(fmt::format("set-input-shape:name=x,shape={}", to),
                  parseSketch(fmt::format("x = Placeholder() {{dtype: float32, shape: [{}]}}\n{}", from, sketch)));
    if (!outcome.declined.empty())
        return outcome.declined;
    const Analysis analysis(outcome.snapshot);
    return toString(analysis.main().facts(analysis.main().index.findTensor("y")).shape);
}

std::string whyNotResized(std::string_view shape, std::string_view sketch)
{
    return applyPass(fmt::format("set-input-shape:name=x,shape={}", shape),
                     parseSketch(fmt::format("x = Placeholder() {{dtype: float32, shape: [2,8,6,3]}}\n{}", sketch)))
        .declined;
}

TEST(InputShape, DeclinesASliceThatMayHoldTheFormerSize)
{
    const auto sliced = [](std::string_view shape, std::string_view begin, std::string_view masks) {
        return whyNotResized(shape, fmt::format(R"(
            begin = Const() {{values: {}}}
            end   = Const() {{values: [2, 8]}}
            step  = Const() {{values: [1, 1]}}
            y     = StridedSlice(x, begin, end, step) {{{}}})",
                                                begin, masks));
    };
    EXPECT_THAT(sliced("4,8,6,3", "[0, 0]", "end_mask: 2"), HasSubstr("end gives y the number 2"));
    EXPECT_EQ(sliced("2,16,6,3", "[0, 1]", "end_mask: 2"), "");
    EXPECT_THAT(sliced("2,16,6,3", "[0, 7]", "shrink_axis_mask: 2"), HasSubstr("begin gives y the number 7"));
    EXPECT_EQ(sliced("2,16,6,3", "[0, -1]", "shrink_axis_mask: 2"), "");
    EXPECT_EQ(sliced("2,16,6,3", "[0, 0]", "shrink_axis_mask: 2"), "");
}

TEST(InputShape, DeclinesASumThatIsDividedByTheFormerCount)
{
    const auto averaged = [](std::string_view axes, std::string_view op, double number) {
        return whyNotResized("2,16,6,3",
                             fmt::format("axes = Const() {{values: {}}} \n sum = Sum(x, axes) \n"
                                         "count = Const() {{dtype: float32, values: {}}} \n y = {}(sum, count)",
                                         axes, number, op));
    };
    EXPECT_THAT(averaged("[1]", "RealDiv", 8), HasSubstr("count gives y the number 8"));
    EXPECT_THAT(averaged("[1]", "Mul", 0.125), HasSubstr("count gives y"));
    EXPECT_THAT(averaged("[1, 2]", "RealDiv", 48), HasSubstr("count gives y"));
    for (const double ofSize : {8.0 + 7, 8.0 * 9 / 2, 8.001, std::sqrt(8.0 + 7)})
        EXPECT_THAT(averaged("[1]", "RealDiv", ofSize), HasSubstr("count gives y")) << ofSize;
    EXPECT_THAT(averaged("[1]", "Sub", 8 + 2), HasSubstr("count gives y"));
    EXPECT_THAT(whyNotResized("2,16,6,3", R"(
        axes  = Const() {values: [1, 2]}
        mean  = Mean(x, axes)
        count = Const() {dtype: float32, values: 48}
        least = Rsqrt(count)
        y     = Maximum(mean, least))"),
                HasSubstr("count gives least"));
    EXPECT_EQ(averaged("[1]", "RealDiv", 255), "");
    EXPECT_THAT(whyNotResized("2,16,6,3", R"(
        weights = Const() {dtype: float32, shape: [8,1,1], values: 0.125}
        shares  = Mul(x, weights)
        axis    = Const() {values: 1}
        y       = Sum(shares, axis))"),
                HasSubstr("weights gives shares"));
    EXPECT_THAT(whyNotResized("2,8,12,3", R"(
        gram  = BatchMatMulV2(x, x) {adj_x: true}
        count = Const() {dtype: float32, values: 5}
        y     = RealDiv(gram, count))"),
                HasSubstr("count gives y"));
    EXPECT_EQ(averaged("[2]", "RealDiv", 12), "");
}

TEST(InputShape, DeclinesAGlobalPoolAnIndexAndAnUpsamplingOfTheFormerSize)
{
    EXPECT_THAT(whyNotResized("2,9,6,3", "y = AvgPool(x) {ksize: [1,8,6,1], strides: [1,8,6,1], padding: VALID}"),
                HasSubstr("y pools the whole axis"));
    EXPECT_THAT(
        whyNotResized("2,9,6,3",
                      "last = Const() {values: 7} \n axis = Const() {values: 1} \n y = GatherV2(x, last, axis)"),
        HasSubstr("last gives y"));
    EXPECT_THAT(whyNotResized("2,9,6,3", "size = Const() {values: [16, 12]} \n y = ResizeBilinear(x, size)"),
                HasSubstr("size gives y the number 16"));
    EXPECT_EQ(whyNotResized("2,9,6,3", "size = Const() {values: [5, 5]} \n y = ResizeBilinear(x, size)"), "");
}

TEST(InputShape, DeclinesALoopThatIndexesTheAxisWithItsCounter)
{
    const Snapshot model = parseSketch(R"(
        x     = Placeholder() {dtype: float32, shape: [3,2]}
        start = Const() {values: 0}
        walk  = StatelessWhile(start, x) {body: step, cond: goes_on}
        y     = Identity(walk:1)
        function goes_on(at: int32, rows: float32) -> (out: bool = less:z:0)
        limit = Const() {values: 3}
        less  = Less(at, limit:output:0)
        function step(at: int32, rows: float32) -> (next: int32 = count:z:0, moved: float32 = sum:z:0)
        one   = Const() {values: 1}
        count = Add(at, one:output:0)
        row   = Gather(rows, at)
        sum   = Add(rows, row:output:0))");
    EXPECT_THAT(applyPass("set-input-shape:name=x,shape=6,2", model).declined,
                HasSubstr("its number of steps is written in"));
}

TEST(InputShape, DeclinesAnOpWhoseResultIsUnknownAndSaysHowToGoOn)
{
    const std::string why = shapeAfterResize("2,8", "3,8", "y = PyFunc(x) {Tin: [float32], Tout: [float32], token: f}");
    EXPECT_THAT(why, HasSubstr("cannot be followed through y (PyFunc)"));
    EXPECT_THAT(why, HasSubstr("Export the model again"));
    EXPECT_EQ(shapeAfterResize("?,8", "3,8", "y = PyFunc(x) {Tin: [float32], Tout: [float32], token: f}"), "?");
}

TEST(InputShape, DeclinesAnOpThatKeepsTheFormerSize)
{
    const std::string spectrum = "length = Const() {values: [8]} \n y = RFFT(x, length)";
    EXPECT_THAT(shapeAfterResize("2,8", "2,16", spectrum), HasSubstr("y (RFFT) does not hand the new size on"));
    EXPECT_EQ(shapeAfterResize("2,8", "3,8", spectrum), "[3,5]");
}

TEST(InputShape, FollowsAReshapeThatKeepsTheAxisInOnePiece)
{
    const auto reshaped = [](std::string_view from, std::string_view to, std::string_view sizes) {
        return shapeAfterResize(from, to,
                                fmt::format("sizes = Const() {{values: [{}]}} \n y = Reshape(x, sizes)", sizes));
    };
    EXPECT_EQ(reshaped("1,8,8,4", "1,12,16,4", "1,8,8,2,2"), "[1,12,16,2,2]");
    EXPECT_EQ(reshaped("?,8,8,4", "?,12,16,4", "-1,8,8,2,2"), "[?,12,16,2,2]");
    EXPECT_EQ(reshaped("?,8,8,4", "?,12,16,4", "-1,4"), "[?,4]");
    EXPECT_THAT(reshaped("1,8,8,4", "1,16,16,4", "-1,2,4,2,4,4"), HasSubstr("y splits that axis"));
    EXPECT_THAT(reshaped("1,8,8,4", "1,-1,-1,4", "1,8,8,2,2"), HasSubstr("y cannot leave that size open"));
}

TEST(InputShape, FollowsATransposedConvolutionWhereNothingWasRounded)
{
    const std::string downAndUp = R"(
        kernel = Const() {dtype: float32, shape: [3,3,3,3]}
        small  = Conv2D(x, kernel) {strides: [1,2,2,1], padding: SAME}
        sizes  = Const() {values: [1, 8, 8, 3]}
        y      = Conv2DBackpropInput(sizes, kernel, small) {T: float32, strides: [1,2,2,1], padding: SAME})";
    EXPECT_EQ(shapeAfterResize("1,8,8,3", "2,12,16,3", downAndUp), "[2,12,16,3]");
    EXPECT_THAT(shapeAfterResize("1,8,8,3", "1,9,8,3", downAndUp), HasSubstr("sizes gives y the number 8"));
    EXPECT_THAT(shapeAfterResize("1,8,8,3", "1,-1,8,3", downAndUp), HasSubstr("sizes gives y the number 8"));
}

TEST(InputShape, GivesTheStatesOfAFusedRnnTheBatchAndDeclinesItsLength)
{
    const Snapshot model = parseSketch(R"(
        x      = Placeholder() {dtype: float32, shape: [5,2,6]}
        steps  = Const() {dtype: int64, values: 5}
        state  = Const() {dtype: float32, shape: [2,3]}
        kernel = Const() {dtype: float32, shape: [9,12]}
        peep   = Const() {dtype: float32, shape: [3]}
        bias   = Const() {dtype: float32, shape: [12]}
        cell   = BlockLSTM(steps, x, state, state, kernel, peep, peep, peep, bias) {T: float32}
        y      = Identity(cell:6))");
    const Analysis wider(applyPass("set-input-shape:name=x,shape=5,4,6", model).snapshot);
    EXPECT_EQ(wider.main().facts(wider.main().index.findTensor("state")).shape, Shape::of({4, 3}));
    EXPECT_THAT(applyPass("set-input-shape:name=x,shape=8,2,6", model).declined, HasSubstr("steps gives cell"));
}

TEST(InputShape, KeepsTheMultiplesOfATileThatHandsABatchOfOneOn)
{
    EXPECT_EQ(shapeAfterResize("1,1", "3,1", "times = Const() {values: [1, 4]} \n y = Tile(x, times)"), "[3,4]");
}

TEST(InputShape, PutsABatchOfOneIntoTheRowsOfALayerNormAndDeclinesOtherGuesses)
{
    const std::string rows = "sizes = Const() {values: [1, 5, 6, 1]} \n rows = Reshape(x, sizes) \n";
    EXPECT_EQ(shapeAfterResize("1,5,6", "3,5,6", rows + R"(
        ones = Const() {dtype: float32, shape: [5], values: 1}
        none = Const() {dtype: float32, shape: [0]}
        y    = FusedBatchNormV3(rows, ones, ones, none, none) {is_training: true, data_format: NCHW})"),
              "[1,15,6,1]");
    EXPECT_THAT(shapeAfterResize("1,5,6", "3,5,6", rows + "axes = Const() {values: [0, 2]} \n y = Mean(rows, axes)"),
                HasSubstr("y works across an axis of size 1"));
}

TEST(InputShape, DeclinesFillingsAndCorrectionsOfTheFormerSize)
{
    const std::string mean = "axis = Const() {values: 1} \n mean = Mean(x, axis) {keep_dims: true} \n";
    const auto scaled = [&](std::string_view factor) {
        return shapeAfterResize(
            "2,5", "2,8", fmt::format("{} by = Const() {{dtype: float32, {}}} \n y = Mul(mean, by)", mean, factor));
    };
    EXPECT_THAT(scaled("values: 1.25"), HasSubstr("by gives y the number 1.25"));
    EXPECT_THAT(scaled("shape: [1,5], values: 1"), HasSubstr("by is made for the former size 5"));
    EXPECT_THAT(scaled("values: 5"), HasSubstr("by gives y the number 5"));
    EXPECT_EQ(scaled("values: 0.2"), "[2,1]");
    const auto joined = [](int length) {
        return shapeAfterResize("2,5", "2,8",
                                fmt::format("axis = Const() {{values: 1}} \n rest = Const() {{dtype: float32, shape: "
                                            "[2,{}]}} \n y = ConcatV2(x, rest, axis)",
                                            length));
    };
    EXPECT_EQ(joined(1), "[2,9]");
    EXPECT_THAT(joined(15), HasSubstr("rest gives y the number 15"));
}

TEST(InputShape, FollowsASumThatWasWrittenForABatchOfOne)
{
    EXPECT_EQ(shapeAfterResize("1,4", "3,4", "row = Squeeze(x) \n y = BiasAdd(x, row)"), "[3,4]");
}

TEST(InputShape, FollowsAnUpsamplingThatJoinsASkipConnection)
{
    const std::string skipped = R"(
        small = MaxPool(x) {ksize: [1,2,2,1], strides: [1,2,2,1], padding: VALID}
        sizes = Const() {values: [8, 8]}
        large = ResizeNearestNeighbor(small, sizes)
        y     = Add(x, large))";
    EXPECT_EQ(shapeAfterResize("1,8,8,3", "2,12,16,3", skipped), "[2,12,16,3]");
    EXPECT_THAT(shapeAfterResize("1,8,8,3", "1,-1,8,3", skipped), HasSubstr("large cannot leave that size open"));
}

TEST(InputShape, TakesAPadThatServesAWindow)
{
    const auto padded = [](std::string_view to, int front, int back, int stride) {
        return shapeAfterResize("1,8,8,3", to,
                                fmt::format(R"(
            amounts = Const() {{shape: [4,2], values: [0, 0, {}, {}, 0, 0, 0, 0]}}
            wide    = Pad(x, amounts)
            kernel  = Const() {{dtype: float32, shape: [3,1,3,4]}}
            y       = Conv2D(wide, kernel) {{strides: [1,{},1,1], padding: VALID}})",
                                            front, back, stride));
    };
    EXPECT_EQ(padded("1,11,8,3", 1, 1, 1), "[1,11,8,4]");
    EXPECT_EQ(padded("1,12,8,3", 0, 1, 2), "[1,6,8,4]");
    EXPECT_THAT(padded("1,11,8,3", 0, 1, 2), HasSubstr("amounts gives wide"));
    EXPECT_THAT(padded("1,16,8,3", 6, 6, 1), HasSubstr("amounts gives wide the number 6"));
    EXPECT_EQ(padded("3,8,8,3", 6, 6, 1), "[3,18,8,4]");
}

TEST(InputShape, TakesADilationOnlyForSizesThatItsPaddingsFit)
{
    const std::string blocks = R"(
        block = Const() {values: [2]}
        pads  = Const() {shape: [1,2], values: [2, 2]}
        y     = SpaceToBatchND(x, block, pads))";
    EXPECT_EQ(shapeAfterResize("1,8,3", "1,12,3", blocks), "[2,8,3]");
    EXPECT_THAT(shapeAfterResize("1,8,3", "1,9,3", blocks), HasSubstr("y takes no other size"));
    EXPECT_THAT(shapeAfterResize("1,8,3", "1,-1,3", blocks), HasSubstr("the paddings of y"));
}

TEST(InputShape, TellsAPyramidPoolFromAnOrdinaryOne)
{
    const std::string pool = "y = MaxPool(x) {ksize: [1,4,1,1], strides: [1,4,1,1], padding: VALID}";
    EXPECT_THAT(shapeAfterResize("1,8,1,3", "1,16,1,3", pool), HasSubstr("y pools with a window of 4"));
    EXPECT_EQ(shapeAfterResize("1,400,1,3", "1,800,1,3", pool), "[1,200,1,3]");
}

TEST(InputShape, TakesASliceOfTheWholeBatchAndNoCrop)
{
    const std::string slice = R"(
        begin = Const() {values: [0, 0]}
        sizes = Const() {values: [2, 8]}
        y     = Slice(x, begin, sizes))";
    EXPECT_EQ(shapeAfterResize("2,8", "3,8", slice), "[3,8]");
    EXPECT_THAT(shapeAfterResize("2,8", "2,16", slice), HasSubstr("sizes gives y the number 8"));
}

TEST(InputShape, DeclinesAScalingBeforeOrAfterASumAlongTheAxis)
{
    const std::string gram = R"(
        root   = Const() {dtype: float32, values: 6}
        scaled = RealDiv(x, root)
        y      = BatchMatMulV2(scaled, scaled) {adj_x: true})";
    EXPECT_THAT(shapeAfterResize("2,12,3", "2,20,3", gram), HasSubstr("root gives scaled the number 6"));
    EXPECT_EQ(shapeAfterResize("2,12,3", "5,12,3", gram), "[5,3,3]");
    EXPECT_THAT(
        shapeAfterResize("4,6", "8,6",
                         "loss = L2Loss(x) \n count = Const() {dtype: float32, values: 4} \n y = RealDiv(loss, count)"),
        HasSubstr("count gives y the number 4"));
}

TEST(InputShape, DeclinesANumberThatMeetsAPlaceAlongTheAxis)
{
    const std::string place = "axis = Const() {values: 1} \n best = ArgMax(x, axis) {output_type: int32} \n"
                              "width = Const() {values: 8} \n on = Const() {dtype: float32, values: 1} \n";
    EXPECT_THAT(shapeAfterResize("2,64", "2,256", place + "y = FloorDiv(best, width)"), HasSubstr("width gives y"));
    EXPECT_EQ(shapeAfterResize("2,64", "3,64", place + "y = FloorDiv(best, width)"), "[3]");
    const std::string oneHot = place + "y = OneHot(best, width, on, on) {T: float32, TI: int32}";
    EXPECT_THAT(shapeAfterResize("8,8", "8,9", oneHot), HasSubstr("width gives y"));
    EXPECT_EQ(shapeAfterResize("8,8", "3,8", oneHot), "[3,8]");
}

TEST(InputShape, DeclinesARangeOfTheFormerSizeUnlessItLiesAlongAnotherAxis)
{
    const auto joined = [](std::string_view from, std::string_view to, int limit, std::string_view rest) {
        return shapeAfterResize(from, to,
                                fmt::format(R"(
            zero   = Const() {{dtype: float32, values: 0}}
            one    = Const() {{dtype: float32, values: 1}}
            limit  = Const() {{dtype: float32, values: {}}}
            places = Range(zero, limit, one) {{Tidx: float32}}
            axis   = Const() {{values: 1}}
            {})",
                                            limit, rest));
    };
    EXPECT_THAT(joined("2,5", "2,8", 5, "most = Max(x, axis) {keep_dims: true} \n y = Less(places, most)"),
                HasSubstr("places is made for the former size 5"));
    EXPECT_THAT(joined("1,5", "3,5", 1, "most = Max(x, axis) \n y = Add(places, most)"),
                HasSubstr("places is made for the former size 1"));
    EXPECT_EQ(joined("5,5", "3,5", 5, "y = Add(places, x)"), "[3,5]");
}

TEST(InputShape, FollowsTheBatchIntoALoopThatAnUnusedFunctionShares)
{
    EXPECT_EQ(shapeAfterResize("2,3", "4,3", R"(
        start = Const() {values: 0}
        state = Const() {dtype: float32, shape: [2,3]}
        walk  = StatelessWhile(start, x, state) {body: step, cond: goes_on}
        y     = Identity(walk:2)
        function unused(at: int32, any: float32) -> (out: float32 = again:output:2)
        again = StatelessWhile(at, any, any) {body: step, cond: goes_on, T: [int32, float32, float32]}
        function goes_on(at: int32, rows: float32, held: float32) -> (out: bool = less:z:0)
        limit = Const() {values: 7}
        less  = Less(at, limit:output:0)
        function step(at: int32, x: float32, h: float32) -> (i: int32 = n:z:0, u: float32 = x, v: float32 = s:z:0)
        one   = Const() {values: 1}
        n     = Add(at, one:output:0)
        s     = Add(x, h))"),
              "[4,3]");
}

std::string afterSigmoid(std::string_view op, std::string_view values)
{
    return fmt::format("s = Sigmoid(x) \n by = Const() {{dtype: float32, values: {}}} \n y = {}(s, by)", values, op);
}

TEST(AmbiguousSizes, DeclinesANumberThatLooksLikeAFormerSize)
{
    for (const char* values : {"20", "-20", "19", "10", "9.5", "0.05", "0.1", "[1, 1, 28, 20]"}) {
        for (const char* op : {"Mul", "Minimum", "Add"})
            EXPECT_THAT(shapeAfterResize("1,20,28,4", "1,40,28,4", afterSigmoid(op, values)), HasSubstr("by gives y"))
                << op << values;
    }
    EXPECT_THAT(shapeAfterResize("1,20,4", "1,-1,4", afterSigmoid("Mul", "20")), HasSubstr("former size 20"));
    EXPECT_THAT(shapeAfterResize("1,5,4", "1,9,4", afterSigmoid("Mul", "5")), HasSubstr("former size 5"));
    EXPECT_THAT(shapeAfterResize("1,20,2", "1,40,2", R"(
        sides = Const() {values: [28, 20]}
        scale = Cast(sides) {DstT: float32}
        y     = Mul(x, scale))"),
                HasSubstr("the number 20"));
    EXPECT_THAT(shapeAfterResize("1,52,52,1", "1,80,80,1", R"(
        a = MaxPool(x) {ksize: [1,2,2,1], strides: [1,4,4,1], padding: VALID}
        grid = Const() {dtype: float32, values: 13}
        y = RealDiv(a, grid))"),
                HasSubstr("former size 13"));
}

TEST(AmbiguousSizes, KeepsOtherNumbers)
{
    for (const char* values : {"28", "15", "6", "0.5", "0"})
        EXPECT_EQ(shapeAfterResize("1,20,28,4", "1,40,28,4", afterSigmoid("Mul", values)), "[1,40,28,4]") << values;
    EXPECT_EQ(shapeAfterResize("1,7,4", "1,9,4", afterSigmoid("Minimum", "6")), "[1,9,4]");
    EXPECT_EQ(shapeAfterResize("20,4", "40,4", afterSigmoid("Mul", "20")), "[40,4]");
    EXPECT_EQ(
        shapeAfterResize("1,20", "1,40",
                         "leak = Const() {dtype: float32, values: 0.1} \n low = Mul(x, leak) \n y = Maximum(low, x)"),
        "[1,40]");
}

TEST(AmbiguousSizes, TellsTheScaleOfPixelsFromTheLastPlace)
{
    EXPECT_EQ(
        shapeAfterResize("1,256,3", "1,512,3", "by = Const() {dtype: float32, values: 255} \n y = RealDiv(x, by)"),
        "[1,512,3]");
    EXPECT_THAT(shapeAfterResize("1,256,3", "1,512,3", afterSigmoid("Mul", "255")), HasSubstr("by gives y"));
}

TEST(AmbiguousSizes, DeclinesAResizeThatMayKeepTheAspectRatio)
{
    const std::string resize = "size = Const() {values: [12, 17]} \n y = ResizeBilinear(x, size)";
    EXPECT_THAT(shapeAfterResize("1,50,70,3", "1,50,90,3", resize), HasSubstr("y resizes to 12x17"));
    EXPECT_THAT(shapeAfterResize("1,50,70,3", "1,-1,-1,3", resize), HasSubstr("aspect ratio of the former 50x70"));
    EXPECT_EQ(shapeAfterResize("1,50,70,3", "2,100,140,3", resize), "[2,12,17,3]");
    EXPECT_EQ(shapeAfterResize("1,50,50,3", "1,50,90,3", resize), "[1,12,17,3]");
}

TEST(AmbiguousSizes, DeclinesAResizeOrAPadThatIsComputedFromAFormerSize)
{
    EXPECT_THAT(shapeAfterResize("1,50,70,3", "1,100,140,3", R"(
        sides  = Const() {values: [50, 70]}
        margin = Const() {values: 4}
        size   = Sub(sides, margin)
        y      = ResizeBilinear(x, size))"),
                HasSubstr("sides gives size the number 50"));
    EXPECT_THAT(
        shapeAfterResize("1,16", "1,12", "rest = Const() {shape: [2,2], values: [0, 0, 0, 0]} \n y = Pad(x, rest)"),
        HasSubstr("y pads by nothing"));
}

TEST(AmbiguousSizes, DeclinesAReshapeWhoseOpenSizeCanTakeTheChange)
{
    const auto reshaped = [](std::string_view from, std::string_view to, std::string_view sizes) {
        return shapeAfterResize(from, to,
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
