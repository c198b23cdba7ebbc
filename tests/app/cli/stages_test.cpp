#include "app/cli/command_fixture.h"

#include "base/digest.h"

namespace gm {
namespace {

using testing::AllOf;

/// tests/data/loom converts in one Python, and runs the result in another.
class TwoStages : public CommandLine {
protected:
    void SetUp() override
    {
        std::filesystem::copy(sourcePath("tests/data/loom"), configuration.addAbacus().parent_path() / "loom",
                              std::filesystem::copy_options::recursive);
    }

    std::string pythonWith(const std::string& tool) const
    {
        return scratch.writeProgram(tool, fmt::format(R"(WORKSHOP={} exec /usr/bin/python3 "$@")", tool));
    }

    void useBoth() const
    {
        ASSERT_EQ(run({"targets", "--use", "loom", "--runtime", pythonWith("punch")}).status, 0);
        ASSERT_EQ(run({"targets", "--use", "loom/weaver", "--runtime", pythonWith("weaver")}).status, 0);
    }

    Answer repair(const std::string& op, const std::string& name, std::vector<std::string> options = {}) const
    {
        const std::string model = scratch.write(
            "chain.pb",
            sketchToBytes("x = Placeholder() {dtype: float32, shape: [3]} \n h = Neg(x) \n y = " + op + "(h)"));
        options.insert(options.begin(),
                       {"repair", model, "--target", "loom", "--python", tensorFlow, "-o", out / name});
        return run(std::move(options));
    }

    const Scratch out;
    const std::string tensorFlow = configuration.addSlideRule();
};

TEST_F(TwoStages, AreAFolderThatConvertsInOneEnvironmentAndRunsInAnother)
{
    useBoth();
    const Answer answer = repair("Exp", "m.cards", {"--json", "--report", out / "m.html"});
    ASSERT_EQ(answer.status, 0) << answer.out << answer.err;
    EXPECT_EQ(answer.json()["verification"]["verdict"], "passed");
    EXPECT_EQ(answer.json()["verification"]["runtime"], "Card punch 1.0 and Weaver 2.0");
    EXPECT_EQ(answer.json()["files"], nlohmann::json::array({out / "m.cards", out / "m.html"}));
    EXPECT_THAT(out.names(), UnorderedElementsAre("m.cards", "m.html"));
    EXPECT_EQ(contentOf(out / "m.cards"), "Neg Exp");
    EXPECT_THAT(contentOf(out / "m.html"), AllOf(HasSubstr("report: m.cards"), HasSubstr(sha256("Neg Exp"))));
}

TEST_F(TwoStages, WriteNoFileAtAllIfTheLastComputesSomethingElse)
{
    useBoth();
    for (const char* name : {"m.cards", "m.pb"}) {
        const Answer answer = repair("Abs", name, {"--verify", "--save-recipe", out / "steps.json"});
        EXPECT_EQ(answer.status, 1);
        EXPECT_THAT(answer.err, HasSubstr("Nothing was written, since it fails in Card punch 1.0 and Weaver 2.0"));
    }
    EXPECT_EQ(repair("Exp", "m.cards", {"--dry-run"}).status, 0);
    EXPECT_THAT(out.names(), IsEmpty());
}

TEST_F(TwoStages, KeepWhatTheyConvertBesideTheModelButReplaceOnlyWhatIsNamed)
{
    useBoth();
    ASSERT_EQ(repair("Exp", "m.pb", {"--verify"}).status, 0);
    EXPECT_THAT(out.names(), UnorderedElementsAre("m.pb", "m.cards"));
    EXPECT_THAT(repair("Neg", "m.pb", {"--verify"}).err, HasSubstr("m.cards is there already"));
    EXPECT_EQ(contentOf(out / "m.cards"), "Neg Exp");
    ASSERT_EQ(repair("Neg", "m.cards").status, 0);
    EXPECT_EQ(contentOf(out / "m.cards"), "Neg Neg");
}

TEST_F(TwoStages, SayWhichRuntimeIsMissing)
{
    const Answer unconverted = repair("Exp", "m.cards", {"--force"});
    EXPECT_EQ(unconverted.status, 2);
    EXPECT_THAT(unconverted.err, HasSubstr("needs a Python with the card punch"));
    EXPECT_THAT(out.names(), IsEmpty());

    EXPECT_THAT(repair("Exp", "m.cards", {"--runtime", pythonWith("punch")}).out,
                AllOf(HasSubstr("needs a Python with the weaver"), HasSubstr("Only partly verified")));
    EXPECT_THAT(run({"targets", "--use", "loom/spinner", "--runtime", "python3"}).err, HasSubstr("No stage of loom"));
}

TEST_F(CommandLine, AGraphDefForMyriadWaitsForModelOptimizer)
{
    const std::string none = scratch.writeProgram("python", "exit 1");
    const auto repairTo = [&](const std::string& file) {
        return run(
            {"repair", sample, "--target", "myriad", "--input-shape", "input=1,5,24", "--python", none, "-o", file});
    };
    const Answer named = repairTo(scratch / "out.xml");
    EXPECT_EQ(named.status, 2);
    EXPECT_THAT(named.err, HasSubstr("needs the folder of Model Optimizer"));
    EXPECT_THAT(scratch.names(), Not(Contains("out.xml")));

    const Answer half = repairTo(output);
    EXPECT_EQ(half.status, 1);
    EXPECT_THAT(half.err, HasSubstr("There is no IR for MYRIAD"));
    EXPECT_EQ(run({"check", output, "--target", "mo-2020.1"}).status, 0);
}

} // namespace
} // namespace gm
