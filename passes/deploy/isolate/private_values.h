#pragma once

// The weights and strings of a part, which its owner may not want to publish.

#include "deploy/isolate/cutting.h"

namespace gm {

/// An attribute that holds data of the model's own. It goes by names, which last when a part is read again.
struct PrivateValue {
    enum class Kind : std::uint8_t {
        Weight,
        /// One float, such as an epsilon or the range of a quantized tensor.
        Scalar,
        Text,
        /// A few integers or booleans, mostly sizes and axes. Others in their place would make another model.
        Index,
    };

    Kind kind = Kind::Weight;
    /// Empty for the main graph.
    std::string graph;
    std::string node;
    std::string attribute;

    friend auto operator<=>(const PrivateValue&, const PrivateValue&) = default;
};

/// Without tensors of only zeros or only ones, and without the strings that choose among the modes of an op.
std::vector<PrivateValue> privateValuesOf(const Analysis& part);
/// "n3", or "pattern of n3 in n7"
std::string describe(const PrivateValue& value);

/// Puts seeded noise for numbers, and numerals for strings. Returns the part with the values that could be replaced,
/// and leaves only those in `values`.
AnalysisPtr withValuesReplaced(const AnalysisPtr& part, std::vector<PrivateValue>& values);

} // namespace gm
