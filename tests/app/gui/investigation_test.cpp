#include "app/gui/window_fixture.h"

#include "editors/code_editor.h"

#include <QTabWidget>
#include <QTextBrowser>

namespace gm {
namespace {

using testing::AllOf;

class Investigating : public Window {
protected:
    void verify(const std::string& sketch)
    {
        const std::string python = configuration.addSlideRule();
        reopenWindow();
        openSketch("x = Placeholder() {dtype: float32, shape: [1,8]} \n a = Exp(x) \n" + sketch);
        command("target slide rule");
        press(Qt::Key_7, Qt::ControlModifier);
        paste(QString::fromStdString(python));
        enter("runtime", "/usr/bin/python3");
        press(Qt::Key_F6);
    }

    QColor glowOf(const std::string& name)
    {
        return canvas().look().glows.at(boxOf(name) - canvas().picture().boxes.data());
    }

    std::string said() { return find<QTextBrowser>("verification").toPlainText().toStdString(); }
};

TEST_F(Investigating, ColoursTheGraphAndShowsTheFirstDifference)
{
    verify("b = Sin(a) \n y = Neg(b)");
    press(Qt::Key_F4);
    click(find("locate"));
    EXPECT_THAT(said(), HasSubstr("The first that differs is b (Sin)"));
    EXPECT_EQ(canvas().look().selectedNode, boxOf("b")->node.node);
    EXPECT_GT(glowOf("a").green(), glowOf("a").red());
    EXPECT_GT(glowOf("b").red(), glowOf("b").green());

    std::set<std::string> tensors{textOf("statistics")};
    find("comparedTensor").setFocus();
    for (int next = 0; next < 2; ++next) {
        press(Qt::Key_Down);
        tensors.insert(textOf("statistics"));
    }
    EXPECT_THAT(tensors, AllOf(testing::SizeIs(3), testing::Each(HasSubstr("float32 [1,8]"))));

    clickAt(spotOf("y"));
    press(Qt::Key_F8);
    EXPECT_EQ(canvas().look().selectedNode, boxOf("b")->node.node);
    press(Qt::Key_G, Qt::ControlModifier);
    press(Qt::Key_B);
    EXPECT_THAT(canvas().look().glows, IsEmpty());
}

TEST_F(Investigating, CutsARefusedModelDownAndMakesARuleOfThePart)
{
    verify("b = Neg(a) \n c = Tanh(b) \n y = Abs(c)");
    EXPECT_FALSE(find("locate").isVisible());
    click(find("reduce"));
    EXPECT_THAT(said(), HasSubstr("2 of 5 nodes still fail"));
    EXPECT_TRUE(glowOf("c").isValid());
    EXPECT_FALSE(glowOf("b").isValid());
    withDialogs([&] { click(find("savePart")); }, {file(scratch / "part.pb")});
    EXPECT_THAT(openOrThrow(scratch / "part.pb"),
                equalsSketch("b = Placeholder() {dtype: float32, shape: [1,8]} \n c = Tanh(b)"));
    press(Qt::Key_G, Qt::ControlModifier);
    press(Qt::Key_R);
    EXPECT_THAT(dynamic_cast<CodeEditor&>(*find<QTabWidget>("passTabs").currentWidget()).text().toStdString(),
                HasSubstr("return Tanh(x)"));
}

} // namespace
} // namespace gm
