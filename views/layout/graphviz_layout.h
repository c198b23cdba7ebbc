#pragma once

#include "layout/layout.h"

#include <atomic>
#include <chrono>
#include <filesystem>
#include <string>
#include <unordered_map>

namespace gm {

std::filesystem::path graphvizProgram();

/// Has Graphviz lay out boxes in a child process: it is not thread-safe, it can exit, and a thread cannot be killed.
class GraphvizLayout {
public:
    explicit GraphvizLayout(std::filesystem::path program = graphvizProgram(),
                            std::chrono::milliseconds deadline = std::chrono::seconds(4))
        : m_program(std::move(program)), m_deadline(deadline)
    {
    }

    /// Blocks. Falls back on lanes if the program is missing, fails or overruns.
    Layout layOut(const LayoutRequest& request, const std::atomic<bool>& stop);

private:
    std::filesystem::path m_program;
    std::chrono::milliseconds m_deadline;
    /// By structure, so repeated blocks and unchanged scopes are laid out once.
    std::unordered_map<std::string, Layout> m_cache;
    std::size_t m_cachedBoxes = 0;
};

} // namespace gm
