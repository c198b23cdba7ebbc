#include "support/helpers.h"

#include "base/system.h"
#include "checkpoint/checkpoint.h"
#include "formats/model_files.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "formats/save.h"
#include "fuzz/readers.h"
#include "model/snapshot.h"
#include "model/statistics.h"
#include "support/write_checkpoint.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

namespace gm {
namespace {

namespace fs = std::filesystem;

/// Each writes one kind of output into a folder.
using Writer = std::function<Result<>(const fs::path& folder)>;

std::vector<Writer> writers()
{
    const auto model = [](const fs::path& source, const char* name, std::optional<Format> format = {}) {
        return [snapshot = openOrThrow(source), name, format](const fs::path& folder) {
            return saveModel(snapshot, folder / name, {format}).map([](const auto&) {});
        };
    };
    return {model(samplePath(), "out.pb"), model(samplePath(), "served", Format{Container::SavedModel}),
            model(sourcePath("resources/samples/scalar-ports.xml"), "out.xml"),
            [checkpoint = openCheckpoint(sourcePath("resources/samples/weights")).value()](const fs::path& folder) {
                return writeCheckpoint(*checkpoint, folder / "out", true);
            }};
}

/// Without the hidden files that a killed save leaves.
std::map<fs::path, std::string> contentsOf(const fs::path& folder)
{
    std::map<fs::path, std::string> contents;
    for (const fs::path& file : filesOfModel(folder, Dialect::TensorFlow)) {
        if (file.string().find("/.graphmedic-") == std::string::npos)
            contents[file] = contentOf(file);
    }
    return contents;
}

/// Saves in a child process under `hinder`, over an earlier output.
void expectEarlierOutputToSurvive(const std::function<void()>& hinder, const std::function<bool(int)>& endsAsExpected,
                                  const char* message)
{
    for (const Writer& write : writers()) {
        const Scratch scratch;
        ASSERT_TRUE(write(scratch / ""));
        for (const auto& [file, content] : contentsOf(scratch / ""))
            scratch.write(file.string(), "earlier");
        const auto earlier = contentsOf(scratch / "");
        const auto save = [&] {
            hinder();
            const Result<> saved = write(scratch / "");
            std::cerr << (saved ? "" : saved.error().message);
            std::_Exit(saved ? 0 : 2);
        };
        EXPECT_EXIT(save(), endsAsExpected, message);
        EXPECT_EQ(contentsOf(scratch / ""), earlier);
    }
}

void limitFileSize()
{
    const rlimit small{20000, 20000};
    const rlimit none{0, 0};
    setrlimit(RLIMIT_FSIZE, &small);
    setrlimit(RLIMIT_CORE, &none);
}

TEST(Saving, OnAFullDiskLeavesWhatWasThere)
{
    const auto fill = [] {
        limitFileSize();
        static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    };
    expectEarlierOutputToSurvive(fill, testing::ExitedWithCode(2), "Cannot write .*: File too large");
}

TEST(Saving, ThatIsKilledHalfWayLeavesWhatWasThere)
{
    expectEarlierOutputToSurvive(limitFileSize, testing::KilledBySignal(SIGXFSZ), "");
}

TEST(Saving, InAReadOnlyFolderSaysSo)
{
    for (const Writer& write : writers()) {
        const Scratch scratch;
        fs::permissions(scratch / "",
                        fs::perms::all & ~(fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write));
        const auto save = [&] {
            constexpr uid_t kNobody = 65534;
            if (geteuid() != 0 || seteuid(kNobody) == 0)
                std::cerr << write(scratch / "").error().message;
            std::_Exit(2);
        };
        EXPECT_EXIT(save(), testing::ExitedWithCode(2), "Cannot write .*: Permission denied");
    }
}

TEST(Saving, APairWhoseSecondFileCannotBePlacedLeavesTheFirst)
{
    const Scratch scratch;
    scratch.write("out.bin", "earlier");
    scratch.write("out.xml/in-the-way", "");
    EXPECT_FALSE(saveModel(openOrThrow(sourcePath("tests/data/recurrence.xml")), scratch / "out.xml"));
    EXPECT_EQ(contentOf(scratch / "out.bin"), "earlier");
    EXPECT_THAT(scratch.names(), UnorderedElementsAre("out.bin", "out.xml"));
}

TEST(Saving, FromWeightsThatWereCutShortIsRefusedAndFromReplacedOnesIsWhole)
{
    const Scratch scratch;
    const std::string xml = scratch.write("model.xml", contentOf(sourcePath("tests/data/recurrence.xml")));
    for (const bool isCut : {false, true}) {
        fs::resize_file(scratch.write("model.bin", "weights"), kLargestCopiedFile + 1);
        const Snapshot snapshot = openOrThrow(xml);
        if (!isCut)
            fs::remove(scratch / "model.bin");
        scratch.write("model.bin", "");
        const auto saved = saveModel(snapshot, scratch / "out.xml");
        EXPECT_THAT(saved ? "" : saved.error().message,
                    isCut ? testing::Matcher<std::string>(HasSubstr("on disk")) : "");
        EXPECT_THAT(contentOf(scratch / "out.bin").substr(0, 8), testing::StartsWith("weights"));
    }
}

TEST(Saving, TakesNoPathFromAStateFile)
{
    const Scratch scratch;
    for (const char* part : {"index", "data-00000-of-00001"})
        scratch.write(std::string("elsewhere/w.") + part,
                      contentOf(sourcePath(std::string("resources/samples/weights.") + part)));
    const auto checkpoint =
        openCheckpoint(scratch.write("in/checkpoint", "model_checkpoint_path: \"../elsewhere/w\"\n")).value();
    auto before = contentsOf(scratch / "");
    fs::create_directory(scratch / "out");
    ASSERT_TRUE(writeCheckpoint(*checkpoint, scratch / "out/copy", true));
    before.merge(contentsOf(scratch / "out"));
    EXPECT_EQ(contentsOf(scratch / ""), before);
}

TEST(Limits, AFewBytesThatDescribeAHugeTensorDoNoHarm)
{
    const Snapshot huge = parseSketch("c = Const() {dtype: float32, shape: [100000,100000,100], values: 2} \n x = "
                                      "Placeholder() {dtype: float32} \n n = Neg(c) \n y = BatchMatMul(x, c)");
    EXPECT_THAT(diagnose(huge, {}, {.readsWeights = true}).findings, IsEmpty());
    EXPECT_EQ(statisticsOf(*huge.main().nodes[0].attrs["value"].tensor())->mean, 2);
    EXPECT_EQ(applyPass("fold-constants", huge).error, "");
    EXPECT_THAT(applyPass("unfreeze", huge).declined, HasSubstr("too large"));
}

TEST(Limits, AFunctionThatCallsItselfIsCheckedAndNotInlined)
{
    const Snapshot endless = parseSketch(
        "x = Placeholder() {dtype: float32} \n y = f(x) \n function f(a: float32) -> (b: float32 = r:b:0) \n r = f(a)");
    EXPECT_EQ(diagnose(endless).analysis->main().facts({1, 0}).dtype, DType::Float32);
    EXPECT_THAT(applyPass("inline-calls", endless).declined, Not(IsEmpty()));
}

TEST(Limits, TooManyNodesOrBytesAreRefusedByName)
{
    std::string many = sketchToBytes("a = NoOp()");
    for (const std::string one = many.substr(0, 2 + many[1]); many.size() < (kMostNodes + 2) * one.size();)
        many += one;
    EXPECT_EQ(openBytes(Bytes(many), "m").error().message,
              "m is past a limit of GraphMedic: it has more than 2 million nodes.");
    std::string text;
    for (std::size_t count = 0; count <= kMostNodes; ++count)
        text += "node { op: 'A' }";
    EXPECT_THAT(openBytes(Bytes(text), "m").error().message, HasSubstr("more than 2 million nodes"));
    std::string functions = sketchToBytes("a = NoOp()");
    for (std::size_t count = 0; count <= kMostFunctions; ++count)
        functions.append("\x12\x02\x0a\x00", 4);
    EXPECT_THAT(openBytes(Bytes(functions), "m").error().message, HasSubstr("more than 100,000 functions"));
    const Scratch scratch;
    fs::resize_file(scratch.write("big.pb", sketchToBytes("a = NoOp()")), std::uintmax_t{5} << 30);
    EXPECT_THAT(openModel(scratch / "big.pb").error().message, HasSubstr("larger than 4 GiB"));
}

TEST(Limits, MillionsOfOutputsThatNothingTakesStayUnknown)
{
    std::string sketch = "x = Placeholder() {dtype: float32}\n";
    for (int number = 0; number < 40; ++number)
        sketch += fmt::format("u{} = Unpack(x) {{num: 60000}}\n", number);
    const Diagnosis diagnosis = diagnoseFor(parseSketch(sketch + "y = Neg(x)"));
    const GraphIndex& index = diagnosis.analysis->main().index;
    EXPECT_EQ(index.outputTypes(index.find("u0")).size(), 60000);
    EXPECT_FALSE(index.hasKnownOutputs(index.find("u39")));
    EXPECT_THAT(index.outputTypes(index.find("y")), ElementsAre(DType::Float32));
    EXPECT_THAT(findingsOf(diagnosis), IsEmpty());
}

TEST(Limits, ALongChainNeedsNoStack)
{
    Snapshot chain = parseSketch("n0 = Placeholder() {dtype: float32, shape: [3]}");
    Graph graph = chain.main();
    constexpr int kLength = 100000;
    for (int number = 1; number <= kLength; ++number)
        graph.nodes.add({fmt::format("n{}", number),
                         "Identity",
                         {{fmt::format("n{}", number - 1)}},
                         {{"T", Attr::ofType(DType::Float32)}}});
    chain.graphs = {std::make_shared<const Graph>(std::move(graph))};
    EXPECT_EQ(toString(diagnose(chain).analysis->main().facts({kLength, 0})), "float32 [3]");
}

TEST(Fuzzing, WhatItFoundStaysMended)
{
    int count = 0;
    for (const fs::directory_entry& file : fs::directory_iterator(sourcePath("tests/data/fuzz"))) {
        const std::string name = file.path().filename();
        const auto reader = std::ranges::find(fuzzedReaders(), name.substr(0, name.find('-')), &FuzzedReader::name);
        ASSERT_NE(reader, fuzzedReaders().end()) << name;
        EXPECT_NO_THROW(reader->run(contentOf(file))) << name;
        ++count;
    }
    EXPECT_GT(count, 2);
}

} // namespace
} // namespace gm
