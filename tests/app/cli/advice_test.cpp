#include "app/cli/command_fixture.h"

#include "diagnosis/overview.h"

#include <fstream>

namespace gm {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::SizeIs;
using testing::StartsWith;

class NextCommand : public CommandLine {
protected:
    void SetUp() override { std::filesystem::current_path(scratch / "."); }
    void TearDown() override { std::filesystem::current_path(m_before); }

    Answer ask(const char* command, std::string_view layers, const char* target,
               const std::vector<std::string>& more = {}) const
    {
        std::vector<std::string> words{command, scratch.write("m.pb", sketchToBytes(layers)), "--target", target};
        append(words, more);
        return run(words);
    }

    static Answer follow(const Answer& answer)
    {
        const std::vector<std::string> words = answer.json()["next"];
        return run({words.begin() + 1, words.end()});
    }

    const std::string dense = "x = Placeholder() {dtype: float32, shape: [1,4]} \n"
                              "w = Const() {dtype: float32, shape: [4,4]} \n b = MatMul(x, w) \n";
    /// OpenCV computes no shapes, and this one folds only once the second size is known.
    const std::string reshaped = "x = Placeholder() {dtype: float32, shape: [1,?]} \n s = Shape(x) \n r = Relu(x) \n"
                                 "one = Const() {dtype: float32, values: 1} \n f = Fill(s, one) \n y = Add(r, f)";

private:
    const std::filesystem::path m_before = std::filesystem::current_path();
};

TEST_F(NextCommand, IsQuotedForTheShellAndReplacesNoFile)
{
    scratch.write("modèle 1-repaired.pb", "mine");
    EXPECT_THAT(run({"check", sample}).out,
                EndsWith(fmt::format("\n  graphmedic repair '{}' -o 'modèle 1-repaired-2.pb'\n", sample)));
    EXPECT_EQ(follow(run({"check", sample, "--json"})).status, 0);
    EXPECT_EQ(run({"check", "modèle 1-repaired-2.pb", "--json"}).json()["next"], nullptr);
    EXPECT_EQ(contentOf(scratch / "modèle 1-repaired.pb"), "mine");
}

TEST_F(NextCommand, FollowsASummaryThatFitsOnAScreen)
{
    std::string layers = "x = Placeholder() {dtype: float32, shape: [1,4]} \n";
    for (int nth = 0; nth < 300; ++nth)
        layers += fmt::format("n{0} = Custom{0}(x) \n m{0} = Neg(gone{0}) \n", nth);
    for (const Answer& answer : {ask("check", layers, "tf-2.18"), ask("repair", layers, "tf-2.18", {"-o", output})}) {
        EXPECT_EQ(answer.status, 1);
        EXPECT_LE(std::ranges::count(answer.out, '\n'), 24) << answer.out;
        EXPECT_THAT(answer.out, AllOf(HasSubstr("Custom0"), HasSubstr("gone0"), HasSubstr("(300 nodes)")));
    }
    EXPECT_THAT(ask("check", layers, "tf-2.18", {"--full"}).out, AllOf(HasSubstr("Custom299"), HasSubstr("gone299")));
    const Answer json = ask("check", layers, "tf-2.18", {"--json"});
    EXPECT_EQ(json.json()["findings"].size(), 600);
    EXPECT_EQ(follow(json).status, 0) << "It prints the help.";
}

TEST_F(NextCommand, SplitsWhereNoRewriteHelps)
{
    const std::string layers = dense + "y = Zeta(b, b)";
    const Answer answer = ask("check", layers, "opencv");
    EXPECT_EQ(answer.status, 1);
    EXPECT_THAT(answer.out, AllOf(StartsWith("error: The host has to do Zeta afterwards; OpenCV 4.13 computes 100% of "
                                             "the multiply-adds, from x to b"),
                                  Not(HasSubstr("does not support"))));
    EXPECT_THAT(ask("check", layers, "all").out, HasSubstr("needs a split: The host has to do Zeta"));
    EXPECT_THAT(ask("check", layers, "opencv", {"--no-trial"}).out, HasSubstr("does not support Zeta"));
    EXPECT_EQ(follow(ask("check", layers, "opencv", {"--json"})).status, 0);
    EXPECT_THAT(scratch.names(), Contains("m-opencv.part2.pb"));
    EXPECT_EQ(follow(ask("repair", layers, "opencv", {"-o", output, "--json"})).json()["parts"].size(), 2);
}

TEST_F(NextCommand, LeavesOutAPassThatDeclines)
{
    const std::string layers = dense + "y = Zeta(b, b)";
    for (const auto& pass :
         {std::vector<std::string>{"--pass", "end-in-detection-layer"}, {"--pass=end-in-detection-layer:top_k=9"}}) {
        std::vector<std::string> options{"-o", output, "--json"};
        append(options, pass);
        const Answer declined = ask("repair", layers, "opencv", options);
        EXPECT_EQ(declined.status, 1);
        EXPECT_EQ(follow(declined).json()["parts"].size(), 2);
    }
}

TEST_F(NextCommand, NamesTheSplitBeforeARunHasFailed)
{
    const std::string layers = R"(x = Placeholder() {dtype: float32, shape: [1,4]}
        w     = Const() {dtype: float32, shape: [4,4]}
        h     = MatMul(x, w)
        sizes = Const() {dtype: int32, shape: [2], values: [1,4]}
        noise = RandomUniform(sizes) {dtype: float32}
        less  = Sub(h, noise)
        y     = Mul(less, noise))";
    EXPECT_THAT(ask("check", layers, "openvino").out,
                AllOf(HasSubstr("If the run fails, --split"), EndsWith("--verify\n")));
}

TEST_F(NextCommand, FollowsASummaryInWhichEachRepairFitsAllThatItStandsUnder)
{
    const Snapshot model = parseSketch("a = Tanh() \n b = Exp() \n c = Exp()");
    const auto at = [&](NodeId node, const char* op, std::vector<std::string> repairs) {
        return Finding{.node = node, .cause = std::string("It lacks ") + op, .repairs = std::move(repairs)};
    };
    EXPECT_THAT(groupByKindOfCause(model, {at(0, "Tanh", {"one"}), at(1, "Exp", {"one"})}), SizeIs(1));
    EXPECT_THAT(groupByKindOfCause(model, {at(0, "Tanh", {"one"}), at(1, "Exp", {"one"}), at(2, "Exp", {"two"})}),
                SizeIs(2));
    EXPECT_THAT(groupByKindOfCause(model, {at(0, "Tanh", {}), at(1, "Exp", {})}, {{"It lacks Exp", "one declines"}}),
                SizeIs(2));
}

TEST_F(NextCommand, GivesTheOpenSizeThatBlocksAFold)
{
    EXPECT_THAT(ask("check", reshaped, "opencv").out,
                AllOf(HasSubstr("An open size blocks the repairs: x is [1,?]. The sizes below are examples"),
                      EndsWith("--input-shape x=1,32\n")));
    EXPECT_EQ(follow(ask("check", reshaped, "opencv", {"--json"})).status, 0);
    EXPECT_EQ(follow(ask("repair", reshaped, "opencv", {"-o", output, "--json"})).status, 0);
}

TEST_F(NextCommand, AsksForNoShapeThatWasGiven)
{
    // The size depends on the values.
    const std::string layers = "x = Placeholder() {dtype: float32, shape: [?,4,4,4,2]} \n"
                               "s = Placeholder() {dtype: int32, shape: [5]} \n r = Reshape(x, s) \n"
                               "y = MaxPool3D(r) {ksize: [1,2,2,2,1], strides: [1,2,2,2,1], padding: VALID}";
    EXPECT_THAT(ask("repair", layers, "tflite", {"--dry-run"}).out, HasSubstr("--input-shape x=1,4,4,4,2"));
    EXPECT_THAT(ask("repair", layers, "tflite", {"--dry-run", "--input-shape", "x=1,4,4,4,2"}).out,
                AllOf(HasSubstr("the shape of r:0 is not known"), Not(HasSubstr("give the shapes")),
                      Not(HasSubstr("open size"))));
}

/// The target lacks Zeta, and a pass of the user's claims to mend that.
class Offers : public NextCommand {
protected:
    void addPass(const std::string& name, const std::string& body) const
    {
        configuration.addPass(name, fmt::format(R"(
            pass = {{ name = "{}", title = "T", summary = "S.", exactness = "lossy", replaces = {{ "Zeta" }} }}
            function repair(_, node) {} end)",
                                                name, body));
    }

    nlohmann::json offers(const std::vector<std::string>& options = {"--json"}) const
    {
        return ask("check", layers, "abacus", options).json()["findings"][0]["repairs"];
    }

    const std::filesystem::path folder = configuration.addAbacus();
    const std::string layers = "x = Placeholder() {dtype: float32, shape: [2]} \n y = Zeta(x, x)";
};

TEST_F(Offers, StayForAPassThatHelpsWhichTheNextCommandThenNames)
{
    addPass("mine", R"(node:become("Neg", { node:input(0) }))");
    EXPECT_THAT(offers(), ElementsAre("mine"));
    EXPECT_THAT(ask("check", layers, "abacus").out, AllOf(HasSubstr("mine is lossy"), EndsWith("--pass mine\n")));
    EXPECT_EQ(follow(ask("check", layers, "abacus", {"--json"})).status, 0);
}

TEST_F(Offers, GoForAPassThatDeclines)
{
    addPass("mine", R"(decline("it is too hard"))");
    EXPECT_THAT(offers({"--json", "--no-trial"}), ElementsAre("mine"));
    EXPECT_THAT(offers(), IsEmpty());
    EXPECT_THAT(ask("check", layers, "abacus").out, HasSubstr("mine declines, since it is too hard"));
}

TEST_F(Offers, GoForAPassWhoseResultTheTargetRefuses)
{
    addPass("mine", R"(node:become("Digamma", { node:input(0) }))");
    EXPECT_THAT(offers(), IsEmpty());
    EXPECT_THAT(
        ask("check", layers, "abacus").out,
        AllOf(HasSubstr("mine would not help: after it, Abacus 1 does not support Digamma"), Not(HasSubstr("--pass"))));
}

/// Abacus takes any model for 2 - x until it is told otherwise, and the slide rule stands in for TensorFlow.
class RealRun : public NextCommand {
protected:
    std::string modelOf(const std::string& layers, const char* name = "m.pb") const
    {
        return scratch.write(name, sketchToBytes("x = Placeholder() {dtype: float32, shape: [2]} \n" + layers));
    }

    void setRuntime(const std::string& formula) const
    {
        std::ofstream(folder / "run.py")
            << "import numpy as np\nstart = lambda _: 'Abacus 1.0'\nload = lambda _: None\n"
            << "run = lambda _, feeds, outputs: [" << formula << "]\n";
    }

    Answer verify(const std::string& model) const
    {
        return run({"verify", model, "--target", "abacus", "--python", tensorFlow, "--runtime", "/usr/bin/python3"});
    }

    static Answer check(const std::string& model) { return run({"check", model, "--target", "abacus"}); }

    const std::filesystem::path folder = configuration.addAbacus();
    const std::string tensorFlow = configuration.addSlideRule();
};

TEST_F(RealRun, ThatPassesOutranksTheRulesForThoseBytesAlone)
{
    std::ofstream(folder / "ops.txt") << "Placeholder";
    setRuntime("np.exp(feeds['x'])");
    const std::string model = modelOf("y = Exp(x)");
    ASSERT_EQ(check(model).status, 1);
    ASSERT_EQ(verify(model).status, 0) << verify(model).out;
    EXPECT_EQ(check(model).status, 0);
    EXPECT_THAT(check(modelOf("y = Exp(x)", "copy.pb")).out,
                AllOf(HasSubstr("A run in Abacus 1.0 has passed"), HasSubstr("loads in Abacus 1")));
    EXPECT_THAT(run({"check", model, "--target", "all"}).out, HasSubstr("loads: a run in Abacus 1.0 has passed"));
    EXPECT_EQ(check(modelOf("z = Exp(x)")).status, 1);
}

TEST_F(RealRun, ThatFailsOutranksThemUntilOnePasses)
{
    const std::string model = modelOf("y = Exp(x)");
    ASSERT_EQ(check(model).status, 0);
    ASSERT_EQ(verify(model).status, 1);
    EXPECT_EQ(check(model).status, 1);
    EXPECT_THAT(check(model).out, AllOf(HasSubstr("A run in Abacus 1.0 has failed"), EndsWith("--locate\n")));
    setRuntime("np.exp(feeds['x'])");
    ASSERT_EQ(verify(model).status, 0);
    EXPECT_EQ(check(model).status, 0);
}

TEST_F(RealRun, OfAnotherFormatVersionIsIgnored)
{
    const std::string model = modelOf("y = Exp(x)");
    ASSERT_EQ(verify(model).status, 1);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "../../runs")) {
        if (entry.is_regular_file())
            std::ofstream(entry.path()) << R"({"graphmedic_run": 2, "runtime": "Abacus 1.0", "failure": "No."})";
    }
    EXPECT_EQ(check(model).status, 0);
}

TEST_F(RealRun, LetsRepairWriteWhatIsSaidToBeRefusedButNotWhatIsWrongForSomeValues)
{
    setRuntime("np.exp(feeds['x'])");
    const std::vector<std::string> repair{
        "repair",   modelOf("y = Exp(x)"), "--target",        "abacus", "-o", output, "--verify", "--python",
        tensorFlow, "--runtime",           "/usr/bin/python3"};
    std::ofstream(folder / "rules.lua")
        << R"(fault "large" { match = function(x) return Exp(x) end, cause = "Wrong past 50" })";
    EXPECT_EQ(run(repair).status, 1);
    EXPECT_THAT(scratch.names(), Not(Contains("out.pb")));

    std::ofstream(folder / "rules.lua") << "";
    std::ofstream(folder / "ops.txt") << "Placeholder";
    EXPECT_THAT(run(repair).out, HasSubstr("loads in Abacus 1"));
    EXPECT_EQ(check(output).status, 0);
}

} // namespace
} // namespace gm
