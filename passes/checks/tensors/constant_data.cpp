#include "checks/check_context.h"

namespace gm {

void checkConstantData(CheckContext& context)
{
    for (const NodeId id : context.nodes) {
        const Node& node = context.index[id];
        const Tensor* tensor = isConstant(node.op) ? node.attrs["value"].tensor() : nullptr;
        if (tensor == nullptr)
            continue;
        const DType* declared = node.attrs["dtype"].type();
        if (tensor->shape.elementCount() < 0) {
            context.error(id, "{} has the shape {}, which no constant can have", node.name, toString(tensor->shape));
        } else if (declared != nullptr && *declared != tensor->dtype) {
            context
                .error(id, "{} is declared as {}, but holds {}", node.name, toString(*declared),
                       toString(tensor->dtype))
                .runtimeMessage = "Type mismatch between value";
        } else if (!tensor->dataFitsShape()) {
            context
                .error(id, "{} is {} {}, but its {} do not fit that", node.name, toString(tensor->dtype),
                       toString(tensor->shape), counted(tensor->data.size(), "byte"))
                .runtimeMessage = "Cannot parse tensor from proto";
        } else if (tensor->hasMisplacedValues) {
            context.warning(id, "{} keeps its values in the field of another dtype, so it reads as zeros", node.name);
        }
    }
}

} // namespace gm
