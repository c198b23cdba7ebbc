#include "deploy/verify/recordings.h"

#include "base/little_endian.h"

#include <cmath>
#include <numbers>

namespace gm {

double shareFrom(std::mt19937& random)
{
    return std::ldexp(static_cast<double>(random()), -32);
}

std::string seededRecording(double loudness, std::mt19937& random)
{
    constexpr std::uint32_t kRate = 16000;
    constexpr std::uint32_t kBytes = 2 * kRate;
    constexpr std::uint32_t kMonoPcm = 0x00010001;
    constexpr std::uint32_t kTwoBytesOf16Bits = 0x00100002;
    std::string file = "RIFF";
    appendLittleEndian(file, kBytes + 36);
    file += "WAVEfmt ";
    for (const std::uint32_t word : {std::uint32_t{16}, kMonoPcm, kRate, kBytes, kTwoBytesOf16Bits})
        appendLittleEndian(file, word);
    file += "data";
    appendLittleEndian(file, kBytes);
    const double noise = shareFrom(random);
    double phase = 0;
    double pitch = 0;
    double level = 0;
    for (std::uint32_t at = 0; at + 1 < kRate; ++at) {
        if (at % (kRate / 8) == 0) {
            pitch = shareFrom(random) * std::numbers::pi / 4;
            level = shareFrom(random) * loudness * INT16_MAX;
        }
        phase += pitch + (at % (kRate / 8) * 1e-5);
        appendLittleEndian(
            file, static_cast<std::int16_t>(level * std::lerp(std::sin(phase), (2 * shareFrom(random)) - 1, noise)));
    }
    // NumPy drops the zero bytes at the end of a string.
    appendLittleEndian(file, std::int16_t{-1});
    return file;
}

} // namespace gm
