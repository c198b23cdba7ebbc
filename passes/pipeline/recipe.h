#pragma once

#include "script/pass.h"

#include <filesystem>

namespace gm {

/// One thing that the user did to a model, in terms that hold for the next model too.
struct Step {
    enum class Kind : std::uint8_t {
        RepairAll,
        /// The repairs on offer for the finding of the check `name`, at the arguments `node` and `graph`.
        Repair,
        /// A built-in pass. Hand edits are these too.
        Pass,
        /// The user's own, which goes along as its `source`.
        Script,
        /// Each argument pairs a key of the checkpoint with one of the graph.
        PairKeys,
    };

    Kind kind = Kind::RepairAll;
    std::string name;
    PassArguments arguments;
    std::string source;

    friend bool operator==(const Step&, const Step&) = default;
};

Step stepFor(const Pass& pass, PassArguments arguments);
/// Reads NAME[:KEY=VALUE,...]. A piece without = continues the value before it, so that values can be lists.
Result<std::pair<std::string, PassArguments>> parsePassCall(std::string_view text);
/// One short line.
std::string titleOf(const Step& step);

struct Recipe {
    std::string target;
    std::vector<Step> steps;
    /// Only in a recovery file: what was open.
    std::map<std::string, std::string> opened;
};

std::string encodeRecipe(const Recipe& plain);
/// The error is the rest of a sentence about the file.
Result<Recipe> decodeRecipe(const Bytes& file);
Result<Recipe> loadRecipe(const std::filesystem::path& path);

} // namespace gm
