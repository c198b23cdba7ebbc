#pragma once

#include "picture/picture_request.h"

namespace gm {

/// By box: the faults of its nodes, and of those of its members.
std::vector<FaultCount> countFaults(const Network& network, const Findings& findings);

/// The Network view.
Picture composeNetwork(const std::shared_ptr<const Network>& network, const PictureRequest& request);

} // namespace gm
