#include "support/helpers.h"

#include <QCoreApplication>
#include <QImage>
#include <QProcess>

namespace gm {
namespace {

TEST(Locale, WithDecimalCommasChangesNoOutput)
{
    const Scratch scratch;
    ASSERT_EQ(QProcess::execute("localedef", {"-i", "de_DE", "-f", "UTF-8", (scratch / "de_DE.UTF-8").c_str()}), 0);
    const std::string model = scratch.write(
        "größe 模型/m.pb",
        sketchToBytes("c = Const() {dtype: float32, values: 0.5} \n y = LeakyRelu(c) {alpha: 0.25} \n z = Neg(y)"));
    const std::string script =
        scratch.write("s.lua", "function run(g) g:find('z'):set_attr('_s', tostring(tonumber('1.5'))) end");
    const auto outputsIn = [&](const QString& locale) {
        std::vector<std::string> outputs;
        for (const QStringList& command :
             {QStringList{"graphmedic", "repair", "--script", script.c_str(), "-o", "ü.pbtxt"},
              {"graphmedic", "render", "-o", "ü.svg"},
              {"graphmedic-gui", "--screenshot", "ü.png"}}) {
            QProcess process;
            process.setEnvironment(QProcess::systemEnvironment()
                                   << "LC_ALL=" + locale << "LOCPATH=" + QString::fromStdString(scratch / ""));
            process.setWorkingDirectory((scratch / "").c_str());
            process.start(QCoreApplication::applicationDirPath() + "/" + command.front(), command.mid(1)
                                                                                              << model.c_str());
            EXPECT_TRUE(process.waitForFinished() && process.exitCode() == 0)
                << process.readAllStandardError().toStdString();
            outputs.push_back(contentOf(scratch / command.back().toStdString()));
        }
        return outputs;
    };
    const std::vector<std::string> german = outputsIn("de_DE.UTF-8");
    EXPECT_THAT(german.front(), testing::AllOf(HasSubstr("f: 0.25"), HasSubstr("\"1.5\"")));
    EXPECT_TRUE(german == outputsIn("C.UTF-8"));
}

} // namespace
} // namespace gm
