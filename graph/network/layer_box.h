#pragma once

#include "network/network.h"
#include "network/stacking.h"

namespace gm {

/// The words of a stack's box. Its name is still the whole name of its first op.
NetworkBox boxOfStack(const Dataflow& flow, const DataPath& path, const Stack& stack);

/// For an operand that is no data, under the name of the weight that it comes from, else under `role`.
NetworkBox::Row rowOfOperand(const Dataflow& flow, Value operand, std::string role);

} // namespace gm
