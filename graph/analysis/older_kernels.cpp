#include "analysis/older_kernels.h"

#include "base/text.h"

namespace gm {

std::optional<ChangedDefault> changedDefaultOf(const Node& node)
{
    if (isOneOf(node.op, {"MaxPoolWithArgmax", "MaxPoolGradWithArgmax", "MaxPoolGradGradWithArgmax"}))
        return ChangedDefault{"include_batch_in_index", Attr::ofBool(false), Attr::ofBool(true)};
    if (node.op == "Cast" && node.attrs["DstT"] == Attr::ofType(DType::BFloat16) &&
        node.attrs["SrcT"] != node.attrs["DstT"])
        return ChangedDefault{"Truncate", Attr::ofBool(false), Attr::ofBool(true)};
    if (node.op == "QuantizeAndDequantizeV2")
        return ChangedDefault{"round_mode", Attr::ofString("HALF_TO_EVEN"), Attr::ofString("HALF_UP")};
    return std::nullopt;
}

} // namespace gm
