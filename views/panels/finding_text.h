#pragma once

#include "checks/finding.h"

#include <QString>

namespace gm {

struct Explanation;
struct Target;
struct Verification;

/// The finding as rich text, in which the nodes of its chain are links to their ids.
QString describeAsHtml(const Snapshot& snapshot, const Finding& finding, const Target* target);
QString describeAsHtml(const Verification& verification);
/// A link to its cause, and its advice.
QString describeAsHtml(const Explanation& explanation);

} // namespace gm
