#include "panels/trail.h"

#include "canvas/canvas.h"
#include "network/layer_names.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QToolButton>

namespace gm {
namespace {

QToolButton* makeArrow(const QString& name, Qt::ArrowType direction)
{
    auto* button = named(new QToolButton, name.toLower(), name);
    button->setToolTip(name);
    button->setArrowType(direction);
    button->setAutoRaise(true);
    return button;
}

} // namespace

Trail::Trail(Canvas& canvas)
    : m_canvas(canvas), m_backButton(makeArrow("Back", Qt::LeftArrow)),
      m_forwardButton(makeArrow("Forward", Qt::RightArrow)), m_crumbs(named(new QLabel, "trail"))
{
    m_crumbs->setTextFormat(Qt::RichText);
    m_crumbs->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QBoxLayout* row = makeRow({m_backButton, m_forwardButton, {m_crumbs, 1}});
    row->setContentsMargins(2, 0, 2, 0);
    setLayout(row);
    connect(m_backButton, &QToolButton::clicked, this, &Trail::goBack);
    connect(m_forwardButton, &QToolButton::clicked, this, &Trail::goForward);
    connect(m_crumbs, &QLabel::linkActivated, this, &Trail::follow);
    connect(&canvas, &Canvas::pictureChanged, this, &Trail::refresh);
    connect(&canvas, &Canvas::nodeSelected, this, &Trail::refresh);
}

void Trail::reset(const QString& modelName)
{
    m_modelName = modelName;
    m_back.clear();
    m_forward.clear();
    m_chosenCalls.clear();
}

void Trail::rememberPlace()
{
    const NodeRef here = m_canvas.selected();
    if (m_back.empty() || m_back.back() != here)
        m_back.push_back(here);
    m_forward.clear();
}

void Trail::go(std::vector<NodeRef>& from, std::vector<NodeRef>& to)
{
    const NodeRef here = m_canvas.selected();
    while (!from.empty() && from.back() == here)
        from.pop_back();
    if (from.empty())
        return refresh();
    to.push_back(here);
    emit placeChosen(takeLast(from));
}

QString Trail::crumbsOfCalls()
{
    if (m_analysis != m_canvas.diagnosis()->analysis)
        m_calls.reset();
    m_analysis = m_canvas.diagnosis()->analysis;
    const auto& graphs = m_analysis->snapshot().graphs;
    QString crumbs;
    std::set<GraphId> passed;
    // Each crumb leads to the call that it has made.
    for (NodeRef place{m_canvas.graph()}; place.graph != kMainGraph && passed.insert(place.graph).second;) {
        crumbs.prepend(" › " + linkTo(place, toQt(readableFunctionName(graphs[place.graph]->name))));
        const NodeRef* chosen = findIn(m_chosenCalls, place.graph);
        if (chosen != nullptr && hasGraph(m_analysis->snapshot(), chosen->graph))
            place = *chosen;
        else
            place = (m_calls ? *m_calls : m_calls.emplace(*m_analysis)).callers[place.graph];
    }
    return crumbs;
}

void Trail::refresh()
{
    m_backButton->setEnabled(!m_back.empty());
    m_forwardButton->setEnabled(!m_forward.empty());
    if (m_canvas.diagnosis() == nullptr)
        return;
    QString html = linkTo(NodeRef(), m_modelName) + (m_canvas.view() == View::Ops ? crumbsOfCalls() : "");
    m_scopeKeys.clear();
    const std::vector<Box>& boxes = m_canvas.picture().boxes;
    const qsizetype start = html.size();
    for (const Box* box = m_canvas.look().selectedBox; box != nullptr;
         box = box->parent == kNoPosition ? nullptr : &boxes[box->parent]) {
        if (box->kind != Box::Kind::OpenScope)
            continue;
        const QString name = box->subtitle.empty() ? toQt(box->title).mid(2) : toQt(box->subtitle);
        html.insert(start, " › " + linkTo(QString::number(m_scopeKeys.size()), name));
        m_scopeKeys.push_back(box->scopeKey);
    }
    constexpr std::array kLenses{"", "what feeds the node", "what the node feeds", "the node's neighbourhood"};
    if (m_canvas.lens() != Lens::Kind::None)
        html += QString(" · showing %1 · ").arg(kLenses[static_cast<int>(m_canvas.lens())]) + linkTo("all", "show all");
    m_crumbs->setText(html + (m_canvas.picture().isFallback
                                  ? " · <i>simple layout, since Graphviz failed or took too long</i>"
                                  : ""));
}

void Trail::follow(const QString& link)
{
    if (link == "all")
        return m_canvas.setLens(Lens::Kind::None);
    if (!link.contains(':'))
        return m_canvas.fitScope(m_scopeKeys[link.toUInt()]);
    rememberPlace();
    emit placeChosen(nodeOfLink(link));
}

} // namespace gm
