#include "checks/check_context.h"

namespace gm {

void checkNonFiniteWeights(CheckContext& context)
{
    if (!context.options.readsWeights)
        return;
    for (const NodeId id : context.index.ids()) {
        const Tensor* tensor = context.index[id].attrs["value"].tensor();
        if (tensor == nullptr || !isFloat(tensor->dtype) || !tensor->dataFitsShape())
            continue;
        const std::int64_t stored = std::min(tensor->storedCount(), tensor->shape.elementCount());
        std::int64_t nans = 0;
        std::int64_t infinities = 0;
        for (std::int64_t at = 0; at < stored; ++at) {
            const double value = tensor->numberAt(at);
            nans += std::isnan(value) ? 1 : 0;
            infinities += std::isinf(value) ? 1 : 0;
        }
        // A single infinity is a common bound or mask.
        if (nans > 0 || (infinities > 0 && stored > 1))
            context.warning(id, "{} holds {} NaN and {} infinite values among {}", context.nameOf(id), nans, infinities,
                            stored);
    }
}

} // namespace gm
