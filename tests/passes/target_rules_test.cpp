#include "support/helpers.h"

#include "diagnosis/help.h"
#include "script/library.h"
#include "targets/error_kinds.h"

namespace gm {
namespace {

TEST(TargetRules, EachHasItsOwnNameAndHelp)
{
    const Library library;
    const std::vector<std::string_view> checks = checkNames();
    std::set<std::string> names(checks.begin(), checks.end());
    std::set<std::string> groups;
    const UserPasses all = library.allRules();
    ASSERT_THAT(all.problems, IsEmpty());
    ASSERT_THAT(all.passes, Not(IsEmpty()));
    for (const Pass& pass : all.passes) {
        const TargetPtr target = library.targets().find(pass.target).value();
        for (const Rule& rule : pass.rules) {
            EXPECT_EQ(rule.ordinal, 0) << rule.name;
            if (!rule.isFault)
                continue;
            EXPECT_TRUE(names.insert(rule.name).second) << rule.name;
            EXPECT_NE(rule.help.empty(), target->file("help/" + rule.name + ".md").empty()) << rule.name;
            EXPECT_TRUE(rule.group.empty() || !helpOn(rule.group).empty()) << rule.name;
            groups.insert(rule.group);
        }
    }
    names.merge(groups);
    for (const TargetPtr& target : library.targets().all()) {
        const std::vector<ErrorKind> kinds = readErrorKinds(target->file("errors.json")).value();
        for (const ErrorKind& kind : kinds)
            EXPECT_THAT(kind.checks, testing::IsSubsetOf(names)) << target->name;
    }
}

TEST(TargetRules, AnswerToTheNameOfTheirGroup)
{
    const Diagnosis model = diagnoseFor(parseSketch(R"(x = Placeholder() {dtype: float32, shape: [1,2,3]}
        order = Const() {dtype: int32, values: [0, 2, 1]}
        swapped = Transpose(x, order)
        y = LogSoftmax(swapped))"),
                                        "openvino");
    ASSERT_THAT(findingsOf(model), ElementsAre("error openvino-log-softmax-axis at y"));
    EXPECT_THAT(helpOn(model.findings.front(), &model.analysis->target()),
                testing::AllOf(HasSubstr("Max, Exp, Sum and Log"), HasSubstr("verify --target openvino")));

    for (const char* name : {"openvino-form", "openvino-log-softmax-axis"}) {
        Pipeline stored(model);
        const std::string script =
            fmt::format("pass = {{ checks = {{ '{}' }} }} function repair(_, node) print(node) end", name);
        ASSERT_TRUE(stored.perform({Step::Kind::Script, "mine", {}, script}));
        EXPECT_EQ(stored.reports().at(0).output, "y\n");
        ASSERT_TRUE(stored.replay({{Step::Kind::Repair, name, {{"node", "y"}}}}));
        EXPECT_THAT(stored.diagnosis().findings, IsEmpty());
    }
}

} // namespace
} // namespace gm
