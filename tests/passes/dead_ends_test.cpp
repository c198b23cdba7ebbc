// Faults that need no change of meaning, and so have to offer a way on.

#include "support/helpers.h"

namespace gm {
namespace {

const std::string kCallWithUnusedNoise = R"(
    x     = Placeholder() {dtype: float32, shape: [1,4]}
    state = VarHandleOp() {dtype: int32, shape: [2]}
    y     = StatefulPartitionedCall(x, state) {f: layer, Tin: [float32, resource], Tout: [float32]}
    function layer(a: float32, held: resource) -> (b: float32 = out:y:0)
    out  = Tanh(a)
    seed = ReadVariableOp(held) {dtype: int32}
    key  = StatelessRandomGetKeyCounter(seed:value:0) {Tseed: int32}
    )";

std::vector<std::string> repairsForNoise(const std::string& sketch)
{
    const Diagnosis diagnosis = diagnoseFor(parseSketch(sketch), "openvino");
    for (const Finding& finding : diagnosis.findings) {
        if (finding.cause.ends_with("StatelessRandomGetKeyCounter"))
            return finding.repairs;
    }
    return {};
}

TEST(UnusedOpInAFunction, OffersToInlineOrWhereItsSeedIsWrittenToFreeze)
{
    EXPECT_THAT(repairsForNoise(kCallWithUnusedNoise), ElementsAre("inline-calls"));
    EXPECT_THAT(repairsForNoise(kCallWithUnusedNoise + "next = AssignVariableOp(held, seed:value:0) {dtype: int32}"),
                ElementsAre("freeze"));
}

TEST(DropNewerAttributes, DropsTheCheckOfAWritesShape)
{
    const Outcome outcome = repairAll(parseSketch(R"(
        x     = Placeholder() {dtype: float32, shape: [4]}
        state = VarHandleOp() {dtype: float32, shape: [4]}
        write = AssignVariableOp(state, x) {dtype: float32, validate_shape: true}
        y     = ReadVariableOp(state, ^write) {dtype: float32})"),
                                      "tf-1.14");
    EXPECT_EQ(outcome.declined, "");
    const Analysis repaired(outcome.snapshot);
    const GraphIndex& index = repaired.main().index;
    EXPECT_EQ(index[index.find("write")].attrs.find("validate_shape"), nullptr);
}

} // namespace
} // namespace gm
