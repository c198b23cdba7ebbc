#pragma once

// Which runs a verification makes.

#include "deploy/verify/pairing.h"

namespace gm {

/// What is tried for open sizes, until the original takes one.
enum class SizeGuess : std::uint8_t { Small, Large, LongFirstAxis };

enum class Texture : std::uint8_t {
    Noise,
    /// A pooling averages noise away, and leaves these.
    Waves,
    Halves,
    Bits,
    /// Zeros in the second half of a sequence.
    Padded,
    Thresholds,
    /// The next rows of a table.
    Sweep,
    /// One id throughout, whose row differs between the models.
    Suspect,
    /// Among other ids, some below or above the table.
    BelowTable,
    AboveTable,
    /// Nothing but padding.
    Empty,
    /// These are for the inputs whose role asks for them.
    NaNs,
    Infinities,
    FullScale,
    SmallScale,
};
enum class Switches : std::uint8_t { Off, On, Mixed };

struct Interval {
    double low = 0;
    double high = 1;
};

/// How the values of one run are drawn.
struct InputPattern {
    const char* title = "";
    Texture texture = Texture::Noise;
    Interval floats;
    /// Cut to what the dtype holds.
    Interval integers{-8, 8};
    /// As shares of the range of a type of 8 or 16 bits.
    Interval bytes{0, 1};
    Switches switches = Switches::Mixed;
    /// It might keep a loop from ending.
    bool isExtreme = false;
    Dim batch = 1;
    /// Added to the first open size after the batch, and to the others.
    std::array<Dim, 2> growth{};
    bool feedsOptional = false;
    bool isTraining = false;
    /// Its place among the runs of its texture.
    Dim sweep = 0;
    /// What a count with no known limit is, unless 0.
    Dim count = 0;
    /// The open sizes of this input alone grow by `ownGrowth`; its batch does, if no other is open.
    const PairedInput* outlier = nullptr;
    Dim ownGrowth = 0;
};

std::vector<InputPattern> usualPatterns(const Pairing& pairing, SizeGuess guess);
Shape shapeInRun(const Pairing& pairing, const PairedInput& input, const InputPattern& pattern, SizeGuess guess);

} // namespace gm
