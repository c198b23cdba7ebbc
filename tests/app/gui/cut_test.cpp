#include "app/gui/deployment_fixture.h"

#include <QCheckBox>
#include <QLineEdit>

namespace gm {
namespace {

class Cut : public Deployment {
protected:
    void SetUp() override
    {
        Deployment::SetUp();
        openSketch(R"(
            x = Placeholder() {dtype: float32, shape: [1,4]}
            w = Const() {dtype: float32, shape: [4,4]}
            a = MatMul(x, w)
            b = MatMul(a, w)
            c = Exp(b)
            y = Zeta(c, c))");
        window->document().setTarget("opencv");
        settle();
    }

    std::optional<RunsIn> sideOf(const std::string& name)
    {
        return canvas().look().sides.at(boxOf(name) - canvas().picture().boxes.data());
    }
};

TEST_F(Cut, IsShownOnTheCanvasAndMovedWithAKey)
{
    command("where to split");
    settle();
    EXPECT_THAT(bannerText("cut"), HasSubstr("from x to c"));
    EXPECT_EQ(sideOf("c"), RunsIn::Target);
    EXPECT_EQ(sideOf("y"), RunsIn::Host);

    clickAt(spotOf("b"));
    press(Qt::Key_H);
    settle();
    EXPECT_THAT(bannerText("cut"), HasSubstr("from x to b"));
    EXPECT_EQ(sideOf("c"), RunsIn::Host);

    find<QLineEdit>("python").setText(QString::fromStdString(scratch.writeProgram("python", "exit 1")));
    openDialog();
    EXPECT_TRUE(find<QCheckBox>("splits").isChecked());
    fillIn("output", scratch / "out");
    clickOn("prepare");
    EXPECT_THAT(outcome(), HasSubstr("Nothing was written"));
    clickOn("writeAnyway");
    EXPECT_THAT(outcome(), HasSubstr("model.part2.pb, in TensorFlow: b → y"));
    EXPECT_THAT(openOrThrow(scratch / "out/model.part2.pb"),
                equalsSketch("b = Placeholder() {dtype: float32, shape: [1,4]} \n c = Exp(b) \n y = Zeta(c, c)"));
    EXPECT_THAT(contentOf(scratch / "out/report.html"), HasSubstr("--split --cut b"));
}

TEST_F(Cut, IsWhatTheBannerAndTheTargetsPanelLeadTo)
{
    EXPECT_THAT(bannerText(), HasSubstr("has to be split for OpenCV 4.13. The host has to do Zeta afterwards"));
    waitFor([&] { return !window->page().isTryingRepairs(); });
    EXPECT_THAT(find<QTreeWidget>("targets").currentItem()->text(1).toStdString(),
                HasSubstr("needs a split: The host has to do Zeta afterwards"));
    click(find("Show the cut"));
    EXPECT_EQ(sideOf("y"), RunsIn::Host);
    EXPECT_THAT(bannerText("cut"), HasSubstr("from x to c"));
    EXPECT_THAT(bannerText(), Not(HasSubstr("The host")));
}

TEST_F(Cut, IsOfferedInPrepareAndStartsUnticked)
{
    openDialog();
    EXPECT_THAT(textOf("planStatus"), HasSubstr("The host has to do Zeta afterwards"));
    EXPECT_FALSE(find("prepare").isEnabled());
    clickOn("splits");
    waitFor([&] { return find("prepare").isEnabled(); });
    EXPECT_THAT(textOf("planStatus"), HasSubstr("The 2 parts will be written"));
}

} // namespace
} // namespace gm
