#include "checks/check_context.h"

namespace gm {
namespace {

enum class Placement : std::uint8_t { Anywhere, Special, Malformed };

bool isIndex(std::string_view text)
{
    return text == "*" || parseInteger(text).has_value();
}

Placement placementOfPart(std::vector<std::string> words)
{
    const bool isNamedDevice = words.front() == "device" && words.size() > 1;
    if (isNamedDevice)
        words.erase(words.begin());
    const std::string& key = words.front();
    const std::string value = words.size() > 1 ? words[1] : "*";
    if (words.size() > 2)
        return Placement::Malformed;
    if (key == "job" && !isNamedDevice)
        return value == "localhost" ? Placement::Anywhere : Placement::Special;
    const bool isOnEveryHost = isOneOf(key, {"cpu", "CPU", "replica", "task"});
    if (!isIndex(value) || !(isNamedDevice || isOnEveryHost || isOneOf(key, {"gpu", "GPU", "tpu", "TPU"})))
        return Placement::Malformed;
    return isOnEveryHost && isOneOf(value, {"0", "*"}) ? Placement::Anywhere : Placement::Special;
}

Placement placementOf(std::string_view device)
{
    Placement worst = Placement::Anywhere;
    for (const std::string& part : split(device, '/')) {
        if (!part.empty())
            worst = std::max(worst, placementOfPart(split(part, ':')));
    }
    return worst;
}

} // namespace

void checkPinnedDevice(CheckContext& context)
{
    std::map<std::string_view, std::vector<NodeId>> nodesByDevice;
    for (const NodeId id : context.index.annotated()) {
        if (!context.index[id].device.empty())
            nodesByDevice[context.index[id].device].push_back(id);
    }
    for (const auto& [device, nodes] : nodesByDevice) {
        const Placement placement = placementOf(device);
        if (placement == Placement::Anywhere)
            continue;
        const std::string who =
            nodes.size() == 1 ? context.nameOf(nodes.front()) + " is" : fmt::format("{} nodes are", nodes.size());
        Finding& finding =
            placement == Placement::Malformed
                ? context.error(nodes.front(), "{} pinned to \"{}\", which is no device name", who, device)
                : context.warning(nodes.front(), "{} pinned to {}, and a host without it cannot run the model", who,
                                  device);
        finding.runtimeMessage = "Cannot assign a device for operation";
        finding.kinds = {"pinned"};
    }
}

} // namespace gm
