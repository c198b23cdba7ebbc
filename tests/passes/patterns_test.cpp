#include "support/helpers.h"

#include "authoring/rule_drafts.h"
#include "script/library.h"

namespace gm {
namespace {

const std::string kVector = "x = Placeholder() {dtype: float32, shape: [4]}\n";
const std::string kHalves = kVector + "axis = Const() {values: 0} \n parts = Split(axis, x) {num_split: 2}\n";

std::string afterRule(const std::string& rule, const std::string& sketch)
{
    const Outcome outcome = applyScript(rule, parseSketch(sketch));
    EXPECT_EQ(outcome.error + outcome.declined, "");
    EXPECT_THAT(outcome.findings, IsEmpty());
    return describeModel(outcome.snapshot);
}

std::string modelOf(const std::string& sketch)
{
    return describeModel(parseSketch(sketch));
}

std::string explained(const std::string& rules, const std::string& sketch, const char* node)
{
    const Diagnosis model = diagnoseFor(parseSketch(sketch));
    const NodeRef asked{kMainGraph, model.analysis->main().index.find(node)};
    return join(matchesOfScript(model.analysis, rules, {}, asked).value().explanation, "\n");
}

TEST(Pattern, LetsARewriteTakeOnlyTheNodesThatMatch)
{
    const std::string rule = R"(rewrite "double" { match = function(x) return x + x end, exact = true,
                                                   function(x) return Square(x) end })";
    EXPECT_EQ(afterRule(rule, kVector + "a = AddV2(x, x) \n b = Add(a, a) \n y = Add(b, x)"),
              modelOf(kVector + "a = Square(x) \n b = Square(a) \n y = Add(b, x)"));
}

TEST(Pattern, TakesNoConstantThatAddsAxesForANumber)
{
    const std::string rule =
        R"(rewrite "half" { match = function(x) return x * 0.5 end, function(x) return x / 2 end })";
    const auto halved = [](const char* shape) {
        return kVector + fmt::format("c = Const() {{dtype: float32, shape: {}, values: 0.5}} \n y = Mul(x, c)", shape);
    };
    EXPECT_THAT(explained(rule, halved("[1]"), "y"), HasSubstr("half matches"));
    EXPECT_THAT(explained(rule, halved("[1,1]"), "y"), HasSubstr("half does not match"));
}

TEST(Pattern, IsOfferedOnlyWhereItMatches)
{
    const OwnConfiguration configuration;
    const std::filesystem::path abacus = configuration.addAbacus();
    configuration.addPass("undo", R"(rewrite "sin-of-asin" { match = function(x) return Sin(Asin(x)) end,
                                                             function(x) return x end })");
    const auto library = std::make_shared<const Library>(abacus.parent_path().parent_path());
    const Diagnosis model = diagnose(parseSketch(kVector + "a = Sin(x) \n b = Asin(a) \n c = Sin(b) \n d = Sin(c)"),
                                     {library->targets().find("abacus").value()}, {}, library);
    std::vector<std::string> offered;
    for (const Finding& finding : model.findings) {
        if (std::ranges::count(finding.repairs, "undo") > 0)
            offered.push_back(model.analysis->main().index[finding.node].name);
    }
    EXPECT_THAT(offered, ElementsAre("c"));
}

TEST(Pattern, TakesSeveralOutputsOfOneNode)
{
    const std::string rule = R"(rewrite "gate" {
        match = function(axis, x)
          local value, gate = Split(axis, x, { num_split = 2 }):outputs(2)
          return value * Sigmoid(gate)
        end,
        function(_, x) return Relu(x) end })";
    EXPECT_EQ(afterRule(rule, kHalves + "s = Sigmoid(parts:1) \n y = Mul(s, parts)"), modelOf(kVector + "y = Relu(x)"));
    for (const char* rest : {"s = Sigmoid(parts) \n y = Mul(s, parts:1)",
                             "twin = Split(axis, x) {num_split: 2} \n s = Sigmoid(twin:1) \n y = Mul(s, parts)"})
        EXPECT_EQ(afterRule(rule, kHalves + rest), modelOf(kHalves + rest));
}

TEST(Pattern, ReplacesSeveralResultsAndKeepsTheirNames)
{
    const std::string rule = R"(fault "pair" { cause = "", exact = true,
        match = function(x) return Sin(x), Cos(x) end,
        fix = function(x) local first = Relu(x) return first, Neg(first) end })";
    const std::string result =
        afterRule(rule, kVector + "s = Sin(x) \n i = Identity(x) \n c = Cos(i) \n y = Sub(s, c)");
    EXPECT_THAT(result, testing::AllOf(HasSubstr("s = Identity(s/Relu"), HasSubstr("c = Neg(s/Relu"),
                                       HasSubstr("y = Sub(s, c)"), Not(HasSubstr("NoOp"))));
    const std::string apart = kVector + "s = Sin(x) \n c = Cos(s)";
    EXPECT_EQ(afterRule(rule, apart), modelOf(apart));
}

TEST(Pattern, ReplacesAResultThatAnotherTakes)
{
    const std::string rule = R"(fault "cell" { cause = "", exact = true,
        match = function(x) local c = Exp(x) return Tanh(c), c end,
        fix = function(x) return Relu(x), Neg(x) end })";
    EXPECT_EQ(afterRule(rule, kVector + "c = Exp(x) \n h = Tanh(c) \n y = Sub(h, c)"),
              modelOf(kVector + "c = Neg(x) \n h = Relu(x) \n y = Sub(h, c)"));
    EXPECT_EQ(afterRule(rule, kVector + "c = Exp(x) \n h = Tanh(c)"), modelOf(kVector + "h = Relu(x)"));
}

TEST(Pattern, ReplacesOneOutputAndLeavesTheOthers)
{
    const std::string rule = R"(fault "second" { cause = "", exact = true,
        match = function(axis, x) return Split(axis, x):output(1) end,
        fix = function(_, x) return Slice(x, { 2 }, { 2 }) end })";
    EXPECT_THAT(afterRule(rule, kHalves + "y = Sub(parts, parts:1)"), HasSubstr("y = Sub(parts, parts/Slice)"));
}

TEST(Pattern, NamesResultsThatHaveNothingInCommon)
{
    const Outcome outcome =
        applyScript("fault 'far' { cause = '', match = function(x, y) return Sin(x), Cos(y) end, fix = print }",
                    parseSketch(kVector + "s = Sin(x)"));
    EXPECT_THAT(outcome.error, testing::AllOf(HasSubstr("has to share a variable"), HasSubstr("in the rule far")));
}

const std::string kPrintCell = R"(fault "cell" { cause = "",
    match = function(x, w, h) return Item(x) * Invariant(w) + State(h) end,
    fix = function(x, w, h) print(x.node, w.node, h.node, select(2, lib.loop_role(h)).node) end })";

TEST(Pattern, TellsItemsFromStateInALoopOfEnterAndSwitch)
{
    const auto printed = [](const std::string& index, const std::string& sum) {
        const std::string body = R"(all = Enter(rows) {frame_name: loop, is_constant: true}
                                    w = Enter(x) {frame_name: loop, is_constant: true}
                                    item = Gather(all, )" +
                                 index + ") \n scaled = Mul(w, item) \n next = " + sum;
        return applyScript(kPrintCell, parseSketch(loopSketch(
                                           kVector + "rows = Placeholder() {dtype: float32, shape: [3,4]}", body)))
            .printed;
    };
    EXPECT_EQ(printed("pivot", "Add(body, scaled)"), "item\tw\tbody\tnext\n");
    EXPECT_EQ(printed("one", "Add(body, scaled)"), "");
    EXPECT_EQ(printed("pivot", "Add(w, scaled)"), "");
}

TEST(Pattern, TellsItemsFromStateInTheBodyOfAWhile)
{
    const Snapshot model = parseSketch(kVector + R"(
        rows  = Placeholder() {dtype: float32, shape: [3,4]}
        start = Const() {values: 0}
        walk  = StatelessWhile(start, rows, x, x) {body: step, cond: more}
        y     = Identity(walk:3)
        function more(i: int32, all: float32, w: float32, h: float32) -> (out: bool = less:z:0)
        limit = Const() {values: 3}
        less  = Less(i, limit:output:0)
        function step(i: int32, all: float32, w: float32, h: float32) -> (a: int32 = count:z:0, b: float32 = all, )"
                                                 R"(c: float32 = w, d: float32 = next:z:0)
        one    = Const() {values: 1}
        count  = Add(i, one:output:0)
        item   = Gather(all, i)
        scaled = Mul(item:output:0, w)
        next   = Add(scaled:z:0, h)
        other  = Add(scaled:z:0, w))");
    EXPECT_EQ(applyScript(kPrintCell, model).printed, "item\tw\th\tnext\n");
}

TEST(Pattern, TellsItemsFromStateInIr)
{
    Pipeline pipeline(diagnoseFor(openOrThrow(sourcePath("tests/data/recurrence.xml")), "openvino"));
    ASSERT_TRUE(pipeline.run(loadPass(kPrintCell, "cell").value()));
    EXPECT_EQ(pipeline.reports().at(0).output, "item\thalf\tstate\tsquash\n");
}

TEST(Pattern, SaysWhyItDoesNotMatch)
{
    const std::string rule = R"(fault "scaled" { cause = "",
        match = function(x, c) return LeakyRelu(x * Constant(c) + 1, { alpha = 0.5 }) end,
        where = function(x, c) return x.rank == 1 and (c.values[1] > 0 or decline("its factor is negative")) end,
        fix = function(x, c) return c.values[1] < 3 and Relu(x) or decline("its factor is too large") end })";
    const auto at = [&](const char* product, const char* factor, const char* term, const char* alpha) {
        return explained(rule,
                         fmt::format("{} k = Const() {{dtype: float32, values: {}}} \n p = {} \n"
                                     "t = Const() {{dtype: float32, values: {}}} \n s = Add(t, p) \n"
                                     "y = LeakyRelu(s) {{alpha: {}}}",
                                     kVector, factor, product, term, alpha),
                         "y");
    };
    EXPECT_EQ(at("Mul(k, x)", "2", "1", "0.5"), "scaled matches.");
    EXPECT_EQ(at("Mul(k, x)", "4", "1", "0.5"), "scaled matches, but declines: its factor is too large.");
    EXPECT_EQ(at("Mul(k, x)", "-2", "1", "0.5"), "scaled does not match: its factor is negative.");
    EXPECT_EQ(at("Mul(k, k)", "2", "1", "0.5"), "scaled does not match: its `where` is false.");
    EXPECT_THAT(at("Mul(k, x)", "2", "1", "0.25"), HasSubstr("y has alpha=0.25, where the pattern has 0.5"));
    EXPECT_THAT(at("Mul(k, x)", "2", "3", "0.5"), HasSubstr("t:0 is [3.0], where the pattern has 1"));
    EXPECT_THAT(at("Mul(x, x)", "2", "1", "0.5"), HasSubstr("x:0 is not a constant"));
    EXPECT_THAT(explained(rule, kVector + "y = Relu(x)", "y"),
                HasSubstr("y has the op Relu, where the pattern has Leaky"));
}

TEST(Rule, WithoutAPatternSaysWhyItDoesNotMatch)
{
    const std::string rules = R"(fault "last" { ops = "Relu", only = "ends", cause = "" }
                                 fault "padded" { ops = "Relu", beside = "Pad", cause = "" }
                                 rewrite "Neg" { dtypes = { "int32" }, function(x) return x end })";
    const std::string sketch = kVector + "r = Relu(x) \n n = Neg(r) \n y = Abs(n)";
    EXPECT_THAT(explained(rules, sketch, "r"), HasSubstr("only = \"ends\", which leaves out r"));
    EXPECT_THAT(explained(rules, sketch, "r"), HasSubstr("beside = \"Pad\", and the graph has no such op"));
    EXPECT_THAT(explained(rules, sketch, "n"), HasSubstr("Neg matches, but declines: n takes float32"));
    EXPECT_THAT(explained(rules, sketch, "y"), HasSubstr("Neg does not match: it is for Neg, and not for Abs"));
}

} // namespace
} // namespace gm
