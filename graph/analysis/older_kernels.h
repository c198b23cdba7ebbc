#pragma once

#include "model/node.h"

#include <optional>

namespace gm {

/// An attribute whose default is not what the op's CPU kernel did before it had that attribute.
struct ChangedDefault {
    std::string_view attribute;
    Attr now;
    Attr formerly;

    bool actsAsFormerly(const Node& node) const
    {
        return (node.attrs.find(attribute) != nullptr ? node.attrs[attribute] : now) == formerly;
    }
};

/// Nothing if the node has none, or if it makes no difference with the node's dtypes.
std::optional<ChangedDefault> changedDefaultOf(const Node& node);

} // namespace gm
