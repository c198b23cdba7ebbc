#pragma once

#include "network/network.h"

namespace gm {

/// Leaves of each layer's name what its author wrote: "conv1", of "model/conv1/Conv2D".
void shortenNames(Network& network);

/// The length of the scopes that two names start with alike.
std::size_t sharedScopeOf(std::string_view left, std::string_view right);

/// "standard_lstm", of "__inference_standard_lstm_25533".
std::string readableFunctionName(std::string_view name);

/// Each name, with the parts that do not set it apart from the others replaced by "…".
std::vector<std::string> distinctShortForms(const std::vector<std::string>& names);

} // namespace gm
