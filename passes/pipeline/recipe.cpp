#include "pipeline/recipe.h"

#include "base/containers.h"
#include "base/json.h"
#include "base/system.h"
#include "base/text.h"
#include "base/text_file.h"

namespace gm {
namespace {

constexpr int kVersion = 1;
constexpr const char* kVersionKey = "graphmedic_recipe";
/// In the order of Step::Kind.
constexpr std::array<std::string_view, 5> kKinds{"repair-all", "repair", "pass", "script", "pair-keys"};

/// Text of several lines is a list of them, so that it can be read.
Json toJson(const std::string& text)
{
    return text.find('\n') == std::string::npos ? Json(text) : Json(split(text, '\n'));
}

std::string textOf(const Json& json)
{
    if (json.is_number() || json.is_boolean())
        return json.dump();
    return json.is_array() ? join(json.get<std::vector<std::string>>(), "\n") : json.get<std::string>();
}

Step decodeStep(const Json& json)
{
    const std::string kind = json.at("do").get<std::string>();
    if (!contains(kKinds, kind))
        throw std::invalid_argument(fmt::format("\"{}\" is no kind of step", kind));
    Step step{.kind = static_cast<Step::Kind>(indexOf(kKinds, kind))};
    for (const auto& [key, value] : json.items()) {
        if (!isOneOf(key, {"do", "name", "arguments", "source"}))
            throw std::invalid_argument(fmt::format("\"{}\" is no part of a step", key));
    }
    step.name = textOf(json.value("name", Json("")));
    step.source = textOf(json.value("source", Json("")));
    for (const auto& [key, value] : json.value("arguments", std::map<std::string, Json>()))
        step.arguments[key] = textOf(value);
    return step;
}

using TextChange = std::function<std::string(const std::string&)>;

Recipe withEachText(Recipe recipe, const TextChange& change)
{
    const auto changed = [&](const std::map<std::string, std::string>& entries) {
        std::map<std::string, std::string> result;
        for (const auto& [key, value] : entries)
            result[change(key)] = change(value);
        return result;
    };
    for (Step& step : recipe.steps)
        step = {step.kind, change(step.name), changed(step.arguments), change(step.source)};
    recipe.target = change(recipe.target);
    recipe.opened = changed(recipe.opened);
    return recipe;
}

/// JSON has escapes of its own for control characters, but none for bytes that are no UTF-8.
bool needsEscapes(const Recipe& recipe)
{
    bool isNeeded = false;
    withEachText(recipe, [&](std::string text) {
        std::ranges::replace_if(text, [](unsigned char symbol) { return symbol < ' '; }, ' ');
        isNeeded = isNeeded || printable(text) != text;
        return text;
    });
    return isNeeded;
}

std::string withEscapesInLines(const std::string& text)
{
    return join(mapped(split(text, '\n'), withEscapes), "\n");
}

} // namespace

Step stepFor(const Pass& pass, PassArguments arguments)
{
    if (pass.isBuiltIn())
        return {Step::Kind::Pass, pass.name, std::move(arguments)};
    return {Step::Kind::Script, pass.name, std::move(arguments), pass.source};
}

Result<std::pair<std::string, PassArguments>> parsePassCall(std::string_view text)
{
    const std::size_t colon = text.find(':');
    PassArguments arguments;
    std::string* value = nullptr;
    for (const std::string& piece : split(colon == std::string_view::npos ? "" : text.substr(colon + 1), ',')) {
        const std::size_t equals = piece.find('=');
        if (equals == std::string::npos && value == nullptr)
            return fail("\"{}\" should read NAME:KEY=VALUE.", text);
        if (equals == std::string::npos)
            *value += "," + piece;
        else
            value = &(arguments[piece.substr(0, equals)] = piece.substr(equals + 1));
    }
    return std::pair(std::string(text.substr(0, colon)), std::move(arguments));
}

std::string titleOf(const Step& step)
{
    constexpr std::size_t kLongestValue = 80;
    std::vector<std::string> arguments;
    for (const auto& [key, value] : step.arguments) {
        const bool isLong = value.size() > kLongestValue || value.find('\n') != std::string::npos;
        arguments.push_back(fmt::format("{}={}", key, isLong ? "…" : value));
    }
    const std::array<std::string, kKinds.size()> starts{"Repair all", "Repair " + step.name, step.name,
                                                        "Script " + step.name, "Pair keys"};
    return starts[static_cast<int>(step.kind)] + (arguments.empty() ? "" : ": " + joinFirst(arguments, 4));
}

std::string encodeRecipe(const Recipe& plain)
{
    const bool isEscaped = needsEscapes(plain);
    const Recipe recipe = isEscaped ? withEachText(plain, withEscapesInLines) : plain;
    Json json{{kVersionKey, kVersion}, {"target", recipe.target}, {"steps", Json::array()}};
    if (isEscaped)
        json["escaped"] = true;
    for (const Step& step : recipe.steps) {
        Json entry{{"do", kKinds[static_cast<int>(step.kind)]}};
        if (!step.name.empty())
            entry["name"] = step.name;
        for (const auto& [key, value] : step.arguments)
            entry["arguments"][key] = toJson(value);
        if (!step.source.empty())
            entry["source"] = toJson(step.source);
        json["steps"].push_back(std::move(entry));
    }
    if (!recipe.opened.empty())
        json["opened"] = recipe.opened;
    return json.dump(2) + "\n";
}

Result<Recipe> decodeRecipe(const Bytes& file)
{
    const Result<TextFile> text = decodeText(file);
    if (!text)
        return fail("cannot be read: {}", text.error().message);
    Recipe recipe;
    std::string place;
    try {
        const Json json = parseJson(text->text.view());
        if (!json.is_object() || !json.contains(kVersionKey))
            return fail("is no recipe, since it lacks the key {}", kVersionKey);
        if (json[kVersionKey] != kVersion)
            return fail("is a recipe of version {}, and this GraphMedic reads version {}", json[kVersionKey].dump(),
                        kVersion);
        recipe.target = json.value("target", "");
        recipe.opened = json.value("opened", recipe.opened);
        for (const Json& entry : json.at("steps").get<Json::array_t>()) {
            place = fmt::format(" at step {}", recipe.steps.size() + 1);
            recipe.steps.push_back(decodeStep(entry));
        }
        if (json.value("escaped", Json()) == true)
            recipe = withEachText(std::move(recipe), withoutEscapes);
    } catch (const std::exception& error) {
        return fail("has an error{}: {}", place, reasonOf(error));
    }
    return recipe;
}

Result<Recipe> loadRecipe(const std::filesystem::path& path)
{
    return readFile(path)
        .map_error([](const Error& error) { return Error{"cannot be read: " + error.message}; })
        .and_then([](const FileContent& file) { return decodeRecipe(file.bytes); })
        .map_error([&](const Error& error) { return Error{fmt::format("{} {}.", path.string(), error.message)}; });
}

} // namespace gm
