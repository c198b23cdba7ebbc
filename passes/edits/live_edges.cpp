#include "edits/live_edges.h"

#include <algorithm>
#include <utility>

namespace gm {

void LiveEdges::noteNode(NodeId id, const Node* before)
{
    m_dataCounts.erase(id);
    const Node* node = m_nodes.find(id);
    for (int position = 0; node != nullptr && position < std::ssize(node->inputs); ++position) {
        if (before == nullptr || position >= std::ssize(before->inputs) ||
            before->inputs[position] != node->inputs[position])
            noteInput(id, position);
    }
}

void LiveEdges::noteInput(NodeId id, int position)
{
    const Input& input = m_nodes[id].inputs[position];
    m_takers[input.node].places.insert({input.port, id, position});
}

std::set<InputPlace>& LiveEdges::candidatesFor(const std::string& name)
{
    Takers& takers = m_takers[name];
    const NodeId original = std::exchange(takers.hasThoseOfBase, true) ? kNoNode : m_base.find(name);
    if (original == kNoNode)
        return takers.places;
    for (const Use& use : m_base.uses(original)) {
        const Node* consumer = m_nodes.find(use.node);
        if (consumer == nullptr)
            continue;
        const bool isWide = consumer->inputs.size() >= kWideNode;
        if (isWide && !m_whollyNoted.insert(use.node).second)
            continue;
        for (int position = 0; position < std::ssize(consumer->inputs); ++position) {
            if (isWide)
                noteInput(use.node, position);
            else if (consumer->inputs[position].node == name)
                takers.places.insert({consumer->inputs[position].port, use.node, position});
        }
    }
    return takers.places;
}

std::vector<InputPlace> LiveEdges::placesOf(const std::string& name, InputPlace first, int lastPort, std::size_t most)
{
    std::set<InputPlace>& candidates = candidatesFor(name);
    std::vector<InputPlace> places;
    for (auto place = candidates.lower_bound(first);
         place != candidates.end() && place->port <= lastPort && places.size() < most;) {
        const Node* node = m_nodes.find(place->consumer);
        if (node != nullptr && place->position < std::ssize(node->inputs) &&
            node->inputs[place->position].port == place->port && node->inputs[place->position].node == name)
            places.push_back(*place++);
        else
            place = candidates.erase(place);
    }
    return places;
}

std::optional<int> LiveEdges::orderedDataCount(NodeId id)
{
    const std::vector<Input>& inputs = m_nodes[id].inputs;
    const auto count = [&] {
        const auto firstControl = std::ranges::find_if(inputs, &Input::isControl);
        return std::all_of(firstControl, inputs.end(), std::mem_fn(&Input::isControl))
                   ? std::optional(static_cast<int>(firstControl - inputs.begin()))
                   : std::nullopt;
    };
    if (inputs.size() < kWideNode)
        return count();
    const auto [entry, isNew] = m_dataCounts.try_emplace(id);
    if (isNew)
        entry->second = count();
    return entry->second;
}

} // namespace gm
