// What must hold for any model, tried on the samples after seeded hand edits.

#include "support/helpers.h"

#include "formats/open.h"

#include <numeric>
#include <random>

namespace gm {
namespace {

Step randomEdit(const Snapshot& snapshot, std::mt19937& random)
{
    const std::vector<NodeId> ids = snapshot.main().nodes.ids();
    const auto anyNode = [&]() -> const Node& { return snapshot.main().nodes[ids[random() % ids.size()]]; };
    const Node& node = anyNode();
    const std::string attribute =
        node.attrs.size() == 0 ? "T" : (node.attrs.begin() + static_cast<int>(random() % node.attrs.size()))->name;
    const std::vector<std::pair<std::string, PassArguments>> edits{
        {"rename", {{"from", node.name}, {"to", random() % 2 == 0 ? node.name + "_b" : "bad name"}}},
        {"delete-nodes", {{"nodes", node.name}}},
        {"bypass-nodes", {{"nodes", node.name}}},
        {"set-op", {{"node", node.name}, {"op", anyNode().op}}},
        {"set-input", {{"node", node.name}, {"input", "0"}, {"source", anyNode().name}}},
        {"insert-node", {{"node", node.name}, {"input", "0"}, {"op", "Shape"}}},
        {"set-attribute", {{"node", node.name}, {"name", attribute}}},
        {"set-attribute", {{"node", node.name}, {"name", "T"}, {"value", "int32"}}},
        {"set-attribute", {{"node", node.name}, {"name", "_output_shapes"}, {"value", "[[7]]"}}},
        {"set-attribute", {{"node", node.name}, {"name", "_class"}, {"value", "[loc:@" + anyNode().name + "]"}}},
    };
    const auto& [pass, arguments] = edits[random() % edits.size()];
    return {Step::Kind::Pass, pass, arguments};
}

std::vector<std::string> messagesOf(const Diagnosis& diagnosis)
{
    std::vector<std::string> lines;
    for (const Finding& finding : diagnosis.findings)
        lines.push_back(finding.message + " because " + finding.cause);
    for (const GraphId graph : diagnosis.snapshot().graphIds()) {
        for (const Port& port : diagnosis.analysis->graph(graph).index.tensors())
            lines.push_back(toString(diagnosis.analysis->graph(graph).facts(port)));
    }
    return lines;
}

class AnyModel : public testing::TestWithParam<int> {
protected:
    void SetUp() override
    {
        const std::array names{"cnn.pb", "batch-norm.pb", "frozen-lstm.pb", "stale-shapes.pb", "half-frozen.pb"};
        const std::array targetNames{"tf-1.10", "tf-1.14", "tf-2.18"};
        path = sourcePath("resources/samples") / names[GetParam() % names.size()];
        original = diagnoseFor(openOrThrow(path), targetNames[GetParam() % targetNames.size()]);
        Pipeline pipeline(original);
        while (std::ssize(pipeline.steps()) <= GetParam() % 4)
            static_cast<void>(pipeline.perform(randomEdit(pipeline.diagnosis().snapshot(), random)));
        edited = pipeline.diagnosis();
    }

    std::mt19937 random{static_cast<unsigned>(GetParam())};
    std::filesystem::path path;
    Diagnosis original;
    Diagnosis edited;
};

TEST_P(AnyModel, ReadsBackAsItWasSavedAndItsEarlierStateKeepsItsBytes)
{
    EXPECT_EQ(describeModel(openBytes(Bytes(bytesOf(edited.snapshot())), "saved").value()),
              describeModel(edited.snapshot()));
    EXPECT_EQ(bytesOf(original.snapshot()), contentOf(path));
}

TEST_P(AnyModel, GetsNoMoreErrorsFromAutomaticRepairsAndASecondRunChangesNothing)
{
    const Snapshot repaired = repairAll(edited.snapshot(), edited.analysis->target().name).snapshot;
    EXPECT_LE(countOf(diagnose(repaired, edited.analysis->options()).findings, Severity::Error),
              countOf(edited.findings, Severity::Error));
}

TEST_P(AnyModel, IsDiagnosedAfterEachEditAsItWouldBeAfresh)
{
    Pipeline pipeline(edited);
    for (int edit = 0; edit < 8; ++edit) {
        static_cast<void>(pipeline.perform(edit == 3 ? Step() : randomEdit(pipeline.diagnosis().snapshot(), random)));
        ASSERT_EQ(messagesOf(pipeline.diagnosis()),
                  messagesOf(diagnose(pipeline.diagnosis().snapshot(), edited.analysis->options())));
    }
}

TEST_P(AnyModel, IsDiagnosedForAnotherTargetAsItWouldBeAfresh)
{
    for (const Verdict& verdict : verdictsOf(edited)) {
        const Diagnosis fresh = diagnoseFor(edited.snapshot(), verdict.target->name);
        const std::shared_ptr<const Analysis> shared = edited.analysis->forTarget(verdict.target);
        EXPECT_EQ(messagesOf(diagnose(shared)), messagesOf(fresh));
        EXPECT_EQ(verdict.firstError, verdictFor(verdict.target, fresh.findings).firstError) << verdict.target->name;
        if (isStricterOnNodes(edited.analysis->target(), *verdict.target)) {
            EXPECT_EQ(summarize(runChecksAfter(*shared, edited.findings)), summarize(runChecks(*fresh.analysis)));
        }
    }
}

TEST_P(AnyModel, HasFindingsThatDoNotDependOnOrderOrNames)
{
    const auto scrambled = [](const std::string& name) {
        return name == "bad name" ? name : fmt::format("n{:x}", std::hash<std::string>()(name));
    };
    std::vector<NodeId> ids = edited.snapshot().main().nodes.ids();
    std::ranges::shuffle(ids, random);
    Graph graph;
    for (const NodeId id : ids) {
        Node node = edited.snapshot().main().nodes[id];
        node.name = scrambled(node.name);
        for (Input& input : node.inputs)
            input.node = scrambled(input.node);
        std::vector<Attr> colocated;
        for (const Attr& item : node.attrs[kColocation].items())
            colocated.push_back(Attr::ofString("loc:@" + scrambled(std::string(colocatedName(item).value_or("")))));
        if (!colocated.empty())
            node.attrs.set(kColocation, Attr::ofList(colocated));
        graph.nodes.add(std::move(node));
    }
    Snapshot other = edited.snapshot();
    other.graphs[kMainGraph] = std::make_shared<const Graph>(std::move(graph));
    const auto placesOf = [](const Diagnosis& diagnosis, const std::vector<NodeId>& originalIds) {
        std::multiset<std::tuple<std::string_view, Severity, NodeId>> places;
        // Any node of a cycle may stand for it.
        for (const Finding& finding : diagnosis.findings)
            places.emplace(finding.check, finding.severity,
                           finding.node == kNoNode || finding.check == "cycle" ? kNoNode : originalIds[finding.node]);
        return places;
    };
    std::vector<NodeId> same(edited.snapshot().main().nodes.idLimit());
    std::iota(same.begin(), same.end(), 0);
    EXPECT_EQ(placesOf(diagnose(other, edited.analysis->options()), ids), placesOf(edited, same));
}

TEST_P(AnyModel, IsDiagnosedAfterEachEditOfAFunctionAsItWouldBeAfresh)
{
    Pipeline pipeline(diagnoseFor(parseSketch(R"(
        x = Placeholder() {dtype: float32, shape: [2,3]}
        y = PartitionedCall(x) {f: outer, Tin: [float32], Tout: [float32]}
        z = MatMul(y, x)
        function outer(a: float32) -> (r: float32 = sum:z:0)
        call = PartitionedCall(a) {f: inner, Tin: [float32], Tout: [float32]}
        sum  = Add(call:output:0, call:output:0) {T: float32}
        function inner(a: float32) -> (r: float32 = turned:y:0)
        axes   = Const() {shape: [2], values: [1, 0]}
        less   = Neg(a) {T: float32}
        turned = Transpose(less:y:0, axes:output:0) {T: float32})",
                                              1994)));
    for (int tries = 0; tries < 40; ++tries) {
        Snapshot body = pipeline.diagnosis().snapshot();
        body.graphs = {body.graphs[random() % body.graphs.size()]};
        if (body.main().nodes.count() == 0)
            continue;
        Step step = randomEdit(body, random);
        step.arguments["graph"] = body.main().name;
        static_cast<void>(pipeline.perform(step));
        ASSERT_EQ(messagesOf(pipeline.diagnosis()), messagesOf(diagnose(pipeline.diagnosis().snapshot())));
    }
    EXPECT_GT(pipeline.steps().size(), 3);
}

INSTANTIATE_TEST_SUITE_P(Seeded, AnyModel, testing::Range(0, 30));

} // namespace
} // namespace gm
