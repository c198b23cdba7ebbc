// What usual inputs do not show: unequal and small sizes, lost clamps, and the layout that a host feeds.

#include "analysis/interface.h"
#include "deploy/verify/comparison.h"
#include "deploy/verify/coverage.h"
#include "support/helpers.h"

namespace gm {
namespace {

/// For each seeded run, the shapes of the inputs.
std::vector<std::string> seededShapes(std::string_view sketch)
{
    const Analysis model(parseSketch(sketch));
    const Pairing pairing = Pairing::of(model, model, {interfaceOf(model).outputs}).value();
    const std::vector<InputSet> sets = usualInputs(pairing, SizeGuess::Small).value();
    std::vector<std::string> runs;
    for (const InputSet& set : sets) {
        std::string& shapes = runs.emplace_back();
        for (const auto& [name, value] : pairing.feedsOfModel(set.values))
            shapes += toString(value.shape);
    }
    return runs;
}

std::vector<std::string> clampsLostIn(std::string_view model, std::string_view original)
{
    const std::string input = "x = Placeholder() {dtype: float32, shape: [1,4]}\n";
    const Analysis ours(parseSketch(input + std::string(model)));
    const Analysis theirs(parseSketch(input + std::string(original)));
    const ValueFlow flow(theirs, interfaceOf(theirs).outputs);
    return findLostClamps(flow, Influences(flow, {{theirs.main().index.findTensor("x"), {.input = true}}}),
                          ValueFlow(ours, interfaceOf(ours).outputs));
}

std::vector<std::string> namesOfChannelsFirst(std::string_view model, std::string_view original)
{
    const std::string input = "x = Placeholder() {dtype: float32, shape: [1,4,6,8]}\n";
    const Analysis ours(parseSketch(input + std::string(model)));
    const Analysis theirs(parseSketch(input + std::string(original)));
    const std::vector<Port>& outputs = interfaceOf(ours).outputs;
    std::vector<std::string> names;
    const RunRequest request = withFeeds({.outputs = outputs}, Pairing::of(ours, theirs, {outputs}).value(), {});
    for (const Port& port : request.channelsFirst.value())
        names.push_back(ours.main().index[port.node].name);
    return names;
}

TEST(SeededInputs, GiveEachInputALengthOfItsOwn)
{
    const auto shapesOf = [](std::string_view shape) {
        return seededShapes(fmt::format(R"(
            q = Placeholder() {{dtype: float32, shape: [{0}]}}
            k = Placeholder() {{dtype: float32, shape: [{0}]}}
            y = BatchMatMulV2(q, k) {{adj_y: true}})",
                                        shape));
    };
    EXPECT_THAT(shapesOf("1,?,3"), testing::IsSupersetOf({"[1,24,3][1,32,3]", "[1,40,3][1,32,3]"}));
    EXPECT_THAT(shapesOf("?,3"), testing::IsSupersetOf({"[2,3][3,3]", "[4,3][3,3]"}));
}

TEST(SeededInputs, HaveSmallSizesOfBothParitiesUnlessATensorWouldVanish)
{
    const auto shapesOf = [](int window) {
        return seededShapes(fmt::format(R"(
            x = Placeholder() {{dtype: float32, shape: [1,?,?,3]}}
            y = MaxPool(x) {{ksize: [1,{0},{0},1], strides: [1,{0},{0},1], padding: VALID}})",
                                        window));
    };
    EXPECT_THAT(shapesOf(2), testing::IsSupersetOf({"[1,7,9,3]", "[1,8,8,3]"}));
    EXPECT_THAT(shapesOf(8), Not(Contains("[1,7,9,3]")));
}

TEST(LostClamps, AreThoseWhoseBoundTheModelLacks)
{
    const std::string most = "most = Const() {dtype: float32, values: 1000} \n";
    EXPECT_THAT(clampsLostIn("y = Identity(x)", most + "y = Minimum(x, most)"), ElementsAre("y at 1000"));
    EXPECT_THAT(clampsLostIn("y = Relu(x)", "y = Relu6(x)"), ElementsAre("y at 6"));
    EXPECT_THAT(clampsLostIn(most + "y = Minimum(x, most)", most + "a = Minimum(x, most) \n y = Minimum(a, most)"),
                Not(IsEmpty()));
    EXPECT_THAT(clampsLostIn("least = Const() {dtype: float32, values: -1000} \n n = Neg(x) \n"
                             "m = Maximum(n, least) \n y = Neg(m)",
                             most + "y = Minimum(x, most)"),
                IsEmpty());
    EXPECT_THAT(clampsLostIn("y = Identity(x)", most + "folded = Minimum(most, most) \n y = Add(x, folded)"),
                IsEmpty());
}

TEST(Pairing, FindsWhereAModelWasCutByWhatTakesItsInput)
{
    const Analysis original(parseSketch(R"(
        x       = Placeholder() {dtype: float32, shape: [1,4]}
        axis    = Const() {values: 1}
        split   = Split(axis, x) {num_split: 2}
        right   = Identity(split:1)
        split_1 = Softplus(right)
        y        = Sub(split_1, split)
    )"));
    const auto pairsOf = [&](const std::string& sketch) {
        const Analysis model(parseSketch(sketch));
        const Pairing pairing = Pairing::of(model, original, {interfaceOf(model).outputs}).value();
        std::vector<std::string> pairs;
        for (const PairedInput& input : pairing.inputs)
            pairs.push_back(input.name + " is " + tensorName(original.main().index, input.original));
        return pairs;
    };
    const std::string half = " = Placeholder() {dtype: float32, shape: [1,2]}\n";
    const std::string inputs = "b" + half + "a" + half + "y = Sub(split_1, a) \n";
    EXPECT_THAT(pairsOf(inputs + "split_1 = Softplus(b)"), ElementsAre("b is split:1", "a is split"));
    EXPECT_THAT(pairsOf(inputs + "power = Exp(b) \n split_1 = Log1p(power)"),
                ElementsAre("b is split:1", "a is split"));
    EXPECT_THAT(
        pairsOf(
            "split_0 = Placeholder() {dtype: float32, shape: [1,4]} \n axis = Const() {values: 1} \n"
            "split = Split(axis, split_0) {num_split: 2} \n split_1 = Softplus(split:1) \n y = Sub(split_1, split)"),
        ElementsAre("split_0 is x"));
}

TEST(ImageLayouts, AreThoseOfTheOriginal)
{
    const std::string pool = "{ksize: [1,1,1,1], strides: [1,1,1,1], padding: VALID, data_format: NCHW}\n";
    const std::string planes = "y = MaxPool(x) " + pool;
    EXPECT_THAT(namesOfChannelsFirst(planes, planes), ElementsAre("x", "y"));
    EXPECT_THAT(namesOfChannelsFirst(planes, "y = Relu(x)"), IsEmpty());
    EXPECT_THAT(namesOfChannelsFirst(planes, R"(
        sizes = Const() {values: [1, 24, 8, 1]}
        back  = Const() {values: [1, 4, 6, 8]}
        rows  = Reshape(x, sizes)
        norm  = MaxPool(rows) )" + pool + "y = Reshape(norm, back)"),
                IsEmpty());
    EXPECT_THAT(namesOfChannelsFirst("y = Relu(x)", R"(
        y = PartitionedCall(x) {f: pools, Tin: [float32], Tout: [float32]}
        function pools(a: float32) -> (b: float32 = p:output:0)
        p = MaxPool(a) )" + pool),
                ElementsAre("x", "y"));
}

} // namespace
} // namespace gm
