#include "app/cli/command_fixture.h"

#include <fstream>

namespace gm {
namespace {

using testing::AllOf;

const std::string kInput = "x = Placeholder() {dtype: float32, shape: [2]}\n";
const std::string kTwo = "two = Const() {dtype: float32, values: 2}\n";

class OwnTarget : public CommandLine {
protected:
    Answer ask(const std::string& command, const std::string& model, std::vector<std::string> options = {})
    {
        options.insert(options.begin(), {command, model, "--target", "abacus"});
        return run(std::move(options));
    }

    std::vector<std::string> opsOfOutput() const
    {
        const Snapshot written = openOrThrow(output);
        std::vector<std::string> ops;
        for (const NodeId id : written.main().nodes.ids())
            ops.push_back(written.main().nodes[id].op);
        return ops;
    }

    void overwrite(const char* file, const std::string& content) const
    {
        std::filesystem::create_directories((folder / file).parent_path());
        std::ofstream(folder / file) << content;
    }

    const std::filesystem::path folder = configuration.addAbacus();
    const std::string reversed =
        scratch.write("sub.pb", sketchToBytes(kInput + kTwo + "c = Identity(two) \n y = Sub(c, x)"));
    const std::string soft = scratch.write("soft.pb", sketchToBytes(kInput + "soft = Softplus(x)"));
};

TEST_F(OwnTarget, ItsFaultRuleIsFoundThroughIdentityAndRepaired)
{
    EXPECT_THAT(run({"targets"}).out, HasSubstr("Abacus 1"));
    EXPECT_EQ(run({"check", reversed}).status, 0);
    const nlohmann::json findings = ask("check", reversed, {"--json"}).json()["findings"];
    ASSERT_EQ(findings.size(), 1);
    EXPECT_EQ(findings[0]["check"], "reversed-subtraction");
    EXPECT_EQ(findings[0]["node"], "y");
    EXPECT_EQ(findings[0]["cause"], "Abacus computes x - c for c - x");

    ASSERT_EQ(ask("repair", reversed, {"-o", output}).status, 0);
    EXPECT_THAT(opsOfOutput(), AllOf(Contains("Mul"), Contains("Add"), Not(Contains("Sub"))));
    EXPECT_EQ(ask("check", scratch.write("plain.pb", sketchToBytes(kInput + kTwo + "y = Sub(x, two)"))).status, 0);
}

TEST_F(OwnTarget, ItsRulesAreModules)
{
    overwrite("target.json", R"({"graphmedic_target": 2, "title": "Abacus", "extends": "tf-2.18"})");
    overwrite("rules.lua", "local secret = 1 \n require 'second'");
    overwrite("rules/first.lua", "fault 'one' { ops = 'Sub', cause = require('words').who .. tostring(secret) }");
    overwrite("rules/second.lua", "fault 'two' { ops = 'Sub', cause = require('words').who, help = 'Add instead.' }");
    overwrite("rules/words.lua", "return { who = 'Abacus' } -- No line ending follows.");
    const nlohmann::json findings = ask("check", reversed, {"--json"}).json()["findings"];
    ASSERT_EQ(findings.size(), 2);
    EXPECT_EQ(findings[0]["check"], "two");
    EXPECT_EQ(findings[1]["cause"], "Abacusnil");
    EXPECT_EQ(run({"checks", "two"}).out, "Abacus.\n\nAdd instead.\n");
    EXPECT_THAT(run({"passes"}).out, AllOf(HasSubstr("abacus-rules"), HasSubstr("Faults: one, two")));
    // What `passes` prints is one script that needs no other file.
    EXPECT_EQ(loadPass(run({"passes", "abacus-rules"}).out, "copy").value().rules.size(), 2);

    overwrite("rules/first.lua", "\n\nfault 'one' { ops = 'Sub', cause = '', where = function(x) return x.sise end }");
    EXPECT_THAT(ask("check", reversed).out,
                HasSubstr("rules/first.lua:3: a tensor has no field sise (in the rule one)"));
    overwrite("rules/words.lua", "require 'second'");
    EXPECT_THAT(ask("check", reversed).out, HasSubstr("rules/words.lua:1: the module second requires itself"));
    EXPECT_THAT(run({"passes"}).err, HasSubstr("The rules of abacus have an error"));
}

TEST_F(OwnTarget, OfVersion1HasRulesThatShareTheirLocals)
{
    overwrite("target.json", R"({"graphmedic_target": 1, "title": "Abacus", "extends": "tf-2.18"})");
    overwrite("rules.lua", "local who = 'Abacus' -- No line ending follows.");
    overwrite("rules/2.lua", "fault 'difference' { ops = 'Sub', cause = who .. what }");
    overwrite("rules/1.lua", "local what = ' cannot subtract'");
    EXPECT_EQ(ask("check", reversed, {"--json"}).json()["findings"].at(0)["cause"], "Abacus cannot subtract");
}

TEST_F(OwnTarget, ItsCodeToLoadAModelIsInTheReport)
{
    overwrite("load/GraphDef.txt", "abacus.slide(@outputs@)");
    ASSERT_EQ(ask("repair", reversed, {"-o", output, "--report", scratch / "report.html"}).status, 0);
    EXPECT_THAT(contentOf(scratch / "report.html"), HasSubstr("abacus.slide([&#34;y&#34;])"));
}

TEST_F(OwnTarget, GetsARewriteOnlyIfItCanTakeTheResult)
{
    EXPECT_EQ(ask("check", soft, {"--json"}).json()["findings"][0]["repairs"], nlohmann::json::array());
    overwrite("ops.txt", "Placeholder Const Identity Add Neg Exp Relu Abs Log1p");
    ASSERT_EQ(ask("repair", soft, {"-o", output}).status, 0);
    EXPECT_THAT(opsOfOutput(), UnorderedElementsAre("Placeholder", "Add", "Relu", "Log1p", "Exp", "Neg", "Abs"));
}

TEST_F(OwnTarget, ACommentInItsOpListEndsWithAnyLineEnding)
{
    overwrite("ops.txt", "# Few ops\rPlaceholder Const\r");
    EXPECT_THAT(ask("check", soft).out, HasSubstr("does not support Softplus"));
}

TEST_F(OwnTarget, RepairAllAppliesTheUsersRewriteAndThoseThatItNeeds)
{
    configuration.addPass("softplus", R"(
        rewrite "Softplus" { dtypes = floats, exact = true, function(x) return Log(Snapshot(Exp(x)) + 1) end })");
    const Answer answer = ask("repair", soft, {"-o", output, "--json"});
    ASSERT_EQ(answer.status, 0) << answer.out << answer.err;
    EXPECT_EQ(answer.json()["passes"][0]["name"], "softplus");
    EXPECT_EQ(answer.json()["passes"][0]["exactness"], "exact");
    EXPECT_THAT(opsOfOutput(), AllOf(Contains("Log"), Not(Contains("Softplus")), Not(Contains("Snapshot"))));
}

TEST_F(OwnTarget, RewritesThatLeadInACircleAreNotOffered)
{
    configuration.addPass("circle", R"(
        rewrite "Softplus" { exact = true, function(x) return Softsign(x) end }
        rewrite "Softsign" { exact = true, function(x) return Softplus(x) end })");
    EXPECT_EQ(ask("check", soft, {"--json"}).json()["findings"][0]["repairs"], nlohmann::json::array());
}

TEST_F(OwnTarget, ItsErrorTextLeadsToTheFinding)
{
    const nlohmann::json answer = ask("explain", soft, {"ValueError: no bead for soft", "--json"}).json();
    EXPECT_EQ(answer["target"], "abacus");
    EXPECT_EQ(answer["findings"][0]["check"], "unsupported-op");
    EXPECT_THAT(ask("explain", reversed, {"no bead for that"}).out, HasSubstr("Use a larger abacus."));
}

TEST_F(OwnTarget, ItsRunnerRunsOneModelAndRefusesAnother)
{
    const nlohmann::json ran =
        ask("verify", reversed, {"--json", "--runtime", "/usr/bin/python3", "--python", "/bin/false"}).json();
    EXPECT_EQ(ran["runtime"], "Abacus 1.0") << ran;
    EXPECT_EQ(ran["verdict"], "incomplete") << "No TensorFlow has said what the model computes.";
    EXPECT_TRUE(ran["outputs"].contains("y")) << ran;

    const nlohmann::json refused = ask("verify", soft, {"--json"}).json();
    EXPECT_EQ(refused["verdict"], "failed");
    EXPECT_EQ(refused["findings"].at(0)["node"], "soft");
}

TEST_F(OwnTarget, ItsRuntimeIsRememberedUnlessAnotherIsNamed)
{
    const std::string broken = scratch.writeProgram("python", "exit 3");
    EXPECT_THAT(run({"targets", "--use", "abacus", "--runtime", broken}).out, HasSubstr("runtime: " + broken));
    EXPECT_EQ(ask("verify", soft).status, 2);
    EXPECT_EQ(ask("verify", soft, {"--runtime", "/usr/bin/python3"}).status, 1);
    EXPECT_THAT(run({"targets", "--use", "abacus", "--runtime", scratch / "gone"}).err, HasSubstr("does not exist"));
}

TEST_F(OwnTarget, AMistakeInItsFilesIsNamedAndNeverGreen)
{
    overwrite("rules.lua", "\nfault 'x' { match = function(x) return Rleu(x) end, cause = '' }");
    const Answer answer = ask("check", reversed);
    EXPECT_EQ(answer.status, 1);
    EXPECT_THAT(answer.out, AllOf(HasSubstr("rules of abacus"), HasSubstr("rules.lua:2:"), HasSubstr("Rleu")));

    overwrite("target.json", R"({"graphmedic_target": 1, "extends": "tf-2.18", "tilte": "Abacus"})");
    EXPECT_THAT(ask("check", reversed).err, HasSubstr("tilte"));
    EXPECT_THAT(run({"targets"}).err, HasSubstr("tilte"));
}

} // namespace
} // namespace gm
