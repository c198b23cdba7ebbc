#include "diagnosis/select_ops.h"

#include "base/text.h"

namespace gm {
namespace {

constexpr const char* kSelectList = "select";

/// The converter says this where it lacks a built-in op, or cannot lower a TensorList to such.
bool asksForSelectOps(const Finding& finding)
{
    return contains(finding.runtimeMessage, "flex op") || contains(finding.runtimeMessage, "element_shape");
}

} // namespace

TargetPtr withSelectOps(const TargetPtr& target)
{
    std::string_view list;
    for (const Target* owner = target.get(); owner != nullptr && list.empty(); owner = owner->base.get())
        list = owner->file("select-ops.txt");
    if (list.empty())
        return target;
    const auto wider = std::make_shared<Target>(*target);
    wider->caveat = "with the Flex delegate";
    for (const std::string& line : split(lowered(list), '\n')) {
        for (std::string& op : split(line.substr(0, line.find('#')), ' '))
            wider->opLists[kSelectList].insert(std::move(op));
    }
    return wider;
}

bool hasSelectOps(const Target& target)
{
    return target.opLists.contains(kSelectList);
}

void allowSelectOps(const Analysis& model, Findings& findings)
{
    const Target& target = model.target();
    if (!hasSelectOps(target))
        return;
    for (Finding& finding : findings) {
        const bool isLacking = finding.check == "unsupported-op" || asksForSelectOps(finding) ||
                               (finding.isUnsupportedOp && !finding.help.view().empty());
        if (finding.severity != Severity::Error || finding.node == kNoNode || !isLacking)
            continue;
        const std::string& op = model.graph(finding.graph).index.op(finding.node);
        if (!target.lists(op, kSelectList))
            continue;
        finding.severity = Severity::Warning;
        // Of an op that it has in other forms, the converter may still choose the built-in one, and fail.
        finding.isUncertain = target.lists(op);
        const char* remedy =
            finding.isUncertain ? "; the Flex delegate may compute it" : "; the host needs the Flex delegate for it";
        finding.cause += remedy;
        finding.message += remedy;
    }
}

} // namespace gm
