#include "support/helpers.h"

#include "base/little_endian.h"
#include "base/text.h"
#include "formats/open.h"
#include "model/layer.h"

namespace gm {
namespace {

/// Writes the layers and edges of a net or a body. A layer has one output, and its id is its place.
class Net {
public:
    int add(std::string_view type, const std::vector<int>& sources, std::string_view content = "",
            std::string_view dims = "")
    {
        std::string inputs;
        for (std::size_t slot = 0; slot < sources.size(); ++slot) {
            inputs += fmt::format(R"(<port id="{}"/>)", slot);
            m_edges += fmt::format(R"(<edge from-layer="{}" from-port="9" to-layer="{}" to-port="{}"/>)", sources[slot],
                                   m_count, slot);
        }
        const std::string output = fmt::format(R"(<port id="9" precision="UNSPECIFIED">{}</port>)", dims);
        m_layers += fmt::format(R"(<layer id="{0}" name="n{0}" type="{1}" version="opset8">{2}<input>{3}</input>)"
                                "<output>{4}</output></layer>",
                                m_count, type, content, inputs, type == "Result" ? "" : output);
        return m_count++;
    }

    int parameter(std::string_view type, std::string_view shape)
    {
        return add("Parameter", {}, fmt::format(R"(<data element_type="{}" shape="{}"/>)", type, shape));
    }

    template <typename T>
    int constant(std::string_view type, std::initializer_list<T> values)
    {
        const std::size_t offset = m_weights.size();
        for (const T value : values)
            appendLittleEndian(m_weights, value);
        return add("Const", {},
                   fmt::format(R"(<data element_type="{}" shape="{}" offset="{}" size="{}"/>)", type, values.size(),
                               offset, m_weights.size() - offset));
    }

    std::string xml() const { return "<layers>" + m_layers + "</layers><edges>" + m_edges + "</edges>"; }

    Snapshot open() const
    {
        const Scratch scratch;
        scratch.write("net.bin", m_weights);
        return openOrThrow(scratch.write("net.xml", R"(<net version="11">)" + xml() + "</net>"));
    }

    std::string inferred(int layer) const { return toString(Analysis(open()).main().facts({layer, 0})); }

private:
    std::string m_layers;
    std::string m_edges;
    std::string m_weights;
    int m_count = 0;
};

/// Three rounds over a [1,2] tensor, with a condition that the body hands on. Returns the Loop.
int addLoop(Net& net, bool grows, std::string_view outputAxis)
{
    Net body;
    body.add("Result", {body.parameter("boolean", "1")});
    const int carried = body.parameter("f32", "1,2");
    body.add("Result", {body.add(grows ? "Concat" : "Add", {carried, carried}, R"(<data axis="0"/>)")});
    return net.add("Loop",
                   {net.constant<std::int64_t>("i64", {3}), net.constant<std::uint8_t>("boolean", {1}),
                    net.parameter("f32", "1,2")},
                   fmt::format(R"(<port_map>
                       <input external_port_id="1" internal_layer_id="0"/>
                       <input external_port_id="2" internal_layer_id="2"/>
                       <output external_port_id="-1" internal_layer_id="1" purpose="execution_condition"/>
                       <output {} external_port_id="9" internal_layer_id="4"/></port_map>
                       <back_edges><edge from-layer="1" to-layer="0"/><edge from-layer="4" to-layer="2"/></back_edges>
                       <body>{}</body>)",
                               outputAxis, body.xml()));
}

TEST(LayerInference, ALoopThatGrowsATensorLeavesThatSizeOpen)
{
    Net net;
    EXPECT_EQ(net.inferred(addLoop(net, true, "")), "float32 [?,2]");
}

TEST(LayerInference, AConditionThatIsOnlyHandedOnLeavesTheTripCountStanding)
{
    Net net;
    EXPECT_EQ(net.inferred(addLoop(net, false, R"(axis="0")")), "float32 [3,2]");
}

TEST(LayerInference, FollowsSizesThroughScalesAndNegativeIndices)
{
    Net net;
    const int shape = net.add("ShapeOf", {net.parameter("f32", "?,3,10,20")}, R"(<data output_type="i64"/>)");
    const int sizes =
        net.add("Gather", {shape, net.constant<std::int8_t>("i8", {-2, -1}), net.constant<std::uint64_t>("u64", {0})});
    const int scaled = net.add("Multiply", {net.add("Convert", {sizes}, R"(<data destination_type="f32"/>)"),
                                            net.constant<float>("f32", {1.5F, 0.25F})});
    const int wanted = net.add("Convert", {net.add("Floor", {scaled})}, R"(<data destination_type="i64"/>)");

    EXPECT_EQ(net.inferred(net.add("Broadcast", {net.parameter("f32", ""), wanted})), "float32 [15,5]");
}

TEST(LayerInference, RewritingPortsKeepsADeclaredSizeUntilAnInputChanges)
{
    Net net;
    const int found = net.add("NonZero", {net.parameter("f32", "2,3")}, "", "<dim>2</dim><dim>6</dim>");
    net.add("Result", {found});
    const auto declaredAfter = [&](std::string_view call) {
        Pipeline pipeline(diagnose(net.open()));
        const auto [name, arguments] = parsePassCall(call).value();
        EXPECT_TRUE(pipeline.run(*findBuiltInPass(name).value(), arguments));
        return toString(layer::declaredShape(pipeline.diagnosis().snapshot().main().nodes[found], layer::kOutputs, 0));
    };

    EXPECT_EQ(declaredAfter("rewrite-ports"), "[2,6]");
    EXPECT_EQ(declaredAfter("set-input-shape:name=n0,shape=4,3"), "[2,?]");
}

} // namespace
} // namespace gm
