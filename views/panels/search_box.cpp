#include "panels/search_box.h"

#include "support/qt_text.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QStringListModel>

#include <array>

namespace gm {
namespace {

constexpr std::size_t kMostMatches = 100;

bool isSameLetter(char left, char right)
{
    return std::tolower(static_cast<unsigned char>(left)) == std::tolower(static_cast<unsigned char>(right));
}

/// Lower is better; -1 for no match.
int rankOf(const Node& node, std::string_view wanted)
{
    if (node.name.ends_with(wanted))
        return node.name.size() == wanted.size() ? 0 : 1;
    return !std::ranges::search(node.name, wanted, isSameLetter).empty() ||
                   std::ranges::equal(node.op, wanted, isSameLetter)
               ? 2
               : -1;
}

} // namespace

SearchBox::SearchBox(QWidget* parent)
    : QLineEdit(parent), m_names(new QStringListModel(this)), m_popup(new QCompleter(m_names, this))
{
    setObjectName("search");
    setAccessibleName("Search");
    setPlaceholderText("Search nodes and ops");
    setClearButtonEnabled(true);
    m_popup->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    m_popup->setMaxVisibleItems(14);
    m_popup->setWidget(this);
    connect(this, &QLineEdit::textEdited, this, [this] {
        search();
        m_popup->complete();
    });
    connect(m_popup, qOverload<const QModelIndex&>(&QCompleter::activated), this,
            [this](const QModelIndex& index) { choose(index.row()); });
    connect(this, &QLineEdit::returnPressed, this, [this] {
        const int row = m_popup->popup()->isVisible() ? m_popup->popup()->currentIndex().row() : 0;
        search();
        choose(std::max(row, 0));
    });
}

void SearchBox::search()
{
    const std::string wanted = parseInput(text().trimmed().toStdString()).node;
    std::array<std::vector<std::pair<GraphId, NodeId>>, 3> ranked;
    for (const GraphId graph :
         m_diagnosis && !wanted.empty() ? m_diagnosis->snapshot().graphIds() : std::vector<GraphId>()) {
        const GraphIndex& index = m_diagnosis->analysis->graph(graph).index;
        for (const NodeId id : index.ids()) {
            if (const int rank = rankOf(index[id], wanted); rank >= 0 && ranked[rank].size() < kMostMatches)
                ranked[rank].emplace_back(graph, id);
        }
    }
    m_matches.clear();
    QStringList names;
    for (const auto& matches : ranked) {
        for (const auto& [graphId, id] : matches) {
            const Graph& graph = *m_diagnosis->snapshot().graphs[graphId];
            m_matches.emplace_back(graphId, id);
            names << toQt(fmt::format("{}  ({}{})", graph.nodes[id].name, graph.nodes[id].op,
                                      graph.isFunction() ? " in " + graph.name : ""));
        }
    }
    m_names->setStringList(names);
}

void SearchBox::choose(int row)
{
    m_popup->popup()->hide();
    if (row >= 0 && row < std::ssize(m_matches))
        emit nodeChosen(m_matches[row].first, m_matches[row].second);
}

} // namespace gm
