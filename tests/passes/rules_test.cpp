#include "support/helpers.h"

#include "targets/target_registry.h"

namespace gm {
namespace {

const std::string kDoubleInput = "x = Placeholder() {dtype: float64, shape: [2]}\n";

Outcome rewrite(const std::string& rule, const std::string& sketch)
{
    return applyScript(rule, parseSketch(sketch));
}

TEST(Rewrite, KeepsNameAndControlEdgesAndTypesItsNumbers)
{
    const Outcome outcome = rewrite("rewrite 'Square' { exact = true, function(x) return x ^ 2 end }",
                                    kDoubleInput + "first = NoOp() \n y = Square(x, ^first)");
    const NodeTable& nodes = outcome.snapshot.main().nodes;
    std::vector<std::string> seen;
    for (const NodeId id : nodes.ids())
        seen.push_back(nodes[id].name == "y" ? "y: " + nodes[id].op : nodes[id].op);
    EXPECT_THAT(seen, UnorderedElementsAre("Placeholder", "NoOp", "Const", "y: Pow"));
    EXPECT_THAT(describeModel(outcome.snapshot), testing::AllOf(HasSubstr("^first"), Not(HasSubstr("float32"))));
    EXPECT_THAT(outcome.findings, IsEmpty());
}

TEST(Rewrite, KeepsItsConstantsInTheLoop)
{
    const Outcome outcome = rewrite("rewrite 'Neg' { exact = true, function(x) return x * -1 end }",
                                    loopSketch("x = Placeholder() {dtype: float32, shape: [2]}", "next = Neg(body)"));
    EXPECT_THAT(describeModel(outcome.snapshot), Not(HasSubstr("= Neg")));
    EXPECT_THAT(outcome.findings, IsEmpty());
}

TEST(Rewrite, DeclinesOtherDtypes)
{
    const std::string sketch = "x = Placeholder() {dtype: int32} \n y = Neg(x)";
    const Outcome outcome = rewrite("rewrite 'Neg' { dtypes = floats, function(x) return x * -1 end }", sketch);
    EXPECT_THAT(outcome.declined, HasSubstr("y takes int32"));
    EXPECT_THAT(outcome.snapshot, equalsSketch(sketch));
}

TEST(Rewrite, NamesAMistakeAndItsLine)
{
    const std::string sketch = kDoubleInput + "y = Neg(x)";
    EXPECT_THAT(rewrite("\nrewrite 'Neg' { function(x) return Maximum(x) end }", sketch).error,
                testing::AllOf(HasSubstr(":2: Maximum takes 2 inputs, and was given 1"), HasSubstr("in the rule Neg")));
    EXPECT_THAT(rewrite("rewrite 'Neg' { exakt = true, function(x) return x end }", sketch).error,
                HasSubstr("has no field exakt"));
}

TEST(Fault, MatchesCommutedOperandsAndRepeatedVariables)
{
    const std::string rule = R"(fault "swish" { match = function(x) return x * Sigmoid(x) end, cause = "",
                                                fix = function(x) return Relu(x) end })";
    EXPECT_THAT(rewrite(rule, kDoubleInput + "s = Sigmoid(x) \n y = Mul(s, x)").snapshot,
                equalsSketch(kDoubleInput + "y = Relu(x)"));
    const std::string other = kDoubleInput + "n = Neg(x) \n s = Sigmoid(n) \n y = Mul(s, x)";
    EXPECT_THAT(rewrite(rule, other).snapshot, equalsSketch(other));
}

TEST(Fault, WithOpsGetsTheInputsOfEachNodeAndOutlivesADecline)
{
    const std::string sketch = kDoubleInput + "a = Neg(x) \n b = Abs(a) \n c = Add(a, b) \n d = Neg(gone)";
    const auto printed = [&](std::string_view ops, std::string_view where) {
        return rewrite(fmt::format(R"(fault "f" {{ ops = "{}", cause = "", where = {},
                                                   fix = function() print(this) end }})",
                                   ops, where),
                       sketch)
            .printed;
    };
    EXPECT_EQ(printed("Neg  Add", "nil"), "a\nc\n");
    EXPECT_EQ(printed("*", "function(...) return select('#', ...) == 2 end"), "c\n");
    EXPECT_EQ(printed("*", "function(_, second) return second and second.node.name == 'b' end"), "c\n");
    EXPECT_EQ(printed("*", "function(x) return this.op == 'Neg' and decline('no') or x end"), "b\nc\n");
}

TEST(Fault, LooksOnlyAtTheKindOfNodeThatItNames)
{
    const std::string sketch = kDoubleInput + "k = Const() {dtype: float64, values: 1} \n r = Identity(k) \n"
                                              "a = Neg(x, ^k) \n y = Add(a, r) \n loose = Identity(k)";
    const auto printed = [&](std::string_view only) {
        constexpr auto kRule =
            R"(fault "f" {{ ops = "*", only = "{}", cause = "", fix = function() print(this) end }})";
        return rewrite(fmt::format(kRule, only), sketch).printed;
    };
    EXPECT_EQ(printed("ends"), "x\ny\nloose\n");
    EXPECT_EQ(printed("controlled"), "a\n");
    EXPECT_EQ(printed("computed"), "x\na\ny\n");
}

TEST(Fault, CanBeNarrowedByRankByStoredValuesAndByOtherOps)
{
    const std::string sketch = R"(x = Placeholder() {dtype: float32, shape: [2,2]}
                                  whole = Const() {shape: [1], values: [4]}
                                  short = Const() {dtype: float32, shape: [2,2], values: 1}
                                  a = Add(x, short)
                                  flat = Reshape(a, whole))";
    const auto printed = [&](std::string_view fields) {
        constexpr auto kRule = R"(fault "f" {{ {}, cause = "", fix = function() print(this) end }})";
        return rewrite(fmt::format(kRule, fields), sketch).printed;
    };
    EXPECT_EQ(printed("ops = 'Const Add Reshape', only = 'unusual-rank'"), "flat\n");
    EXPECT_EQ(printed("ops = '*', only = 'short'"), "short\n");
    EXPECT_EQ(printed("ops = 'Add', beside = 'Pad Reshape'"), "a\n");
    EXPECT_EQ(printed("ops = 'Add', beside = 'Pad'"), "");
}

/// The arithmetic of each is held against the real runtime in tests/runtime/tf2/test_rewrites.py.
TEST(BuiltInRewrites, LeaveNoneOfTheirOpAndNoFault)
{
    const std::string inputs = R"(
        x = Placeholder() {dtype: float32, shape: [2,2]}
        flags = Placeholder() {dtype: bool, shape: [2,2]}
        image = Placeholder() {dtype: float32, shape: [4,2,2,1]}
        half = Const() {dtype: float32, values: 0.5}
        one = Const() {values: 1}
        twos = Const() {shape: [2], values: [2,2]}
        places = Const() {shape: [2,2], values: [0,1,1,0]}
        zeros = Const() {shape: [2,2], values: 0}
        y = )";
    std::vector<std::string> calls{"ClipByValue(x, half, half)",
                                   "Min(x, one)",
                                   "ArgMin(x, one)",
                                   "Any(flags, one)",
                                   "BroadcastTo(half, twos)",
                                   "FloorDiv(x, x)",
                                   "ShapeN(x, x) \n z = Add(y, y:1)",
                                   "GatherNd(x, places)",
                                   "Roll(x, one, one)",
                                   "Cumsum(x, one)",
                                   "Cumprod(x, one)",
                                   "MatrixBandPart(x, one, one)",
                                   "PadV2(x, places, half)",
                                   "SpaceToBatchND(image, twos, zeros)",
                                   "BatchToSpaceND(image, twos, places)",
                                   "Select(flags, x, x)",
                                   "AddV2(x, x)",
                                   "SelectV2(flags, x, half)",
                                   "DivNoNan(x, half)",
                                   "MulNoNan(x, x)",
                                   "BatchMatMulV2(image, image) {adj_y: true}",
                                   "Einsum(x, x) {equation: \"ab,bc->ac\"}"};
    for (const std::string op :
         {"Inv", "IsFinite", "IsInf", "IsNan", "L2Loss", "OnesLike", "Snapshot", "Softplus", "Selu", "Expm1", "Floor",
          "Ceil", "Round", "Rint", "Erfc", "Erf", "Log1p", "LeakyRelu"})
        calls.push_back(op + "(x)");
    for (const std::string& call : calls) {
        const std::string op = call.substr(0, call.find('('));
        const auto hasRule = [&](const Pass& pass) { return std::ranges::count(pass.rules, op, &Rule::name) > 0; };
        const std::string& pass = std::ranges::find_if(builtInRewrites(), hasRule)->name;
        const Outcome outcome = applyPass(fmt::format("{}:ops={}", pass, op), parseSketch(inputs + call));
        EXPECT_EQ(outcome.error + outcome.declined, "") << call;
        EXPECT_THAT(describeModel(outcome.snapshot), Not(HasSubstr("= " + op + "("))) << call;
        EXPECT_THAT(outcome.findings, IsEmpty()) << call;
    }
}

TEST(BuiltInPasses, AreListedAsTheirWholeScriptsSay)
{
    const auto traitsOf = [](const Pass& pass) {
        return std::tuple(pass.name, pass.title, pass.isAutomatic, pass.runsByItself, pass.hasRules, pass.repairs);
    };
    for (const Pass& listed : builtInPasses()) {
        EXPECT_EQ(traitsOf(listed), traitsOf(loadPass(listed.source, listed.name).value()));
        EXPECT_NE(listed.title, listed.name);
    }
}

TEST(Targets, GiveALargeModelTheVerdictsOfTheirWholeChecks)
{
    std::string sketch = "n0 = Placeholder() {dtype: float32, shape: [1,2,2,4]}\n";
    for (int nth = 1; nth <= 5000; ++nth)
        sketch += fmt::format("n{} = {}(n{})\n", nth, nth % 2000 == 0 ? "LRN" : "Relu", nth - 1);
    const Snapshot model = parseSketch(sketch + "y = AddV2(n5000, n0)", 1994);
    const Diagnosis first = diagnoseFor(model);
    const std::vector<TargetPtr> targets = targetsThatRead(model, *first.library);
    const std::vector<Verdict> verdicts = verdictsOf(first);
    ASSERT_EQ(verdicts.size(), targets.size());
    for (std::size_t nth = 0; nth < targets.size(); ++nth) {
        const Verdict whole = verdictFor(targets[nth], diagnoseFor(model, targets[nth]->name).findings);
        EXPECT_EQ(verdicts[nth].target->name, targets[nth]->name);
        EXPECT_EQ(verdicts[nth].firstError, whole.firstError) << targets[nth]->name;
    }
    EXPECT_THAT(verdicts, Contains(testing::Field(&Verdict::firstError, HasSubstr("LRN wrongly"))));
}

TEST(Targets, SkipTheNodesThatAStricterOneHasPassedAndNoOthers)
{
    const TargetRegistry targets({});
    const auto isStricter = [&](const char* first, const char* second) {
        return isStricterOnNodes(*targets.find(first).value(), *targets.find(second).value());
    };
    EXPECT_TRUE(isStricter("tf-2.18", "opencv"));
    EXPECT_TRUE(isStricter("tf-1.14", "mo-2020.1"));
    EXPECT_FALSE(isStricter("mo-2020.1", "tf-1.14"));
    EXPECT_FALSE(isStricter("tf-1.14", "tf-1.10"));
}

TEST(Targets, WithTheSameSignaturesShareOneAnalysis)
{
    const TargetRegistry targets({});
    const Analysis model(parseSketch(kDoubleInput + "y = Neg(x)"), {targets.find("tf-1.14").value()});
    EXPECT_EQ(&model.forTarget(targets.find("mo-2020.1").value())->main(), &model.main());
    EXPECT_NE(&model.forTarget(targets.find("tf-2.18").value())->main(), &model.main());
}

} // namespace
} // namespace gm
