// Times the window on one model, and prints a line "NAME MILLISECONDS" for each thing. run.py reads them.
// Usage: graphmedic-window-benchmark MODEL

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
        const GraphIndex& index = analysis->main().index;
        std::vector<double> times;
        for (const Box* box = lastClosedBox(); box != nullptr; box = lastClosedBox(box->rect)) {
            const std::string key = box->scopeKey;
            times.push_back(timeUntil([&] { m_canvas.toggle(key); }, [&] { return !m_canvas.isDrawing(); }));
            box = m_canvas.drawing().boxShowing({}, key);
        }
        print("open-scope", times, 1);

        std::vector<double> undos;
        times.clear();
        for (std::size_t nth = 1; nth <= 9; ++nth) {
            const std::string& name = index[index.ids()[index.ids().size() * nth / 10]].name;
            times.push_back(timeUntil(
                [&] { document.perform({Step::Kind::Pass, "rename", {{"from", name}, {"to", name + "_b"}}}); },
                [&] { return document.queue().isIdle(); }));
            undos.push_back(timeUntil([&] { document.history().undo(); }, [] { return true; }));
        }
        print("edit", times, 0.5);
        print("undo", undos, 0.5);
        panAndZoom();
        print("stall", {m_longestStall}, 1);
        return true;
    }

private:
    static void print(const char* name, std::vector<double> times, double quantile)
    {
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

    double timeUntil(const std::function<void()>& start, const std::function<bool()>& isDone)
    {
        const double time = timeOf([&] {
            m_longestStall = std::max(m_longestStall, timeOf(start));
            waitFor(isDone);
        });
        settle();
        return time;
    }

    const Box* lastClosedBox(const QRectF& within = {}) const
    {
        const Box* last = nullptr;
        for (const Box& box : m_canvas.drawing().boxes)
            last = box.kind == Box::Kind::ClosedScope && (within.isNull() || within.contains(box.rect)) ? &box : last;
        return last;
    }

    void panAndZoom()
    {
        constexpr std::size_t kBoxes = 5000;
        while (m_canvas.drawing().boxes.size() < kBoxes && lastClosedBox() != nullptr) {
            std::set<std::string> open = m_canvas.drawing().openScopes;
            const std::size_t most = open.size() + 30;
            for (const Box& box : m_canvas.drawing().boxes) {
                if (box.kind == Box::Kind::ClosedScope && open.size() < most)
                    open.insert(box.scopeKey);
            }
            m_canvas.setOpenScopes(open);
            settle();
        }
        m_canvas.fit();
        m_canvas.lookAt(m_canvas.drawing().boxes[m_canvas.drawing().boxes.size() / 2].rect.center());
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
        print("boxes", {static_cast<double>(m_canvas.drawing().boxes.size())}, 1);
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
    return argc == 2 && gm::Benchmark(argv[1]).run() ? 0 : 2;
}
