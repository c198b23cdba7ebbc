#include "app/cli/command_fixture.h"

#include "base/system.h"
#include "deploy/package/python_source.h"
#include "formats/npy.h"

#include <fstream>

namespace gm {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;

/// tests/data/abacus takes any model for 2 - x, and so does the stand-in for TensorFlow.
class Deploy : public CommandLine {
protected:
    Answer deploy(std::vector<std::string> options = {}) const
    {
        options.insert(options.begin(), {"deploy", model, "--target", "abacus", "--python", python, "-o", package});
        return run(std::move(options));
    }

    ProcessResult runScript() const
    {
        return runProcess({{"/usr/bin/python3", package + "/run.py"}, "", std::chrono::seconds(30)}).value();
    }

    std::set<std::string> names() const
    {
        const auto found = mapped(filesIn(package), [](const fs::path& path) { return path.filename().string(); });
        return {found.begin(), found.end()};
    }

    const fs::path target = configuration.addAbacus();
    const std::string python = scratch.writeProgram(
        "python", fmt::format(R"(cp '{}' "${{1%/*}}/graphmedic_target.py"; exec /usr/bin/python3 "$@")",
                              sourcePath("tests/data/abacus/run.py").string()));
    const std::string model =
        scratch.write("in.pb", sketchToBytes("x = Placeholder() {dtype: float32, shape: [2]} \n y = Neg(x)"));
    const std::string package = scratch / "package";
};

TEST_F(Deploy, ForATargetWithoutCodeForHostsChecksItselfThroughTheRunner)
{
    fs::create_directory(target / "load");
    std::ofstream(target / "load/GraphDef.txt") << "abacus.slide(@outputs@)";
    const Answer answer = deploy({"--json"});
    ASSERT_EQ(answer.status, 0) << answer.out << answer.err;
    EXPECT_THAT(names(), ElementsAre("model.pb", "recipe.json", "report.html", "run.py", "runner.py", "sample.npz"));
    EXPECT_EQ(answer.json()["files"].size(), 6);
    EXPECT_THAT(contentOf(package + "/report.html"), HasSubstr("abacus.slide([&#34;y&#34;])"));
    EXPECT_TRUE(runScript().hasSucceeded()) << runScript().errors;

    std::map<std::string, Tensor> arrays = readNpz(package + "/sample.npz").value();
    ASSERT_THAT(keysOf(arrays), ElementsAre("in/x", "out/y"));
    arrays["out/y"] = arrays["in/x"];
    ASSERT_TRUE(writeNpz(package + "/sample.npz", arrays));
    EXPECT_EQ(runScript().code, 1);
    EXPECT_THAT(runScript().output, HasSubstr("'y' DIFFERS"));
}

TEST_F(Deploy, UsesTheFunctionThatATargetHasForHosts)
{
    fs::create_directory(target / "load");
    std::ofstream(target / "load/model.py")
        << "def load_beads(path, outputs):\n    return lambda inputs: {outputs[0]: 2 - inputs['x']}\n";
    ASSERT_EQ(deploy().status, 0);
    EXPECT_THAT(contentOf(package + "/run.py"), HasSubstr(R"(load_beads(str(folder / "model.pb"), outputs=["y"]))"));
    EXPECT_THAT(contentOf(package + "/report.html"), HasSubstr("def load_beads"));
    EXPECT_TRUE(runScript().hasSucceeded()) << runScript().errors;
}

TEST_F(Deploy, ReplacesAnEarlierPackageAndKeepsAllElse)
{
    fs::create_directory(package);
    scratch.write("package/notes.txt", "mine");
    ASSERT_EQ(deploy().status, 0);
    scratch.write("package/model.copy.pb", contentOf(package + "/model.pb"));
    ASSERT_EQ(deploy({"--format", "pbtxt"}).status, 0);
    EXPECT_THAT(names(),
                AllOf(testing::IsSupersetOf({"model.pbtxt", "model.copy.pb", "notes.txt"}), Not(Contains("model.pb"))));
    EXPECT_EQ(deploy().status, 0);
}

TEST_F(Deploy, ReplacesNoFileThatTheUserHasMadeOrChanged)
{
    for (const std::string name : {"model.pb", "run.py", "runner.py", "sample.npz", "recipe.json", "report.html"}) {
        for (const bool hasPackage : {false, true}) {
            fs::remove_all(package);
            ASSERT_TRUE(hasPackage ? deploy().status == 0 : fs::create_directory(package));
            scratch.write("package/" + name, "mine");
            const std::set<std::string> before = names();
            const Answer answer = deploy({"--force"});
            EXPECT_EQ(answer.status, 2) << name;
            EXPECT_THAT(answer.err, HasSubstr("is not as an earlier package left it"));
            EXPECT_EQ(contentOf(package + "/" + name), "mine");
            EXPECT_EQ(names(), before);
        }
    }
}

TEST_F(Deploy, WritesNothingWithoutARunUnlessItIsForced)
{
    const std::vector<std::string> words{"deploy", model, "--python", scratch / "none", "-o", package};
    EXPECT_EQ(run(words).status, 1);
    EXPECT_FALSE(fs::exists(package));
    EXPECT_EQ(run({"deploy", model, "--python", scratch / "none", "-o", package, "--force"}).status, 1);
    EXPECT_THAT(names(), ElementsAre("model.pb", "recipe.json", "report.html", "run.py"));
}

TEST_F(Deploy, RefusesTheNameOfAFile)
{
    EXPECT_THAT(run({"deploy", model, "--target", "tflite", "-o", scratch / "m.tflite"}).err,
                HasSubstr("A package is a folder"));
}

TEST(PythonLiteral, IsTheSameTextInPython)
{
    const std::string odd = "a\"'\\\n\r\t\"\"\" é 層 \xf0\x9f\x98\x80 \xe2\x80\xae \x7f \x1b # @model@ {}";
    const std::string literal = pythonLiteral(odd);
    EXPECT_EQ(printable(literal), literal);
    const std::string script = "import sys; sys.stdout.buffer.write(" + literal + ".encode())";
    EXPECT_EQ(runProcess({{"/usr/bin/python3", "-"}, script, std::chrono::seconds(30)})->output, odd);
}

TEST_F(CommandLine, InputsMayBeAsNumPyWritesThem)
{
    const std::string script =
        fmt::format("import numpy as np\nnp.savez({}, text=[['good', 'café']], big=np.array([1.5, -2], '>f4'),"
                    " both=np.array([1 + 2j], '>c8'))",
                    pythonLiteral(scratch / "a.npz"));
    ASSERT_TRUE(runProcess({{"/usr/bin/python3", "-"}, script, std::chrono::seconds(30)})->hasSucceeded());
    const std::map<std::string, Tensor> arrays = readNpz(scratch / "a.npz").value();
    EXPECT_THAT(arrays.at("text").strings, ElementsAre("good", "café"));
    EXPECT_THAT(arrays.at("big").numbers(), ElementsAre(1.5, -2));
    EXPECT_EQ(arrays.at("both").data.view(),
              makeTensor(DType::Float32, Shape::of({2}), std::vector{1., 2.}).data.view());
}

} // namespace
} // namespace gm
