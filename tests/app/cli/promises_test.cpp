#include "app/cli/command_fixture.h"

// What the consumers compute wrongly is held against them in tests/consumers. These keep the verdicts and the declines.

namespace gm {
namespace {

const std::string kTable = "table = Const() {dtype: float32, shape: [10,3], values: 1} \n zero = Const() {values: 0}\n";

std::string idsOf(const std::string& dtype)
{
    return fmt::format("x = Placeholder() {{dtype: {0}, shape: [1,4]}} \n ten = Const() {{dtype: {0}, values: 10}} \n"
                       "none = Const() {{dtype: {0}, values: 0}} \n init = NoOp() \n",
                       dtype);
}

class Promises : public CommandLine {
protected:
    std::string verdictOf(const std::string& target, const std::string& sketch)
    {
        return run({"check", stored(sketch), "--target", target, "--json"}).json()["verdict"];
    }

    Answer repair(const std::string& target, const std::string& sketch, const std::string& pass = "")
    {
        std::filesystem::remove(output);
        std::vector<std::string> words{"repair", stored(sketch), "--target", target, "-o", output};
        if (!pass.empty())
            words.push_back("--pass=" + pass);
        return run(std::move(words));
    }

    std::string repaired(const std::string& target, const std::string& sketch, const std::string& pass = "")
    {
        const Answer answer = repair(target, sketch, pass);
        EXPECT_EQ(answer.status, 0) << answer.out;
        return answer.status == 0 ? describeModel(openOrThrow(output)) : "";
    }

private:
    std::string stored(const std::string& sketch) { return scratch.write("in.pb", sketchToBytes(sketch)); }
};

TEST_F(Promises, TheRemainderOfAnInt64InputGoesToOpenVinoOnlyOnRequest)
{
    const std::string model = idsOf("int64") + kTable + "row = FloorMod(x, ten) \n y = GatherV2(table, row, zero)";
    EXPECT_EQ(verdictOf("openvino", model), "fails");
    EXPECT_THAT(repair("openvino", model).out, HasSubstr("narrow-integers"));
    EXPECT_FALSE(std::filesystem::exists(output));
    EXPECT_THAT(repaired("openvino", model, "narrow-integers"), Not(HasSubstr("= FloorMod(")));
}

TEST_F(Promises, OrdinaryIntegersLoadInOpenVinoAsTheyAre)
{
    for (const std::string dtype : {"int32", "int64"}) {
        for (const std::string rest :
             {"y = GatherV2(table, x, zero)",

              "y = GatherV2(table, x, zero) \n odd = FloorMod(x, ten) \n total = Sum(x, zero)",
              "is_back = Less(x, none) \n back = AddV2(x, ten) \n row = SelectV2(is_back, back, x) \n"
              "y = GatherV2(table, row, zero)",
              "rows = GatherV2(table, x, zero) \n best = ArgMax(rows, zero) \n y = FloorDiv(best, best)"})
            EXPECT_EQ(verdictOf("openvino", fmt::format("{}{}{}", idsOf(dtype), kTable, rest)), "loads")
                << dtype << rest;
        EXPECT_EQ(verdictOf("openvino", idsOf(dtype) + "mask = NotEqual(x, none)"), "loads") << dtype;
    }
    EXPECT_EQ(verdictOf("openvino", R"(x = Placeholder() {dtype: float32, shape: [-1,-1]}
        sizes = Shape(x)
        area = Mul(sizes, sizes)
        y = FloorDiv(area, sizes))"),
              "loads");
}

TEST_F(Promises, ALargeMultipleOfAnIdIsNoLongerSmall)
{
    EXPECT_EQ(verdictOf("openvino", idsOf("int32") + kTable + R"(y = GatherV2(table, x, zero)
        prime = Const() {values: 1000003}
        hash = Mul(x, prime)
        bucket = FloorMod(hash, ten))"),
              "unknown");
}

TEST_F(Promises, AMaskOfInt64IsTakenBeforeOpenVinoCutsIt)
{
    EXPECT_THAT(repaired("openvino", idsOf("int64") + "mask = NotEqual(x, none)"), HasSubstr("DstT: float32"));
}

TEST_F(Promises, OpenVinoGetsACondWithoutItsSpareIdentities)
{
    const std::string model = R"(x = Placeholder() {dtype: float32, shape: [1,3]}
        flag = Placeholder() {dtype: bool, shape: []}
        pivot = Switch(flag, flag)
        spare_false = Identity(pivot)
        spare_true = Identity(pivot:1)
        gate = Switch(x, flag)
        negated = Neg(gate:1)
        joined = Merge(gate, negated)
        y = Identity(joined))";
    EXPECT_EQ(verdictOf("openvino", model), "fails");
    EXPECT_THAT(repaired("openvino", model), AllOf(Not(HasSubstr("spare")), HasSubstr("= Merge(")));
}

TEST_F(Promises, ASqueezeKeepsAnOpenBatchOnlyWhereThatChangesNoValue)
{
    const std::string model = "x = Placeholder() {dtype: float32, shape: [-1,1,1,4]} \n logits = Squeeze(x) \n";
    EXPECT_THAT(repaired("openvino", model + "y = Softmax(logits)"), HasSubstr("squeeze_dims: [1, 2]"));
    const Answer answer = repair("openvino", model + "zero = Const() {values: 0} \n y = ArgMax(logits, zero)");
    EXPECT_EQ(answer.status, 1);
    EXPECT_THAT(answer.out, HasSubstr("y depends on the rank of logits"));
}

TEST_F(Promises, AMaskBeforeASoftmaxMayHoldTheLargestFloat)
{
    const std::string model = R"(x = Placeholder() {dtype: float32, shape: [1,2]}
        mask = Const() {dtype: float32, values: [0, -inf]}
        masked = AddV2(x, mask)
    )";
    EXPECT_EQ(verdictOf("tflite", model + "y = Softmax(masked)"), "loads");
    EXPECT_EQ(verdictOf("tflite", model + "y = IsFinite(masked)"), "fails");
}

TEST_F(Promises, MishKeepsItsSoftplus)
{
    const std::string model = "x = Placeholder() {dtype: float32, shape: [1,2]} \n soft = Softplus(x) \n";
    for (const std::string target : {"tflite", "openvino", "opencv"}) {
        EXPECT_EQ(verdictOf(target, model + "y = Tanh(soft)"), "loads") << target;
        EXPECT_THAT(repaired(target, model + "y = Log(soft)"), Not(HasSubstr("= Softplus("))) << target;
    }
}

TEST_F(Promises, AMaskTooFineForSlicesIsMultipliedOnlyOnRequest)
{
    std::string values = "1";
    for (int at = 1; at < 2000; ++at)
        values += at % 2 == 0 ? ",1" : ",0";
    const std::string model = "x = Placeholder() {dtype: float32, shape: [1,2000]} \n other = Exp(x) \n"
                              "mask = Const() {dtype: bool, values: [" +
                              values + "]} \n y = SelectV2(mask, x, other)";
    EXPECT_EQ(repair("opencv", model).status, 1);
    EXPECT_THAT(repaired("opencv", model, "opencv-rules"), Not(HasSubstr("= Select")));
}

} // namespace
} // namespace gm
