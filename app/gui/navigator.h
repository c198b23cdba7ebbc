#pragma once

#include "checks/finding.h"
#include "support/background_job.h"

namespace gm {

class Document;
class Workspace;
struct Views;

/// Takes the canvas and the inspector to what was chosen in any view: a node, a finding, or the cause of an error text.
class Navigator : public QObject {
public:
    Navigator(Document& document, Workspace& workspace);

    void goTo(GraphId graph, NodeId node);
    /// For when the views show a new state.
    void goToAwaitedCause();
    bool isExplaining() const { return m_explaining.isRunning(); }

private:
    /// Leaves no place for Back.
    void jumpTo(GraphId graph, NodeId node, const std::vector<NodeId>& chain = {});
    void goToFinding(const Finding& finding);
    void goToCause(const std::string& cause, std::string_view target);
    void enterCall(GraphId graph, NodeId node);
    void explain(const std::string& errorText);

    Document& m_document;
    Workspace& m_workspace;
    const Views& m_views;
    /// A cause to go to once the model has been checked for another target.
    std::string m_awaitedCause;
    BackgroundJob m_explaining;
};

} // namespace gm
