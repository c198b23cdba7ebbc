#pragma once

#include "deploy/split/partition.h"
#include "deploy/split/split.h"
#include "edits/graph_editor.h"

namespace gm {

/// Where the rank of a tensor is not known, a layer that takes it may tell.
Shape shapeAtCut(const GraphAnalysis& graph, Port tensor);

/// Makes the graph of each stage.
class PartMaker {
public:
    /// All must outlive it.
    PartMaker(const Split& split, const Partitioner& partitioner, const std::vector<Stage>& stages);

    /// With the automatic repairs for that target.
    Result<ModelPart> partOf(Stage stage, const TargetPtr& target, const ScriptLimits& limits) const;
    bool crosses(Port tensor) const { return m_crossing.contains(tensor); }

private:
    void dropLooseControls(GraphEditor& graph) const;
    /// Returns them.
    std::vector<Port> addOutputs(GraphEditor& graph, Stage stage) const;
    void addInputs(GraphEditor& graph, Stage stage) const;

    const Split& m_split;
    const GraphAnalysis& m_main;
    const GraphIndex& m_index;
    const Partitioner& m_partitioner;
    const std::vector<Stage>& m_stages;
    /// With the name of the node that gives or takes each.
    std::map<Port, std::string> m_crossing;
};

} // namespace gm
