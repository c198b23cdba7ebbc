#include "gui/navigator.h"

#include "analysis/calls.h"
#include "canvas/canvas.h"
#include "editors/pass_editor.h"
#include "gui/document.h"
#include "gui/workspace.h"
#include "inspector/inspector.h"
#include "panels/changes_panel.h"
#include "panels/error_panel.h"
#include "panels/findings_panel.h"
#include "panels/outline.h"
#include "panels/search_box.h"
#include "panels/trail.h"
#include "panels/verify_panel.h"
#include "script/library.h"

namespace gm {

Navigator::Navigator(Document& document, Workspace& workspace)
    : m_document(document), m_workspace(workspace), m_views(workspace.views())
{
    connect(&m_document, &Document::opened, this, [this] { m_explaining.cancel(); });
    connect(m_views.canvas, &Canvas::nodeActivated, this, &Navigator::enterCall);
    connect(m_views.trail, &Trail::placeChosen, this, [this](GraphId graph, NodeId node) { jumpTo(graph, node); });
    connect(m_views.outline, &NodeList::nodeChosen, this, &Navigator::goTo);
    connect(m_views.changes, &ChangesPanel::nodeChosen, this, &Navigator::goTo);
    connect(m_views.search, &SearchBox::nodeChosen, this, [this](GraphId graph, NodeId node) {
        goTo(graph, node);
        m_views.canvas->setFocus();
    });
    connect(m_views.inspector, &Inspector::nodeChosen, this, &Navigator::goTo);
    connect(m_views.findings, &FindingsPanel::nodeChosen, this, &Navigator::goTo);
    connect(m_views.findings, &FindingsPanel::findingChosen, this, &Navigator::goToFinding);
    connect(m_views.errors, &ErrorPanel::explainRequested, this, &Navigator::explain);
    connect(m_views.errors, &ErrorPanel::causeChosen, this, &Navigator::goToCause);
    connect(m_views.verification, &VerifyPanel::causeChosen, this, &Navigator::goToCause);
}

void Navigator::jumpTo(GraphId graph, NodeId node, const std::vector<NodeId>& chain)
{
    if (!m_document.diagnosis() || graph >= std::ssize(m_document.diagnosis()->snapshot().graphs))
        return;
    m_views.canvas->reveal(graph, node, chain);
    m_views.inspector->showNode(graph, node);
    m_views.passEditor->setSelectedNode(graph, node);
}

void Navigator::goTo(GraphId graph, NodeId node)
{
    m_views.trail->rememberPlace();
    jumpTo(graph, node);
}

void Navigator::goToFinding(const Finding& finding)
{
    m_views.trail->rememberPlace();
    jumpTo(finding.graph, finding.node, finding.chain);
}

void Navigator::enterCall(GraphId graph, NodeId node)
{
    const Node* call = ShownNode{m_document.drawnDiagnosis(), graph, node}.node();
    if (call == nullptr)
        return;
    // A loop's body, or the branch for true, is what people come for.
    const OpLookup& ops = m_document.drawnDiagnosis()->analysis->ops();
    const std::optional<Call> known = callOf(*call, ops);
    const std::vector<GraphId> functions = known ? known->functions : functionsUsedBy(*call, ops);
    if (functions.empty() || functions.front() == kNoGraph)
        return;
    m_views.trail->noteCall({graph, node}, functions.front());
    goTo(functions.front(), kNoNode);
}

void Navigator::explain(const std::string& errorText)
{
    const std::shared_ptr<const Diagnosis> model = m_document.diagnosis();
    m_explaining.start(
        [model, errorText](const BackgroundJob::Stop&) {
            return explainError(model->analysis, model->library, errorText);
        },
        [this, model](const Explanation& explanation) {
            m_views.errors->showExplanation(*model, explanation);
            if (!explanation.causes.empty())
                goToFinding(explanation.causes.front());
            else if (explanation.node != kNoNode)
                goTo(explanation.graph, explanation.node);
        });
}

void Navigator::goToCause(const std::string& cause, std::string_view target)
{
    m_awaitedCause = cause;
    if (const Result<TargetPtr> other = m_document.library()->targets().find(std::string(target));
        other && target != m_document.target().name)
        m_document.setTarget(*other);
    else
        goToAwaitedCause();
}

void Navigator::goToAwaitedCause()
{
    if (!m_awaitedCause.empty() && m_views.findings->goToCause(std::exchange(m_awaitedCause, "")))
        m_workspace.showTab(m_views.findings);
}

} // namespace gm
