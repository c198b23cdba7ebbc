#pragma once

// What the XML of an IR holds beside the layers that the model has.

#include "openvino/ir_file.h"

namespace gm {

/// The names that the output ports of the main graph have, which are those of the model that it was converted from.
std::map<Port, std::vector<std::string>> tensorNamesOf(const Snapshot& snapshot, const TextFile& xml);

enum class Annotations : std::uint8_t { Keep, Drop };

/// With only the weights that a layer refers to. Dropping annotations numbers the layers in place of their names.
EncodedIr packIr(const EncodedIr& ir, Annotations annotations);

} // namespace gm
