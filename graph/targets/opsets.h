#pragma once

// What OpenVINO knows of the types of layers, from resources/signatures.

#include <cstdint>
#include <string>
#include <vector>

namespace gm {

constexpr int kFirstIrWithOpsets = 10;

/// The type as the runtime spells it, whatever its case or alias. Empty for one that no opset has.
std::string_view canonicalLayerType(std::string_view type);
std::vector<std::string_view> layerTypes();
/// The first opset that has the type, or 0.
int firstOpsetOf(std::string_view type);
/// Most types are in every opset from their first on.
bool isInOpset(std::string_view type, int opset);
/// Whether today's reader finds the type under the versions "experimental" and "extension" too.
bool isFoundOutsideOpsets(std::string_view type);

/// What OpenVINO's reader demands of one type of layer.
struct LayerSignature {
    enum class Types : std::uint8_t { Any, Numeric, Floats, Integers, Booleans };

    struct Operand {
        Types types = Types::Any;
        /// It has the element type of the other operands that say so.
        bool isShared = false;
        /// Empty for any.
        std::vector<int> ranks;
    };

    enum class Kind : std::uint8_t { Text, Number, NumberList, Type, Word };

    struct Attribute {
        std::string name;
        Kind kind = Kind::Text;
        std::vector<std::string> words;
        bool isRequired = false;
    };

    /// Null past the last that the layer can take.
    const Operand* operand(std::size_t slot) const;

    int firstOpset = 0;
    std::vector<Operand> operands;
    std::size_t fewestOperands = 0;
    bool repeatsLast = false;
    std::vector<Attribute> attributes;
};

/// Null for a type whose demands are not listed. `type` is as the runtime spells it.
const LayerSignature* findLayerSignature(std::string_view type, int opset);

} // namespace gm
