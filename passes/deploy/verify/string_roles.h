#pragma once

#include "deploy/verify/input_roles.h"

namespace gm {

/// What a string input holds, as far as the ops that take it tell.
struct StringRole {
    /// Where several apply, the last one counts.
    enum class Kind : std::uint8_t { Unknown, Word, Sentence, Number, Recording, Image, Example };

    /// Of a tf.Example.
    struct Feature {
        std::string key;
        DType dtype = DType::Unknown;
        /// Of its values; negative where any number will do.
        Dim count = kUnknownDim;
        InputRole numbers;
        /// For a feature of strings.
        std::shared_ptr<const StringRole> strings;
    };

    Kind kind = Kind::Unknown;
    /// The keys of the model's tables, which point into the model.
    std::vector<std::string_view> vocabulary;
    std::vector<Feature> features;
};

/// It is unknown for words that are looked up in a table whose keys the graph does not hold: runs would miss them all.
StringRole roleOfStrings(const ValueFlow& flow, GraphPort input);

} // namespace gm
