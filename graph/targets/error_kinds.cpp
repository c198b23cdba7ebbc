#include "targets/error_kinds.h"

#include "base/json.h"

namespace gm {

Result<std::vector<ErrorKind>> readErrorKinds(std::string_view text)
{
    std::vector<ErrorKind> kinds;
    if (text.empty())
        return kinds;
    try {
        const Json json = parseVersionedJson(text, "graphmedic_errors", 1);
        for (const Json& entry : json.at("errors").get_ref<const Json::array_t&>()) {
            requireKeys(entry, {"phrases", "checks", "advice", "needs_fixed_shapes"});
            kinds.push_back({entry.at("phrases").get<std::vector<std::string>>(),
                             entry.value("checks", std::vector<std::string>()), entry.value("advice", ""),
                             entry.value("needs_fixed_shapes", false)});
        }
    } catch (const std::exception& error) {
        return fail("errors.json has an error: {}", reasonOf(error));
    }
    return kinds;
}

} // namespace gm
