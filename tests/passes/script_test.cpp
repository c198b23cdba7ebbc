#include "support/helpers.h"

#include "base/text_file.h"

#include <thread>

namespace gm {
namespace {

using namespace std::chrono_literals;

const std::string kSketch = "x = Placeholder() {dtype: float32, shape: [?,3]} \n y = Neg(x)";

Outcome runBody(std::string_view body, const ScriptLimits& limits = {})
{
    return applyScript(fmt::format("function run(graph)\n{}\nend", body), parseSketch(kSketch), limits);
}

std::vector<std::string> examplesInTheManual()
{
    constexpr std::string_view kFence = "```lua\n";
    const std::string page = contentOf(sourcePath("docs/scripting.md"));
    std::vector<std::string> examples;
    for (std::size_t start = page.find(kFence); start != std::string::npos; start = page.find(kFence, start)) {
        start += kFence.size();
        examples.push_back(page.substr(start, page.find("```", start) - start));
    }
    return examples;
}

TEST(Scripts, InTheManualDoWhatItSays)
{
    const std::vector<std::string> examples = examplesInTheManual();
    ASSERT_EQ(examples.size(), 6);
    const std::string input = "x = Placeholder() {dtype: float32} \n c = Const() {dtype: float32, values: 2} \n";
    EXPECT_THAT(describeModel(applyScript(examples[0], parseSketch(input + "y = Softsign(x)")).snapshot),
                HasSubstr("y = RealDiv(x, "));
    EXPECT_THAT(describeModel(applyScript(examples[1], parseSketch(input + "y = Sub(c, x)")).snapshot),
                HasSubstr("y = Add("));
    const std::string gated = input + "axis = Const() {values: 0} \n parts = Split(axis, x) {num_split: 2} \n"
                                      "gate = Sigmoid(parts:1) \n y = Mul(parts, gate)";
    EXPECT_THAT(describeModel(applyScript(examples[2], parseSketch(gated)).snapshot),
                HasSubstr("y = RealDiv(y/Split, "));
    const std::string gelu = input + R"(half = Const() {dtype: float32, values: 0.5}
        one    = Const() {dtype: float32, values: 1}
        root   = Const() {dtype: float32, values: 1.4142135}
        scaled = RealDiv(x, root)
        erf    = Erf(scaled)
        gate   = AddV2(one, erf)
        halved = Mul(half, x)
        y      = Mul(halved, gate))";
    EXPECT_THAT(describeModel(applyScript(examples[3], parseSketch(gelu)).snapshot), HasSubstr(" = Sigmoid("));
    EXPECT_THAT(applyScript(examples[4], parseSketch(kSketch)).snapshot, equalsSketch(R"(
        x        = Placeholder() {dtype: float32, shape: [?,3]}
        x/factor = Const() {dtype: float32, values: 0.5}
        x/scaled = Mul(x, x/factor)
        y        = Neg(x/scaled))"));
    const Snapshot sample = openOrThrow(samplePath());
    EXPECT_EQ(describeModel(applyScript(examples[5], sample).snapshot), describeModel(repairAll(sample).snapshot));
}

TEST(Scripts, AddNodesBesideAnotherAndKeepThemInItsBranch)
{
    const std::string branch = R"(
        x     = Placeholder() {dtype: float16}
        flag  = Placeholder() {dtype: bool}
        gate  = Switch(x, flag)
        taken = Identity(gate:1)
        )";
    const std::string script = R"(function run(graph)
        local y = graph:find("y")
        y:set_input(0, y:add("Mul", { y:input(0), y:constant("float16", {}, 2) }))
    end)";
    EXPECT_THAT(applyScript(script, parseSketch(branch + "y = Neg(taken)")).snapshot, equalsSketch(branch + R"(
        y/Const = Const(^taken) {dtype: float32, values: 2}
        y/Cast  = Cast(y/Const) {DstT: float16}
        y/Mul   = Mul(taken, y/Cast)
        y       = Neg(y/Mul))"));
}

TEST(Scripts, SeeNodesTensorsAndTheirOwnEdits)
{
    EXPECT_EQ(runBody(R"(
        local x, y = graph:find("x"), graph:find("y")
        print(y:producer(0) == x, y:input(0).name, y:input(0).dtype, table.concat(y:output(0).shape, ","), graph:find("z"))
        print(x:output(0).rank, x:output(1).rank)
        x.name = "image"
        print(y:input(0), #x:uses(), graph:outputs()[1], graph:inputs()[1]))")
                  .printed,
              "true\tx:0\tfloat32\t-1,3\tnil\n2\t-1\nimage:0\t1\ty:0\timage\n");
}

TEST(Scripts, SeeTheEditsOfWhatAnUneditedNodeTakes)
{
    EXPECT_EQ(runBody(R"(
        local x, y = graph:find("x"), graph:find("y")
        x:set_attr("dtype", "int32")
        print(y:input(0).dtype, y:input(0) == x:output(0), x:output(1) == x:output(1), x:output(1) == x:output(0))
        graph:remove(x, true)
        print(y:input(0), (attempt(y.inputs, y)))
        local other = graph:add("x", "Placeholder", {}, { dtype = "bool" })
        print(y:inputs()[1].node == other, #other:uses()))")
                  .printed,
              "int32\ttrue\ttrue\tfalse\nnil\tfalse\ntrue\t1\n");
}

TEST(Scripts, RemoveTheFunctionsThatAreUnusedAtThatMoment)
{
    const auto functionsAfter = [](std::string_view body) {
        const Outcome outcome = applyScript(fmt::format("function run(graph)\n{}\nend", body), parseSketch(R"(
            x = Placeholder() {dtype: float32}
            y = PartitionedCall(x) {Tout: [float32], f: called}
            function called(a: float32) -> (b: float32 = a)
            function idle(a: float32) -> (b: float32 = a))"));
        std::string names = outcome.error;
        for (const GraphId id : outcome.snapshot.graphIds())
            names += outcome.snapshot.graphs[id]->name + " ";
        return names;
    };
    EXPECT_EQ(functionsAfter("graph:remove_unused_functions(); graph:inline(graph:find('y'))"), " called ");
    EXPECT_EQ(functionsAfter("graph:remove_unused_functions_at_end(); graph:inline(graph:find('y'))"), " ");
    EXPECT_EQ(functionsAfter("attempt(function() graph:remove_unused_functions_at_end(); decline('no') end)"),
              " called idle ");
}

TEST(Scripts, ThatFailChangeNothingAndNameTheLine)
{
    const std::vector<std::pair<std::string, std::string>> cases{
        {"nothing()", "mine.lua:3: attempt to call a nil value"},
        {"graph:remove('z')", "mine.lua:3: z is still used by y"},
        {"graph:find('y'):set_attr('T', 'floot')", "mine.lua:3: \"floot\" is no dtype"},
        {"graph:find('y'):set_input(4, 'z')", "mine.lua:3: y has no input 4"},
        {"graph.find('y')", "call methods with a colon"},
        {"local y = graph:find('y'); graph:remove(y); print(y.op)", "has been removed"},
        {"local y = graph:find('y'); graph:remove(y); print(y.is_public)", "has been removed"},
        {"print(graph:find('y').shape)", "mine.lua:3: a node has no field shape"},
        {"print(graph:tensor('y').op)", "mine.lua:3: a tensor has no field op"},
        {"graph:tensor('y').uses(graph:find('y'))", "expected a Tensor"},
        {"graph:constant('c', 'int32', {3}, {1, 2})", "2 values do not fill the shape [3]"},
        {"if then", "mine.lua:3:"},
    };
    for (const auto& [line, message] : cases) {
        const Outcome outcome = runBody("graph:find('x').name = 'z'\n" + line);
        EXPECT_THAT(outcome.error, HasSubstr(message));
        EXPECT_THAT(outcome.snapshot, equalsSketch(kSketch));
    }
}

TEST(Scripts, TakeBackOnlyTheAttemptThatDeclined)
{
    const Outcome outcome = runBody(R"(
        graph:find("y").op = "Abs"
        attempt(function()
          graph:find("x").name = "z"
          graph:add("extra", "NoOp")
          decline("not today")
        end)
        print(graph:find("z"), graph:find("x"), #graph:find("x"):uses()))");
    EXPECT_EQ(outcome.declined, "not today");
    EXPECT_EQ(outcome.printed, "nil\tx\t1\n");
    EXPECT_THAT(outcome.snapshot, equalsSketch("x = Placeholder() {dtype: float32, shape: [?,3]} \n y = Abs(x)"));
}

TEST(Scripts, HaveNoFilesProcessesOrLoaders)
{
    EXPECT_EQ(
        runBody("print(io, os, package.loadlib, package.path, debug, load, loadfile, dofile, string.dump)").printed,
        "nil\tnil\tnil\tnil\tnil\tnil\tnil\tnil\tnil\n");
    EXPECT_THAT(runBody("require 'os'").error, HasSubstr("there is no module os"));
    EXPECT_THAT(applyScript("\x1bLua", parseSketch(kSketch)).error, HasSubstr("binary"));
}

TEST(Scripts, CannotOutlastTheirTimeLimit)
{
    for (const char* body :
         {"while true do end", "while true do pcall(function() while true do end end) end",
          "xpcall(function() while true do end end, function() while true do end end)",
          "local _ <close> = setmetatable({}, {__close = function() while true do end end}); while true do end"})
        EXPECT_THAT(runBody(body, {.time = 30ms}).error, HasSubstr("ran past its limit")) << body;
    EXPECT_THAT(runBody("setmetatable({}, {__gc = function() while true do end end})").error,
                HasSubstr("__gc is not available"));
}

TEST(Scripts, CannotOutgrowTheirMemoryLimit)
{
    EXPECT_THAT(runBody("local s = 'x' while true do s = s .. s end", {.memory = 8 << 20}).error,
                HasSubstr("limit of 8 MiB"));
}

TEST(Scripts, CannotOutgrowItThroughTheGraph)
{
    EXPECT_THAT(runBody("local s = ('x'):rep(1 << 21) while true do graph:add('n', 'NoOp', {}, {_s = s}) end",
                        {.memory = 8 << 20})
                    .error,
                HasSubstr("limit of 8 MiB"));
}

TEST(Scripts, CannotHideInOneCallOfTheLibrary)
{
    for (const char* search : {"find", "match", "gmatch", "gsub"})
        EXPECT_THAT(runBody(fmt::format("string.{}(('a'):rep(60), ('[^b]*'):rep(30) .. 'b', {})", search,
                                        search[1] == 's' ? "''" : "1"))
                        .error,
                    HasSubstr("could take too long"));
    EXPECT_THAT(runBody("(''):rep(1 << 62)").error, HasSubstr("too many"));
    EXPECT_THAT(runBody("table.move({}, 1, 1 << 61, 2)").error, HasSubstr("too long"));
    EXPECT_THAT(runBody("table.insert(setmetatable({}, {__len = function() return 1 << 61 end}), 1, 0)").error,
                HasSubstr("__len"));
    EXPECT_EQ(runBody("print((('layer_1/'):rep(30) .. 'w'):match('^(.-)_(%d+)/.*/(.*)$'))").printed, "layer\t1\tw\n");
}

TEST(Scripts, ForALaterApiAreRefused)
{
    EXPECT_THAT(loadPass("pass = {api = 3} function run() end", "mine").error().message, HasSubstr("version 3"));
}

TEST(Scripts, StopWhenAsked)
{
    std::atomic<bool> stop = false;
    const std::jthread user([&] { stop = true; });
    EXPECT_THAT(runBody("while true do end", {.stop = &stop}).error, HasSubstr("stopped"));
}

TEST(Scripts, LoadAsWindowsEditorsSaveThem)
{
    for (const TextEncoding encoding : {TextEncoding::Utf8WithMark, TextEncoding::Utf16Little})
        EXPECT_EQ(applyScript(encodeText("function run()\r\n  print('hi')\r\nend\r\n", encoding).value(),
                              parseSketch(kSketch))
                      .printed,
                  "hi\n");
}

TEST(Scripts, ThatDoNotSayAreNotTakenForExact)
{
    EXPECT_EQ(loadPass("function run() end", "mine")->exactness, Exactness::Lossy);
    EXPECT_THAT(loadPass("x = 1", "mine").error().message, HasSubstr("defines neither"));
}

TEST(PassCalls, TakeListsAsValuesAndRefuseWrongParameters)
{
    EXPECT_THAT(parsePassCall("extract:inputs=a:1,b,outputs=c")->second,
                ElementsAre(std::pair("inputs", "a:1,b"), std::pair("outputs", "c")));
    EXPECT_THAT(applyPass("rename:from=x", parseSketch(kSketch)).error, HasSubstr("needs the parameter to"));
    EXPECT_THAT(applyPass("prune:output=y", parseSketch(kSketch)).error,
                HasSubstr("has no parameter output. It takes outputs"));
    EXPECT_THAT(applyPass("set-input-shape:name=x,shape=big", parseSketch(kSketch)).error, HasSubstr("sizes such as"));
}

} // namespace
} // namespace gm
