#include "gui/main_window.h"

#include "base/system.h"
#include "formats/origin.h"
#include "formats/save.h"
#include "gui/samples.h"
#include "script/library.h"
#include "support/qt_text.h"
#include "support/theme.h"

#include <QApplication>
#include <QBuffer>
#include <QCommandLineParser>
#include <QTimer>

#include <clocale>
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

int saveScreenshot(gm::MainWindow& window, const QString& path)
{
    constexpr int kQuickCompression = 80;
    QBuffer picture;
    window.grab().save(&picture, "PNG", kQuickCompression);
    const auto& diagnosis = window.document().diagnosis();
    const gm::Result<> saved = gm::saveBeside(diagnosis ? diagnosis->snapshot() : gm::Snapshot(), gm::toPath(path),
                                              picture.data().toStdString());
    return saved ? 0 : refuse(saved.error().message);
}

void saveScreenshotWhenSettled(gm::MainWindow& window, const QString& path)
{
    constexpr int kPollMilliseconds = 5;
    auto* timer = new QTimer(&window);
    QObject::connect(&window.document().queue(), &gm::WorkQueue::failed, &window, [timer](const std::string& message) {
        timer->stop();
        QApplication::exit(refuse(message));
    });
    QObject::connect(timer, &QTimer::timeout, &window, [&window, timer, path] {
        constexpr int kMostNodesToWaitFor = 1000;
        const auto& model = window.document().diagnosis();
        if (!window.isSettled() ||
            (window.page().isTryingRepairs() && model->snapshot().main().nodes.count() < kMostNodesToWaitFor))
            return;
        timer->stop();
        QApplication::exit(saveScreenshot(window, path));
    });
    timer->start(kPollMilliseconds);
}

/// That frees it far sooner. But an imported model removes its temporary files as it is freed.
void leaveToEndOfProcess(const gm::Revision& state)
{
    if (state.diagnosis && !state.diagnosis->snapshot().origin->importedFiles && !state.comparedWith) {
        [[maybe_unused]] static const auto* const left = new gm::Revision(state);
    }
}

} // namespace

int main(int argc, char** argv)
{
    gm::takeOverSignals();
    QCommandLineParser parser;
    parser.setApplicationDescription("Draws a model, marks its faults and repairs them.");
    parser.addPositionalArgument("MODEL", "A Keras file, SavedModel, GraphDef, checkpoint or IR, or an archive of one.",
                                 "[MODEL...]");
    parser.addOptions({{"target", "The runtime that has to load the model.", "T"},
                       {"checkpoint", "The values of its variables.", "PREFIX"},
                       {"python", "A Python that has TensorFlow, to load a Keras file.", "PATH"},
                       {"custom-objects", "Python that defines the custom layers of a Keras file.", "FILE.py"},
                       {"trust-code", "Let Keras run the code in the file, such as a Lambda's."},
                       {"theme", "The colours, for this run.", "light|dark"},
                       {"sample", "Open the built-in broken LSTM."},
                       {"screenshot", "Save the window once all is drawn, and exit.", "FILE.png"}});
    const QCommandLineOption help = parser.addHelpOption();
    const QCommandLineOption version = parser.addVersionOption();

    // Qt would abort without a display, and a screenshot or the help needs none.
    const bool isHeadless = !hasDisplay();
    if (isHeadless)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    // Qt takes the user's locale, in which Lua would read and write numbers with a comma.
    static_cast<void>(std::setlocale(LC_NUMERIC, "C")); // NOLINT(concurrency-mt-unsafe): no worker runs yet.
    QApplication::setApplicationName("GraphMedic");
    QApplication::setDesktopFileName("graphmedic");
    QApplication::setApplicationVersion(GRAPHMEDIC_VERSION);
    if (!parser.parse(QApplication::arguments()))
        return refuse(parser.errorText().toStdString());
    if (parser.isSet(help))
        parser.showHelp();
    if (parser.isSet(version))
        parser.showVersion();
    if (parser.positionalArguments().size() > 1 && (parser.isSet("checkpoint") || parser.isSet("screenshot")))
        return refuse("--checkpoint and --screenshot take one model at a time.");
    if (isHeadless && !parser.isSet("screenshot"))
        return refuse("There is no display. \"graphmedic\" does the same work on the command line.");
    gm::applyTheme(parser.value("theme"));
    gm::MainWindow window(!parser.isSet("screenshot"));
    if (parser.isSet("theme"))
        gm::applyTheme(parser.value("theme"));
    if (parser.isSet("target")) {
        const gm::Result<gm::TargetPtr> target =
            window.document().library()->targets().find(parser.value("target").toStdString());
        if (!target)
            return refuse(target.error().message);
        window.document().setTarget(*target);
    }
    for (const QString& path : parser.positionalArguments())
        window.open({gm::toPath(path),
                     {.checkpoint = gm::toPath(parser.value("checkpoint"))},
                     false,
                     {gm::toPath(parser.value("custom-objects")), parser.isSet("trust-code")},
                     gm::toPath(parser.value("python"))});
    if (parser.positionalArguments().isEmpty() && parser.isSet("sample"))
        window.document().open({.path = gm::samples().front().file, .isSample = true});
    if (parser.isSet("screenshot"))
        saveScreenshotWhenSettled(window, parser.value("screenshot"));
    window.show();
    const int status = QApplication::exec();
    leaveToEndOfProcess(window.document().current());
    return status;
}
