#pragma once

#include <string_view>
#include <vector>

namespace gm {

constexpr int kFirstIrWithOpsets = 10;

/// The type as the runtime spells it, whatever its case or alias. Empty for one that no opset has.
std::string_view canonicalLayerType(std::string_view type);
std::vector<std::string_view> layerTypes();
/// The first opset that has the type, or 0.
int firstOpsetOf(std::string_view type);
/// Most types are in every opset from their first on.
bool isInOpset(std::string_view type, int opset);
/// Whether today's reader finds the type under the versions "experimental" and "extension" too.
bool isFoundOutsideOpsets(std::string_view type);

} // namespace gm
