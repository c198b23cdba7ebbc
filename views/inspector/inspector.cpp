#include "inspector/inspector.h"

#include "canvas/canvas.h"
#include "formats/origin.h"
#include "inspector/pages.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QTabWidget>

namespace gm {
namespace {

/// Lets a long name wrap at its slashes and underscores.
QString breakable(std::string_view name)
{
    constexpr std::size_t kLongestTitle = 200;
    return toHtml(name.substr(0, kLongestTitle)).replace("/", "/&#8203;").replace("_", "_&#8203;");
}

std::string describeVersion(const Snapshot& snapshot)
{
    if (snapshot.metadata && !snapshot.metadata->writerVersion.empty())
        return "Written by TensorFlow " + snapshot.metadata->writerVersion;
    return fmt::format("Format version {}", snapshot.versions.producer);
}

} // namespace

Inspector::Inspector(ViewHub& hub, const Canvas& canvas)
    : m_hub(hub), m_title(makeRichLabel("inspectorTitle")), m_pages(named(new QTabWidget, "inspectorPages")),
      m_form(makeFormPage(hub)), m_values(makeValuesPage(hub))
{
    m_title->setMargin(6);
    m_pages->setDocumentMode(true);
    m_pages->addTab(makeFactsPage(hub), "Facts");
    m_pages->addTab(m_form, "Edit");
    m_pages->addTab(makeSourcePage(hub), "Source");
    m_pages->addTab(m_values, "Values");
    setLayout(makeColumn({m_title, makePartSummary(hub, canvas), m_pages}));
    setFocusProxy(m_pages);
    connect(m_pages, &QTabWidget::currentChanged, this, &Inspector::refresh);
    connect(&hub, &ViewHub::modelOpened, this, [this] { showNode({}); });
    connect(&hub, &ViewHub::modelChanged, this, &Inspector::refresh);
    connect(&canvas, &Canvas::nodeSelected, this, &Inspector::showNode);
}

void Inspector::showNode(NodeRef node)
{
    m_node = node;
    refresh();
}

void Inspector::showCompared(ComparedTensors compared)
{
    m_hub.compared = std::move(compared);
    if (m_hub.compared.node.exists())
        m_pages->setCurrentWidget(m_values);
    refresh();
}

void Inspector::startEditing()
{
    m_pages->setCurrentWidget(m_form);
    if (auto* name = m_form->findChild<QWidget*>("editName"))
        name->setFocus(Qt::ShortcutFocusReason);
}

void Inspector::refresh()
{
    if (!m_hub.drawn)
        return;
    const ShownNode shown{m_hub.drawn, m_node.graph, m_node.node};
    const Snapshot& snapshot = m_hub.drawn->snapshot();
    if (const Node* node = shown.node())
        m_title->setText("<b>" + toHtml(node->op) + "</b><br>" + breakable(node->name));
    else
        m_title->setText("<b>" + toHtml(toString(snapshot.origin->format)) + "</b><br>" +
                         toHtml(describeVersion(snapshot)));
    dynamic_cast<NodePage&>(*m_pages->currentWidget()).showNode(shown);
}

} // namespace gm
