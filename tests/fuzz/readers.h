#pragma once

#include <span>
#include <string_view>

namespace gm {

/// Takes any bytes through one reader, and on through analysis, "Repair all" and saving. It throws std::logic_error if
/// what was saved does not open again.
struct FuzzedReader {
    std::string_view name;
    void (*run)(std::string_view bytes);
};

std::span<const FuzzedReader> fuzzedReaders();

} // namespace gm
