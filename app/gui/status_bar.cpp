#include "gui/status_bar.h"

#include "support/qt_text.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace gm {
namespace {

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

std::string verdictsOf(const Diagnosis& diagnosis, const BackgroundJob::Stop& stop)
{
    std::vector<std::string_view> failing;
    std::vector<std::string_view> loading;
    for (const Target& target : targets()) {
        if (stop || target.dialect != diagnosis.snapshot().dialect)
            continue;
        AnalysisOptions options = diagnosis.analysis->options();
        const bool isChosen = std::exchange(options.target, &target) == &target;
        const bool fails = isChosen ? diagnosis.hasErrors() : diagnose(diagnosis.snapshot(), options).hasErrors();
        (fails ? failing : loading).push_back(target.title);
    }
    return (failing.empty() ? "" : " · fails in " + joinTitles(failing)) +
           (loading.empty() ? "" : " · loads in " + joinTitles(loading));
}

} // namespace

StatusBar::StatusBar(QWidget* parent)
    : QStatusBar(parent), m_verdict(new QLabel), m_activity(new QLabel), m_progress(new QProgressBar),
      m_cancel(new QPushButton("Stop"))
{
    m_verdict->setObjectName("verdict");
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
    m_job.start([diagnosis](const BackgroundJob::Stop& stop) { return verdictsOf(*diagnosis, stop); },
                [this, counts](const std::string& verdicts) { m_verdict->setText(toQt(counts + verdicts)); });
}

void StatusBar::setActivity(const QString& activity, bool canCancel)
{
    m_activity->setText(activity);
    m_progress->setVisible(!activity.isEmpty());
    m_cancel->setVisible(canCancel);
}

} // namespace gm
