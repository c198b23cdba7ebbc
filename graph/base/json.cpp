#include "base/json.h"

#include "base/text.h"

#include <fmt/format.h>

namespace gm {

Json parseJson(std::string_view text)
{
    constexpr int kDeepestNesting = 16;
    const auto refuseDepth = [](int depth, Json::parse_event_t, Json&) {
        return depth <= kDeepestNesting ? true : throw std::length_error("it nests too deeply");
    };
    return Json::parse(text, refuseDepth, true, true);
}

Json parseVersionedJson(std::string_view text, const std::string& key, int version)
{
    Json json = parseJson(text);
    if (!json.is_object() || !json.contains(key))
        throw std::invalid_argument(fmt::format("it lacks \"{}\": {}", key, version));
    if (json[key] != version)
        throw std::invalid_argument(
            fmt::format("it is of version {}, and this GraphMedic reads version {}", json[key].dump(), version));
    return json;
}

void requireKeys(const Json& object, std::initializer_list<std::string_view> allowed)
{
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        if (!isOneOf(key, allowed))
            throw std::invalid_argument(fmt::format("\"{}\" is none of {}", key, fmt::join(allowed, ", ")));
    }
}

std::string_view reasonOf(const std::exception& error)
{
    const std::string_view reason = error.what();
    return reason.starts_with('[') ? reason.substr(reason.find(' ') + 1) : reason;
}

} // namespace gm
