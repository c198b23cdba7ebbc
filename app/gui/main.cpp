#include "gui/main_window.h"

#include "base/text.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QFile>
#include <QTimer>

#include <iostream>

namespace {

constexpr int kCannotWork = 2;

int refuse(const std::string& message)
{
    std::cerr << "graphmedic-gui: " << gm::printable(message) << '\n';
    return kCannotWork;
}

bool hasDisplay()
{
    return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
           !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

void saveScreenshotWhenSettled(gm::MainWindow& window, const QString& path)
{
    constexpr int kPollMilliseconds = 5;
    auto* timer = new QTimer(&window);
    QObject::connect(&window.document(), &gm::Document::failed, &window, [timer](const std::string& message) {
        timer->stop();
        QApplication::exit(refuse(message));
    });
    QObject::connect(timer, &QTimer::timeout, &window, [&window, timer, path] {
        if (!window.isSettled())
            return;
        timer->stop();
        QApplication::exit(window.grab().save(path, "PNG") ? 0 : refuse("Cannot write " + path.toStdString() + "."));
    });
    timer->start(kPollMilliseconds);
}

} // namespace

int main(int argc, char** argv)
{
    QCommandLineParser parser;
    parser.setApplicationDescription("Draws a model, marks its faults and repairs them.");
    parser.addPositionalArgument("MODEL", "A GraphDef, MetaGraph, SavedModel, event file or IR.", "[MODEL]");
    parser.addOptions({{"target", "The runtime that has to load the model.", "T"},
                       {"sample", "Open the built-in broken LSTM."},
                       {"screenshot", "Save the window once all is drawn, and exit.", "FILE.png"}});
    const QCommandLineOption help = parser.addHelpOption();
    const QCommandLineOption version = parser.addVersionOption();

    // Qt would abort without a display, and a screenshot or the help needs none.
    const bool isHeadless = !hasDisplay();
    if (isHeadless)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QApplication::setApplicationName("GraphMedic");
    QApplication::setApplicationVersion(GRAPHMEDIC_VERSION);
    if (!parser.parse(QApplication::arguments()))
        return refuse(parser.errorText().toStdString());
    if (parser.isSet(help))
        parser.showHelp();
    if (parser.isSet(version))
        parser.showVersion();
    if (parser.positionalArguments().size() > 1)
        return refuse("Give one model at a time.");
    if (isHeadless && !parser.isSet("screenshot"))
        return refuse("There is no display. \"graphmedic\" does the same work on the command line.");
    const gm::Result<const gm::Target*> target =
        parser.isSet("target") ? gm::findTarget(parser.value("target").toStdString()) : &gm::defaultTarget();
    if (!target)
        return refuse(target.error().message);

    gm::MainWindow window;
    window.document().setTarget(**target);
    if (!parser.positionalArguments().isEmpty())
        window.document().open(QFile::encodeName(parser.positionalArguments().front()).toStdString());
    else if (parser.isSet("sample"))
        window.document().openSample();
    if (parser.isSet("screenshot"))
        saveScreenshotWhenSettled(window, parser.value("screenshot"));
    window.show();
    return QApplication::exec();
}
