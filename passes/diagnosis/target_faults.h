#pragma once

#include "checks/finding.h"

#include <atomic>

namespace gm {

class Analysis;
class Library;

/// For a verdict, it may leave out all but the first obstacle.
enum class Search : std::uint8_t { Whole, FirstObstacle };

/// What the `fault` rules of the target match, each with its fix on offer. It starts no Lua for a target without rules.
Findings findTargetFaults(const std::shared_ptr<const Analysis>& analysis, const Library& library,
                          const std::atomic<bool>* stop = nullptr, Search search = Search::Whole);

} // namespace gm
