#pragma once

#include <random>
#include <string>

namespace gm {

/// A WAV file of one second at 16 kHz: bursts of gliding tones over noise. `loudness` goes from 0 to 1.
std::string seededRecording(double loudness, std::mt19937& random);

/// From 0 to 1. The standard's distributions differ from one library to the next.
double shareFrom(std::mt19937& random);

} // namespace gm
