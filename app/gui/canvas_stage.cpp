#include "gui/canvas_stage.h"

#include "canvas/canvas.h"
#include "gui/document.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QScopedValueRollback>

namespace gm {
namespace {

/// What the later model removes or changes, by the ids of the earlier.
std::vector<Change> marksOnEarlier(const Analysis& earlier, const Comparison& comparison)
{
    std::vector<Change> marks;
    for (const Difference& difference : comparison.differences) {
        const GraphId graph =
            difference.function.empty() ? kMainGraph : earlier.ops().findFunction(difference.function);
        const NodeId node =
            difference.was && graph != kNoGraph ? earlier.graph(graph).index.find(difference.was->name) : kNoNode;
        if (node != kNoNode)
            marks.push_back({difference.kind, graph, node});
    }
    return marks;
}

} // namespace

CanvasStage::CanvasStage(Document& document)
    : m_document(document), m_canvas(new Canvas("canvas")), m_earlier(new Canvas("earlierCanvas")),
      m_earlierTitle(makePlainLabel("earlierTitle")), m_laterTitle(makePlainLabel("laterTitle"))
{
    for (const auto& [title, canvas] : {std::pair(m_earlierTitle, m_earlier), {m_laterTitle, m_canvas}}) {
        title->setMargin(4);
        addWidget(widgetOf(makeColumn({title, canvas}, 0)));
    }
    widget(0)->hide();
    m_laterTitle->hide();
    setChildrenCollapsible(false);
    connect(&document, &Document::edited, this, &CanvasStage::followEdit);
    connect(m_canvas, &Canvas::moved, this, [this] { moveAlong(*m_canvas, *m_earlier); });
    // The earlier side leads only while the user is at it, and not while it is laid out.
    connect(m_earlier, &Canvas::moved, this, [this] {
        if (m_earlier->underMouse() || m_earlier->hasFocus())
            moveAlong(*m_earlier, *m_canvas);
    });
    connect(m_earlier, &Canvas::pictureChanged, this, [this] { moveAlong(*m_canvas, *m_earlier); });
    connect(m_canvas, &Canvas::pictureChanged, this, [this] {
        if (m_earlier->diagnosis() && m_earlier->view() != m_canvas->view())
            m_earlier->setView(m_canvas->view());
    });
}

CanvasStage::~CanvasStage()
{
    // The canvases outlive this part of the object, and move as they go.
    m_canvas->blockSignals(true);
    m_earlier->blockSignals(true);
}

void CanvasStage::reset()
{
    m_signature.clear();
    m_canvas->reset();
}

void CanvasStage::chooseSignature(const std::string& name)
{
    m_signature = name;
    showState();
    m_canvas->reveal(kMainGraph, kNoNode);
    m_canvas->setView(View::Network);
}

void CanvasStage::showState()
{
    const Revision& shown = m_document.shown();
    std::vector<Change> marks = shown.comparison ? shown.comparison->marks : std::vector<Change>();
    NetworkOptions options{m_signature, shown.diagnosis->analysis};
    for (const Change& change : marks) {
        if (change.kind != ChangeKind::Changed && !shown.comparedWith)
            options.edited.push_back({change.graph, change.node});
    }
    auto network = std::make_shared<const SharedNetwork>(m_document.drawnDiagnosis(), std::move(options));
    m_canvas->setModel(m_document.drawnDiagnosis(), std::move(network), std::move(marks));
    showEarlier(shown);
}

void CanvasStage::showEarlier(const Revision& shown)
{
    const std::shared_ptr<const Diagnosis>& earlier = shown.comparedWith;
    widget(0)->setVisible(earlier != nullptr);
    m_laterTitle->setVisible(earlier != nullptr);
    if (earlier != m_earlier->diagnosis())
        m_earlier->reset();
    if (!earlier)
        return;
    m_earlierTitle->setText("Before: " + toQt(shown.comparedName));
    m_laterTitle->setText("After: " + m_document.name());
    setSizes({width() / 2, width() / 2});
    m_earlier->setModel(earlier, std::make_shared<const SharedNetwork>(earlier, NetworkOptions{m_signature}),
                        marksOnEarlier(*earlier->analysis, *shown.comparison));
    m_earlier->setView(m_canvas->view());
}

void CanvasStage::followEdit(const Revision& revision)
{
    // An applied repair of many nodes has no one place, and the user keeps theirs.
    constexpr std::size_t kMostByHand = 6;
    if (!revision.comparison)
        return;
    std::vector<Change> marks = revision.comparison->marks;
    const bool isPreview = m_document.preview() != nullptr;
    if (!isPreview && marks.size() > kMostByHand)
        return;
    const Snapshot& drawn = m_document.drawnDiagnosis()->snapshot();
    std::erase_if(marks, [&](const Change& change) {
        return !hasGraph(drawn, change.graph) || drawn.graphs[change.graph]->nodes.find(change.node) == nullptr ||
               (!isPreview && change.kind != ChangeKind::Added);
    });
    const auto first = std::ranges::min_element(marks, {}, [&](const Change& change) {
        const bool isSelected = NodeRef{change.graph, change.node} == m_canvas->selected();
        return std::tuple(!isSelected, change.graph != m_canvas->graph(), change.kind != ChangeKind::Added,
                          drawn.graphs[change.graph]->nodes[change.node].inputs.empty());
    });
    if (first != marks.end())
        m_canvas->seek({first->graph, first->node});
}

void CanvasStage::moveAlong(const Canvas& leader, Canvas& follower)
{
    if (m_isMovingAlong || !m_earlier->diagnosis())
        return;
    const QScopedValueRollback moving(m_isMovingAlong, true);
    follower.lookAt(leader.visibleRect().center(), leader.transform().m11());
}

} // namespace gm
