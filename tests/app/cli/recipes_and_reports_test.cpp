#include "app/cli/command_fixture.h"

#include "base/digest.h"
#include "base/system.h"
#include "base/text_file.h"
#include "script/library.h"

namespace gm {
namespace {

using testing::AllOf;

TEST_F(CommandLine, ARecipeReplaysPassesAndScriptsAsEditorsSaveIt)
{
    const std::string script = scratch.write("mine.lua", "function run(graph)\n  graph:find('a').name = 'b'\nend\n");
    ASSERT_EQ(run({"repair", sample, "--target", "tf-1.10", "--pass", "rename:from=input,to=a", "--script", script,
                   "--save-recipe", scratch / "steps.json", "-o", output})
                  .status,
              0);
    std::filesystem::remove(script);
    for (const TextEncoding encoding : {TextEncoding::Utf8, TextEncoding::Utf8WithMark, TextEncoding::Utf16Big}) {
        scratch.write("edited.json", encodeText("// mine\r\n" + contentOf(scratch / "steps.json"), encoding).value());
        EXPECT_THAT(
            run({"repair", sample, "--no-auto", "--recipe", scratch / "edited.json", "-o", scratch / "again.pb"}).out,
            HasSubstr("loads in TensorFlow 1.10"));
        EXPECT_EQ(contentOf(scratch / "again.pb"), contentOf(output));
    }
}

TEST_F(CommandLine, ARecipeStopsAtAStepThatNoLongerFits)
{
    const std::string steps = scratch.write("steps.json", R"({"graphmedic_recipe": 1, "steps": [{"do": "repair-all"},
        {"do": "pass", "name": "set-op", "arguments": {"node": "inptu", "op": "Neg"}}]})");
    const Answer answer = run({"repair", sample, "--recipe", steps, "-o", output});
    EXPECT_EQ(answer.status, 1);
    EXPECT_EQ(answer.err, "Step 2 of 2 (set-op: node=inptu, op=Neg) does not fit this model: there is no node inptu. "
                          "Did you mean input? Nothing was written.\n");
    EXPECT_FALSE(std::filesystem::exists(output));
}

TEST_F(CommandLine, ARecipeThatCannotBeReadSaysWhy)
{
    for (const auto& [text, reason] :
         {std::pair<std::string, std::string>(R"({"graphmedic_recipe": 2})", "version 2"),
          {"{}", "no recipe"},
          {"{\n,", "line 2"},
          {std::string(9999, '['), "too deeply"},
          {R"({"graphmedic_recipe": 1, "steps": [{"do": "pass", "nmae": "x"}]})", "step 1: \"nmae\""}}) {
        const Answer answer = run({"repair", sample, "--recipe", scratch.write("steps.json", text), "-o", output});
        EXPECT_EQ(answer.status, 2);
        EXPECT_THAT(answer.err, HasSubstr(reason));
    }
}

TEST_F(CommandLine, AReportTellsTheWholeStory)
{
    ASSERT_EQ(run({"repair", sample, "-o", output, "--report", scratch / "report.html"}).status, 0);
    EXPECT_EQ(sha256("abc").substr(0, 16), "ba7816bf8f01cfea");
    EXPECT_THAT(contentOf(scratch / "report.html"),
                AllOf(HasSubstr("float32 [?,?,24]"), HasSubstr("lstm/kernel was frozen"),
                      HasSubstr("data:image/svg+xml;base64,"), HasSubstr("<td>exact</td>"),
                      HasSubstr("TensorFlow 1.10"), HasSubstr(sha256(contentOf(output))),
                      HasSubstr(sha256(contentOf(sample))), HasSubstr("modèle 1.pb&#39; -o ")));
}

TEST_F(CommandLine, NamesStayTextInReportsAndPictures)
{
    const std::string model = scratch.write("m.pb", sketchToBytes(R"(<script>"];x[URL\N = NoOp())"
                                                                  "\n b = NoOp()"));
    run({"repair", model, "-o", output, "--force", "--report", scratch / "report.html"});
    EXPECT_THAT(contentOf(scratch / "report.html"), AllOf(HasSubstr("&#60;script&#62;"), Not(HasSubstr("<script"))));
    ASSERT_EQ(run({"render", model, "-o", scratch / "a.svg"}).status, 0);
    EXPECT_THAT(contentOf(scratch / "a.svg"), HasSubstr(R"(>&lt;script&gt;&quot;];x[URL\N<)"));
}

TEST_F(CommandLine, RenderDrawsABrokenModelWholeOrAroundANode)
{
    ASSERT_EQ(run({"render", sample, "-o", scratch / "a.png"}).status, 0);
    EXPECT_THAT(contentOf(scratch / "a.png"), testing::StartsWith("\x89PNG"));
    ASSERT_EQ(run({"render", sample, "-o", scratch / "a.dot", "--around", "lstm/kernel"}).status, 0);
    EXPECT_THAT(contentOf(scratch / "a.dot"), AllOf(HasSubstr("error: input-dtype"), Not(HasSubstr("Placeholder"))));
    EXPECT_THAT(run({"render", sample, "-o", scratch / "a.dot", "--around", "lstm/kernal"}).err,
                HasSubstr("Did you mean lstm/kernel"));
    EXPECT_EQ(run({"render", sample, "-o", scratch / "a.gif"}).status, 2);

    ASSERT_EQ(run({"render", sample, "-o", scratch / "a.svg", "--view", "network"}).status, 0);
    EXPECT_THAT(contentOf(scratch / "a.svg"),
                AllOf(HasSubstr("▸ LSTM"), HasSubstr("✖ 3"), Not(HasSubstr("NextIteration"))));
    EXPECT_THAT(run({"render", sample, "-o", scratch / "a.svg", "--view", "layers"}).err, HasSubstr("ops or network"));
}

TEST_F(CommandLine, DiffPairsByStructureWhatItCannotPairByName)
{
    const auto model = [&](const std::string& prefix, double weight) {
        return scratch.write(
            prefix + ".pb",
            sketchToBytes(fmt::format("{0}x = Placeholder() {{dtype: float32}} \n {0}v = Const() {{dtype: float32, "
                                      "values: 1}} \n {0}w = Const() {{dtype: float32, values: {1}}} \n"
                                      "{0}a = Mul({0}x, {0}v) \n {0}b = Mul({0}x, {0}w) \n {0}y = Sub({0}b, {0}a)",
                                      prefix, weight)));
    };
    std::map<std::string, nlohmann::json> byOldName;
    const nlohmann::json answer = run({"diff", model("p", 1), model("q", 1.25), "--json"}).json();
    for (const nlohmann::json& difference : answer["differences"])
        byOldName[difference.value("old_name", "")] = difference;
    EXPECT_EQ(byOldName.size(), 6);
    EXPECT_EQ(byOldName["pb"]["details"], nlohmann::json::array({"name: pb → qb"}));
    EXPECT_EQ(byOldName["pw"]["largest_difference"], 0.25);
}

TEST_F(CommandLine, VerifySaysWhatItCouldNotDo)
{
    const auto verify = [&](const std::string& python) {
        return run({"verify", sample, "--python", python, "--timeout", "1"});
    };
    const Answer missing = verify(scratch / "none");
    EXPECT_EQ(missing.status, 2);
    EXPECT_THAT(missing.out, HasSubstr("Not verified: Nothing was loaded or run"));
    const std::string starts = "echo 'TensorFlow 9' > \"$2/progress\"; ";
    const Answer crashed = verify(scratch.writeProgram("python", starts + "kill -SEGV $$"));
    EXPECT_EQ(crashed.status, 1);
    EXPECT_THAT(crashed.out, HasSubstr("TensorFlow 9 crashed on loading it: signal 11"));
    EXPECT_THAT(verify(scratch.writeProgram("python", starts + "echo loaded >> \"$2/progress\"; exec sleep 60")).out,
                HasSubstr("hung on running it"));
    EXPECT_THAT(run({"verify", sourcePath("tests/data/recurrence.xml"), "--openvino", scratch / "none.so"}).out,
                HasSubstr("is not OpenVINO's C library"));
    EXPECT_THAT(run({"verify", sample, "--inputs", sample}).err, HasSubstr("no .npz"));
}

TEST_F(CommandLine, ATimeLimitEndsAllThatTheRuntimeHasStarted)
{
    const std::string python =
        scratch.writeProgram("python", fmt::format("sleep 50 & echo $! > {}; wait", scratch / "pid"));
    run({"verify", sample, "--python", python, "--timeout", "1"});
    const std::string waitForItsEnd =
        R"(for _ in {1..200}; do grep -qs sleep /proc/$(<"$0")/cmdline || exit 0; sleep 0.1; done; exit 1)";
    EXPECT_TRUE(
        runProcess({{"bash", "-c", waitForItsEnd, scratch / "pid"}, "", std::chrono::seconds(40)})->hasSucceeded());
}

TEST_F(CommandLine, ACopyOfAPassDoesWhatItsOriginalDoes)
{
    const std::string model = scratch.write("atan.pb", sketchToBytes(R"(
        x = Placeholder() {dtype: float32, shape: [1,3]}
        a = Atan(x)
        y = Neg(a, ^group)
        group = NoOp(^x))"));
    const auto resultOf = [&](const std::string& option, const std::string& pass) {
        run({"repair", model, "--target", "mo-2020.1", "--no-auto", option, pass, "--force", "-o", output});
        return describeModel(openOrThrow(output));
    };
    const std::string expected = resultOf("--pass", "dissolve-groups");
    EXPECT_THAT(expected, AllOf(HasSubstr("Atan"), Not(HasSubstr("NoOp"))));
    std::string source = run({"passes", "dissolve-groups"}).out;
    ASSERT_TRUE(saveUserPass("my-dissolve-groups", source));
    EXPECT_EQ(resultOf("--pass", "my-dissolve-groups"), expected);
    source.insert(source.find("dissolve-groups"), "renamed-");
    EXPECT_EQ(resultOf("--script", scratch.write("renamed.lua", source)), expected);
}

} // namespace
} // namespace gm
