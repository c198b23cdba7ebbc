#pragma once

#include "model/attr.h"

namespace gm {

Attr decodeAttr(const Bytes& message);

/// An entry of a map from names to values.
Attribute decodeAttribute(const Bytes& entry);
/// Copies the entries that were not changed.
void encodeAttributes(Rope& out, int fieldNumber, const Attributes& attributes);

} // namespace gm
