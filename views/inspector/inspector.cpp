#include "inspector/inspector.h"

#include "formats/origin.h"
#include "inspector/node_facts.h"
#include "inspector/node_form.h"
#include "inspector/part_summary.h"
#include "inspector/source_page.h"
#include "inspector/values_page.h"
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

} // namespace

Inspector::Inspector(QWidget* parent)
    : QWidget(parent), m_title(new QLabel), m_summary(new PartSummary), m_pages(new QTabWidget), m_facts(new NodeFacts),
      m_form(new NodeForm), m_source(new SourcePage), m_values(new ValuesPage)
{
    m_title->setObjectName("inspectorTitle");
    m_title->setTextFormat(Qt::RichText);
    m_title->setWordWrap(true);
    m_title->setMargin(6);
    m_title->setMinimumWidth(1);
    m_pages->setObjectName("inspectorPages");
    m_pages->setDocumentMode(true);
    m_pages->addTab(m_facts, "Facts");
    m_pages->addTab(m_form, "Edit");
    m_pages->addTab(m_source, "Source");
    m_pages->addTab(m_values, "Values");
    setLayout(makeColumn({m_title, m_summary, m_pages}));
    setFocusProxy(m_pages);
    connect(m_pages, &QTabWidget::currentChanged, this, &Inspector::refresh);
    connect(m_summary, &PartSummary::nodeChosen, this, &Inspector::nodeChosen);
    connect(m_facts, &NodeFacts::nodeChosen, this, &Inspector::nodeChosen);
    connect(m_facts, &NodeFacts::shapeTried, this, &Inspector::shapeTried);
    connect(m_form, &NodeForm::editsRequested, this, &Inspector::editsRequested);
    connect(m_source, &SourcePage::editRequested, this, &Inspector::editRequested);
    connect(m_values, &ValuesPage::editRequested, this, &Inspector::editRequested);
    connect(m_values, &ValuesPage::failed, this, &Inspector::failed);
}

void Inspector::setDiagnosis(std::shared_ptr<const Diagnosis> diagnosis)
{
    m_shown.diagnosis = std::move(diagnosis);
    refresh();
}

void Inspector::showNode(GraphId graph, NodeId node)
{
    m_shown.graph = graph;
    m_shown.id = node;
    refresh();
}

void Inspector::showCompared(ComparedTensors compared)
{
    const bool hasAny = compared.node.exists();
    m_values->setCompared(std::move(compared));
    if (hasAny)
        m_pages->setCurrentWidget(m_values);
    refresh();
}

void Inspector::startEditing()
{
    m_pages->setCurrentWidget(m_form);
    m_form->focusOn("editName");
}

void Inspector::showFailure(const std::string& message)
{
    if (m_pages->currentWidget() == m_source)
        m_source->showError(message);
}

void Inspector::showFailure(std::size_t step, const std::string& message)
{
    m_form->showError(step, message);
}

bool Inspector::isLoading() const
{
    return m_source->isLoading() || m_values->isLoading() || m_summary->isLoading();
}

void Inspector::refresh()
{
    if (!m_shown.diagnosis)
        return;
    const Snapshot& snapshot = m_shown.diagnosis->snapshot();
    if (const Node* node = m_shown.node())
        m_title->setText("<b>" + toHtml(node->op) + "</b><br>" + breakable(node->name));
    else
        m_title->setText("<b>" + toHtml(toString(snapshot.origin->format)) + "</b><br>Version " +
                         QString::number(snapshot.versions.producer));
    const QWidget* page = m_pages->currentWidget();
    if (page == m_facts)
        m_facts->showNode(m_shown);
    else if (page == m_form)
        m_form->showNode(m_shown);
    else if (page == m_source)
        m_source->showNode(m_shown);
    else
        m_values->showNode(m_shown);
}

} // namespace gm
