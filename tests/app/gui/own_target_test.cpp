#include "app/gui/window_fixture.h"

#include "editors/code_editor.h"

#include <QComboBox>
#include <QLineEdit>
#include <QTextBrowser>
#include <QTreeWidget>

namespace gm {
namespace {

class WindowWithOwnTarget : public Window {
protected:
    void openForAbacus(const std::string& sketch)
    {
        configuration.addAbacus();
        reopenWindow();
        openSketch("x = Placeholder() {dtype: float32, shape: [2]} \n" + sketch);
        auto& targets = find<QComboBox>("target");
        emit targets.activated(targets.findText("Abacus 1"));
        settle();
    }

    std::string lineAtCaret()
    {
        auto& editor = dynamic_cast<CodeEditor&>(*QApplication::focusWidget());
        int line = 0;
        int column = 0;
        editor.getCursorPosition(&line, &column);
        return editor.text(line).toStdString();
    }
};

TEST_F(WindowWithOwnTarget, ChecksVerifiesAndRepairsByItsFolder)
{
    openForAbacus("two = Const() {dtype: float32, values: 2} \n y = Sub(two, x)");
    EXPECT_THAT(bannerText(), HasSubstr("fails in Abacus 1: 1 error. Abacus computes x - c for c - x"));
    click(find("verifyModel"));
    EXPECT_THAT(find<QTextBrowser>("verification").toPlainText().toStdString(), HasSubstr("Abacus 1.0"));
    click(find("repairAll"));
    EXPECT_THAT(bannerText(), HasSubstr("No errors are left for Abacus 1"));
}

TEST_F(WindowWithOwnTarget, LetsARunOutrankTheRulesUntilTheModelIsEdited)
{
    const std::string python = configuration.addSlideRule();
    openForAbacus("y = Tanh(x)");
    const auto row = [&] { return find<QTreeWidget>("targets").currentItem()->text(1).toStdString(); };
    ASSERT_THAT(bannerText(), HasSubstr("fails in Abacus 1"));
    find<QLineEdit>("python").setText(QString::fromStdString(python));
    click(find("verifyModel"));
    EXPECT_THAT(row(), testing::MatchesRegex("loads: a run in .* has passed"));
    EXPECT_THAT(bannerText(), HasSubstr("has passed, which outranks"));
    EXPECT_THAT(textOf("verdict"), testing::ContainsRegex("loads in .*Abacus 1"));

    window->document().perform({Step::Kind::Pass, "rename", {{"from", "y"}, {"to", "z"}}});
    settle();
    EXPECT_THAT(row(), Not(HasSubstr("loads")));
    EXPECT_THAT(bannerText(), HasSubstr("fails in Abacus 1"));
}

TEST_F(WindowWithOwnTarget, EditPassOpensAtTheRule)
{
    openForAbacus("y = Snapshot(x)");
    click(find("editPass"));
    EXPECT_THAT(lineAtCaret(), testing::StartsWith("rewrite \"Snapshot\""));
}

TEST_F(WindowWithOwnTarget, OffersARewriteAsSoonAsItIsSaved)
{
    openForAbacus("y = Softplus(x)");
    EXPECT_FALSE(find("apply").isEnabled());
    replaceScript(R"(rewrite "Softplus" { exact = true, function(x) return Log(Exp(x) + 1) end })");
    withDialogs([this] { click(find("savePass")); }, {typed("softplus")});
    settle();
    EXPECT_TRUE(find("apply").isEnabled());
    click(find("repairAll"));
    EXPECT_EQ(errorCount(), 0);
}

} // namespace
} // namespace gm
