#include "checks/check_context.h"

namespace gm {
namespace {

/// The converter takes entry i of a StridedSlice's bounds for axis i.
class SliceEntries {
public:
    SliceEntries(const CheckContext& context, NodeId id)
        : m_context(context), m_id(id), m_shape(context.graph.inputShape(id, 0)),
          m_count(static_cast<int>(std::clamp<Dim>(context.graph.inputShape(id, 1).dim(0), 0, 63)))
    {
    }

    /// Null if the converter gets the slice right.
    const char* fault() const
    {
        if (mask("new_axis_mask") != 0)
            return "adds an axis";
        if (hasMisreadBound())
            return "has a negative begin or end that Model Optimizer counts from the wrong place";
        if (m_count <= m_shape.rank() && becomesSplit())
            return nullptr;
        if (mask("ellipsis_mask") != 0)
            return "has an ellipsis";
        if (m_shape.rank() >= 4 && (m_count < m_shape.rank() || mask("shrink_axis_mask") != 0))
            return "leaves out or drops axes of an image";
        return nullptr;
    }

private:
    std::uint64_t mask(std::string_view name) const
    {
        return valueOr(m_context.index.attr(m_id, name).integer()) & ((std::uint64_t{1} << m_count) - 1);
    }

    bool has(std::string_view name, int entry) const { return ((mask(name) >> entry) & 1U) != 0; }

    double bound(int slot, int entry) const
    {
        const auto& values = m_context.graph.inputFacts(m_id, slot).values;
        return values && entry < std::ssize(*values) ? (*values)[entry] : kUnknownNumber;
    }

    Dim sizeAt(int entry) const
    {
        const bool followsEllipsis = (mask("ellipsis_mask") & ((std::uint64_t{1} << entry) - 1)) != 0;
        return m_shape.dim(followsEllipsis ? entry - m_count : entry);
    }

    bool hasMisreadBound() const
    {
        for (int entry = 0; entry < m_count; ++entry) {
            const auto size = static_cast<double>(sizeAt(entry));
            // A bound before the start is counted from the end twice.
            const auto isMisread = [&](double value) {
                return value < 0 && size >= 0 &&
                       (m_shape.dim(entry) != sizeAt(entry) || (value < -size && value > -2 * size));
            };
            if (!has("ellipsis_mask", entry) && ((!has("begin_mask", entry) && isMisread(bound(1, entry))) ||
                                                 (!has("end_mask", entry) && isMisread(bound(2, entry)))))
                return true;
        }
        return false;
    }

    bool cutsAxis(int entry) const
    {
        const auto size = static_cast<double>(sizeAt(entry));
        if (has("shrink_axis_mask", entry))
            return size != 1;
        const bool keepsFirst = has("begin_mask", entry) || bound(1, entry) == 0 || bound(1, entry) == -size;
        const bool keepsLast = has("end_mask", entry) || bound(2, entry) == size;
        return !keepsFirst || !keepsLast;
    }

    /// Other code converts a slice of one axis in steps of one, unless another stands beside or before it.
    bool becomesSplit() const
    {
        int cutAxes = 0;
        for (int entry = 0; entry < m_count; ++entry) {
            if (has("ellipsis_mask", entry))
                continue;
            if (bound(3, entry) != 1)
                return false;
            cutAxes += cutsAxis(entry) ? 1 : 0;
        }
        const auto slices = [&](const Use& use) { return m_context.index.op(use.node) == "StridedSlice"; };
        const NodeId source = m_context.index.source(m_id, 0);
        if (source == kNoNode || m_context.index.op(source) == "StridedSlice")
            return false;
        return cutAxes <= 1 && std::ranges::count_if(m_context.index.uses(source), slices) <= 1;
    }

    const CheckContext& m_context;
    NodeId m_id;
    const Shape& m_shape;
    int m_count;
};

bool hasBoundsThatVary(const CheckContext& context, NodeId id)
{
    return std::ranges::any_of(context.index.inputs(id) | std::views::drop(1), [&](Port bound) {
        return context.becomesLayer(bound.node) && !context.graph.facts(bound).hasAllValues();
    });
}

} // namespace

void checkConverterSlice(CheckContext& context)
{
    for (const NodeId id : context.convertedNodes({"StridedSlice", "Slice"})) {
        if (hasBoundsThatVary(context, id)) {
            Finding& finding =
                context.error(id, "begin, end or strides of {} are known only when the model runs", context.nameOf(id));
            finding.cause = "Model Optimizer needs constant begin, end and strides in a StridedSlice";
            finding.runtimeMessage = "Strided slice layer supports only constant begin and end inputs";
            if (context.graph.frames.of(id) != kRootFrame)
                finding.kinds = {"irregular-loop"};
        } else if (context.index.op(id) == "StridedSlice" && context.graph.inputShape(id, 0).hasRank()) {
            if (const char* fault = SliceEntries(context, id).fault()) {
                Finding& finding = context.error(id, "{} {}", context.nameOf(id), fault);
                finding.cause = "Model Optimizer refuses or misreads ellipsis_mask, new_axis_mask and shrink_axis_mask";
                finding.kinds = {"masks"};
            }
        }
    }
}

} // namespace gm
