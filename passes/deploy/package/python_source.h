#pragma once

#include "base/json.h"

#include <functional>
#include <map>
#include <set>

namespace gm {

/// On one line. Whatever a string holds stays text. A string is a literal of C++ too.
std::string pythonLiteral(const Json& value);

/// The last function of a module whose name starts with load_.
struct PythonFunction {
    static PythonFunction in(std::string_view module);

    std::string name;
    /// After the first. Each says whether it needs a value.
    std::vector<std::pair<std::string, bool>> parameters;
};

/// Joins modules to one script, with their imports at its top.
class PythonScript {
public:
    /// Gives the text of a module by its name; empty for one that the script has to import.
    using ModuleFinder = std::function<std::string_view(const std::string&)>;

    /// Each text counts once. The modules that it imports names from come before it.
    void add(std::string_view module, const ModuleFinder& find = {});
    std::string text() const;

private:
    bool takeImport(const std::string& line, const ModuleFinder& find);

    std::set<std::string> m_added;
    std::set<std::string> m_imports;
    std::map<std::string, std::set<std::string>> m_importedNames;
    std::vector<std::string> m_bodies;
};

/// Starts a line of a module that is meant for GraphMedic, and that the script leaves out.
constexpr std::string_view kDirectiveMark = "# graphmedic: ";

/// What follows the word in such a line; nothing if the module has none.
std::optional<std::string> directiveIn(std::string_view module, std::string_view word);

} // namespace gm
