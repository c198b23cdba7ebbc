#include "app/cli/command_fixture.h"

#include "base/system.h"
#include "deploy/isolate/locate.h"
#include "deploy/verify/layouts.h"

#include <filesystem>

namespace gm {
namespace {

using testing::AllOf;

const std::string kRowInput = "x = Placeholder() {dtype: float32, shape: [1,8]} \n";

class Isolating : public CommandLine {
protected:
    std::string write(const std::string& sketch, const char* name = "model.pb") const
    {
        return scratch.write(name, sketchToBytes(kRowInput + sketch));
    }

    nlohmann::json locate(const std::string& sketch) const
    {
        return run({"verify", write(sketch), "--target", "slide-rule", "--runtime", "/usr/bin/python3", "--python",
                    python, "--locate", "--json"})
            .json();
    }

    /// It counts its runs, and fails on a file that holds the word.
    std::string commandFor(const std::string& word) const
    {
        return scratch
            .writeProgram("a host", fmt::format(R"(echo >> '{}'; ! grep -aoh {} "$1")", scratch / "runs", word))
            .insert(0, "'")
            .append("' {}");
    }

    const std::string python = configuration.addSlideRule();
};

TEST_F(Isolating, NamesTheFirstTensorWhoseInputsAgree)
{
    const nlohmann::json result = locate("a = Exp(x) \n b = Neg(x) \n c = Sin(b) \n d = AddV2(a, c) \n y = Neg(d)");
    EXPECT_EQ(result["first_difference"]["node"], "c");
    EXPECT_EQ(result["first_difference"]["kind"], "step");
    EXPECT_EQ(result["first_difference"]["confirmed"], true);
    EXPECT_EQ(result["compared_tensors"], 5);
    EXPECT_EQ(locate("a = Exp(x) \n y = Neg(a)")["first_difference"], nullptr);
}

TEST_F(Isolating, TellsRoundingFromAStepBehindIt)
{
    const std::string rounded = "a = Square(x) \n b = Cos(a) \n c = Square(b) \n";
    EXPECT_EQ(locate(rounded)["first_difference"]["kind"], "rounding");
    EXPECT_EQ(locate(rounded + "d = Sin(c) \n y = Neg(d)")["first_difference"]["node"], "d");
}

TEST_F(Isolating, FindsByCuttingAFaultThatHides)
{
    const nlohmann::json result = locate("a = Neg(x) \n b = Abs(a) \n c = Sqrt(b) \n d = Neg(c) \n y = Cos(d)");
    EXPECT_EQ(result["first_difference"]["node"], "c");
    EXPECT_THAT(result["located"].dump(), HasSubstr("hides"));
}

TEST_F(Isolating, NamesTheFirstValuesOutOfRange)
{
    const nlohmann::json result =
        locate("a = Exp(x) \n b = Exp(a) \n c = AddV2(b, b) \n d = Exp(c) \n e = Exp(d) \n y = Neg(e)");
    EXPECT_EQ(result["first_past_fp16"], "d");
    EXPECT_EQ(result["first_not_finite"], "e");
}

TEST_F(Isolating, PairsRenamedTensorsInBatchesOfOne)
{
    const Analysis original(
        parseSketch(kRowInput + "a = Exp(x) \n b = Cos(a) \n c = Sin(b) \n d = Exp(c) \n y = Neg(d)"));
    const Analysis model(parseSketch(kRowInput + "p = Exp(x) \n q = Cos(p) \n r = Cos(q) \n s = Exp(r) \n t = Neg(s)"));
    const VerifyOptions options{.runtimes = {python}};
    const Location location =
        locateDifference(model, &original, options, verifyModel(model, &original, options).value(), 1);
    const Location::Difference first = location.first.value_or(Location::Difference());
    EXPECT_EQ(first.tensor, "r");
    EXPECT_EQ(first.originalTensor, "c");
}

TEST(Layouts, MoveTheChannelsOnlyWhereThatFits)
{
    const Tensor planes = makeTensor(DType::Float32, Shape::of({1, 2, 1, 3}), std::vector<double>{1, 2, 3, 4, 5, 6});
    const Tensor pixels = makeTensor(DType::Float32, Shape::of({1, 1, 3, 2}), std::vector<double>{1, 4, 2, 5, 3, 6});
    EXPECT_EQ(withChannels(planes, Channels::Last), pixels);
    EXPECT_EQ(withChannels(pixels, Channels::First), planes);
    EXPECT_EQ(laidOutLike(planes, pixels), pixels);
    EXPECT_EQ(laidOutLike(planes, makeTensor(DType::Float32, Shape::of({6}), std::vector<double>(6))), planes);
}

TEST_F(Isolating, FindsOneOpInAChainOfTenThousandInFortyRuns)
{
    std::string chain = "n0 = Neg(x) \n";
    for (int nth = 1; nth < 10000; ++nth)
        chain += fmt::format("n{} = {}(n{}) \n", nth, nth == 6173 ? "Tanh" : "Neg", nth - 1);
    ASSERT_EQ(run({"reduce", write(chain), "-o", output, "--command", commandFor("Tanh")}).status, 0);
    EXPECT_THAT(openOrThrow(output),
                equalsSketch("n6172 = Placeholder() {dtype: float32, shape: [1,8]} \n n6173 = Tanh(n6172)"));
    EXPECT_LE(contentOf(scratch / "runs").size(), 40);
}

TEST_F(Isolating, WritesNothingUnlessTheWholeModelFailsInThatWay)
{
    const std::string model = write("y = Tanh(x)");
    EXPECT_EQ(run({"reduce", model, "-o", output, "--command", commandFor("Sinh")}).status, 1);
    EXPECT_EQ(run({"reduce", model, "-o", output, "--command", commandFor("Tanh"), "--matching", "Sinh"}).status, 1);
    EXPECT_THAT(run({"reduce", model, "-o", output, "--command", "false"}).err, HasSubstr("needs {}"));
    EXPECT_THAT(run({"reduce", model, "-o", output, "--command", "no-such-host {}"}).err, HasSubstr("no-such-host"));
    EXPECT_EQ(run({"reduce", model, "-o", model, "--command", commandFor("Tanh")}).status, 2);
    EXPECT_FALSE(std::filesystem::exists(output));
}

TEST_F(Isolating, GivesTheCommandNoShell)
{
    const std::string odd = scratch / "a; touch b $(c).pb";
    EXPECT_EQ(run({"reduce", write("a = Neg(x) \n y = Tanh(a)"), "-o", odd, "--command", commandFor("Tanh")}).status,
              0);
    EXPECT_EQ(openOrThrow(odd).main().nodes.count(), 2);
}

TEST_F(Isolating, CutsNoLoopInHalf)
{
    const std::string repaired = scratch / "repaired.pb";
    ASSERT_EQ(run({"repair", sample, "-o", repaired}).status, 0);
    const std::string host =
        scratch.writeProgram("host", fmt::format(R"sh('{}' check "$1" || touch '{}'; ! grep -q Tanh "$1")sh",
                                                 helperProgram("graphmedic").string(), scratch / "broken"));
    ASSERT_EQ(run({"reduce", repaired, "-o", output, "--command", host + " {}"}).status, 0);
    EXPECT_FALSE(std::filesystem::exists(scratch / "broken"));
    EXPECT_THAT(describeModel(openOrThrow(output)),
                AllOf(HasSubstr("= LoopCond("), HasSubstr("= Exit("), Not(HasSubstr("dense/"))));
}

TEST_F(Isolating, KeepsToTheSameFailureOfATarget)
{
    const std::string faults = "a = Neg(x) \n b = Sin(a) \n c = Exp(b) \n";
    for (const auto& [sketch, part] : {std::pair(faults + "d = Tanh(c) \n y = Neg(d)",
                                                 "c = Placeholder() {dtype: float32, shape: [1,8]} \n d = Tanh(c)"),
                                       {faults, "a = Placeholder() {dtype: float32, shape: [1,8]} \n b = Sin(a)"}}) {
        ASSERT_EQ(run({"reduce", write(sketch), "-o", output, "--target", "slide-rule", "--runtime", "/usr/bin/python3",
                       "--python", python})
                      .status,
                  0);
        EXPECT_THAT(openOrThrow(output), equalsSketch(part));
    }
}

TEST_F(Isolating, AnonymizesAsFarAsTheFaultSurvives)
{
    const std::string model = write(R"(secret/w = Const() {dtype: float32, shape: [2], values: [1234.5, 6789.5]}
                                       secret/y = Pow(x, secret/w) {device: /job:secret, _note: secret})");
    ASSERT_EQ(run({"reduce", model, "-o", output, "--command", commandFor("Pow"), "--anonymize"}).status, 0);
    EXPECT_THAT(contentOf(output), Not(HasSubstr("secret")));
    EXPECT_THAT(describeModel(openOrThrow(output)), AllOf(HasSubstr("= Pow("), Not(HasSubstr("1234"))));
    EXPECT_THAT(run({"reduce", model, "-o", output, "--command", commandFor("secret/y"), "--anonymize"}).out,
                HasSubstr("The names are the ORIGINAL ones"));
}

TEST_F(Isolating, AnonymizesFunctionsAndKeepsTheVersion)
{
    const std::string model = write(R"(y = secret_function(x)
                                       function secret_function(secret_in: float32) -> (secret_out: float32 = secret:y:0)
                                       secret = Tanh(secret_in))");
    const std::string host =
        scratch.writeProgram("host", fmt::format(R"('{}' inspect "$1" --json | grep -q '"functions": \[\]')",
                                                 helperProgram("graphmedic").string()));
    ASSERT_EQ(run({"reduce", model, "-o", output, "--command", host + " {}", "--anonymize"}).status, 0);
    EXPECT_EQ(openOrThrow(output).graphIds().size(), 2);
    EXPECT_THAT(contentOf(output), Not(HasSubstr("secret")));
    EXPECT_EQ(openOrThrow(output).versions.producer, 26);
    EXPECT_EQ(run({"check", output}).status, 0);
}

TEST_F(Isolating, APartOfAnIrHasOnlyItsOwnWeights)
{
    const std::filesystem::path whole = sourcePath("tests/data/recurrence.xml");
    const std::string part = scratch / "part.xml";
    ASSERT_EQ(run({"reduce", whole, "-o", part, "--command", commandFor("TensorIterator"), "--anonymize"}).status, 0);
    EXPECT_EQ(run({"check", part}).status, 0);
    EXPECT_THAT(contentOf(part), AllOf(HasSubstr("TensorIterator"), Not(HasSubstr(R"(name="half")"))));
    EXPECT_LE(std::filesystem::file_size(scratch / "part.bin"),
              std::filesystem::file_size(sourcePath("tests/data/recurrence.bin")));
}

TEST_F(Isolating, AnInterruptionKeepsTheBestSoFar)
{
    const std::string host = scratch.writeProgram(
        "host",
        fmt::format(R"sh(echo >> '{0}'; [ "$(wc -l < '{0}')" -lt 3 ] || {{ kill -INT $PPID; sleep 9; }}; false)sh",
                    scratch / "runs"));
    const std::string model = write("a = Neg(x) \n b = Neg(a) \n c = Neg(b) \n d = Neg(c) \n e = Neg(d) \n f = Neg(e)");
    const ProcessResult ended =
        runProcess({{helperProgram("graphmedic"), "reduce", model, "-o", output, "--command", host + " {}"},
                    "",
                    std::chrono::seconds(30)})
            .value();
    EXPECT_THAT(ended.errors, HasSubstr("Interrupted. 4 of 7 nodes"));
    EXPECT_EQ(openOrThrow(output).main().nodes.count(), 4);
}

} // namespace
} // namespace gm
