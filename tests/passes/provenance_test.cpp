#include "support/helpers.h"

#include "edits/nodes/provenance.h"
#include "formats/open.h"

namespace gm {
namespace {

const std::string kPair = "x = Placeholder() {dtype: float32, shape: [2]}\n";

/// For each node of `later` with that op, as "FUNCTION:NODE".
std::vector<std::string> sourcesOf(std::string_view op, const Snapshot& later, const Snapshot& earlier)
{
    const Analysis model(earlier, {});
    std::vector<std::string> names;
    for (const NodeId id : later.main().nodes.ids()) {
        const NodeRef source = findSource(model, later.main().nodes[id]);
        if (const Graph& graph = *earlier.graphs[source.graph]; later.main().nodes[id].op == op)
            names.push_back(source.exists() ? graph.name + ":" + graph.nodes[source.node].name : "none");
    }
    return names;
}

TEST(Provenance, LeadsFromEachUnrolledStepToItsNodeWhateverTheNames)
{
    const Snapshot loop = parseSketch(loopSketch(kPair, "cell = Tanh(body) \n next = Neg(cell)"));
    const Snapshot renamed = applyScript("function run(graph) for at, node in ipairs(graph:nodes('Tanh')) do "
                                         "node.name = 'next_step' .. (at + 7) end end",
                                         applyPass("unroll-loops", loop).snapshot)
                                 .snapshot;
    EXPECT_THAT(sourcesOf("Tanh", renamed, loop), ElementsAre(":cell", ":cell", ":cell"));
}

TEST(Provenance, LeadsThroughInliningAndARewriteIntoTheFunction)
{
    const Snapshot model = parseSketch(kPair + R"(y = f(x)
        function f(a: float32) -> (b: float32 = soft:activations:0)
        soft = Softsign(a))");
    const Snapshot inlined = applyPass("inline-calls", model).snapshot;
    const Snapshot rewritten = applyPass("replace-missing-layers:ops=Softsign", inlined).snapshot;
    EXPECT_THAT(sourcesOf("Abs", rewritten, model), ElementsAre("f:soft"));
    EXPECT_THAT(sourcesOf("Abs", rewritten, inlined), ElementsAre(":y/soft"));

    Snapshot read = openBytes(Bytes(bytesOf(rewritten)), "model").value();
    EXPECT_THAT(sourcesOf("Abs", read, model), ElementsAre("none"));
    copyProvenance(rewritten, read);
    EXPECT_THAT(sourcesOf("Abs", read, model), ElementsAre("f:soft"));
    EXPECT_EQ(bytesOf(read), bytesOf(rewritten));
}

TEST(Provenance, GoesToTheConstantsThatPrimitivesMake)
{
    const Snapshot model = parseSketch(R"(x = Placeholder() {dtype: float32, shape: [-1, 2]}
        sizes = Shape(x)
        y = Reshape(x, sizes))");
    EXPECT_THAT(sourcesOf("Const", applyPass("fold-constants", model).snapshot, model), ElementsAre(":y"));
}

TEST(Provenance, ComesFromANeighbourWhereAScriptNamesNoSource)
{
    const Snapshot model = parseSketch(kPair + "y = Relu(x)");
    const Snapshot edited = applyScript(R"(function run(graph)
        local half = graph:constant("half", "float32", {}, 0.5)
        graph:node("y"):set_input(0, graph:add("scaled", "Mul", { "x", half }, { T = "float32" }))
        graph:add("last", "Neg", { "y" }, { T = "float32" })
    end)",
                                        model)
                                .snapshot;
    for (const char* op : {"Const", "Mul", "Neg"})
        EXPECT_THAT(sourcesOf(op, edited, model), ElementsAre(":y")) << op;
}

} // namespace
} // namespace gm
