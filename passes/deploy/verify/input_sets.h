#pragma once

// The seeded inputs of a verification, which are the same on every call. Errors are the rest of a sentence.

#include "deploy/verify/input_patterns.h"

namespace gm {

/// The inputs of one run.
struct InputSet {
    /// "large values"
    std::string title;
    InputValues values;
    /// A training flag is switched on.
    bool isTraining = false;
    /// Its values are meant to hit ties and thresholds, so a jitter would change what they test.
    bool isExact = false;
    /// Its values have the usual size, so that its outputs show what is small for this model.
    bool isOrdinary = false;
};

/// The first set is the one that a model is most likely to take. With given inputs there are two, which are alike.
Result<std::vector<InputSet>> usualInputs(const Pairing& pairing, SizeGuess guess);
/// Many more, of all contrasts and levels, among which to look for those that reach a branch.
std::vector<InputSet> extraInputSets(const Pairing& pairing, SizeGuess guess);
/// "tokens as ids from 0 to 99", for each input whose role says more than its dtype.
std::vector<std::string> describeRoles(const Pairing& pairing, const std::vector<InputSet>& sets);

enum class Jitter : std::uint8_t {
    /// A few units of the last place, which changes how every later op rounds.
    Rounding,
    /// Just enough to leave a near tie.
    Tie,
};

std::vector<InputSet> jittered(const Pairing& pairing, std::vector<InputSet> sets, Jitter jitter, unsigned seed);
/// Copies of a set whose floats are far larger and far smaller, to take them to the bounds of a clamp.
std::vector<InputSet> farInputSets(const Pairing& pairing, const InputSet& usual);

} // namespace gm
