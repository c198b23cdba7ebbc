#pragma once

#include "model/node.h"

namespace gm {

enum class InputSyntax : std::uint8_t { Graph, Function };

/// `field` is the whole field that holds the NodeDef, tag included.
Node decodeNode(const Bytes& field, InputSyntax syntax);
/// Copies a node that was not edited.
void encodeNode(Rope& out, int fieldNumber, const Node& node);

} // namespace gm
