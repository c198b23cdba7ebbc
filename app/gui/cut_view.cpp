#include "gui/page_parts.h"

#include "canvas/canvas.h"
#include "deploy/split/split.h"
#include "panels/banner.h"
#include "support/qt_text.h"

#include <QAction>

namespace gm {
namespace {

class CutView : public PagePart {
public:
    CutView(ModelPage& page, Banner& banner, const SharedActions& actions) : PagePart(page), m_banner(banner)
    {
        connect(&page, &ModelPage::cutRequested, this, [this] { cutAt(m_page.cuts.value_or(Names())); });
        connect(actions.moveCut, &QAction::triggered, this, &CutView::moveToSelection);
        connect(&m_document, &Document::changed, this, [this] {
            if (m_page.cuts)
                cutAt(*m_page.cuts);
        });
        connect(&m_document, &Document::opened, this, &CutView::close);
        connect(&page.output(), &DocumentOutput::deployed, this, &CutView::close);
    }

private:
    using Names = std::vector<std::string>;

    void close()
    {
        m_job.cancel();
        if (std::exchange(m_page.cuts, std::nullopt))
            emit m_page.cutToggled();
        m_places.clear();
        m_views.canvas->setSides({});
        m_banner.hide();
    }

    void cutAt(const Names& cuts)
    {
        if (!std::exchange(m_page.cuts, cuts))
            emit m_page.cutToggled();
        m_banner.announce(Banner::Tone::Neutral, "Looking for the cut…", {{"Stop", [this] { close(); }}});
        m_job.start([model = m_document.diagnosis(),
                     cuts](const BackgroundJob::Stop& stop) { return splitModel(*model, cuts, {.stop = &stop}); },
                    [this](const Result<Split>& split) { show(split); });
    }

    void show(const Result<Split>& split)
    {
        std::vector<Banner::Choice> choices;
        if (split)
            choices.push_back({"Write the parts…", [this] { prepareForDeployment(m_page); }});
        if (m_page.cuts != Names())
            choices.push_back({"Reset the cut", [this] { cutAt({}); }});
        choices.push_back({"Close", [this] { close(); }});
        m_places = split ? split->places : std::vector<Split::Place>();
        m_views.canvas->setSides(mapped(m_places, [](const Split::Place& place) {
            return std::pair(place.source, place.runsInTarget ? RunsIn::Target : RunsIn::Host);
        }));
        if (!split)
            return m_banner.announce(Banner::Tone::Bad,
                                     toQt("The model cannot be split, since " + split.error().message + "."), choices);
        m_banner.announce(Banner::Tone::Neutral,
                          toQt(split->sentence() +
                               ". The host's layers are grey. To move the cut behind a layer, select it and press H."),
                          choices);
    }

    void moveToSelection()
    {
        const Canvas& canvas = *m_views.canvas;
        const std::shared_ptr<const Network>& network = canvas.picture().network;
        const BoxId box = network ? network->boxOf(canvas.selected()) : kNoBox;
        const NodeRef last = box != kNoBox && (*network)[box].tail.exists() ? (*network)[box].tail : canvas.selected();
        if (!hasGraph(m_document.diagnosis()->snapshot(), last.graph))
            return;
        const Node* node = m_document.diagnosis()->snapshot().graphs[last.graph]->nodes.find(last.node);
        if (node == nullptr)
            return;
        // Of the nodes that inlining has made of it, the one that has kept its name.
        const Split::Place* place = findIf(m_places, [&](const Split::Place& known) {
            return known.source == last && known.name.ends_with(node->name);
        });
        Names cuts = m_page.cuts.value_or(Names());
        cuts.push_back(place != nullptr ? place->name : node->name);
        cutAt(cuts);
    }

    Banner& m_banner;
    std::vector<Split::Place> m_places;
    BackgroundJob m_job{this};
};

} // namespace

void addCutView(ModelPage& page, Banner& banner, const SharedActions& actions)
{
    new CutView(page, banner, actions);
}

} // namespace gm
