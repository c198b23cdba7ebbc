#include "gui/page_parts.h"

#include "analysis/calls.h"
#include "canvas/canvas.h"
#include "editors/pass_editor.h"
#include "inspector/inspector.h"
#include "inspector/shown_node.h"
#include "panels/findings_panel.h"
#include "panels/trail.h"

namespace gm {
namespace {

/// Takes the canvas and the inspector to what was chosen in any view: a node, a finding, or the cause of an error text.
class Navigator : public PagePart {
public:
    explicit Navigator(ModelPage& page) : PagePart(page)
    {
        connect(&m_hub, &ViewHub::nodeChosen, this, [this](NodeRef node) { goTo(node); });
        connect(&m_hub, &ViewHub::findingChosen, this,
                [this](const Finding& finding) { goTo(nodeOf(finding), finding.chain); });
        connect(&m_hub, &ViewHub::causeChosen, this, &Navigator::goToCause);
        connect(&m_document, &Document::changed, this, &Navigator::goToAwaitedCause);
        connect(m_views.canvas, &Canvas::nodeActivated, this, &Navigator::enterCall);
        connect(m_views.trail, &Trail::placeChosen, this, [this](NodeRef node) { jumpTo(node, {}); });
    }

private:
    /// Leaves no place for Back.
    void jumpTo(NodeRef node, const std::vector<NodeId>& chain)
    {
        if (!m_document.diagnosis() || node.graph >= std::ssize(m_document.diagnosis()->snapshot().graphs))
            return;
        m_views.canvas->reveal(node.graph, node.node, chain);
        m_views.inspector->showNode(node);
        m_views.passEditor->setSelectedNode(node);
    }

    void goTo(NodeRef node, const std::vector<NodeId>& chain = {})
    {
        m_views.trail->rememberPlace();
        jumpTo(node, chain);
    }

    void enterCall(NodeRef node)
    {
        const Node* call = ShownNode{m_document.drawnDiagnosis(), node.graph, node.node}.node();
        if (call == nullptr)
            return;
        // A loop's body, or the branch for true, is what people come for.
        const OpLookup& ops = m_document.drawnDiagnosis()->analysis->ops();
        const std::optional<Call> known = callOf(*call, ops);
        const std::vector<GraphId> functions = known ? known->functions : functionsUsedBy(*call, ops);
        if (functions.empty() || functions.front() == kNoGraph)
            return;
        m_views.trail->noteCall(node, functions.front());
        goTo({functions.front()});
    }

    void goToCause(const std::string& cause, const std::string& target)
    {
        m_awaitedCause = cause;
        if (target == m_document.target().name || !m_document.setTarget(target))
            goToAwaitedCause();
    }

    void goToAwaitedCause()
    {
        if (!m_awaitedCause.empty() && m_views.findings->goToCause(std::exchange(m_awaitedCause, "")))
            m_workspace.showTab(m_views.findings);
    }

    /// A cause to go to once the model has been checked for another target.
    std::string m_awaitedCause;
};

} // namespace

void addNavigator(ModelPage& page)
{
    new Navigator(page);
}

} // namespace gm
