#include "support/helpers.h"

#include "base/text.h"
#include "keys/key_matching.h"
#include "support/write_checkpoint.h"

namespace gm {
namespace {

using testing::Pair;
using Keys = std::vector<std::string>;

Tensor twoFloats(double first)
{
    return makeTensor(DType::Float32, Shape::of({2}), std::vector{first, first + 1});
}

/// The nth key holds {n, n + 1}.
Checkpoint checkpointOf(const Keys& keys)
{
    Checkpoint checkpoint;
    for (const std::string& key : keys)
        checkpoint.tensors.emplace(key, toStored(twoFloats(static_cast<double>(checkpoint.tensors.size()))));
    return checkpoint;
}

Snapshot graphAsking(const Keys& wanted, const Keys& stored)
{
    std::string sketch;
    for (const std::string& key : wanted)
        sketch += key + " = VariableV2() {dtype: float32, shape: [2]}\n";
    Snapshot snapshot = parseSketch(sketch + "y = AddN(" + join(wanted) + ") {T: float32}");
    snapshot.variables.checkpoint = std::make_shared<const Checkpoint>(checkpointOf(stored));
    return snapshot;
}

std::map<std::string, std::string> pairsOf(const Keys& wanted, const Keys& stored)
{
    std::map<std::string, std::string> pairs;
    for (const auto& [key, pair] : matchKeys(Analysis(graphAsking(wanted, stored))).pairs)
        pairs[key] = pair.stored;
    return pairs;
}

TEST(Checkpoints, OpenByThePrefixAnyFileTheFolderOrAStaleStateFile)
{
    const Scratch scratch;
    ASSERT_TRUE(writeCheckpoint(checkpointOf({"a", "b"}), scratch / "model.ckpt-5", true));
    ASSERT_TRUE(writeCheckpoint(checkpointOf({"c"}), scratch / "other", false));
    scratch.write("stale", R"(model_checkpoint_path: "C:\\Users\\me\\model.ckpt-5")");
    for (const char* name :
         {"model.ckpt-5", "model.ckpt-5.index", "model.ckpt-5.data-00000-of-00001", ".", "checkpoint", "stale"})
        EXPECT_EQ(readTensor(*openOrThrow(scratch / name).variables.checkpoint, "b").value(), twoFloats(1)) << name;
}

TEST(Checkpoints, NameADamagedTensorAndDoNotCopyIt)
{
    const Scratch scratch;
    ASSERT_TRUE(writeCheckpoint(checkpointOf({"a", "b"}), scratch / "model", false));
    std::string data = contentOf(scratch / "model.data-00000-of-00001");
    data.back() = 'x';
    scratch.write("model.data-00000-of-00001", data);
    const auto damaged = openCheckpoint(scratch / "model").value();
    const Result<> copied = writeCheckpoint(*damaged, scratch / "copy", false);
    ASSERT_FALSE(copied);
    EXPECT_THAT(copied.error().message, HasSubstr("the data of b fails its checksum"));
    EXPECT_EQ(readTensor(*damaged, "a").value(), twoFloats(0));
    EXPECT_THAT(readTensor(*damaged, "b").error().message, HasSubstr("b cannot be read: its data fails its checksum"));

    scratch.write("model.data-00000-of-00001", data.substr(0, 10));
    EXPECT_THAT(findingsOf(diagnoseFor(openOrThrow(scratch / "model"))), ElementsAre("error checkpoint-keys at b"));
    scratch.write("model.index", contentOf(scratch / "model.index").replace(12, 1, "x"));
    EXPECT_THAT(openCheckpoint(scratch / "model").error().message, HasSubstr("fails its checksum"));
}

TEST(Checkpoints, NeverReplaceTheirSourceOrItsStateFile)
{
    const Scratch scratch;
    ASSERT_TRUE(writeCheckpoint(checkpointOf({"a"}), scratch / "model", true));
    const auto opened = openCheckpoint(scratch / "model").value();
    EXPECT_THAT(writeCheckpoint(*opened, scratch / "./model", true).error().message, HasSubstr("never changed"));
    ASSERT_TRUE(writeCheckpoint(*opened, scratch / "copy", true));
    EXPECT_THAT(contentOf(scratch / "checkpoint"), HasSubstr("\"model\""));
}

TEST(Keys, PairByTheRuleBehindTheMisses)
{
    EXPECT_THAT(pairsOf({"while/fw/bias", "while/bw/bias"}, {"bw/bias", "bw/bias/Adam", "fw/bias", "fw/bias/Adam"}),
                ElementsAre(Pair("while/bw/bias", "bw/bias"), Pair("while/fw/bias", "fw/bias")));
    EXPECT_THAT(pairsOf({"cell/kernel", "cell/bias"}, {"cell/weights", "cell/biases"}),
                ElementsAre(Pair("cell/bias", "cell/biases"), Pair("cell/kernel", "cell/weights")));
    EXPECT_THAT(pairsOf({"dense_1/bias"}, {"dense/bias"}), ElementsAre(Pair("dense_1/bias", "dense/bias")));
}

TEST(Keys, ThatFitTwoWaysAreRefusedUntilTheUserChooses)
{
    Pipeline pipeline(diagnoseFor(graphAsking({"fw/bias", "bw/bias"}, {"left/bias", "right/bias"})));
    EXPECT_THAT(pipeline.diagnosis().findings.at(0).message, HasSubstr("It could be left/bias, right/bias"));
    EXPECT_THAT(applyPass("freeze", pipeline.diagnosis().snapshot()).declined,
                HasSubstr("no value for fw/bias, bw/bias"));
    EXPECT_FALSE(pipeline.mapKeys({{"middle", "fw"}}));
    ASSERT_TRUE(pipeline.mapKeys({{"right", "fw"}}));
    EXPECT_THAT(applyPass("freeze", pipeline.diagnosis().snapshot()).snapshot, equalsSketch(R"(
        fw/bias = Const() {dtype: float32, shape: [2], values: [1, 2]}
        bw/bias = Const() {dtype: float32, shape: [2], values: [0, 1]}
        y       = AddN(fw/bias, bw/bias))"));
}

TEST(Keys, WhoseNumbersMayHaveShiftedAreNotPaired)
{
    EXPECT_THAT(pairsOf({"dense_1/bias", "dense_2/bias"}, {"dense/bias", "dense_1/bias"}),
                Not(Contains(Pair("dense_2/bias", "dense/bias"))));
}

/// Each pattern with each number in the place of {0}.
Keys numbered(int count, const Keys& patterns)
{
    Keys keys;
    for (int number = 0; number < count; ++number) {
        for (const std::string& pattern : patterns)
            keys.push_back(fmt::format(fmt::runtime(pattern), number));
    }
    return keys;
}

TEST(Keys, PairByThousandsUnderSeveralRules)
{
    const auto pairs = pairsOf(numbered(1000, {"model/a{0}/kernel", "model/a{0}/bias", "head/new/b{0}/gamma"}),
                               numbered(1000, {"a{0}/kernel", "a{0}/bias", "head/old/b{0}/gamma"}));
    ASSERT_EQ(pairs.size(), 3000);
    EXPECT_EQ(pairs.at("model/a617/bias"), "a617/bias");
    EXPECT_EQ(pairs.at("head/new/b999/gamma"), "head/old/b999/gamma");
}

TEST(Keys, ThatAreTooManyAndTooAlikeToWeighAreSaidToBe)
{
    const Diagnosis diagnosis = diagnoseFor(
        graphAsking(numbered(300, {"a{0}/kernel", "a{0}/bias"}), numbered(300, {"b{0}/kernel", "b{0}/bias"})));
    EXPECT_EQ(countOf(diagnosis.findings, Severity::Error), 600);
    EXPECT_THAT(diagnosis.findings.front().cause, HasSubstr("too alike for a rule to be sought"));
}

TEST(Freeze, RefusesWeightsPast2GiBBeforeReadingThem)
{
    Snapshot snapshot =
        parseSketch("v = VariableV2() {dtype: float32, shape: [30000,30000]} \n y = Neg(v) {T: float32}");
    snapshot.variables.checkpoint = std::make_shared<const Checkpoint>(
        Checkpoint{.tensors = {{"v", {.dtype = DType::Float32, .shape = Shape::of({30000, 30000})}}}});
    EXPECT_THAT(applyPass("freeze", snapshot).declined, HasSubstr("2 GiB"));
}

} // namespace
} // namespace gm
