#include "checks/check.h"

#include "checks/check_context.h"

#include <array>

namespace gm {

std::span<const Check> allChecks()
{
    using enum CheckProperty;
    constexpr std::optional kTensorFlow = Dialect::TensorFlow;
    constexpr std::optional kOpenVino = Dialect::OpenVino;
    constexpr std::optional<Dialect> kBoth;
#define GRAPHMEDIC_ENTRY(name, function, scope, dialect, properties)                                                   \
    {name, function, Check::Scope::scope, dialect, properties},
    static constexpr auto kChecks = std::to_array<Check>({GRAPHMEDIC_CHECKS(GRAPHMEDIC_ENTRY)});
    return kChecks;
}

bool checkIs(std::string_view name, CheckProperty property)
{
    return std::ranges::any_of(allChecks(),
                               [&](const Check& check) { return check.is(property) && check.name == name; });
}

} // namespace gm
