#pragma once

// TensorFlow installations that the user has added as targets. Each is a file in the configuration folder: a line
// "graphmedic-target 1", a line with the TensorFlow version, one with its GraphDef version, and then its OpList.

#include "targets/op_catalog.h"
#include "targets/target.h"

#include <filesystem>

namespace gm {

class UserTarget {
public:
    static Result<std::unique_ptr<UserTarget>> load(const std::filesystem::path& file);
    UserTarget(std::string name, const std::string& version, int graphVersion, Bytes opList);

    const Target& target() const { return m_target; }

private:
    std::string m_name;
    std::string m_title;
    Bytes m_opList;
    OpCatalog m_ops;
    Target m_target;
};

std::vector<std::filesystem::path> userTargetFiles();
/// `description` is what follows the first line of the file. The target is there at once, and in later runs.
Result<const Target*> addUserTarget(const std::string& name, std::string_view description);

} // namespace gm
