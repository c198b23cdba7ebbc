#include "app/cli/command_fixture.h"

namespace gm {
namespace {

TEST_F(CommandLine, RefusesAConversionThatTheTargetOrTheEndingCannotHonour)
{
    const std::string lite = scratch / "out.tflite";
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{"--target=tflite", "-o", lite, "--precision=fp8"}, "The precisions are fp32, fp16 and int8"},
        {{"--target=tflite", "-o", lite, "--precision=int8"}, "int8 needs --calibration FILE.npz"},
        {{"--target=tflite", "-o", lite, "--calibration=x.npz"}, "--calibration is only for --precision int8"},
        {{"--target=tflite", "-o", lite, "--locate"}, "--locate needs --precision fp16 or int8"},
        {{"--target=tflite", "-o", output, "--precision=fp16"}, "Name the output " + lite},
        {{"--target=opencv", "-o", output, "--precision=int8"}, "It is for --target tflite."},
        {{"-o", output, "--select-tf-ops"}, "--select-tf-ops cannot be used for TensorFlow 2.18"}};
    for (auto [words, sentence] : cases) {
        words.insert(words.begin(), {"repair", sample});
        const Answer answer = run(words);
        EXPECT_EQ(answer.status, 2);
        EXPECT_THAT(answer.err, HasSubstr(sentence));
    }
}

TEST_F(CommandLine, ConvertsNoModelThatGivesOnlyItsLoss)
{
    const std::string model = scratch.write("training.pbtxt", R"(
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "labels" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } } }
        node { name: "y" op: "Relu" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
        node { name: "loss" op: "SparseSoftmaxCrossEntropyWithLogits" input: "y" input: "labels"
               attr { key: "T" value { type: DT_FLOAT } } attr { key: "Tlabels" value { type: DT_INT64 } } })");
    std::vector<std::string> words{"repair",
                                   model,
                                   "--target=tflite",
                                   "--input-shape=x=2,3",
                                   "--input-shape=labels=2",
                                   "-o",
                                   scratch / "out.tflite"};
    const Answer refused = run(words);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.out, HasSubstr("would give only the loss"));
    EXPECT_THAT(refused.out + refused.err, HasSubstr("--pass remove-loss"));
    words.emplace_back("--pass=remove-loss");
    EXPECT_THAT(run(words).err, HasSubstr("has not converted the model"));
}

} // namespace
} // namespace gm
