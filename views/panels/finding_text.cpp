#include "panels/finding_text.h"

#include "deploy/verify/verify.h"
#include "diagnosis/help.h"
#include "support/qt_text.h"
#include "support/theme.h"

#include <QRegularExpression>

namespace gm {
namespace {

QString helpAsHtml(std::string_view help)
{
    QString html;
    for (const QString& paragraph : QString::fromStdString(std::string(help)).toHtmlEscaped().split("\n\n")) {
        static const QRegularExpression bold(R"(\*\*(.+?)\*\*)");
        static const QRegularExpression code("`([^`]+)`");
        html += "<p>" + QString(paragraph).replace(bold, "<b>\\1</b>").replace(code, "<code>\\1</code>") + "</p>";
    }
    return html;
}

} // namespace

QString describeAsHtml(const Snapshot& snapshot, const Finding& finding, const Target* target)
{
    constexpr std::size_t kMostLinks = 12;
    const Graph& graph = *snapshot.graphs[finding.graph];
    QString html = "<p>" + toHtml(finding.message) + (graph.isFunction() ? ", in " + toHtml(graph.name) : "") + "</p>";
    if (finding.chain.size() > 1) {
        QStringList links;
        for (const NodeId id : finding.chain | std::views::take(kMostLinks))
            links << QString("<a href=\"#%1\">%2</a>").arg(QString::number(id), toHtml(graph.nodes[id].name));
        html += "<p><b>From cause to symptom:</b> " + links.join(" → ") +
                (finding.chain.size() > kMostLinks ? " → …" : "") + "</p>";
    }
    if (!finding.runtimeMessage.empty())
        html += "<p><b>The runtime says:</b> <code>" + toHtml(finding.runtimeMessage) + "</code></p>";
    return html + helpAsHtml(helpOn(finding, target));
}

QString describeAsHtml(const Verification& verification)
{
    const Theme theme = Theme::current();
    // In the order of Verification::Verdict.
    const std::array<std::pair<const char*, QColor>, 4> verdicts{{{"✓ ", theme.colorOf(ChangeKind::Added)},
                                                                  {"? ", theme.colorOf(Severity::Warning)},
                                                                  {"✗ ", theme.colorOf(Severity::Error)},
                                                                  {"? ", theme.colorOf(Severity::Warning)}}};
    const auto& [mark, color] = verdicts[static_cast<int>(verification.verdict)];
    return QString("<p style=\"color: %1\"><b>%2%3</b></p>").arg(color.name(), mark, toHtml(verification.headline())) +
           toParagraphs(verification.lines()) + describeAsHtml(verification.explanation);
}

QString describeAsHtml(const Explanation& explanation)
{
    QString html;
    if (!explanation.causes.empty())
        html = "<p><b>The cause:</b> <a href=\"#cause\">" + toHtml(explanation.causes.front().cause) + "</a></p>";
    return html + toParagraph(explanation.advice);
}

} // namespace gm
