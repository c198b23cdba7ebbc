#pragma once

// For the JSON files that users write or keep. All of these throw a std::exception for bad input.

#include <nlohmann/json.hpp>

namespace gm {

using Json = nlohmann::ordered_json;

/// Takes comments. Refuses deep nesting, which would overflow the stack later.
Json parseJson(std::string_view text);
/// An object that names its format and version in `key`.
Json parseVersionedJson(std::string_view text, const std::string& key, int version);
/// A misspelled key must not pass for one that is left out.
void requireKeys(const Json& object, std::initializer_list<std::string_view> allowed);
/// Without the library's number in front.
std::string_view reasonOf(const std::exception& error);

} // namespace gm
