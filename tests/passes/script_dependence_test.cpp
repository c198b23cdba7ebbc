#include "support/helpers.h"

namespace gm {
namespace {

const std::string kWeightAndInput = R"(x = Placeholder() {dtype: float32, shape: [-1]}
    sizes = Shape(x)
    v = VariableV2() {dtype: float32, shape: [2]}
)";

/// The nodes with that op in all graphs, for whose first output the field holds.
std::string nodesWhere(const std::string& field, const std::string& op, const std::string& sketch)
{
    const std::string script = fmt::format(R"(function run(model)
        lib.each_node(model, {{ "{}" }}, function(_, node) if node:output(0).{} then print(node.name) end end)
    end)",
                                           op, field);
    return applyScript(script, parseSketch(sketch)).printed;
}

TEST(ScriptDependence, TellsWeightsFromShapesNoiseAndValues)
{
    const std::string model = kWeightAndInput + R"(of_weight = Neg(v)
        of_values = Neg(x)
        of_shape = Neg(sizes)
        noise = RandomUniform(sizes) {dtype: float32}
        of_noise = Neg(noise))";
    EXPECT_EQ(nodesWhere("is_weight", "Neg", model), "of_weight\n");
    EXPECT_EQ(nodesWhere("depends_on_inputs", "Neg", model), "of_values\n");
}

TEST(ScriptDependence, FollowsEachArgumentThroughNestedCalls)
{
    const std::string model = kWeightAndInput + R"(y = outer(v, x)
        function inner(a: float32, b: float32) -> (c: float32 = sum:z:0)
        first = Neg(a)
        second = Neg(b)
        sum = Add(first:y:0, second:y:0)
        function outer(a: float32, b: float32) -> (c: float32 = swapped:c:0)
        swapped = inner(b, a))";
    EXPECT_EQ(nodesWhere("is_weight", "Neg", model), "second\n");
    EXPECT_EQ(nodesWhere("depends_on_inputs", "Neg", model), "first\n");
}

TEST(ScriptDependence, TakesWhatALoopCarriesForNoWeight)
{
    const std::string model = kWeightAndInput + R"(
        loop = While(v, x) {T: [float32, float32], body: body, cond: cond}
        function body(a: float32, b: float32) -> (c: float32 = sum:z:0, d: float32 = b)
        carried = Neg(a)
        sum = Add(carried:y:0, b)
        function cond(a: float32, b: float32) -> (c: bool = less:z:0)
        less = Less(a, b))";
    EXPECT_EQ(nodesWhere("is_weight", "Neg", model), "");
    EXPECT_EQ(nodesWhere("depends_on_inputs", "Neg", model), "carried\n");
}

} // namespace
} // namespace gm
