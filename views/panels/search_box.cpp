#include "panels/panels.h"

#include "canvas/canvas.h"
#include "support/qt_text.h"
#include "support/widgets.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QRegularExpression>
#include <QStringListModel>

#include <array>

namespace gm {
namespace {

constexpr std::size_t kMostMatches = 100;

struct SearchMatch {
    NodeRef node;
    QString text;
};

bool isSameLetter(char left, char right)
{
    return std::tolower(static_cast<unsigned char>(left)) == std::tolower(static_cast<unsigned char>(right));
}

bool holds(std::string_view text, std::string_view part)
{
    return part.empty() || !std::ranges::search(text, part, isSameLetter).empty();
}

/// Gives a node's rank, of which a lower is better; -1 for no match.
std::function<int(const Node&)> rankerFor(const QString& query)
{
    if (query.size() > 2 && query.startsWith('/') && query.endsWith('/')) {
        return [expression = QRegularExpression(query.mid(1).chopped(1))](const Node& node) {
            return expression.isValid() && expression.match(QString::fromStdString(node.name)).hasMatch() ? 0 : -1;
        };
    }
    if (query.startsWith("op:"))
        return [op = query.mid(3).trimmed().toStdString()](const Node& node) {
            return holds(node.op, op) ? static_cast<int>(node.op.size() != op.size()) : -1;
        };
    if (query.contains('=')) {
        return [name = query.section('=', 0, 0).trimmed().toStdString(),
                value = query.section('=', 1).trimmed().toStdString()](const Node& node) {
            return node.attrs.find(name) != nullptr && holds(toString(node.attrs[name]), value) ? 0 : -1;
        };
    }
    return [wanted = parseInput(query.toStdString()).node](const Node& node) {
        if (node.name.ends_with(wanted))
            return node.name.size() == wanted.size() ? 0 : 1;
        return holds(node.name, wanted) || std::ranges::equal(node.op, wanted, isSameLetter) ? 2 : -1;
    };
}

std::vector<SearchMatch> findMatches(const Snapshot& snapshot, const QString& query, const BackgroundJob::Stop& stop)
{
    if (query.isEmpty())
        return {};
    const std::function<int(const Node&)> rankOf = rankerFor(query);
    std::array<std::vector<SearchMatch>, 3> ranked;
    for (const GraphId graphId : snapshot.graphIds()) {
        const Graph& graph = *snapshot.graphs[graphId];
        for (const NodeId id : graph.nodes.ids()) {
            if (const int rank = stop ? -1 : rankOf(graph.nodes[id]); rank >= 0 && ranked[rank].size() < kMostMatches)
                ranked[rank].push_back({{graphId, id},
                                        toQt(fmt::format("{}  ({}{})", graph.nodes[id].name, graph.nodes[id].op,
                                                         graph.isFunction() ? " in " + graph.name : ""))});
        }
    }
    for (const std::vector<SearchMatch>& worse : std::span(ranked).subspan(1))
        append(ranked[0], worse);
    return ranked[0];
}

/// Finds nodes by name, op, attribute or regular expression, in functions too.
class SearchBox : public QLineEdit {
public:
    SearchBox(ViewHub& hub, Canvas& canvas) : m_hub(hub), m_canvas(canvas), m_popup(makePopup(*this))
    {
        named(this, "search", "Search");
        setPlaceholderText("Search: name, op:Conv2D, padding=SAME or /regex/");
        setClearButtonEnabled(true);
        m_popup->setMaxVisibleItems(14);
        connect(&hub, &ViewHub::modelChanged, this, &SearchBox::dropMatches);
        connect(this, &QLineEdit::textEdited, this, [this] { search(false); });
        connect(m_popup, qOverload<const QModelIndex&>(&QCompleter::activated), this,
                [this](const QModelIndex& index) { choose(index.row()); });
        connect(this, &QLineEdit::returnPressed, this, [this] {
            if (m_popup->popup()->isVisible() && !m_job.isRunning())
                choose(std::max(m_popup->popup()->currentIndex().row(), 0));
            else
                search(true);
        });
    }

private:
    /// Their ids may mean nothing in the new model.
    void dropMatches()
    {
        m_job.cancel();
        m_matches.clear();
        m_popup->popup()->hide();
    }

    void search(bool choosesFirst)
    {
        if (!m_hub.drawn)
            return;
        m_job.start(
            [diagnosis = m_hub.drawn, query = text().trimmed()](const BackgroundJob::Stop& stop) {
                return findMatches(diagnosis->snapshot(), query, stop);
            },
            [this, choosesFirst](std::vector<SearchMatch> matches) {
                m_matches = std::move(matches);
                QStringList names;
                for (const SearchMatch& match : m_matches)
                    names << match.text;
                qobject_cast<QStringListModel*>(m_popup->model())
                    ->setStringList(names.isEmpty() && !text().isEmpty() ? QStringList{"Nothing matches"} : names);
                if (choosesFirst && !m_matches.empty())
                    choose(0);
                else if (hasFocus())
                    m_popup->complete();
            });
    }

    void choose(int row)
    {
        m_popup->popup()->hide();
        if (row < 0 || row >= std::ssize(m_matches))
            return;
        emit m_hub.nodeChosen(m_matches[row].node);
        m_canvas.setFocus();
    }

    ViewHub& m_hub;
    Canvas& m_canvas;
    std::vector<SearchMatch> m_matches;
    QCompleter* m_popup;
    BackgroundJob m_job{this};
};

} // namespace

QLineEdit* makeSearchBox(ViewHub& hub, Canvas& canvas)
{
    return new SearchBox(hub, canvas);
}

} // namespace gm
