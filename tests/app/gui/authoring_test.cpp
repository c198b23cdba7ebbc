#include "app/gui/window_fixture.h"

#include "editors/lua_help.h"

#include <QClipboard>
#include <QLineEdit>
#include <QMenu>

namespace gm {
namespace {

using testing::AllOf;

class Authoring : public Window {
protected:
    void SetUp() override
    {
        Window::SetUp();
        openSketch("x = Placeholder() {dtype: float32, shape: [2]} \n y = Neg(x)");
    }

    void fill(const QString& field, const QString& text)
    {
        find(field).setFocus();
        paste(text);
    }
};

TEST_F(Authoring, AppliesAllFieldsThatWereTypedIn)
{
    clickAt(spotOf("x"));
    press(Qt::Key_F2);
    fill("editName", "pixels");
    enter("attribute shape", "[3]");
    EXPECT_THAT(model(), equalsSketch("pixels = Placeholder() {dtype: float32, shape: [3]} \n y = Neg(pixels)"));
}

TEST_F(Authoring, ShowsAnErrorBesideItsFieldAndKeepsWhatWasTyped)
{
    clickAt(spotOf("x"));
    press(Qt::Key_F2);
    fill("editName", "pixels");
    enter("attribute shape", "[three]");
    EXPECT_THAT(textOf("fieldError"), HasSubstr("three"));
    EXPECT_TRUE(find("attribute shape").hasFocus());
    EXPECT_EQ(find<QLineEdit>("editName").text(), "pixels");
}

TEST_F(Authoring, AddsANodeWithAFieldForEachInput)
{
    clickAt(spotOf("y"));
    press(Qt::Key_C, Qt::ControlModifier);
    EXPECT_EQ(QApplication::clipboard()->text(), "y");
    withDialogs([&] { press(Qt::Key_A); }, {[](QWidget& dialog) {
                    paste("Maximum");
                    QTest::keyClicks(dialog.findChild<QLineEdit*>("input y"), "0.5");
                    button("OK")(dialog);
                }});
    EXPECT_THAT(describeModel(model()), AllOf(HasSubstr("Maximum = Maximum(y, "), HasSubstr("0.5")));
    EXPECT_EQ(errorCount(), 0);
}

TEST_F(Authoring, EscapeDiscardsAPreviewAndThePaletteFindsTargetsAndNodes)
{
    replaceScript("function run(graph) graph:node('y').op = 'Abs' end");
    click(find("previewPass"));
    EXPECT_NE(window->document().preview(), nullptr);
    canvas().setFocus();
    press(Qt::Key_Escape);
    EXPECT_EQ(window->document().preview(), nullptr);
    command("target opencv");
    EXPECT_EQ(window->document().target().name, "opencv");
    openSketch("x = Placeholder() {dtype: float32, shape: [2]} \n zebra = Neg(x)");
    command("zebra");
    EXPECT_EQ(canvas().look().selectedNode, boxOf("zebra")->node.node);
}

TEST_F(Authoring, APromptOnUnsavedWorkCanSaveIt)
{
    replaceScript("function run(graph) graph:node('y').op = 'Abs' end");
    press(Qt::Key_F5);
    withDialogs(
        [&] {
            EXPECT_TRUE(window->close());
            window->show();
        },
        {button("Save"), file(scratch / "out.pb"), button("Save"), typed("absolute")});
    EXPECT_THAT(describeModel(openOrThrow(scratch / "out.pb")), HasSubstr("Abs(x)"));
}

TEST_F(Authoring, TheRepairMenuGreysOutWhatDoesNotApply)
{
    const QList<QAction*> actions = window->findChildren<QAction*>();
    const auto named = [&](const QString& pass) {
        return *std::ranges::find_if(actions, [&](const QAction* one) { return one->text().endsWith("\t" + pass); });
    };
    auto* menu = qobject_cast<QMenu*>(named("remove-identity")->parent()->parent());
    menu->popup({});
    EXPECT_TRUE(QTest::qWaitFor([&] { return !named("remove-identity")->isEnabled(); }, kPatienceMilliseconds));
    EXPECT_TRUE(named("set-input-shape")->isEnabled());
    menu->close();
}

TEST(LuaHelp, CompletesByReceiverAndExplainsAnEntry)
{
    EXPECT_THAT(completionsBehind("graph:"), AllOf(Contains("nodes"), Not(Contains("attr"))));
    EXPECT_THAT(completionsBehind("node:"), AllOf(Contains("attr"), Not(Contains("nodes"))));
    EXPECT_THAT(completionsBehind("return Soft"), Contains("Softmax"));
    EXPECT_THAT(entryBehind("node:set_attr").toStdString(), HasSubstr("set_attr("));
    EXPECT_EQ(entryBehind("no_such_word"), "");
}

} // namespace
} // namespace gm
