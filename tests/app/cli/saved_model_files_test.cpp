#include "app/cli/command_fixture.h"

#include "base/system.h"
#include "formats/open.h"
#include "formats/save.h"

#include <fstream>

namespace gm {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kShard = "variables/variables.data-00000-of-00001";

class SavedModelFiles : public CommandLine {
protected:
    fs::path save(const std::string& name, int size = 2, int weight = 3) const
    {
        const std::string graph = scratch.write(name + ".pb", sketchToBytes(fmt::format(R"(
            x = Placeholder() {{dtype: float32, shape: [1,{0}]}}
            w = Const() {{dtype: float32, shape: [{0},{0}], values: {1}}}
            hidden = MatMul(x, w)
            y = Relu(hidden))",
                                                                                        size, weight)));
        EXPECT_EQ(run({"repair", graph, "--pass", "unfreeze", "-o", scratch / name, "--format", "saved-model"}).status,
                  0);
        return scratch / name;
    }

    /// Each entry as KEY=TENSOR, inputs first.
    std::vector<std::string> entriesAfter(const std::string& pass) const
    {
        const Answer answer = run({"repair", save("model"), "--pass", pass, "-o", scratch / "out"});
        EXPECT_EQ(answer.status, 0) << answer.out << answer.err;
        const ServingSignature signature = openOrThrow(scratch / "out").metadata->signatures.at(0);
        std::vector<std::string> entries;
        for (const auto& side : {signature.inputs, signature.outputs}) {
            for (const SignatureTensor& entry : side)
                entries.push_back(entry.key + "=" + entry.tensor);
        }
        return entries;
    }

    static void overwrite(const fs::path& file)
    {
        fs::last_write_time(file, fs::last_write_time(file) - std::chrono::seconds(1));
        std::fstream(file, std::ios::in | std::ios::out) << "next epoch";
    }
};

TEST_F(SavedModelFiles, TheSignatureFollowsEachKindOfCut)
{
    using testing::ElementsAre;
    EXPECT_THAT(entriesAfter("extract:inputs=hidden"), ElementsAre("hidden=hidden:0", "y=y:0"));
    EXPECT_THAT(entriesAfter("extract:outputs=hidden"), ElementsAre("x=x:0", "hidden=hidden:0"));
    EXPECT_THAT(entriesAfter("extract:outputs=hidden,y"), ElementsAre("x=x:0", "hidden=hidden:0", "y=y:0"));
    EXPECT_THAT(entriesAfter("bypass-nodes:nodes=y"), ElementsAre("x=x:0", "hidden=hidden:0"));
    EXPECT_THAT(entriesAfter("delete-nodes:nodes=y"), ElementsAre("x=x:0", "hidden=hidden:0"));
}

TEST_F(SavedModelFiles, VariablesThatFailTheirChecksumAreNotCopied)
{
    const fs::path model = save("model", 4);
    overwrite(model / kShard);
    for (const auto& [option, name] : {std::pair("-o", "out"), {"-o", "out.meta"}, {"--checkpoint-out", "values"}}) {
        const Answer answer = run({"repair", model, option, scratch / name});
        EXPECT_NE(answer.status, 0) << name;
        EXPECT_THAT(answer.err, HasSubstr("the data of w fails its checksum")) << name;
        EXPECT_FALSE(fs::exists(scratch / name));
    }
}

TEST_F(SavedModelFiles, MissingVariablesAreAnError)
{
    const fs::path model = save("model");
    scratch.write("model/variables/variables.index", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n");
    EXPECT_THAT(run({"check", model}).out, HasSubstr("variables.index is a Git LFS pointer"));
    fs::remove_all(model / "variables");
    EXPECT_THAT(run({"check", model}).out, HasSubstr("variables.index is missing [missing-file]"));
    EXPECT_EQ(run({"repair", model, "-o", scratch / "out"}).status, 1);
    EXPECT_FALSE(fs::exists(scratch / "out"));
}

TEST_F(SavedModelFiles, AMissingVocabularyIsAnError)
{
    fs::create_directories(scratch / "model/assets");
    scratch.write("model/saved_model.pbtxt", R"(saved_model_schema_version: 1 meta_graphs {
        meta_info_def { tags: "serve" }
        graph_def { node { name: "file" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
                    node { name: "words" op: "ReadFile" input: "file" } versions { producer: 38 } }
        asset_file_def { tensor_info { name: "file:0" } filename: "vocab.txt" } })");
    const Answer answer = run({"check", scratch / "model"});
    EXPECT_EQ(answer.status, 1);
    EXPECT_THAT(answer.out, HasSubstr("assets/vocab.txt is missing"));
    scratch.write("model/assets/vocab.txt", "a\n");
    EXPECT_EQ(run({"check", scratch / "model"}).status, 0);
}

TEST_F(SavedModelFiles, AFolderThatCannotBeListedIsNotLeftOut)
{
    const fs::path model = save("model");
    // Root may list any folder, but not one behind a link that leads to itself.
    fs::remove_all(model / "variables");
    fs::create_directory_symlink("variables", model / "variables");
    const Answer answer = run({"convert", model, "-o", scratch / "out"});
    EXPECT_EQ(answer.status, 2);
    EXPECT_THAT(answer.err, HasSubstr("variables cannot be read"));
    EXPECT_FALSE(fs::exists(scratch / "out"));
}

TEST_F(SavedModelFiles, VariablesAreSavedAsTheyWereOpenedOrNotAtAll)
{
    const fs::path small = save("small");
    const std::string values = contentOf(small / kShard);
    const Snapshot copied = openOrThrow(small);
    overwrite(small / kShard);
    ASSERT_TRUE(saveModel(copied, scratch / "out"));
    EXPECT_EQ(contentOf(fs::path(scratch / "out") / kShard), values);

    const fs::path large = save("large", 1100);
    const Snapshot mapped = openOrThrow(large);
    overwrite(large / kShard);
    EXPECT_THAT(saveModel(mapped, scratch / "other").error().message, HasSubstr("was changed on disk"));
    EXPECT_FALSE(fs::exists(scratch / "other"));
}

TEST_F(SavedModelFiles, ALackOfMemoryIsNoFaultOfTheModel)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "A sanitizer cannot start under a limit of address space.";
#endif
    const fs::path model = save("model");
    fs::resize_file(model / kShard, std::uintmax_t{3} << 30);
    const ProcessResult checked =
        runProcess({{"bash", "-c", R"(ulimit -v 2000000; "$0" check "$1")", helperProgram("graphmedic"), model},
                    "",
                    std::chrono::seconds(50)})
            .value();
    EXPECT_EQ(checked.code, 2);
    EXPECT_THAT(checked.errors, HasSubstr("not enough memory"));
}

TEST_F(SavedModelFiles, MoreFilesThanCanBeMappedAreStillRead)
{
    const std::string file = scratch.write("shard", "values");
    std::vector<FileContent> open;
    while (open.size() < 300)
        open.push_back(readFile(file, 0).value());
    EXPECT_EQ(open.back().bytes.view(), "values");
}

TEST_F(SavedModelFiles, SavingOverLinksLeavesWhatTheyLeadTo)
{
    const fs::path blobs = save("blobs", 2, 7);
    const fs::path model = save("model");
    const auto contents = [&] {
        return contentOf(blobs / "saved_model.pb") + contentOf(blobs / kShard) +
               contentOf(blobs / "variables/variables.index");
    };
    const std::string before = contents();
    const fs::path out = scratch / "out";
    for (const char* pass : {"rename:from=y,to=z", "freeze"}) {
        for (const bool linksFolder : {false, true}) {
            fs::remove_all(out);
            fs::create_directories(out / "variables");
            for (const fs::path file : {std::string_view("saved_model.pb"), {"variables/variables.index"}, kShard})
                fs::create_symlink(blobs / file, out / file);
            if (linksFolder) {
                fs::remove_all(out / "variables");
                fs::create_directory_symlink(blobs / "variables", out / "variables");
            }
            EXPECT_EQ(run({"repair", model, "--pass", pass, "-o", out}).status, 0) << pass << linksFolder;
            EXPECT_TRUE(contents() == before) << pass << linksFolder;
            EXPECT_FALSE(fs::is_symlink(out / "saved_model.pb"));
            EXPECT_EQ(run({"check", out, "--weights"}).status, 0);
            EXPECT_TRUE(std::string_view(pass) == "freeze" || contentOf(out / kShard) == contentOf(model / kShard));
        }
    }
}

TEST_F(SavedModelFiles, AGraphDefForAConsumerLosesTheSaverThatNoOutputNeeds)
{
    const Snapshot frozen = parseSketch(R"(
        x = Placeholder() {dtype: float32, shape: [1,2]}
        w = Const() {dtype: float32, shape: [2,2], values: 3}
        other = MatMul(x, w)
        y = Relu(x))");
    const ServingSignature signature{"serving_default", {{"x", "x:0"}}, {{"y", "y:0"}}};
    ASSERT_TRUE(
        saveModel(applyPass("unfreeze", frozen).snapshot, scratch / "sm", {parseFormat("saved-model"), signature}));
    ASSERT_THAT(describeModel(openOrThrow(scratch / "sm")), HasSubstr("SaveV2"));
    for (const char* target : {"tflite", "mo-2020.1", "openvino"}) {
        ASSERT_EQ(run({"repair", scratch / "sm", "--target", target, "-o", output}).status, 0) << target;
        EXPECT_THAT(describeModel(openOrThrow(output)), Not(HasSubstr("SaveV2"))) << target;
    }
}

TEST_F(SavedModelFiles, ABareCheckpointLoadsInNoConsumer)
{
    const std::string prefix = save("model") / "variables/variables";
    for (const char* target : {"opencv", "tflite", "openvino"}) {
        const Answer answer = run({"check", prefix, "--target", target});
        EXPECT_EQ(answer.status, 1) << target;
        EXPECT_THAT(answer.out, HasSubstr("A checkpoint holds no graph"));
    }
    EXPECT_EQ(run({"check", prefix}).status, 0);
}

TEST_F(SavedModelFiles, TheEndingOfAnotherFormatIsRefusedByEveryCommand)
{
    const std::string model = save("model");
    for (const auto& [name, advice] : {std::pair("a.tflite", "TFLiteConverter"),
                                       {"a.tfl", "TFLiteConverter"},
                                       {"a.rknn", "RKNN"},
                                       {"a.dlc", "DLC"},
                                       {"a.zip", "an archive"},
                                       {"a.npz", "arrays"},
                                       {"a.pb.gz", "compress that"},
                                       {"a.ONNX", "tf2onnx"},
                                       {"a.h5", "TFSMLayer"},
                                       {"a.keras/", "TFSMLayer"},
                                       {"a.Xml", "ovc"}}) {
        for (std::vector<std::string> words : {std::vector<std::string>{"repair"},
                                               {"repair", "--format", "pb"},
                                               {"convert"},
                                               {"reduce", "--command", "false {}"}}) {
            words.insert(words.end(), {model, "-o", scratch / name});
            const Answer answer = run(words);
            EXPECT_EQ(answer.status, 2) << words.front() << name;
            EXPECT_THAT(answer.err, HasSubstr(advice));
            EXPECT_EQ(answer.out, "");
            EXPECT_FALSE(fs::exists(scratch / name));
        }
    }
    EXPECT_EQ(
        run({"convert", sourcePath("tests/data/recurrence.xml"), "--format", "ir", "-o", scratch / "a.PB"}).status, 2);
}

} // namespace
} // namespace gm
