#pragma once

#include "picture/picture.h"

#include <mutex>

namespace gm {

/// With a box for whatever has a fault.
Network networkOf(const Diagnosis& diagnosis, NetworkOptions options = {});
/// By box: the faults of its nodes, and of those of its members.
std::vector<FaultCount> countFaults(const Network& network, const Findings& findings);

/// A network that the first worker to need it projects for all.
class SharedNetwork {
public:
    SharedNetwork(std::shared_ptr<const Diagnosis> diagnosis, NetworkOptions options)
        : m_diagnosis(std::move(diagnosis)), m_options(std::move(options))
    {
    }

    std::shared_ptr<const Network> get() const
    {
        std::call_once(m_once,
                       [this] { m_network = std::make_shared<const Network>(networkOf(*m_diagnosis, m_options)); });
        return m_network;
    }

private:
    std::shared_ptr<const Diagnosis> m_diagnosis;
    NetworkOptions m_options;
    mutable std::once_flag m_once;
    mutable std::shared_ptr<const Network> m_network;
};

/// A way to see one node's part of a graph.
struct Lens {
    /// A trace dims all else, and a neighbourhood in Ops leaves it out.
    enum class Kind : std::uint8_t { None, Inputs, Outputs, Neighbourhood };

    Kind kind = Kind::None;
    NodeRef node;
    /// Of a neighbourhood, in edges.
    int reach = 2;

    friend bool operator==(const Lens&, const Lens&) = default;
};

/// Gets each text of a box before it is shortened.
using Censor = std::function<std::string(std::string_view)>;

struct PictureRequest {
    std::shared_ptr<const Diagnosis> diagnosis;
    /// Of the same diagnosis. Without one, it is projected if it is needed.
    std::shared_ptr<const SharedNetwork> network;
    View view = View::Network;
    /// Whether Ops takes over if the network shows nothing of the node to reveal, or of the model.
    bool mayLeaveNetwork = false;
    /// Ops takes over unless the network shows this plainly.
    std::optional<Finding> fault;
    /// The scopes around this node are opened too. Ops draws its graph, also where it is no node.
    NodeRef reveal;
    /// By graph, and under kNoGraph those of the network. Where there are none, what fits is opened.
    std::map<GraphId, std::set<std::string>> openScopes;
    std::vector<Change> changes;
    Lens lens;
    /// Nobody can click in a file, and it goes to others. So Ops opens more scopes, names the faults in its boxes, and
    /// shows no strings.
    bool isForFile = false;
    Censor censor;
};

/// What lies within `reach` edges of the node, in Ops.
inline PictureRequest requestAround(NodeRef node, int reach)
{
    return {.view = View::Ops, .reveal = node, .lens = {Lens::Kind::Neighbourhood, node, reach}};
}

} // namespace gm
