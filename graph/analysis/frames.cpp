#include "analysis/frames.h"

#include "ops/op_kinds.h"

namespace gm {

Frames::Frames(const GraphIndex& index)
    : m_index(index), m_frameOfNode(index.idLimit(), kRootFrame), m_frameOfInputs(index.idLimit(), kRootFrame)
{
    std::unordered_map<std::string_view, FrameId> byName;
    for (const NodeId id : index.order()) {
        FrameId frame = kRootFrame;
        const auto consider = [&](NodeId producer) {
            if (producer != kNoNode && m_frames[ofOutputs(producer)].depth > m_frames[frame].depth)
                frame = ofOutputs(producer);
        };
        if (m_frames.size() > 1) {
            for (const Port& port : index.inputs(id))
                consider(port.node);
            for (const NodeId source : index.controls(id))
                consider(source);
        }
        m_frameOfInputs[id] = frame;

        if (const std::string* name = index.is(id, OpKind::Enter) ? index[id].attrs["frame_name"].string() : nullptr) {
            const auto [entry, isNew] = byName.try_emplace(*name, static_cast<FrameId>(m_frames.size()));
            if (isNew)
                m_frames.push_back({.name = *name, .parent = frame, .depth = m_frames[frame].depth + 1});
            Frame& entered = m_frames[entry->second];
            // The first Enter may be the one whose input strays outside the enclosing loop.
            if (m_frames[frame].depth >= entered.depth && entered.conditions.empty() && frame < entry->second) {
                entered.parent = frame;
                entered.depth = m_frames[frame].depth + 1;
            }
            entered.enters.push_back(id);
            frame = entry->second;
        } else if (index.op(id) == "LoopCond") {
            m_frames[frame].conditions.push_back(id);
        }
        m_frameOfNode[id] = frame;
    }
}

FrameId Frames::ofOutputs(NodeId node) const
{
    return m_index.is(node, OpKind::Exit) ? m_frames[of(node)].parent : of(node);
}

} // namespace gm
