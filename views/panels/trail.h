#pragma once

#include "picture/call_tree.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace gm {

class Canvas;

/// Breadcrumbs to what the canvas shows, with back and forward.
class Trail : public QWidget {
    Q_OBJECT

public:
    explicit Trail(Canvas& canvas);

    void reset(const QString& modelName);
    /// Called before each jump.
    void rememberPlace();
    /// The crumbs then lead through this call, of all that the function has.
    void noteCall(NodeRef call, GraphId callee) { m_chosenCalls[callee] = call; }
    void goBack() { go(m_back, m_forward); }
    void goForward() { go(m_forward, m_back); }

signals:
    /// A place from the history, which must not be remembered again.
    void placeChosen(gm::NodeRef node);

private:
    void go(std::vector<NodeRef>& from, std::vector<NodeRef>& to);
    void refresh();
    /// The calls from the main graph to the one that is drawn.
    QString crumbsOfCalls();
    void follow(const QString& link);

    Canvas& m_canvas;
    QString m_modelName;
    std::vector<NodeRef> m_back;
    std::vector<NodeRef> m_forward;
    std::vector<std::string> m_scopeKeys;
    std::map<GraphId, NodeRef> m_chosenCalls;
    std::shared_ptr<const Analysis> m_analysis;
    /// Of that analysis, once it was needed.
    std::optional<CallTree> m_calls;
    QToolButton* m_backButton;
    QToolButton* m_forwardButton;
    QLabel* m_crumbs;
};

} // namespace gm
