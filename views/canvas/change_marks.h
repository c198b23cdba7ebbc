#pragma once

#include "canvas/drawing.h"

namespace gm {

/// Sums up the changes to the nodes of each box. It is added or removed if its own node is, or if all its nodes are.
class ChangeMarks {
public:
    void add(int box, ChangeKind kind, bool isOwnNode)
    {
        Tally& tally = m_tallies[box];
        ++tally.counts.at(static_cast<std::size_t>(kind));
        tally.own = isOwnNode ? kind : tally.own;
    }

    void apply(Drawing& drawing, const std::function<int(const Box&)>& nodeCountOf) const
    {
        for (const auto& [position, tally] : m_tallies) {
            Box& box = drawing.boxes[position];
            box.change = tally.own.value_or(ChangeKind::Changed);
            for (const ChangeKind kind : {ChangeKind::Added, ChangeKind::Removed}) {
                if (!tally.own && tally.counts.at(static_cast<std::size_t>(kind)) >= nodeCountOf(box))
                    box.change = kind;
            }
        }
    }

private:
    struct Tally {
        std::array<int, 3> counts{};
        std::optional<ChangeKind> own;
    };

    std::map<int, Tally> m_tallies;
};

} // namespace gm
