#include "checks/check_context.h"

#include "analysis/interface.h"

namespace gm {
namespace {

void checkTensor(CheckContext& context, const ServingSignature& signature, const SignatureTensor& entry)
{
    // Sparse and composite entries have no single name.
    if (entry.tensor.empty())
        return;
    const Port port = tensorOf(context.analysis, entry);
    const NodeId id = port.node;
    // An edit removes the init op only where it has nothing left to do.
    if (id == kNoNode && context.index.graph().isEdited && signature.name == "__saved_model_init_op")
        return;
    const bool namesNodeOnly = entry.tensor.find(':') == std::string::npos;
    if (id == kNoNode || (!namesNodeOnly && context.index.tensorNumber(port) < 0)) {
        // Saving leaves out a signature whose nodes an edit has removed, and warns of it.
        const Severity severity = errorIf(!context.index.graph().isEdited);
        context
            .report(severity, id, "The signature {} names {} as {}, and there is no such tensor", signature.name,
                    entry.tensor, entry.key)
            .runtimeMessage = "was not found in the graph";
        return;
    }
    const DType actual = baseType(context.graph.facts(port).dtype);
    if (actual != DType::Unknown && entry.dtype != DType::Unknown && actual != baseType(entry.dtype))
        context.warning(id, "The signature {} declares {} as {}, but it is {}", signature.name, entry.key,
                        toString(entry.dtype), toString(actual));
}

} // namespace

void checkSignature(CheckContext& context)
{
    const auto& metadata = context.snapshot().metadata;
    if (!metadata)
        return;
    for (const ServingSignature& signature : metadata->signatures) {
        for (const SignatureTensor& entry : signature.inputs)
            checkTensor(context, signature, entry);
        for (const SignatureTensor& entry : signature.outputs)
            checkTensor(context, signature, entry);
    }
    for (const std::vector<std::string>& tags : metadata->otherTagSets)
        context.report(Severity::Note, kNoNode, "The SavedModel holds another graph, tagged {}, which was not checked",
                       join(tags, ","));
}

} // namespace gm
