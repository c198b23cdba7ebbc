// The verdicts here are those of the real reader and compiler of 2020.1.

#include "app/cli/command_fixture.h"

#include "base/text.h"

namespace gm {
namespace {

/// Writes IR in which every layer is named after its type, with a number from the second of that type on.
class Network {
public:
    struct Output {
        int layer = 0;
        int port = 0;
        std::string sizes;
    };

    Output add(const std::string& type, const std::vector<Output>& inputs, const std::string& sizes,
               const std::string& data = "", const std::string& precision = "FP16")
    {
        const int id = m_count++;
        const int number = ++m_ofType[type];
        m_layers += fmt::format(R"(<layer id="{}" name="{}{}" type="{}" version="opset1"><data {}/><input>)", id, type,
                                number > 1 ? std::to_string(number) : "", type, data);
        int port = 0;
        for (const Output& input : inputs) {
            m_layers += fmt::format(R"(<port id="{}">{}</port>)", port, dimsOf(input.sizes));
            m_edges += fmt::format(R"(<edge from-layer="{}" from-port="{}" to-layer="{}" to-port="{}"/>)", input.layer,
                                   input.port, id, port++);
        }
        m_layers += "</input>";
        if (type != "Result")
            m_layers += fmt::format(R"(<output><port id="{}" precision="{}">{}</port></output>)", port, precision,
                                    dimsOf(sizes));
        m_layers += "</layer>\n";
        return {id, port, sizes};
    }

    Output input(const std::string& sizes = "1,4,6,8")
    {
        return add("Parameter", {}, sizes, fmt::format(R"(element_type="f16" shape="{}")", sizes));
    }

    /// `shape` is what <data> says, and `sizes` what the port says.
    Output one(const std::string& sizes = "", const std::string& shape = "")
    {
        return add("Const", {}, sizes, fmt::format(R"(element_type="f16" shape="{}" offset="8" size="2")", shape));
    }

    Output axisZero(const std::string& sizes = "")
    {
        return add("Const", {}, sizes, fmt::format(R"(element_type="i64" shape="{}" offset="0" size="8")", sizes),
                   "I64");
    }

    std::string save(const Scratch& scratch, const Output& result, int version = 10)
    {
        add("Result", {result}, "");
        scratch.write("model.bin", std::string(9, '\0') + "\x3c");
        return scratch.write("model.xml",
                             fmt::format(R"(<net name="m" version="{}"><layers>{}</layers><edges>{}</edges></net>)",
                                         version, m_layers, m_edges));
    }

private:
    static std::string dimsOf(const std::string& sizes)
    {
        return sizes.empty() ? "" : "<dim>" + join(split(sizes, ','), "</dim><dim>") + "</dim>";
    }

    int m_count = 0;
    std::map<std::string, int> m_ofType;
    std::string m_layers;
    std::string m_edges;
};

class Myriad : public CommandLine {
protected:
    static constexpr const char* kImage = "1,4,6,8";

    static Answer check(const std::string& model) { return run({"check", model, "--target", "myriad"}); }
    Answer repair(const std::string& model) const
    {
        return run({"repair", model, "--target", "myriad", "-o", repaired});
    }

    /// What the ports of a repaired layer's inputs declare.
    std::vector<std::string> operandsOf(std::string_view layer) const
    {
        const Analysis model(openOrThrow(repaired));
        std::vector<std::string> shapes;
        for (const Port& source : model.main().index.inputs(model.main().index.find(layer)))
            shapes.push_back(toString(*model.main().index[source.node].attrs["_output_dims"].items()[0].shape()));
        return shapes;
    }

    Network net;
    const std::string repaired = scratch / "repaired.xml";
};

TEST_F(Myriad, OnlyTheScalarsThatTheCompilerTripsOverAreWidened)
{
    const auto parts = net.add("Split", {net.input(), net.axisZero()}, kImage, R"(num_splits="1")");
    const auto scaled = net.add("Multiply", {parts, net.one()}, kImage);
    const std::string model = net.save(scratch, net.add("Maximum", {scaled, net.one()}, kImage));
    EXPECT_THAT(check(model).out, testing::AllOf(HasSubstr("1 error"), HasSubstr("2020.2")));
    ASSERT_EQ(repair(model).status, 0);
    EXPECT_THAT(operandsOf("Split"), ElementsAre("[1,4,6,8]", "[]"));
    EXPECT_THAT(operandsOf("Multiply"), ElementsAre("[1,4,6,8]", "[]"));
    EXPECT_THAT(operandsOf("Maximum"), ElementsAre("[1,4,6,8]", "[1]"));
    EXPECT_EQ(contentOf(scratch / "repaired.bin"), contentOf(scratch / "model.bin"));
}

TEST_F(Myriad, AConstantThatFeedsBothKindsIsDuplicated)
{
    const auto axis = net.axisZero();
    const auto parts = net.add("Split", {net.input(), axis}, kImage, R"(num_splits="1")");
    ASSERT_EQ(repair(net.save(scratch, net.add("Squeeze", {parts, axis}, "4,6,8"))).status, 0);
    EXPECT_THAT(operandsOf("Split"), ElementsAre("[1,4,6,8]", "[]"));
    EXPECT_THAT(operandsOf("Squeeze"), ElementsAre("[1,4,6,8]", "[1]"));
}

TEST_F(Myriad, AScalarThatIsFoldedFromConstantsCountsAsOne)
{
    const auto sum = net.add("Add", {net.one(), net.one()}, "");
    ASSERT_EQ(repair(net.save(scratch, net.add("Maximum", {net.input(), sum}, kImage))).status, 0);
    EXPECT_THAT(operandsOf("Maximum"), ElementsAre("[1,4,6,8]", "[1]"));
    EXPECT_THAT(operandsOf("Add"), ElementsAre("[]", "[]"));
}

TEST_F(Myriad, AnAxisThatWasWidenedBecomesAScalarAgain)
{
    const std::string model =
        net.save(scratch, net.add("Split", {net.input(), net.axisZero("1")}, kImage, R"(num_splits="1")"));
    EXPECT_EQ(check(model).status, 1);
    ASSERT_EQ(repair(model).status, 0);
    EXPECT_THAT(operandsOf("Split"), ElementsAre("[1,4,6,8]", "[]"));
}

TEST_F(Myriad, OnlyTheOutputPortOfAConstantCounts)
{
    auto mended = net.one("1");
    mended.sizes = "";
    EXPECT_EQ(check(net.save(scratch, net.add("Maximum", {net.input(), mended}, kImage))).status, 0);
    Network other;
    EXPECT_EQ(check(other.save(scratch, other.add("Maximum", {other.input(), other.one("", "1")}, kImage))).status, 1);
}

TEST_F(Myriad, WhereNoPortEditHelpsNoneIsClaimed)
{
    const Answer fed = repair(net.save(scratch, net.add("Add", {net.input(), net.input("")}, kImage)));
    EXPECT_EQ(fed.status, 1);
    EXPECT_THAT(fed.out, testing::AllOf(Not(HasSubstr("applied")), HasSubstr("no edit of a port")));

    Network other;
    const auto total = other.add("ReduceSum", {other.input("8"), other.axisZero()}, "", R"(keep_dims="False")");
    const Answer scalar = repair(other.save(scratch, other.add("Maximum", {total, other.one()}, "")));
    EXPECT_EQ(scalar.status, 1);
    EXPECT_THAT(scalar.out, HasSubstr("would change the rank at Result"));
}

TEST_F(Myriad, LayersAndRanksAreThoseThatCompile)
{
    for (const auto& [type, sizes, status] : {std::tuple("Sqrt", kImage, 1),
                                              {"Exp", kImage, 0},
                                              {"Gelu", kImage, 1},
                                              {"Exp", "1,1,1,1,1,1,2,2", 0},
                                              {"Exp", "1,1,1,1,1,1,1,2,2", 1}}) {
        Network one;
        EXPECT_EQ(check(one.save(scratch, one.add(type, {one.input(sizes)}, sizes))).status, status) << type << sizes;
    }
    const auto folded = net.add("Sqrt", {net.one()}, "");
    EXPECT_EQ(check(net.save(scratch, net.add("Add", {net.input(), folded}, kImage))).status, 0);
}

TEST_F(Myriad, MeansTheOlderReleaseThatReadsTheFileAndSaysWhich)
{
    const std::string newer = net.save(scratch, net.add("Maximum", {net.input(), net.one()}, kImage), 11);
    EXPECT_THAT(check(newer).out, testing::AllOf(HasSubstr("loads in MYRIAD 2022.3"), HasSubstr("not measured")));
    EXPECT_THAT(run({"check", newer, "--target", "myriad-2020.1"}).out, HasSubstr("reads v2 to v10"));
    const std::string older = writeModelForMyriad(scratch);
    EXPECT_EQ(run({"check", older, "--target", "myriad", "--json"}).json()["target"], "myriad-2020.1");
    EXPECT_THAT(repair(older).out, HasSubstr("not run on a device"));
}

} // namespace
} // namespace gm
