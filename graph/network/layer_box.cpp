#include "network/projection.h"

#include "base/containers.h"
#include "model/layer.h"
#include "network/layer_details.h"
#include "ops/op_kinds.h"

#include <fmt/core.h>

#include <algorithm>

namespace gm {
namespace {

using Row = NetworkBox::Row;

constexpr std::size_t kMostOperandRows = 4;

/// The constant, variable or flag that an operand is mainly made of. kNoInstance where it is made of shapes.
InstanceId originOf(const Dataflow& flow, InstanceId id)
{
    constexpr int kLongestDetour = 24;
    for (int step = 0; step < kLongestDetour && id != kNoInstance && !flow.readsOnlyShapes(id); ++step) {
        if (flow[id].operandCount == 0 || flow.is(id, OpKind::Placeholder))
            return id;
        const auto sizeAt = [&](int slot) { return flow.facts(flow.source(id, slot)).shape.elementCount(); };
        id = flow.source(id, familyOf(flow.op(id)) == Family::Arithmetic && sizeAt(1) > sizeAt(0) ? 1 : 0).instance;
    }
    return kNoInstance;
}

/// The last part of a weight's name, if its author chose it: "kernel", but not "Const_3" or "resource".
std::string_view chosenName(std::string_view name)
{
    constexpr std::size_t kLongest = 18;
    name.remove_prefix(name.rfind('/') + 1);
    const bool isWord =
        std::ranges::all_of(name, [](char symbol) { return (symbol >= 'a' && symbol <= 'z') || symbol == '_'; });
    return isWord && name.size() > 2 && name.size() <= kLongest && !isOneOf(name, {"resource", "value", "unknown"})
               ? name
               : "";
}

/// Of the second operand of a layer of IR, whose ports have no names.
std::string roleInLayer(std::string_view op)
{
    if (opIs(op, OpKind::Reduction) || isOneOf(op, {"Squeeze", "Unsqueeze", "MVN", "NormalizeL2", "LRN"}))
        return "axes";
    if (isOneOf(op, {"Reshape", "Broadcast", "Interpolate"}))
        return "shape";
    if (opIs(op, OpKind::Split))
        return "axis";
    return op == "Transpose" ? "order" : "operand";
}

std::string roleOf(const Dataflow& flow, InstanceId id, int slot)
{
    const std::string& op = flow.op(id);
    const Family family = familyOf(op);
    if ((family == Family::Convolution && slot == 1) || (family == Family::Dense && slot <= 1))
        return "kernel";
    if (flow.is(id, OpKind::Merge) && slot == 2)
        return "chosen by";
    if (flow.is(id, OpKind::Add | OpKind::BiasAdd) && flow.facts(flow.operands(id)[slot]).shape.elementCount() > 1)
        return "bias";
    if (slot == 1 && flow.node(id).attrs[layer::kId].isSet())
        return roleInLayer(op);
    const OpSignature* signature = flow.graphOf(id).index.signature(flow[id].at.node);
    if (signature == nullptr || signature->inputs.empty() || family == Family::Arithmetic)
        return "operand";
    if (std::ssize(signature->inputs) == flow[id].operandCount)
        return signature->inputs[slot].name;
    return (slot + 1 == flow[id].operandCount ? signature->inputs.back() : signature->inputs.front()).name;
}

class StackWriter {
public:
    StackWriter(const Dataflow& flow, const DataPath& path) : m_flow(flow), m_path(path) {}

    NetworkBox write(const Stack& stack)
    {
        const Stage& first = stack.front();
        const NodeRef head = m_flow[first.head].at;
        // Freezing turns one kind of Gather into the other, and the layer stays the same.
        m_box = {.family = first.family,
                 .title = isOneOf(first.name, {"ResourceGather", "GatherV2"}) ? "Gather" : first.name,
                 .name = m_flow.node(first.head).name,
                 .head = head,
                 .tail = m_flow[stack.back().instances.back()].at};
        if (first.layer != nullptr) {
            describeLayer(first);
        } else if (first.name == m_flow.op(first.head)) {
            m_box.details = detailsOf(m_flow.graphOf(first.head), head.node);
            if (!detailsCoverOperands(m_flow.graphOf(first.head), head.node))
                addOperands(first.head);
        } else if (first.name == "Repeat") {
            addOperands(first.head);
        } else if (first.kind == Stage::Kind::Norm) {
            addFirstWeight(first, "scale");
        }
        for (std::size_t nth = 1; nth < stack.size(); ++nth)
            addFollower(stack[nth], stack[nth - 1]);
        for (const Stage& stage : stack) {
            for (const InstanceId id : stage.instances) {
                m_box.ops.push_back(m_flow[id].at);
                m_box.cost += workOf(m_flow.graphOf(id), m_flow[id].at.node);
            }
        }
        return std::move(m_box);
    }

private:
    std::vector<int> weightSlotsOf(InstanceId id) const
    {
        return filtered(std::views::iota(0, m_flow[id].operandCount), [&](int slot) {
            return m_flow.source(id, slot).exists() && !m_path.carriesData(m_flow.source(id, slot));
        });
    }

    void describeLayer(const Stage& stage)
    {
        m_box.details = stage.layer->details;
        if (stage.family == Family::Convolution || stage.family == Family::Normalization)
            addFirstWeight(stage, stage.family == Family::Convolution ? "kernel" : "scale");
        for (const std::string& note : stage.layer->notes)
            m_box.rows.push_back({m_box.head, note});
    }

    void addOperands(InstanceId id)
    {
        const std::vector<int> slots = weightSlotsOf(id);
        if (m_flow.is(id, OpKind::BatchNorm) && !slots.empty())
            return m_box.rows.push_back(rowOfOperand(m_flow, m_flow.operands(id)[slots.front()], "scale"));
        for (const int slot : std::span(slots).first(std::min(slots.size(), kMostOperandRows)))
            m_box.rows.push_back(rowOfOperand(m_flow, m_flow.operands(id)[slot], roleOf(m_flow, id, slot)));
        if (slots.size() > kMostOperandRows)
            m_box.rows.push_back({m_flow[id].at, fmt::format("and {} more", slots.size() - kMostOperandRows)});
        for (const layer::Record& blob : layer::recordsOf(m_flow.node(id), layer::kBlobs))
            m_box.rows.push_back(
                {m_flow[id].at, fmt::format("{}, {} bytes", blob.tag, blob.integer("size").value_or(0))});
    }

    void addFirstWeight(const Stage& stage, const std::string& role)
    {
        for (const InstanceId id : stage.instances) {
            for (const int slot : weightSlotsOf(id)) {
                const TensorFacts& facts = m_flow.facts(m_flow.operands(id)[slot]);
                if (isFloat(facts.dtype) && facts.shape.elementCount() > 1)
                    return m_box.rows.push_back(rowOfOperand(m_flow, m_flow.operands(id)[slot], role));
            }
        }
    }

    void addFollower(const Stage& stage, const Stage& before)
    {
        const NodeRef at = m_flow[stage.head].at;
        const std::vector<int> slots = weightSlotsOf(stage.head);
        const bool adds = opIs(stage.name, OpKind::Add | OpKind::BiasAdd);
        // That is the second half of the batch norm.
        if (adds && before.name == "BatchNorm" && before.name != m_flow.op(before.head))
            return;
        if (stage.kind != Stage::Kind::Affine || slots.empty()) {
            const std::string& op = m_flow.op(stage.head);
            std::string text = op == "Activation" ? detailsOf(m_flow.graphOf(stage.head), at.node) : "";
            if (text.empty())
                text = isFusedBatchNorm(op) ? "BatchNorm" : stage.name;
            return m_box.rows.push_back({at, std::move(text), true});
        }
        const Value operand = m_flow.operands(stage.head)[slots.front()];
        const bool isScalar = m_flow.facts(operand).shape.elementCount() == 1;
        if (adds && (!isScalar || before.kind == Stage::Kind::Product))
            return m_box.rows.push_back(rowOfOperand(m_flow, operand, "bias"));
        if (!isScalar && opIs(stage.name, OpKind::Multiply))
            return m_box.rows.push_back(rowOfOperand(m_flow, operand, "scale"));
        std::string value = shortValueOf(m_flow.facts(operand));
        value.erase(0, value.starts_with("= ") ? 2 : 0);
        m_box.rows.push_back({at, std::string(trimmed(stage.name + " " + value)), true});
    }

    const Dataflow& m_flow;
    const DataPath& m_path;
    NetworkBox m_box;
};

} // namespace

NetworkBox boxOfStack(const Dataflow& flow, const DataPath& path, const Stack& stack)
{
    return StackWriter(flow, path).write(stack);
}

Row rowOfOperand(const Dataflow& flow, Value operand, std::string role)
{
    const Value source = flow.resolve(operand);
    if (!source.exists())
        return {.text = role + " is missing"};
    const InstanceId origin = originOf(flow, source.instance);
    if (origin != kNoInstance && flow.is(origin, OpKind::Placeholder))
        return {flow[origin].at, fmt::format("{} {}", role, flow.node(origin).name)};
    // A function knows only what holds for all its calls.
    const TensorFacts& facts =
        flow.facts(flow.facts(source).shape.hasRank() && !flow.facts(source).contents ? source : operand);
    const bool isWeight = origin != kNoInstance && sizeOf(flow.graphOf(origin), flow[origin].at.node).parameters > 0;
    if (const std::string_view name = isWeight ? chosenName(flow.node(origin).name) : ""; !name.empty())
        role = name;
    const Shape& held = facts.contents ? facts.contents->shape : facts.shape;
    const std::string value = facts.contents ? (held.hasRank() ? toString(held) : "") : shortValueOf(facts);
    const bool isStored =
        isWeight || (origin != kNoInstance && isFloat(facts.dtype) && !flow.op(source.instance).starts_with("Random"));
    return {flow[isStored ? origin : source.instance].at, std::string(trimmed(role + " " + value))};
}

} // namespace gm
