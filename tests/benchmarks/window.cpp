// Times the window on one model, and prints a line "NAME MILLISECONDS" for each thing. run.py reads them.
// Usage: graphmedic-window-benchmark MODEL [history | stop PASS]

#include "base/stop.h"
#include "base/system.h"
#include "canvas/canvas.h"
#include "gui/main_window.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QScrollBar>
#include <QThread>

#include <iostream>

namespace gm {
namespace {

class Benchmark {
public:
    explicit Benchmark(const char* model)
    {
        m_window.show();
        m_window.resize(1920, 1080);
        QCoreApplication::processEvents();
        m_window.document().open({model});
        settle();
    }

    bool run()
    {
        Document& document = m_window.document();
        if (!document.diagnosis())
            return false;
        const std::shared_ptr<const Analysis> analysis = document.diagnosis()->analysis;
        // In the last function, if there are any.
        const GraphIndex& index = analysis->graph(analysis->snapshot().graphIds().back()).index;
        std::vector<double> times;
        for (const Box* box = lastClosedBox(); box != nullptr; box = lastClosedBox(toQt(box->rect))) {
            const std::string key = box->scopeKey;
            times.push_back(timeUntil([&] { m_canvas.toggle(key); }, [&] { return !m_canvas.isDrawing(); }));
            box = m_canvas.picture().boxShowing({}, key);
        }
        print("open-scope", times, 1);

        std::vector<double> undos;
        times.clear();
        for (std::size_t nth = 1; nth <= 9; ++nth) {
            const std::string& name = index[index.ids()[index.ids().size() * nth / 10]].name;
            times.push_back(timeToRename(index.graph(), name));
            undos.push_back(timeUntil([&] { document.history().undo(); }, [] { return true; }));
        }
        print("edit", times, 0.5);
        print("undo", undos, 0.5);
        if (m_window.document().diagnosis()->snapshot().graphs.size() == 1)
            panAndZoom();
        print("stall", {m_longestStall}, 1);
        return true;
    }

    /// Prints MiB.
    bool runHistory()
    {
        constexpr std::size_t kSteps = 200;
        if (!m_window.document().diagnosis())
            return false;
        const std::shared_ptr<const Analysis> analysis = m_window.document().diagnosis()->analysis;
        const GraphIndex& index = analysis->main().index;
        for (std::size_t step = 0; step < kSteps; ++step) {
            timeToRename(index.graph(), index[index.ids()[index.ids().size() * step / kSteps]].name,
                         step == 0 || step + 1 == kSteps);
            if (step == 0 || step + 1 == kSteps)
                print(step == 0 ? "first-step" : "last-step", {static_cast<double>(memoryInUse() >> 20)}, 1);
        }
        return m_window.document().history().count() == kSteps;
    }

    /// From the request to stop a pass until its worker has answered, at moments all through the pass.
    bool runStop(const std::string& pass)
    {
        constexpr int kMoments = 20;
        const std::shared_ptr<const Diagnosis> model = m_window.document().diagnosis();
        const auto call = parsePassCall(pass).value();
        const auto work = [&](const BackgroundJob::Stop& stop) {
            try {
                const StopScope scope(&stop);
                return Pipeline(model, {.stop = &stop})
                    .perform({Step::Kind::Pass, call.first, call.second})
                    .has_value();
            } catch (const Stopped&) {
                return false;
            }
        };
        int stopped = 0;
        const auto timeToAnswer = [&](std::optional<double> delay) {
            BackgroundJob job;
            job.start(work, [&](bool isDone) { stopped += isDone ? 0 : 1; });
            if (delay) {
                QThread::msleep(static_cast<unsigned long>(*delay));
                job.requestStop();
            }
            return timeOf([&] { waitFor([&] { return !job.isRunning(); }); });
        };
        // The first run waits for fresh pages, and moments measured by it would lie past the end of the others.
        const double first = timeToAnswer(std::nullopt);
        const double whole = std::min(first, timeToAnswer(std::nullopt));
        if (stopped > 0)
            return false;
        std::vector<double> times(kMoments);
        for (int moment = 0; moment < kMoments; ++moment)
            times[moment] = timeToAnswer(whole * (moment + 0.5) / kMoments);
        print("stop", times, 1);
        // A run may be quicker than the first, and end before the last moments.
        return stopped >= kMoments * 3 / 4;
    }

private:
    double timeToRename(const Graph& graph, const std::string& name, bool settles = true)
    {
        Document& document = m_window.document();
        const Step step{Step::Kind::Pass, "rename", {{"from", name}, {"to", name + "_b"}, {"graph", graph.name}}};
        return timeUntil([&] { document.perform(step); }, [&] { return document.queue().isIdle(); }, settles);
    }

    static void print(const char* name, std::vector<double> times, double quantile)
    {
        if (times.empty())
            return;
        std::ranges::sort(times);
        std::cout << name << ' ' << times.at(static_cast<std::size_t>(static_cast<double>(times.size() - 1) * quantile))
                  << '\n';
    }

    static double timeOf(const std::function<void()>& work)
    {
        QElapsedTimer timer;
        timer.start();
        work();
        return static_cast<double>(timer.nsecsElapsed()) / 1e6;
    }

    void waitFor(const std::function<bool()>& isDone)
    {
        while (!isDone()) {
            QThread::usleep(200);
            m_longestStall = std::max(m_longestStall, timeOf([] { QCoreApplication::processEvents(); }));
        }
    }

    void settle()
    {
        waitFor([this] { return m_window.isSettled(); });
        m_longestStall = std::max(m_longestStall, timeOf([] { QCoreApplication::processEvents(); }));
    }

    double timeUntil(const std::function<void()>& start, const std::function<bool()>& isDone, bool settles = true)
    {
        const double time = timeOf([&] {
            m_longestStall = std::max(m_longestStall, timeOf(start));
            waitFor(isDone);
        });
        if (settles)
            settle();
        return time;
    }

    const Box* lastClosedBox(const QRectF& within = {}) const
    {
        const Box* last = nullptr;
        for (const Box& box : m_canvas.picture().boxes)
            last = box.kind == Box::Kind::ClosedScope && (within.isNull() || within.contains(toQt(box.rect))) ? &box
                                                                                                              : last;
        return last;
    }

    void panAndZoom()
    {
        constexpr std::size_t kBoxes = 5000;
        while (m_canvas.picture().boxes.size() < kBoxes && lastClosedBox() != nullptr) {
            std::set<std::string> open = m_canvas.picture().openScopes;
            const std::size_t most = open.size() + 30;
            for (const Box& box : m_canvas.picture().boxes) {
                if (box.kind == Box::Kind::ClosedScope && open.size() < most)
                    open.insert(box.scopeKey);
            }
            m_canvas.setOpenScopes(open);
            settle();
        }
        m_canvas.fit();
        m_canvas.lookAt(toQt(m_canvas.picture().boxes[m_canvas.picture().boxes.size() / 2].rect).center());
        // From all in view to twice the natural size, with whole frames painted on the way.
        constexpr int kFrames = 300;
        const double step = std::pow(2 / m_canvas.transform().m11(), 1.0 / kFrames);
        std::vector<double> frames(kFrames);
        for (double& frame : frames) {
            frame = timeOf([&] {
                m_canvas.zoomBy(step);
                m_canvas.verticalScrollBar()->setValue(m_canvas.verticalScrollBar()->value() +
                                                       (&frame - frames.data() < kFrames / 2 ? 0 : 9));
                QCoreApplication::processEvents();
            });
        }
        print("frame", frames, 0.95);
        print("boxes", {static_cast<double>(m_canvas.picture().boxes.size())}, 1);
    }

    MainWindow m_window{false};
    Canvas& m_canvas = *m_window.findChild<Canvas*>("canvas");
    double m_longestStall = 0;
};

} // namespace
} // namespace gm

int main(int argc, char** argv)
{
    const QApplication application(argc, argv);
    if (argc < 2)
        return 2;
    gm::Benchmark benchmark(argv[1]);
    if (argc == 2)
        return benchmark.run() ? 0 : 2;
    return (argc == 3 ? benchmark.runHistory() : benchmark.runStop(argv[3])) ? 0 : 2;
}
