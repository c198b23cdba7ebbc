// A large text GraphDef is parsed in pieces, which must not show.

#include "support/helpers.h"

#include "formats/open.h"

namespace gm {
namespace {

constexpr int kNodeCount = 12'000;

std::string textOfNodes(std::string_view prefix)
{
    std::string text;
    for (int nth = 0; nth < kNodeCount; ++nth)
        text += fmt::format("node {{\n  name: \"{}{}\"\n  op: \"NoOp\"\n}}\n", prefix, nth);
    return text;
}

TEST(LargeText, KeepsItsOrderAndItsBytes)
{
    const std::string text = "versions { producer: 30 }\n" + textOfNodes("a") + "# node {\n" + textOfNodes("b");
    const Snapshot model = openBytes(Bytes(text), "large").value();
    ASSERT_EQ(model.main().nodes.count(), 2 * kNodeCount);
    EXPECT_EQ(model.main().nodes[kNodeCount + 5].name, "b5");
    EXPECT_EQ(model.versions.producer, 30);
    std::string renamed = text;
    renamed.replace(renamed.find("\"b7\""), 4, "\"c\"");
    EXPECT_TRUE(bytesOf(applyPass("rename:from=b7,to=c", model).snapshot) == renamed);
}

TEST(LargeText, NamesTheLineOfAnErrorInTheWholeFile)
{
    EXPECT_THAT(openBytes(Bytes(textOfNodes("a") + "node { nmae: \"b\" }"), "large").error().message,
                HasSubstr(fmt::format("line {},", (4 * kNodeCount) + 1)));
}

TEST(LargeText, RefusesASingleFieldAtBothEndsAsTensorFlowDoes)
{
    EXPECT_THAT(openBytes(Bytes("versions {}\n" + textOfNodes("a") + "versions {}"), "large").error().message,
                HasSubstr("specified multiple times"));
}

} // namespace
} // namespace gm
