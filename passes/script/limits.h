#pragma once

#include <atomic>
#include <chrono>

namespace gm {

struct ScriptLimits {
    std::chrono::milliseconds time = std::chrono::seconds(30);
    std::size_t memory = std::size_t{1} << 30;
    /// Another thread may set this to stop the script.
    const std::atomic<bool>* stop = nullptr;
    /// Whether it is also watched between its calls of the API. That halves Lua's speed.
    bool mayLoop = true;
};

} // namespace gm
