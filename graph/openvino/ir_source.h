#pragma once

#include "openvino/ir_file.h"

#include <pugixml.hpp>

namespace gm {

struct IrSource {
    struct Network {
        /// The <net> or the body.
        pugi::xml_node element;
        /// By node id.
        std::vector<pugi::xml_node> layers;
        /// By the node and the input that they lead to.
        std::map<std::pair<NodeId, int>, pugi::xml_node> edges;
        std::multimap<NodeId, pugi::xml_node> strayEdges;
        std::shared_ptr<const Graph> original;
    };

    pugi::xml_document document;
    /// By graph id.
    std::vector<Network> networks;
};

} // namespace gm
