#include "app/cli/command_fixture.h"

#include "base/system.h"
#include "base/text.h"

#include <random>

namespace gm {
namespace {

namespace fs = std::filesystem;
using Contents = std::map<std::string, std::string>;
using Words = std::vector<std::string>;

/// Works in a folder that has one model of each kind.
class UserFiles : public CommandLine {
protected:
    void SetUp() override
    {
        fs::current_path(scratch / "");
        scratch.write("m.pb", sketchToBytes(R"(
            x = Placeholder() {dtype: float32, shape: [1,2]}
            w = Const() {dtype: float32, shape: [2,2], values: 3}
            y = MatMul(x, w))"));
        for (const char* part : {".xml", ".bin"})
            scratch.write(std::string("ir") + part, contentOf(sourcePath(std::string("tests/data/recurrence") + part)));
        ASSERT_EQ(run({"repair", "m.pb", "--pass", "unfreeze", "-o", "model.ckpt.meta"}).status, 0);
        ASSERT_EQ(run({"repair", "m.pb", "--pass", "unfreeze", "-o", "sm", "--format", "saved-model"}).status, 0);
    }

    void TearDown() override { fs::current_path(m_before); }

    static Contents contents()
    {
        Contents all;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator("."))
            all[entry.path().lexically_relative(".")] =
                entry.is_regular_file() && !entry.is_symlink() ? contentOf(entry) : "";
        return all;
    }

    static void expectRefusal(const Words& words, const std::string& reason)
    {
        const Contents before = contents();
        const Answer answer = run(words);
        EXPECT_EQ(answer.status, 2) << join(words, " ");
        EXPECT_THAT(answer.err, HasSubstr(reason)) << join(words, " ");
        EXPECT_TRUE(contents() == before) << join(words, " ");
    }

    /// $0 is the program.
    static ProcessResult shell(const std::string& commands)
    {
        return runProcess({{"bash", "-c", commands, helperProgram("graphmedic")}, "", std::chrono::seconds(50)})
            .value();
    }

private:
    const fs::path m_before = fs::current_path();
};

TEST_F(UserFiles, StayAsTheyWereWhenMemoryRunsOutAndTheWorkIsNamed)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "A sanitizer cannot start under a limit of address space.";
#endif
    scratch.write("greedy.lua", R"(function run(graph)
        while true do graph:add(string.rep("n", 1 << 20), "NoOp", {}) end
      end)");
    scratch.write("x.pb", sketchToBytes("x = Placeholder() {dtype: float32}"));
    std::string nodes = sketchToBytes("x = Placeholder() {dtype: float32}");
    for (int doubling = 0; doubling < 20; ++doubling)
        nodes += nodes;
    scratch.write("many.pb", nodes);
    const Contents before = contents();
    const ProcessResult checked = shell("ulimit -v 300000; \"$0\" check many.pb");
    EXPECT_EQ(checked.code, 2);
    EXPECT_EQ(checked.errors, "graphmedic: There is not enough memory to check many.pb.\n");
    const ProcessResult repaired = shell("ulimit -v 300000; \"$0\" repair x.pb --script greedy.lua -o new.pb");
    EXPECT_EQ(repaired.code, 2);
    EXPECT_THAT(repaired.errors, HasSubstr("There is not enough memory to run greedy"));
    EXPECT_TRUE(contents() == before);
}

// Two builds of protobuf in one process free each other's memory.
TEST(OpenVinoHost, LinksNoLibraryThatOpenVinoBringsItself)
{
    const std::string libraries =
        runProcess({{"ldd", helperProgram("graphmedic-openvino")}, "", std::chrono::seconds(30)})->output;
    EXPECT_THAT(libraries, HasSubstr("libc.so"));
    for (const char* name : {"protobuf", "pugixml", "snappy"})
        EXPECT_THAT(libraries, Not(HasSubstr(name)));
}

TEST_F(UserFiles, NoSpellingOfAPathReachesAnInput)
{
    for (const Words& words : std::vector<Words>{
             {"repair", "m.pb", "-o", "m.pb/"},
             {"repair", "m.pb", "-o", "nodir/../m.pb"},
             {"repair", "m.pb", "-o", "o.pb", "--report", "nodir/../m.pb"},
             {"repair", "model.ckpt.meta", "--checkpoint", "model.ckpt", "--checkpoint-out", "nodir/../model.ckpt"},
             {"repair", "sm", "--pass", "freeze", "-o", "nodir/../sm"},
             {"convert", "ir.xml", "-o", "nodir/../ir.other"},
             {"convert", "sm", "-o", "sm/variables/graph.pb"}})
        expectRefusal(words, "never changed");
}

TEST_F(UserFiles, ACheckpointStaysAnInputAfterFreezing)
{
    expectRefusal({"repair", "model.ckpt.meta", "--pass", "freeze", "-o", "model.ckpt.index"}, "never changed");
    fs::rename("model.ckpt.meta", "graph.meta");
    expectRefusal({"repair", "graph.meta", "--checkpoint", "model.ckpt", "--pass", "freeze", "--pass", "unfreeze", "-o",
                   "model.ckpt.meta"},
                  "never changed");
}

TEST_F(UserFiles, ScriptsAndRecipesAreInputsToo)
{
    scratch.write("mine.lua", "function run() end");
    scratch.write("steps.json", R"({"graphmedic_recipe": 1, "steps": []})");
    expectRefusal({"repair", "m.pb", "--script", "mine.lua", "-o", "mine.lua"}, "never changed");
    expectRefusal({"repair", "m.pb", "--recipe", "steps.json", "-o", "o.pb", "--report", "steps.json"},
                  "never changed");
}

TEST_F(UserFiles, SavingOverASavedModelKeepsWhatTheUserKeepsInIt)
{
    ASSERT_EQ(run({"convert", "sm", "-o", "out"}).status, 0);
    const Words own{"out/assets.extra/warmup", "out/debug/notes", "out/assets/labels.txt", "out/variables/README"};
    for (const std::string& file : own)
        scratch.write(file, "mine");
    scratch.write("sm/assets.extra/warmup", "theirs");
    scratch.write("out/fingerprint.pb", "of the earlier graph");
    const Answer answer = run({"repair", "sm", "--pass", "freeze", "-o", "out"});
    ASSERT_EQ(answer.status, 0) << answer.err;
    EXPECT_THAT(answer.err, HasSubstr("assets.extra/warmup stays as it was"));
    for (const std::string& file : own)
        EXPECT_EQ(contents()[file], "mine") << file;
    EXPECT_FALSE(fs::exists("out/fingerprint.pb") || fs::exists("out/variables/variables.index"));
}

TEST_F(UserFiles, AnotherRunKeepsItsStateFileAndItsCheckpoint)
{
    scratch.write("run/checkpoint", "model_checkpoint_path: \"epoch-9\"\n");
    ASSERT_EQ(run({"repair", "model.ckpt.meta", "--checkpoint", "model.ckpt", "--checkpoint-out", "run/fixed"}).status,
              0);
    EXPECT_THAT(contentOf("run/checkpoint"), HasSubstr("epoch-9"));
    expectRefusal({"repair", "m.pb", "--pass", "unfreeze", "-o", "run/fixed.meta"}, "no part of an earlier fixed.meta");
}

TEST_F(UserFiles, OutputsDoNotOverwriteEachOther)
{
    expectRefusal({"repair", "ir.xml", "-o", "o.xml", "--report", "o.bin"}, "two outputs");
    expectRefusal({"repair", "sm", "-o", "o.meta", "--save-recipe", "o.index"}, "two outputs");
    expectRefusal({"repair", "sm", "-o", "o", "--report", "o/variables/variables.index"}, "Cannot write");
    EXPECT_EQ(run({"repair", "sm", "-o", "o", "--report", "o/report.html"}).status, 0);
    EXPECT_EQ(run({"repair", "sm", "-o", "both.meta", "--checkpoint-out", "both"}).status, 0);
}

TEST_F(UserFiles, AnXmlWithoutWeightsIsNotPairedWithAnEarlierBin)
{
    ASSERT_EQ(run({"convert", "ir.xml", "-o", "o.xml"}).status, 0);
    fs::remove("ir.bin");
    expectRefusal({"convert", "ir.xml", "-o", "o.xml"}, "o.bin would be taken for its weights");
}

TEST_F(UserFiles, AMetaGraphThatCannotBePlacedLeavesTheEarlierCheckpoint)
{
    scratch.write("x.meta/in-the-way", "");
    scratch.write("x.index", "earlier");
    expectRefusal({"convert", "sm", "-o", "x.meta"}, "it is a folder");
}

TEST_F(UserFiles, AReadOnlyOutputIsNotReplaced)
{
    fs::permissions(scratch.write("kept.pb", "precious"), fs::perms::owner_read);
    expectRefusal({"repair", "m.pb", "-o", "kept.pb", "--force"}, "read-only");
}

TEST_F(UserFiles, AnOutputThatIsALinkStaysOne)
{
    scratch.write("store/v1.pb", "earlier");
    fs::create_symlink("store/v1.pb", "latest.pb");
    ASSERT_EQ(run({"repair", "m.pb", "-o", "latest.pb"}).status, 0);
    EXPECT_TRUE(fs::is_symlink("latest.pb"));
    EXPECT_EQ(contentOf("store/v1.pb"), contentOf("m.pb"));
}

TEST_F(UserFiles, AFileSizeLimitLeavesNoTemporaryFile)
{
    const Contents before = contents();
    const ProcessResult result = shell(R"(ulimit -c 0 -f 8; "$0" repair mod*1.pb -o o.pb)");
    EXPECT_EQ(result.code, 2);
    EXPECT_THAT(result.errors, HasSubstr("File too large"));
    EXPECT_TRUE(contents() == before);
}

TEST_F(UserFiles, AnInterruptionLeavesNoTemporaryFileAndNoRuntime)
{
    fs::create_directory("tmp");
    for (const auto& [name, status] : {std::pair("INT", 130), std::pair("TERM", 143)}) {
        // By the time that the runtime starts, the model has been staged.
        scratch.writeProgram("python", fmt::format("sleep 50 & echo $! > pid; kill -{} $PPID; wait", name));
        scratch.write("pid", "");
        Contents before = contents();
        const ProcessResult result = shell(
            R"(TMPDIR=$PWD/tmp env --default-signal=INT "$0" repair sm -o o --verify --python ./python; echo -n $?)");
        EXPECT_EQ(result.output, std::to_string(status));
        before["pid"] = contentOf("pid");
        EXPECT_TRUE(contents() == before) << name;
        EXPECT_TRUE(
            shell("for _ in {1..200}; do grep -qs sleep /proc/$(<pid)/cmdline || exit 0; sleep 0.1; done; exit 1")
                .hasSucceeded());
    }
}

TEST_F(UserFiles, AClosedPipeDoesNotLoseTheReport)
{
    shell(
        R"(mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; env --default-signal=PIPE "$0" repair mod*1.pb -o o.pb --report o.html >&4 2>&4)");
    EXPECT_EQ(run({"check", "o.pb"}).status, 0);
    EXPECT_THAT(contentOf("o.html"), HasSubstr("</html>"));
}

std::string respelled(const std::string& name, std::mt19937& random)
{
    const std::array<std::string, 8> spellings{name,
                                               "./" + name,
                                               "nodir/../" + name,
                                               "here/" + name,
                                               "deep/../../" + name,
                                               "nodir/../here/" + name,
                                               (fs::current_path() / name).string(),
                                               ".//" + name + "/"};
    return spellings[random() % spellings.size()];
}

/// Whatever the outputs are called, a command either refuses and changes nothing, or writes whole files that are no
/// inputs.
TEST_F(UserFiles, RandomOutputsInRandomSpellingsNeverHarmAnInputOrEachOther)
{
    fs::create_directories("a/b");
    fs::create_directory_symlink(".", "here");
    fs::create_directory_symlink("a/b", "deep");
    fs::create_symlink("m.pb", "link.pb");
    fs::create_symlink("model.ckpt.index", "link.index");
    fs::create_symlink("new.pb", "dangling.pb");
    const std::vector<std::pair<Words, std::string>> sources{
        {{"m.pb"}, "m.pb"},
        {{"ir.xml"}, "ir."},
        {{"sm"}, "sm/"},
        {{"sm", "--pass", "freeze"}, "sm/"},
        {{"model.ckpt.meta", "--pass", "freeze"}, "model.ckpt."},
        {{"model.ckpt.meta", "--checkpoint", "model.ckpt"}, "model.ckpt."},
        {{"m.pb", "--pass", "unfreeze"}, "m.pb"}};
    const Words names =
        split("m.pb link.pb dangling.pb ir.xml ir.bin ir.meta sm sm/saved_model.pb sm/variables/variables "
              "sm/variables/variables.index model.ckpt model.ckpt.meta model.ckpt.index link link.meta "
              "new new.pb new.xml new.bin new.meta new.index new/saved_model.pb new.html new.json",
              ' ');
    const Contents start = contents();
    std::mt19937 random(7); // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
    std::map<int, int> statuses;
    for (int round = 0; round < 400; ++round) {
        const auto& [source, inputs] = sources[random() % sources.size()];
        Words words{"repair"};
        words.insert(words.end(), source.begin(), source.end());
        std::map<std::string, std::string> chosen;
        for (const char* option : {"-o", "--report", "--save-recipe", "--checkpoint-out"}) {
            if (chosen.empty() || random() % 4 == 0)
                words.insert(words.end(), {option, respelled(chosen[option] = names[random() % names.size()], random)});
        }
        SCOPED_TRACE(join(words, " "));
        const Answer answer = run(words);
        ++statuses[answer.status];
        const Contents now = contents();
        for (const auto& [file, content] : start) {
            const bool isInput = file.starts_with(inputs);
            ASSERT_TRUE((answer.status == 0 && !isInput) || (now.contains(file) && now.at(file) == content)) << file;
        }
        ASSERT_TRUE(answer.status == 0 || now.size() == start.size());
        if (answer.status == 0) {
            // A .bin opens as the .xml beside it.
            ASSERT_TRUE(chosen["-o"].ends_with(".bin") || run({"check", chosen["-o"]}).status == 0);
            ASSERT_TRUE(!chosen.contains("--report") || contentOf(chosen["--report"]).ends_with("</html>\n"));
            ASSERT_TRUE(!chosen.contains("--save-recipe") || loadRecipe(chosen["--save-recipe"]));
        }
        for (const auto& [file, content] : now) {
            ASSERT_THAT(file, Not(testing::AnyOf(HasSubstr(".graphmedic-"), HasSubstr(".earlier-"))));
            if (!start.contains(file))
                fs::remove_all(file);
        }
        for (const auto& [file, content] : start) {
            if (!content.empty() && (!now.contains(file) || now.at(file) != content))
                scratch.write(file, content);
        }
    }
    EXPECT_GT(statuses[0], 50);
    EXPECT_GT(statuses[2], 50);
}

TEST_F(UserFiles, AModelWhoseOutputCannotHoldItsVariablesIsFrozen)
{
    for (const char* source : {"sm", "model.ckpt.meta"}) {
        const Answer answer = run({"repair", source, "-o", "o.pb", "--report", "o.html"});
        EXPECT_EQ(answer.status, 0);
        EXPECT_THAT(answer.out, testing::AllOf(HasSubstr("applied freeze"), HasSubstr("no faults")));
        EXPECT_THAT(describeModel(openOrThrow("o.pb")),
                    testing::AllOf(Not(HasSubstr("VarHandleOp")), HasSubstr("{3, 3")));
    }
    EXPECT_THAT(run({"convert", "sm", "-o", "bare.pb"}).err, HasSubstr("holds no values"));
}

TEST_F(UserFiles, TheVerdictAndTheReportAreOfTheFileThatWasWritten)
{
    EXPECT_EQ(run({"repair", "sm", "--no-auto", "-o", "o.pb"}).status, 1);
    EXPECT_FALSE(fs::exists("o.pb"));
    EXPECT_THAT(run({"repair", "sm", "--no-auto", "--force", "-o", "o.pb", "--report", "o.html"}).out,
                HasSubstr("fails in"));
    EXPECT_THAT(contentOf("o.html"), HasSubstr("o.pb still fails"));
    EXPECT_THAT(run({"repair", "model.ckpt.meta", "-o", "served", "--format", "saved-model"}).out,
                HasSubstr("no faults"));
    EXPECT_TRUE(fs::exists("served/variables/variables.index"));
}

} // namespace
} // namespace gm
