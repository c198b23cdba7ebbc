#pragma once

// TensorFlow's messages, from a shape up to a GraphDef. All that decode throw wire::Malformed.

#include "model/snapshot.h"
#include "tensorflow/fields.h"
#include "tensorflow/wire.h"

#include <unordered_map>

namespace gm {

Shape decodeShape(std::string_view message);
Rope encodeShape(const Shape& shape);
Tensor decodeTensor(const Bytes& message);
Rope encodeTensor(const Tensor& tensor);

Attr decodeAttr(const Bytes& message);
/// An entry of a map from names to values.
Attribute decodeAttribute(const Bytes& entry);
/// Copies the entries that were not changed.
void encodeAttributes(Rope& out, int fieldNumber, const Attributes& attributes);

enum class InputSyntax : std::uint8_t { Graph, Function };

/// By their bytes. Most nodes of a large graph have the attributes of an earlier one, and then share them.
using KnownAttributes = std::unordered_map<std::string_view, Attributes>;

/// `field` is the whole field that holds the NodeDef, tag included.
Node decodeNode(const Bytes& field, InputSyntax syntax, KnownAttributes* known = nullptr);
/// Copies a node that was not edited.
void encodeNode(Rope& out, int fieldNumber, const Node& node);

OpSignature decodeOpDef(const Bytes& message);

/// The graph holds the arguments first, then the body, then the results.
Graph decodeFunction(const Bytes& message);
Rope encodeFunction(const Graph& function);
/// The field of a FunctionDef that holds the attributes of one argument.
Rope encodeArgumentAttributes(std::size_t position, const Attributes& attributes);

Snapshot decodeGraphDef(const Bytes& message);
/// Keeps the bytes and the place of all that was not edited.
Rope encodeGraphDef(const Snapshot& snapshot);

} // namespace gm
