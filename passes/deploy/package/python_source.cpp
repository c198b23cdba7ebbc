#include "deploy/package/python_source.h"

#include "base/containers.h"
#include "base/text.h"

#include <fmt/format.h>

#include <cmath>

namespace gm {
namespace {

std::string stringLiteral(const Json& text)
{
    const std::string dumped = text.dump(-1, ' ', false, Json::error_handler_t::replace);
    std::string literal;
    for (std::size_t at = 0, end = 0; at < dumped.size(); at = end) {
        // A character ends where the bytes of the form 10xxxxxx do.
        for (end = at + 1; end < dumped.size() && (static_cast<unsigned char>(dumped[end]) >> 6) == 2;)
            ++end;
        const std::string symbol = dumped.substr(at, end - at);
        const std::string escaped = printable(symbol) == symbol ? "" : Json(symbol).dump(-1, ' ', true);
        literal += escaped.empty() ? symbol : escaped.substr(1, escaped.size() - 2);
    }
    return literal;
}

} // namespace

std::string pythonLiteral(const Json& value)
{
    if (value.is_string())
        return stringLiteral(value);
    if (value.is_null())
        return "None";
    if (value.is_boolean())
        return value.get<bool>() ? "True" : "False";
    if (value.is_number())
        return std::isfinite(value.get<double>()) ? value.dump() : fmt::format("float(\"{}\")", value.get<double>());
    std::vector<std::string> items;
    for (const auto& item : value.items())
        items.push_back((value.is_object() ? stringLiteral(item.key()) + ": " : "") + pythonLiteral(item.value()));
    return value.is_object() ? "{" + join(items) + "}" : "[" + join(items) + "]";
}

PythonFunction PythonFunction::in(std::string_view module)
{
    const std::size_t start = module.rfind("def load_");
    const std::size_t open = module.find('(', start);
    if (open == std::string_view::npos)
        return {};
    PythonFunction function{std::string(trimmed(module.substr(start, open - start).substr(std::size("def"))))};
    std::vector<std::string> declared(1);
    int depth = 0;
    for (const char symbol : module.substr(open + 1)) {
        depth += static_cast<int>(contains("([{", {&symbol, 1})) - static_cast<int>(contains(")]}", {&symbol, 1}));
        if (depth < 0)
            break;
        if (symbol == ',' && depth == 0)
            declared.emplace_back();
        else
            declared.back() += symbol;
    }
    for (const std::string& text : declared | std::views::drop(1)) {
        if (const std::string name(trimmed(text.substr(0, text.find_first_of(":=")))); !name.empty())
            function.parameters.emplace_back(name, !contains(text, "="));
    }
    return function;
}

bool PythonScript::takeImport(const std::string& line, const ModuleFinder& find)
{
    constexpr std::string_view kImport = " import ";
    if (line.find_first_of("(\\#") != std::string::npos)
        return false;
    if (line.starts_with("import ")) {
        m_imports.insert(line);
        return true;
    }
    const std::size_t middle = line.find(kImport);
    if (!line.starts_with("from ") || middle == std::string::npos)
        return false;
    const std::string module = line.substr(0, middle).substr(std::size("from"));
    if (const std::string_view own = find ? find(module) : ""; !own.empty()) {
        add(own, find);
        return true;
    }
    for (const std::string& name : split(line.substr(middle + kImport.size()), ','))
        m_importedNames[module].emplace(trimmed(name));
    return true;
}

void PythonScript::add(std::string_view module, const ModuleFinder& find)
{
    if (!m_added.emplace(module).second)
        return;
    std::string body;
    for (const std::string& line : split(module, '\n')) {
        if (!line.starts_with(kDirectiveMark) && !takeImport(line, find))
            body += line + "\n";
    }
    m_bodies.emplace_back(trimmed(body));
}

std::string PythonScript::text() const
{
    // Those of the standard library have no other name.
    const auto isRenamed = [](const std::string& line) { return contains(line, " as "); };
    std::vector<std::string> lines = filtered(m_imports, std::not_fn(isRenamed));
    for (const auto& [module, names] : m_importedNames)
        lines.push_back(fmt::format("from {} import {}", module, fmt::join(names, ", ")));
    if (const std::vector<std::string> renamed = filtered(m_imports, isRenamed); !renamed.empty())
        lines.push_back("\n" + join(renamed, "\n"));
    return join(lines, "\n") + "\n\n\n" + join(m_bodies, "\n\n\n") + "\n";
}

std::optional<std::string> directiveIn(std::string_view module, std::string_view word)
{
    const std::string start = fmt::format("{}{}", kDirectiveMark, word);
    const std::vector<std::string> lines = split(module, '\n');
    const std::string* found = findIf(lines, [&](const std::string& line) { return line.starts_with(start); });
    return found != nullptr ? std::optional(std::string(trimmed(found->substr(start.size())))) : std::nullopt;
}

} // namespace gm
