#include "gui/page_parts.h"

#include "canvas/canvas.h"
#include "panels/targets_panel.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QProgressBar>
#include <QStatusBar>

namespace gm {
namespace {

constexpr int kLargeGraph = 5000;
constexpr int kPauseMilliseconds = 3000;

/// "TensorFlow 1.10, 1.14"
std::string joinTitles(const std::vector<std::string_view>& titles)
{
    std::vector<std::string> parts;
    std::string_view product;
    for (const std::string_view title : titles) {
        parts.emplace_back(!product.empty() && title.starts_with(product) ? title.substr(product.size()) : title);
        product = title.substr(0, title.rfind(' ') + 1);
    }
    return join(parts);
}

std::string describe(const std::vector<TargetStatus>& statuses)
{
    using Kind = TargetStatus::Kind;
    std::map<Kind, std::vector<std::string_view>> titles;
    for (const TargetStatus& status : statuses)
        titles[status.kind].push_back(status.target->title);
    std::string text;
    for (const auto& [kind, words] :
         {std::pair(Kind::Fails, "fails in"), {Kind::Unknown, "not known for"}, {Kind::Loads, "loads in"}})
        text += titles.contains(kind) ? fmt::format(" · {} {}", words, joinTitles(titles[kind])) : "";
    return text;
}

/// Says where the model loads and where it fails, and what the window is working on.
class StatusLine : public PagePart {
public:
    explicit StatusLine(ModelPage& page) : PagePart(page)
    {
        m_verdict->setTextFormat(Qt::PlainText);
        m_verdict->setMinimumSize(1, m_cancel->sizeHint().height());
        m_activity->setTextFormat(Qt::PlainText);
        m_progress->setRange(0, 0);
        m_progress->setFixedSize(120, 14);
        m_cancel->setShortcut(Qt::Key_Escape);
        page.statusBar()->addWidget(m_verdict, 1);
        for (QWidget* widget : std::initializer_list<QWidget*>{m_activity, m_progress, m_cancel})
            page.statusBar()->addPermanentWidget(widget);
        connect(&m_hub, &ViewHub::modelChanged, this, &StatusLine::showModel);
        connect(&m_document, &Document::runNoted, this, &StatusLine::showModel);
        connect(&m_document.queue(), &WorkQueue::activityChanged, this, &StatusLine::showActivity);
        connect(&m_document.queue(), &WorkQueue::progressed, this, &StatusLine::showActivity);
        connect(m_views.canvas, &Canvas::pictureChanged, this, &StatusLine::showActivity);
        showActivity();
    }

private:
    void showModel()
    {
        const int nodes = m_hub.model->snapshot().main().nodes.count();
        m_verdict->setText(toQt(" " + counted(nodes, "node") + " · " + summarize(m_hub.model->findings)));
        m_job.cancel();
        m_pause->stop();
        if (nodes > kLargeGraph)
            m_pause->start();
        else
            checkOtherTargets();
    }

    void checkOtherTargets()
    {
        m_job.start([model = m_hub.model, runs = m_document.knownRuns()](
                        const BackgroundJob::Stop& stop) { return statusesOf(*model, runs, &stop); },
                    [this](const std::vector<TargetStatus>& statuses) {
                        m_verdict->setText(m_verdict->text() + toQt(describe(statuses)));
                        m_views.targets->showStatuses(m_hub.model, statuses);
                    });
    }

    void showActivity()
    {
        const WorkQueue& queue = m_document.queue();
        QString activity = queue.isIdle() && m_views.canvas->isDrawing() ? "Drawing" : queue.activity();
        if (!queue.isIdle() && !queue.progress().isEmpty())
            activity = queue.progress();
        m_activity->setText(m_activity->fontMetrics().elidedText(activity, Qt::ElideRight, m_page.width() / 3));
        m_progress->setVisible(!activity.isEmpty());
        m_cancel->setVisible(!queue.isIdle());
    }

    QLabel* m_verdict = named(new QLabel, "verdict");
    QLabel* m_activity = new QLabel;
    QProgressBar* m_progress = new QProgressBar;
    QPushButton* m_cancel = makeButton("stop", "Stop", [this] { m_document.queue().stop(); });
    /// A large model is checked for the other targets once the user pauses.
    QTimer* m_pause = makePause(this, [this] { checkOtherTargets(); }, kPauseMilliseconds);
    BackgroundJob m_job{this};
};

} // namespace

void addStatusBar(ModelPage& page)
{
    new StatusLine(page);
}

} // namespace gm
