#include "fuzz/readers.h"

#include <algorithm>
#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    static const gm::FuzzedReader& reader =
        *std::ranges::find(gm::fuzzedReaders(), GRAPHMEDIC_READER, &gm::FuzzedReader::name);
    reader.run({reinterpret_cast<const char*>(data), size});
    return 0;
}
