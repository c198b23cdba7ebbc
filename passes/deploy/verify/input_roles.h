#pragma once

#include "analysis/value_flow.h"

namespace gm {

/// What an input's values mean, as far as the ops that take them tell.
struct InputRole {
    /// Where several apply, the last one counts, since it allows the fewest values.
    enum class Kind : std::uint8_t {
        Number,
        /// Integers that switch other values on and off.
        Mask,
        /// A length, a size or a number of steps, which must not be large.
        Count,
        /// Rows of a table.
        Ids,
    };

    struct Table {
        /// Null unless it is a constant whose row is the id plus `shift`.
        const Tensor* values = nullptr;
        Dim shift = 0;
        /// It has a rank only where a variable is read in the same way.
        Shape shapeOfVariable;
    };

    Kind kind = Kind::Number;
    /// Ids lie from `lowest` to `highest`. For a count, 0 means that no limit was found.
    Dim lowest = 0;
    Dim highest = 0;
    /// Constants that the input is compared with, or looked up among.
    std::set<double> thresholds;
    /// An extreme value might keep a loop from ending.
    bool steersLoop = false;
    /// Its integers count as such, and are not only cast to floats.
    bool isExact = false;
    /// The graph deals with ids outside of the table.
    bool isGuarded = false;
    /// The graph tests its elements for these.
    bool expectsNaN = false;
    bool expectsInfinity = false;
    /// What it is divided by, as sound by 32768; 0 unless that is more than a pixel can be.
    double fullScale = 0;
    /// The size of values at which the epsilon of a normalization counts; 0 if it reaches none.
    double smallScale = 0;
    std::vector<Table> tables;
};

InputRole roleOfInput(const ValueFlow& flow, GraphPort input);
/// The constants that fill lookup tables, or may do so in a function.
std::vector<const Tensor*> keysOfTables(const GraphAnalysis& main);

/// A large table has more rows than runs can try, so its values are compared to find those that matter.
struct TableComparison {
    /// Each table that the original reads with the ids has known values, and the model has the same.
    bool areEqual = false;
    /// A few ids whose rows differ most. Only a run can tell whether that matters.
    std::vector<Dim> suspects;
};

TableComparison compareTables(const InputRole& original, const Snapshot& ofOriginal, const InputRole& model,
                              const Snapshot& ofModel);

} // namespace gm
