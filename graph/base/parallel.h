#pragma once

#include <functional>

namespace gm {

/// Calls `work` with each number below `count`, on all cores if `isWorthThreads`. If some throw, so does this, with
/// the exception of the lowest number.
void forEachInParallel(std::size_t count, bool isWorthThreads, const std::function<void(std::size_t)>& work);
/// The same for work that is too small to be handed out number by number.
void forEachInBatches(std::size_t count, const std::function<void(std::size_t)>& work);

} // namespace gm
