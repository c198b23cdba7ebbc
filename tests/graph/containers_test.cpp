#include "base/containers.h"

#include <gmock/gmock.h>

#include <map>

namespace gm {
namespace {

struct Sized {
    std::string name;
    int size = 0;
};

TEST(Containers, FindTheFirstItemOrNothing)
{
    const std::vector<Sized> items{{"a", 1}, {"b", 2}, {"b", 3}};
    EXPECT_EQ(findBy(items, "b", &Sized::name), &items[1]);
    EXPECT_EQ(findIf(items, [](const Sized& item) { return item.size > 3; }), nullptr);
    EXPECT_EQ(indexOf(items, 3, &Sized::size), 2);
    EXPECT_EQ(indexOf(items, "c", &Sized::name), -1);
    EXPECT_TRUE(contains(items, "a", &Sized::name));
    EXPECT_TRUE(contains(std::string("kernel"), "rn"));
    EXPECT_FALSE(contains(std::vector<std::string>{"kernel"}, "rn"));

    const std::map<std::string, int> sizes{{"a", 1}};
    EXPECT_EQ(valueOr(findIn(sizes, "a"), 7), 1);
    EXPECT_EQ(valueOr(findIn(sizes, "b"), 7), 7);
    EXPECT_THAT(keysOf(sizes), testing::ElementsAre("a"));
}

TEST(Containers, KeepTheOrderOfItems)
{
    std::vector<int> sizes = mapped(std::vector<Sized>{{"a", 1}, {"b", 2}}, &Sized::size);
    append(sizes, {3, 4, 5});
    EXPECT_EQ(takeLast(sizes), 5);
    EXPECT_THAT(filtered(sizes, [](int size) { return size != 2; }), testing::ElementsAre(1, 3, 4));
}

} // namespace
} // namespace gm
