#include "support/helpers.h"

#include "base/digest.h"
#include "base/little_endian.h"
#include "base/text.h"
#include "formats/open.h"
#include "formats/origin.h"
#include "formats/save.h"
#include "tensorflow/wire.h"

namespace gm {
namespace {

constexpr std::string_view kText = R"(# Made by hand.
node {
  name: "x"   # the input
  op: "Placeholder"
  attr { key: "dtype" value { type: DT_FLOAT } }
}
# Between nodes.
node { name: "y" op: "Relu" input: "x" device: "/gpu:1" attr { key: "T" value { type: DT_FLOAT } } }
)";

constexpr std::string_view kSavedModel = R"(saved_model_schema_version: 1
meta_graphs {
  meta_info_def { tags: "train" }
  graph_def { node { name: "step" op: "NoOp" } }
}
meta_graphs {
  meta_info_def { tags: "serve" tags: "gpu" }
  graph_def {
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "y" op: "Relu" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
  }
  collection_def { key: "results" value { node_list { value: "y:0" } } }
  signature_def { key: "predict" value {
    inputs { key: "in" value { name: "x:0" dtype: DT_FLOAT } }
    outputs { key: "out" value { name: "y:0" dtype: DT_FLOAT } }
  } }
}
)";

Snapshot openText(std::string_view content)
{
    return openBytes(Bytes(std::string(content)), "model").value();
}

std::string errorOf(std::string_view content)
{
    const Result<Snapshot> opened = openBytes(Bytes(std::string(content)), "model.pb");
    return opened ? "it opens" : opened.error().message;
}

std::string replaced(std::string text, std::string_view from, std::string_view to)
{
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

std::string recordOf(int field, std::string_view payload)
{
    Rope event;
    event.append(std::string(1, '\x09') + std::string(8, '\0'));
    wire::putBytes(event, field, payload);
    std::string record;
    appendLittleEndian<std::uint64_t>(record, event.size());
    appendLittleEndian(record, maskedCrc32c(record));
    record += event.flatten();
    appendLittleEndian(record, maskedCrc32c(event.flatten()));
    return record;
}

TEST(Formats, SavingABinaryGraphGivesTheSameBytes)
{
    const Scratch scratch;
    ASSERT_TRUE(saveModel(openOrThrow(samplePath()), scratch / "copy.pb"));
    EXPECT_EQ(contentOf(scratch / "copy.pb"), contentOf(samplePath()));
    EXPECT_THAT(scratch.names(), ElementsAre("copy.pb"));
}

TEST(Formats, NodesThatARepairLeavesAloneKeepTheirBytes)
{
    const Snapshot broken = openOrThrow(samplePath());
    const Snapshot saved = openText(bytesOf(repairAll(broken).snapshot));
    int kept = 0;
    for (const NodeId id : broken.main().nodes.ids()) {
        const Node& before = broken.main().nodes[id];
        EXPECT_EQ(saved.main().nodes[id].source == before.source, saved.main().nodes[id] == before) << before.name;
        kept += saved.main().nodes[id] == before ? 1 : 0;
    }
    EXPECT_EQ(kept, 215);
}

TEST(Formats, ALargeEditedGraphKeepsTheOrderOfItsNodesAndOfTheFieldsBetweenThem)
{
    const auto graphWith = [](std::string_view edited) {
        Rope graph;
        for (int nth = 0; nth < 15000; ++nth) {
            Rope node;
            wire::putBytes(node, 1, nth == 9000 ? std::string(edited) : fmt::format("n{}", nth));
            wire::putBytes(node, 2, "NoOp");
            wire::putMessage(graph, 1, node);
            if (nth == 4500)
                wire::putBytes(graph, 5, "\x0a\x02hi");
        }
        return graph.flatten();
    };
    EXPECT_TRUE(bytesOf(applyPass("rename:from=a,to=b", openText(graphWith("a"))).snapshot) == graphWith("b"));
}

TEST(Formats, NodesShareEqualAttributesUntilOneIsChanged)
{
    const Snapshot model = openText(R"(node { name: "a" op: "Op" attr { key: "N" value { list { i: 1 } } } }
                                       node { name: "b" op: "Op" attr { key: "N" value { list { i: 1 } } } }
                                       node { name: "c" op: "Op" attr { key: "N" value { list { i: 2 } } } })");
    const NodeTable& nodes = model.main().nodes;
    EXPECT_EQ(nodes[0].attrs.find("N"), nodes[1].attrs.find("N"));
    EXPECT_EQ(toString(nodes[2].attrs["N"]), "[2]");

    std::vector<Attributes> copies(3, nodes[0].attrs);
    copies[0].exchangeItem("N", 0, Attr::ofInt(2));
    copies[1].set("N", Attr::ofInt(3));
    copies[2].remove("N");
    EXPECT_TRUE(copies[0] == nodes[2].attrs);
    EXPECT_EQ(toString(copies[1]["N"]), "3");
    EXPECT_EQ(copies[2].size(), 0U);
    EXPECT_EQ(toString(nodes[1].attrs["N"]), "[1]");
}

TEST(Formats, FieldsThatAreNotKnownSurviveAnEdit)
{
    Rope node;
    wire::putBytes(node, 1, "a");
    wire::putBytes(node, 2, "NoOp");
    wire::putBytes(node, 99, "of the node");
    Rope graph;
    wire::putMessage(graph, 1, node);
    wire::putBytes(graph, 5, "\x0a\x02hi");
    const std::string saved = bytesOf(applyPass("rename:from=a,to=b", openText(graph.flatten())).snapshot);
    EXPECT_EQ(saved, replaced(graph.flatten(),
                              "\x0a\x01"
                              "a",
                              "\x0a\x01"
                              "b"));
}

TEST(Formats, MegabytesOfSmallPiecesKeepTheirOrder)
{
    Rope inner;
    std::string expected;
    for (int number = 0; number < 500'000; ++number) {
        const std::string piece = std::to_string(number);
        inner.append(std::string_view(piece));
        expected += piece;
    }
    Rope outer;
    outer.append(std::string_view("<"));
    outer.append(inner);
    outer.append(std::string_view(">"));
    EXPECT_TRUE(outer.flatten() == "<" + expected + ">");
}

TEST(Formats, AnEditOfATextFileKeepsCommentsAndLayout)
{
    EXPECT_EQ(bytesOf(openText(kText)), kText);
    EXPECT_EQ(bytesOf(applyPass("rename:from=x,to=image", openText(kText)).snapshot),
              replaced(std::string(kText), "\"x\"", "\"image\""));
}

TEST(Formats, TextOpensAndSavesAsWindowsWritesIt)
{
    const std::string crlf = replaced(std::string(kText), "\n", "\r\n");
    for (const TextEncoding encoding :
         {TextEncoding::Utf8, TextEncoding::Utf8WithMark, TextEncoding::Utf16Little, TextEncoding::Utf16Big}) {
        const Snapshot opened = openText(encodeText(crlf, encoding).value());
        EXPECT_EQ(describeModel(opened), describeModel(openText(kText)));
        EXPECT_EQ(bytesOf(applyPass("rename:from=y,to=z", opened).snapshot),
                  encodeText(replaced(crlf, "\"y\"", "\"z\""), encoding).value());
    }
}

TEST(Formats, TextWithAControlCharacterIsStillText)
{
    EXPECT_EQ(describeModel(openText(replaced(std::string(kText), "node {", "node {\v"))),
              describeModel(openText(kText)));
}

TEST(Formats, EveryConversionKeepsTheGraph)
{
    const Scratch scratch;
    const Snapshot original = openOrThrow(samplePath());
    for (const std::string format : {"pb", "pbtxt", "meta", "saved-model"}) {
        ASSERT_TRUE(saveModel(original, scratch / format, {parseFormat(format)})) << format;
        const Snapshot converted = openOrThrow(scratch / format);
        EXPECT_EQ(converted.origin->format, parseFormat(format));
        EXPECT_EQ(describeModel(converted), describeModel(original));
    }
}

TEST(Formats, ASavedModelOpensAtItsServingGraphUnlessTagsSayOtherwise)
{
    const Scratch scratch;
    scratch.write("export/saved_model.pbtxt", kSavedModel);
    const Snapshot served = openOrThrow(scratch / "export");
    EXPECT_THAT(served.metadata->tags, ElementsAre("serve", "gpu"));
    EXPECT_EQ(served.metadata->signatures.at(0).outputs.at(0).tensor, "y:0");
    EXPECT_THAT(findingsOf(diagnoseFor(served)), ElementsAre("warning servable", "warning servable", "note signature"));
    EXPECT_EQ(openModel(scratch / "export", {{"train"}})->main().nodes[0].name, "step");
    EXPECT_THAT(openModel(scratch / "export", {{"tpu"}}).error().message, HasSubstr("train"));
}

TEST(Formats, SignaturesAndCollectionsFollowARename)
{
    const Snapshot once = applyPass("rename:from=y,to=middle", openText(kSavedModel)).snapshot;
    const Snapshot twice = applyPass("rename:from=middle,to=score", once).snapshot;
    EXPECT_EQ(bytesOf(twice),
              replaced(replaced(std::string(kSavedModel), "\"y\"", "\"score\""), "\"y:0\"", "\"score:0\""));
}

TEST(Formats, ASavedModelTakesItsVariablesAlongAndWarnsWhereItCannot)
{
    const Scratch scratch;
    scratch.write("export/saved_model.pbtxt", kSavedModel);
    scratch.write("export/variables/variables.index", "weights");
    const Snapshot opened = openOrThrow(scratch / "export");
    ASSERT_TRUE(saveModel(opened, scratch / "copy"));
    EXPECT_EQ(contentOf(scratch / "copy/variables/variables.index"), "weights");
    EXPECT_THAT(saveModel(opened, scratch / "bare.pb", {parseFormat("pb")}).value(), Contains(HasSubstr("signature")));
}

TEST(Formats, AnEventFileOpensAtItsGraph)
{
    const std::string graph = sketchToBytes("a = NoOp()");
    const Snapshot opened = openText(recordOf(3, "brain.Event:2") + recordOf(4, graph));
    EXPECT_EQ(opened.origin->format.container, Container::EventFile);
    EXPECT_THAT(opened, equalsSketch("a = NoOp()"));
    EXPECT_THAT(errorOf(recordOf(3, "brain.Event:2")), HasSubstr("without a graph"));
}

TEST(Formats, ForeignFilesAreNamedForWhatTheyAre)
{
    using namespace std::string_literals;
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "empty"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS"},
        {"\n<!DOCTYPE html><html><body>404</body></html>", "HTML"},
        {"7z\xbc\xaf\x27\x1c\0\x04"s, "archive"},
        {"\x1c\0\0\0TFL3\0\0\0\0"s, "Lite"},
        {"\x08\x07\x12\x07pytorch\x3a\x04\x0a\x02hi\x42\x02\x10\x0d"s, "ONNX"},
    };
    for (const auto& [content, name] : cases)
        EXPECT_THAT(errorOf(content), HasSubstr(name));
}

TEST(Formats, ACutOffFileIsRefusedWithItsOffset)
{
    const std::string whole = contentOf(samplePath());
    EXPECT_THAT(errorOf(whole.substr(0, 30000)), testing::AllOf(HasSubstr("cut off"), HasSubstr("30000")));
}

TEST(Formats, ABinaryThatWentThroughATextEditorIsNamedSo)
{
    EXPECT_THAT(errorOf(replaced(contentOf(samplePath()), "\n", "\r\n")), HasSubstr("text"));
}

TEST(Formats, ABrokenTextFileGetsItsLine)
{
    EXPECT_THAT(errorOf(replaced(std::string(kText), "op: \"Placeholder\"", "op: Placeholder(")), HasSubstr("line 4"));
}

TEST(Formats, DamagedBytesGiveAnErrorOrAModelThatCanBeChecked)
{
    const std::string whole =
        sketchToBytes(loopSketch("x = Placeholder() {dtype: float32, shape: [2,3]}", "next = Tanh(body)"));
    int opened = 0;
    for (std::size_t at = 0; at < whole.size(); ++at) {
        std::string damaged = whole;
        damaged[at] = static_cast<char>(damaged[at] ^ (1 << (at % 8)));
        if (const Result<Snapshot> snapshot = openBytes(Bytes(damaged), "model.pb")) {
            EXPECT_EQ(bytesOf(diagnoseFor(*snapshot).snapshot()), damaged);
            ++opened;
        }
    }
    EXPECT_GT(opened, 100);
}

TEST(Formats, TheSourceIsRefusedAsOutputUnderAnyName)
{
    const Scratch scratch;
    const Snapshot opened = openOrThrow(scratch.write("model.pbtxt", kText));
    std::filesystem::create_symlink(scratch / "model.pbtxt", scratch / "link.pb");
    std::filesystem::create_hard_link(scratch / "model.pbtxt", scratch / "hard.pb");
    for (const char* name : {"model.pbtxt", "./model.pbtxt", "link.pb", "hard.pb"})
        EXPECT_FALSE(saveModel(opened, scratch / name)) << name;
    EXPECT_EQ(contentOf(scratch / "model.pbtxt"), kText);
}

TEST(Formats, AFailedSaveLeavesNothingBehind)
{
    const Scratch scratch;
    scratch.write("taken/precious", "data");
    EXPECT_FALSE(saveModel(openText(kText), scratch / "taken"));
    EXPECT_FALSE(saveModel(openText(kText), scratch / "taken", {parseFormat("saved-model")}));
    EXPECT_THAT(scratch.names(), ElementsAre("taken"));
    EXPECT_EQ(contentOf(scratch / "taken/precious"), "data");
}

TEST(Formats, AShortListOfValuesRepeatsItsLast)
{
    const Snapshot opened = openText(R"(node { name: "c" op: "Const" attr { key: "value" value { tensor {
        dtype: DT_HALF tensor_shape { dim { size: 1000000000000 } } half_val: [15360, 49152] } } } })");
    const Tensor& tensor = *opened.main().nodes[0].attrs["value"].tensor();
    EXPECT_EQ(tensor.numberAt(0), 1);
    EXPECT_EQ(tensor.numberAt(999999999999), -2);
}

} // namespace
} // namespace gm
