#pragma once

#include "picture/network_picture.h"

namespace gm {

/// The picture in Graphviz's language, with every place given, so that Graphviz only draws it.
std::string dotOfNetwork(const Network& network, const Findings& findings, const std::set<std::string>& openKeys);

} // namespace gm
