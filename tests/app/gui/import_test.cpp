#include "app/gui/window_fixture.h"
#include "support/stand_in_keras.h"

#include "base/system.h"
#include "formats/origin.h"
#include "gui/file_actions.h"
#include "script/library.h"

#include <QDropEvent>
#include <QMimeData>
#include <QPlainTextEdit>

namespace gm {
namespace {

class KerasInWindow : public Window {
protected:
    void SetUp() override
    {
        ASSERT_TRUE(rememberRuntime("tf-2.18", keras.python));
        Window::SetUp();
    }

    std::string kerasFile(const std::string& words) const
    {
        return scratch.write("net.h5", StandInKeras::fileWith(words));
    }

    void drop(const std::string& path)
    {
        QMimeData dragged;
        dragged.setUrls({QUrl::fromLocalFile(path.c_str())});
        QDragEnterEvent enter({50, 200}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
        QDropEvent dropped({50, 200}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
        QApplication::sendEvent(window.get(), &enter);
        QApplication::sendEvent(window.get(), &dropped);
    }

    void dropAndAnswer(const std::string& path, const std::vector<Answer>& answers)
    {
        withDialogs(
            [&] {
                drop(path);
                settle();
            },
            answers);
    }

    const StandInKeras keras;
};

TEST_F(KerasInWindow, TheFileIsWhatIsRememberedAndItsExportGoesWithIt)
{
    const std::string path = kerasFile("plain");
    chooseFile(Qt::Key_O, path);
    const std::filesystem::path exported = model().origin->path;
    EXPECT_EQ(window->page().files().suggestedPath(".pb").toStdString(), scratch / "net.pb");
    ASSERT_TRUE(window->close());
    reopenWindow();
    EXPECT_TRUE(QTest::qWaitFor([&] { return !isFile(exported); }));

    click(find("recent"));
    EXPECT_EQ(window->document().source().path, path);
    EXPECT_EQ(keras.starts(), 1);
}

TEST_F(KerasInWindow, CodeIsShownFirstAndConsentHoldsForThatContentAlone)
{
    const std::string path = kerasFile("lambda");
    dropAndAnswer(path, {[](QWidget& dialog) {
                      EXPECT_EQ(dialog.findChild<QPlainTextEdit*>()->toPlainText(),
                                "scale: its function is <b>bytecode");
                      QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
                  }});
    EXPECT_EQ(window->document().diagnosis(), nullptr);
    EXPECT_THAT(bannerText(), HasSubstr("not opened"));

    dropAndAnswer(path, {button("Run it and open")});
    ASSERT_NE(window->document().diagnosis(), nullptr);

    kerasFile("another lambda");
    withDialogs(
        [&] {
            window->document().open(window->document().source());
            settle();
        },
        {button("Cancel")});
    EXPECT_THAT(bannerText(), HasSubstr("not opened"));
}

TEST_F(KerasInWindow, AsksForAPythonAndForCustomObjects)
{
    ASSERT_TRUE(rememberRuntime("tf-2.18", scratch.writeProgram("broken", "exit 1")));
    const std::string custom = scratch.write("layers.py", "");
    dropAndAnswer(kerasFile("custom"), {typed(keras.python.c_str()), typed(custom.c_str())});
    ASSERT_NE(window->document().diagnosis(), nullptr);
    EXPECT_EQ(rememberedRuntimes()->at("tf-2.18"), keras.python);

    window->document().perform(
        stepFor(window->document().library()->readPass("rename", {}).value(), {{"from", "y"}, {"to", "z"}}));
    settle();
    const std::vector<std::filesystem::path> recovery = filesIn(configurationFolder() / "recovery", ".json");
    ASSERT_EQ(recovery.size(), 1U);
    EXPECT_THAT(contentOf(recovery.front()), testing::AllOf(HasSubstr(scratch / "net.h5"), HasSubstr(custom)));
}

TEST_F(KerasInWindow, ShowsProgressAndStops)
{
    drop(kerasFile("hang"));
    ASSERT_TRUE(QTest::qWaitFor([&] { return window->document().queue().progress() == "Loading the model in Keras"; },
                                kPatienceMilliseconds));
    click(find("stop"));
    EXPECT_THAT(bannerText(), HasSubstr("was stopped"));
    EXPECT_EQ(window->document().diagnosis(), nullptr);
}

} // namespace
} // namespace gm
