#include "gui/status_bar.h"

#include "support/qt_text.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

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

std::string describe(const std::vector<Verdict>& verdicts)
{
    std::vector<std::string_view> failing;
    std::vector<std::string_view> loading;
    std::vector<std::string_view> uncertain;
    for (const Verdict& verdict : verdicts) {
        std::vector<std::string_view>& others = verdict.isUncertain ? uncertain : failing;
        (verdict.firstError.empty() ? loading : others).push_back(verdict.target->title);
    }
    return (failing.empty() ? "" : " · fails in " + joinTitles(failing)) +
           (uncertain.empty() ? "" : " · not known for " + joinTitles(uncertain)) +
           (loading.empty() ? "" : " · loads in " + joinTitles(loading));
}

} // namespace

StatusBar::StatusBar(QWidget* parent)
    : QStatusBar(parent), m_verdict(new QLabel), m_activity(new QLabel), m_progress(new QProgressBar),
      m_cancel(new QPushButton("Stop"))
{
    m_verdict->setObjectName("verdict");
    m_verdict->setTextFormat(Qt::PlainText);
    m_verdict->setMinimumWidth(1);
    m_pause.setSingleShot(true);
    connect(&m_pause, &QTimer::timeout, this, &StatusBar::checkOtherTargets);
    m_cancel->setObjectName("stop");
    m_activity->setTextFormat(Qt::PlainText);
    m_progress->setRange(0, 0);
    m_progress->setFixedSize(120, 14);
    m_cancel->setShortcut(Qt::Key_Escape);
    m_verdict->setMinimumHeight(m_cancel->sizeHint().height());
    addWidget(m_verdict, 1);
    addPermanentWidget(m_activity);
    addPermanentWidget(m_progress);
    addPermanentWidget(m_cancel);
    connect(m_cancel, &QPushButton::clicked, this, &StatusBar::cancelRequested);
    setActivity({}, false);
}

void StatusBar::setDiagnosis(const std::shared_ptr<const Diagnosis>& diagnosis)
{
    const std::string counts =
        " " + counted(diagnosis->snapshot().main().nodes.count(), "node") + " · " + summarize(diagnosis->findings);
    m_verdict->setText(toQt(counts));
    m_diagnosis = diagnosis;
    m_job.cancel();
    m_pause.stop();
    if (diagnosis->snapshot().main().nodes.count() > kLargeGraph)
        m_pause.start(kPauseMilliseconds);
    else
        checkOtherTargets();
}

void StatusBar::checkOtherTargets()
{
    m_job.start([diagnosis = m_diagnosis](const BackgroundJob::Stop& stop) { return verdictsOf(*diagnosis, &stop); },
                [this, counts = m_verdict->text().toStdString()](const std::vector<Verdict>& verdicts) {
                    m_verdict->setText(toQt(counts + describe(verdicts)));
                    emit verdictsFound(m_diagnosis, verdicts);
                });
}

void StatusBar::setActivity(const QString& activity, bool canCancel)
{
    m_activity->setText(fontMetrics().elidedText(activity, Qt::ElideRight, width() / 3));
    m_progress->setVisible(!activity.isEmpty());
    m_cancel->setVisible(canCancel);
}

} // namespace gm
