#include "edits/sizes/size_audit.h"

#include "analysis/reachability.h"
#include "model/layer.h"
#include "ops/op_kinds.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace gm {
namespace {

/// It scales pixels, whatever their number.
constexpr int kLargestByte = 255;

constexpr OpKind kDivision = OpKind::Divide | OpKind::IntegerDivide;

bool combinesElements(std::string_view op)
{
    using enum OpKind;
    return opIs(op, Multiply | kDivision | Add | Subtract | Clamp | Comparison | Select | Remainder | Power) ||
           op == "SquaredDifference";
}

/// What it gives is still in the unit of what it takes, so a scaling may come before or after it.
bool keepsUnit(std::string_view op)
{
    using enum OpKind;
    const bool movesElements =
        opIs(op, Forwarder | PassThrough | Reshape | Transpose | Stack | Unstack | Concat | Split | Slice | Repeat);
    return movesElements || combinesElements(op) || opIs(op, Summation | Reduction | Cast | Root | Rounding) ||
           isOneOf(op, {"Neg", "Abs", "Log", "Square", "AddN"});
}

class DerivedConstants {
public:
    explicit DerivedConstants(const ChangedGraph& graph)
        : m_graph(graph), m_index(graph.index), m_formerSizes{graph.change.ofInput.from}, m_isSum(m_index.idLimit()),
          m_isMean(m_index.idLimit()), m_isTerm(m_index.idLimit()), m_isPosition(m_index.idLimit()),
          m_range(m_index.idLimit(), kNoNode)
    {
        const auto changes = [&](NodeId id) { return !graph.axesOf({id, 0}).empty(); };
        m_isReshaped = downstreamOf(m_index, filtered(m_index.withOp({"Reshape"}), changes), Along::DataEdges);
        for (const Port& tensor : m_index.tensors()) {
            for (const ChangedAxis& axis : graph.axesOf(tensor)) {
                // A multiple of the batch is too often a size of the model's own.
                if (axis.from > 1 && !graph.change.isBatch)
                    m_formerSizes.insert(axis.from);
            }
        }
    }

    void requireNone(const std::vector<NodeId>& nodes, const std::vector<AxisUse>& uses)
    {
        for (const AxisUse& use : uses)
            noteReduction(use);
        spreadMarks(nodes);
        for (const NodeId id : nodes) {
            if (m_isSum[id] || m_isMean[id] || m_isTerm[id])
                checkFactor(id);
            if (m_graph.followsInput({id, 0}))
                checkJoinedRange(id);
            if (m_isPosition[id])
                checkPositionArithmetic(id);
            if (!m_graph.change.flow.walker.empty())
                checkSteps(id);
            checkNewAxis(id);
        }
    }

private:
    bool isContracted(const AxisUse& use) const
    {
        if (m_index.op(use.node) == "Einsum") {
            const auto changed = [&](Port port) { return m_graph.axesOf(port).size(); };
            const std::string equation = layer::textOf(m_index.attr(use.node, "equation"));
            const std::size_t arrow = equation.find("->");
            if (arrow == std::string::npos || equation.find('.') != std::string::npos)
                return changed({use.node, 0}) < changed(m_index.input(use.node, use.slot));
            const std::size_t at = (use.slot == 0 ? 0 : equation.find(',') + 1) + use.axis.position;
            return at >= arrow || equation.find(equation[at], arrow) == std::string::npos;
        }
        const auto isSet = [&](std::string_view name) {
            const Attr& attr = m_index.attr(use.node, name);
            return attr == Attr::ofBool(true) || attr == Attr::ofString("true");
        };
        if (use.slot == 0)
            return use.isAxis(isSet("transpose_a") || isSet("adj_x") ? -2 : -1);
        return use.isAxis(isSet("transpose_b") || isSet("adj_y") ? -1 : -2);
    }

    /// A Reshape does not tell which of its axes a size of 1 went to. That matters once the axis is reduced.
    void requireCertainPlace(const AxisUse& use) const
    {
        if (use.axis.from == 1 && m_isReshaped[use.node])
            declineResize("{} works across an axis of size 1, which after a Reshape may be another than the input's",
                          m_index[use.node].name);
    }

    void noteCount(const AxisUse& use, Dim count)
    {
        const Dim ofInput = m_graph.change.ofInput.from;
        if (m_index.op(use.node).ends_with("Mean"))
            m_isMean[use.node] = true;
        else
            m_isSum[use.node] = m_isTerm[use.node] = true;
        m_summedSizes.insert(use.axis.from < 0 || use.axis.from % ofInput == 0 ? ofInput : use.axis.from);
        m_termCounts.insert({count, use.axis.from});
    }

    /// What an op that reduces or multiplies makes of the axis.
    void noteReduction(const AxisUse& use)
    {
        const std::string& op = m_index.op(use.node);
        if (opIs(op, OpKind::MatrixProduct)) {
            // The weights of an attention add up to one, however many they are.
            const bool isWeighted = std::ranges::any_of(m_index.inputs(use.node), [&](Port input) {
                return m_index.op(forwardedFrom(m_index, input)) == "Softmax";
            });
            if (isContracted(use) && !isWeighted)
                noteCount(use, use.axis.from);
            return;
        }
        if (opIs(op, OpKind::ValueShaped) ||
            (opIs(op, OpKind::TopK) && (m_graph.dialect().namesAxes || use.isAxis(-1))))
            m_isPosition[use.node] = true;
        if (isFusedBatchNorm(op) && use.slot == 0 && use.axis.position == 0 &&
            m_index.attr(use.node, "is_training") == Attr::ofBool(true) &&
            m_graph.before.inputShape(use.node, 0).dim(3) == 1)
            requireCertainPlace(use);
        const bool findsPlace = opIs(op, OpKind::ArgExtreme);
        if (!opIs(op, OpKind::Summation | OpKind::Reduction) && !findsPlace)
            return;
        const Shape& shape = m_graph.before.inputShape(use.node, 0);
        const Numbers axes = valueOr(m_graph.before.inputFacts(use.node, 1).values.get());
        const auto mayBeAxis = [&](double axis) { return std::isnan(axis) || use.isAxis(axis); };
        if (!axes.empty() && std::ranges::none_of(axes, mayBeAxis))
            return;
        Dim count = axes.empty() ? shape.elementCount() : 1;
        for (const double axis : axes)
            count = multiplyDims(count, std::isnan(axis) ? kUnknownDim : shape.dim(toInteger(axis)));
        requireCertainPlace(use);
        if (!findsPlace && !opIs(op, OpKind::Extremum))
            noteCount(use, count);
        // A sum of integers counts places.
        m_isPosition[use.node] =
            findsPlace || (opIs(op, OpKind::Summation) && isInteger(m_graph.before.facts({use.node, 0}).dtype));
    }

    /// A Range of a former size, also one that was folded into a constant.
    bool countsAlongAxis(NodeId id) const
    {
        const TensorFacts& facts = m_graph.before.facts({id, 0});
        const Dim count = facts.shape.elementCount();
        if (!m_formerSizes.contains(count) || !m_graph.axesOf({id, 0}).empty())
            return false;
        if (m_index.op(id) == "Range" || m_index.op(id) == "LinSpace")
            return true;
        if (!m_index.is(id, OpKind::Constant) || facts.constant == nullptr || count < 3)
            return false;
        const auto stepAt = [&](Dim at) { return facts.constant->numberAt(at) - facts.constant->numberAt(at - 1); };
        return stepAt(1) > 0 && std::ranges::all_of(std::views::iota(Dim{2}, count),
                                                    [&](Dim at) { return nearestCount(stepAt(at) / stepAt(1)) == 1; });
    }

    /// Ones, with an axis of a former size that has not followed.
    bool fillsAxis(NodeId id) const
    {
        const Dims& sizes = m_graph.before.outputShape(id).dims();
        return !m_graph.change.isBatch && m_graph.axesOf({id, 0}).empty() &&
               (m_index.is(id, OpKind::Constant) || m_index.op(id) == "Fill") &&
               !isInteger(m_graph.before.facts({id, 0}).dtype) &&
               std::ranges::any_of(sizes, [&](Dim size) { return size > 1 && m_formerSizes.contains(size); }) &&
               m_graph.uniformValue({id, 0}) == 1;
    }

    void spreadMarks(const std::vector<NodeId>& nodes)
    {
        for (const NodeId id : nodes) {
            const std::string& op = m_index.op(id);
            const bool isSide = !m_graph.followsInput({id, 0});
            if (isSide && (countsAlongAxis(id) || fillsAxis(id)))
                m_range[id] = id;
            for (const Port& input : m_index.inputs(id)) {
                if (!input.exists())
                    continue;
                const bool isIndex = input.index == 1 || !m_index.is(input.node, OpKind::TopK);
                if (m_isSum[input.node] && (keepsUnit(op) || opIs(op, OpKind::MatrixProduct)))
                    m_isSum[id] = true;
                if (m_isMean[input.node] && keepsUnit(op))
                    m_isMean[id] = true;
                if (m_isPosition[input.node] && isIndex && keepsUnit(op))
                    m_isPosition[id] = true;
                // Axes and permutations are made of Ranges too, and only steer the op that takes them.
                const bool steers = input != m_index.input(id, 0) && !combinesElements(op) &&
                                    !opIs(op, OpKind::Stack | OpKind::Concat | OpKind::Gather);
                if (isSide && !steers && m_range[id] == kNoNode)
                    m_range[id] = m_range[input.node];
            }
        }
        for (const NodeId id : std::views::reverse(nodes)) {
            for (const Port& input : m_index.inputs(id)) {
                if (m_isTerm[id] && !m_graph.axesOf(input).empty() && keepsUnit(m_index.op(input.node)))
                    m_isTerm[input.node] = true;
            }
        }
    }

    /// The logarithm of a count, or the correction of a variance.
    bool isMadeOfCount(double value) const
    {
        constexpr double kTolerance = 1e-6;
        const auto isClose = [&](double other) { return std::abs((value / other) - 1) < kTolerance; };
        return value != 1 && std::ranges::any_of(m_termCounts, [&](Dim terms) {
                   const auto count = static_cast<double>(terms);
                   return terms > 2 &&
                          (isClose(std::log(count)) || isClose(count / (count - 1)) || isClose((count - 1) / count));
               });
    }

    /// A size with a margin or an epsilon added, on its way into a sum or out of one.
    bool isNearSize(double value) const
    {
        return value > 2 && value != kLargestByte && std::ranges::any_of(m_termCounts, [&](Dim terms) {
                   const auto count = static_cast<double>(terms);
                   return value >= count / 2 && value <= count * 2;
               });
    }

    /// A sum that is divided by a multiple of the size, by one less than its count or by a root, is a mean, a variance
    /// or a norm.
    void checkFactor(NodeId id) const
    {
        const std::string& op = m_index.op(id);
        const bool isPower = opIs(op, OpKind::Power);
        if (!combinesElements(op))
            return;
        for (int slot = 0; slot < 2; ++slot) {
            const double value = std::abs(m_graph.uniformValue(m_index.input(id, slot)).value_or(0));
            // Inference takes no roots, such as that of the number of pixels in per_image_standardization.
            if (const Port operand = m_index.input(id, slot); m_index.is(operand.node, OpKind::Root)) {
                const double radicand = m_graph.uniformValue(m_index.input(operand.node, 0)).value_or(0);
                if (radicand > 1 && m_termCounts.contains(nearestCount(radicand)))
                    m_graph.refuseNumber(operand.node, 0, radicand);
            }
            if (isMadeOfCount(value) || (m_isSum[id] && isNearSize(value)))
                m_graph.refuseNumber(id, slot, value);
            // Squares and square roots are part of every norm.
            const bool scales = opIs(op, OpKind::Multiply | kDivision) || (isPower && value < 0.5);
            if (!scales || value == 0 || (value == 1 && (!opIs(op, kDivision) || slot == 0)))
                continue;
            // A mean is divided already. Only a factor that makes a sum of it again has the size.
            if (!m_isSum[id] && !m_isTerm[id] && opIs(op, OpKind::Multiply) != (value > 1))
                continue;
            const double divisor = std::max(value, 1 / value);
            // The square of a large number is always close to a whole one.
            constexpr double kLargestRoot = 300;
            const Dim count = nearestCount(divisor);
            const Dim square = count > 0 || divisor < kLargestRoot ? nearestCount(divisor * divisor) : 0;
            // Any whole number that divides a sum, or the root of one, may count its terms in some way.
            const bool mayCount = m_isSum[id] && (count > 0 ? count : square) > 2 && count != kLargestByte;
            if (mayCount || (m_isTerm[id] && isNearSize(divisor)))
                m_graph.refuseNumber(id, slot, value);
            for (const Dim size : m_summedSizes) {
                const bool isMultiple = count > 0 && count % size == 0;
                const bool isRoot = square > 0 && square % size == 0;
                if (isMultiple || isRoot || (count > 0 && m_termCounts.contains(count + 1)))
                    m_graph.refuseNumber(id, slot, value, size);
            }
        }
    }

    /// A place along the axis may be moved by one. Any other number may be a width or a limit.
    void checkPositionArithmetic(NodeId id) const
    {
        for (int slot = 0; combinesElements(m_index.op(id)) && slot < std::ssize(m_index.inputs(id)); ++slot) {
            const Port operand = m_index.input(id, slot);
            const Tensor* constant = m_graph.before.facts(operand).constant;
            Numbers values = m_graph.written(operand);
            if (values.empty() && constant != nullptr && constant->shape.elementCount() == constant->storedCount())
                values = constant->numbers();
            else if (values.empty() && constant != nullptr)
                values = {constant->numberAt(0)};
            for (const double value : values) {
                if (!std::isnan(value) && value != 0 && std::abs(value) != 1 && value != 0.5)
                    m_graph.refuseNumber(id, slot, value);
            }
        }
    }

    /// A Range may have the former size by chance, if it lies along another axis of that size.
    void checkJoinedRange(NodeId id) const
    {
        if (!combinesElements(m_index.op(id)) && !m_index.is(id, OpKind::MatrixProduct))
            return;
        for (const Port& side : m_index.inputs(id)) {
            if (!side.exists() || m_range[side.node] == kNoNode)
                continue;
            const NodeId source = m_range[side.node];
            const Shape& shape = m_graph.before.facts(side).shape;
            const bool isSingle = m_graph.before.outputShape(source).elementCount() == 1;
            const auto isSuspect = [&](int axis) {
                const Dim size = shape.dim(axis);
                const auto explains = [&](Port data) {
                    const Shape& other = m_graph.before.facts(data).shape;
                    const int aligned = axis - shape.rank() + other.rank();
                    return m_graph.followsInput(data) && aligned >= 0 && other.dim(aligned) == size &&
                           !m_graph.isChanged(data, aligned);
                };
                // Of a Range of one, only the first axis is more than broadcasting.
                return m_formerSizes.contains(size) && (size > 1 || (isSingle && axis == 0)) &&
                       !m_graph.isChanged(side, axis) && std::ranges::none_of(m_index.inputs(id), explains);
            };
            const bool isCounted = shape.rank() == 0 && m_index.is(side.node, OpKind::Summation);
            if (isCounted || std::ranges::any_of(std::views::iota(0, std::max(shape.rank(), 0)), isSuspect))
                declineResize("{} is made for the former size {}, and meets the data in {}", m_index[source].name,
                              m_graph.change.ofInput.from, m_index[id].name);
        }
    }

    /// Where the axis is gone, an op that is told a size may bring it back.
    void checkNewAxis(NodeId id) const
    {
        const std::string& op = m_index.op(id);
        const bool isTold = opIs(op, OpKind::Resize | OpKind::Repeat) || op.starts_with("IRFFT") || op == "OneHot";
        int slot = isTold ? 1 : -1;
        if (op == "ScatterNd" || op.starts_with("UnsortedSegment"))
            slot = 2;
        const Port source = m_index.input(id, 0);
        if (slot < 0 || !m_graph.followsInput(source) || !m_graph.axesOf({id, 0}).empty())
            return;
        for (const double size : m_graph.written(m_index.input(id, slot))) {
            const bool isDepthOfPlaces = op == "OneHot" && m_isPosition[source.node];
            if (size > 1 && (isDepthOfPlaces || m_formerSizes.contains(toInteger(size))))
                m_graph.refuseNumber(id, slot, size);
        }
    }

    /// A loop that walks along the axis may measure it in one place, and have it written in another.
    void checkSteps(NodeId id) const
    {
        const std::string& op = m_index.op(id);
        const bool takesLimit =
            isWhile(op) || isEnter(op) ||
            isOneOf(op, {"Less", "GreaterEqual", "Minimum", "Maximum", "TensorArrayV3", "TensorListReserve"});
        for (int slot = 0; takesLimit && slot < std::ssize(m_index.inputs(id)); ++slot) {
            const TensorFacts& facts = m_graph.before.inputFacts(id, slot);
            const double value = m_graph.uniformValue(m_index.input(id, slot)).value_or(0);
            const bool isElementShape = op == "TensorListReserve" && slot == 0;
            if (isInteger(facts.dtype) && !isElementShape && value > 1 && m_formerSizes.contains(toInteger(value)))
                declineResize("a loop walks along {}, and its number of steps is written into {}",
                              m_graph.change.flow.walker, m_index[id].name);
        }
    }

    const ChangedGraph& m_graph;
    const GraphIndex& m_index;
    /// Of the input, and of the axes that changed with it.
    std::set<Dim> m_formerSizes;
    /// Of the axes that are summed, and the numbers of terms.
    std::set<Dim> m_summedSizes;
    std::set<Dim> m_termCounts;
    // By node.
    std::vector<bool> m_isSum;
    std::vector<bool> m_isMean;
    std::vector<bool> m_isTerm;
    std::vector<bool> m_isPosition;
    std::vector<bool> m_isReshaped;
    /// The Range or the filling of a former size that a constant branch is made of.
    std::vector<NodeId> m_range;
};

} // namespace

void requireNoDerivedConstants(const ChangedGraph& graph, const std::vector<NodeId>& nodes,
                               const std::vector<AxisUse>& uses)
{
    DerivedConstants(graph).requireNone(nodes, uses);
}

} // namespace gm
