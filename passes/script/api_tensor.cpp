#include "script/api.h"

#include "script/lua_attrs.h"
#include "script/prelude.h"

namespace gm {
namespace {

const TensorFacts& factsOf(const Method& call)
{
    return call.rewriter.analysedFacts(call.self.graph, call.self.port);
}

void giveKnownShape(Method& call, const Shape& shape)
{
    if (shape.hasRank())
        call.give(shape);
}

void dtype(Method& call)
{
    if (const DType type = call.rewriter.typeOf(call.self.graph, call.self.port); type != DType::Unknown)
        call.give(toString(type));
}

void values(Method& call)
{
    const TensorFacts facts = call.rewriter.facts(call.self.graph, call.self.port);
    const auto pushValue = [&](double value) { pushNumber(call.lua, facts.dtype, value); };
    if (facts.hasAllValues())
        call.give([&] { pushList(call.lua, *facts.values, pushValue); });
}

/// With 1 for each axis along which the constant only repeats itself.
void varyingShape(Method& call)
{
    const Tensor* constant = factsOf(call).constant;
    const std::optional<Bytes> data = constant != nullptr ? denseData(*constant) : std::nullopt;
    if (!data || data->view().empty())
        return;
    const std::string_view bytes = data->view();
    Dims sizes = constant->shape.dims();
    std::size_t block = bytes.size();
    for (Dim& size : sizes) {
        const std::size_t item = block / static_cast<std::size_t>(size);
        bool repeats = true;
        for (std::size_t start = 0; repeats && start < bytes.size(); start += block)
            repeats = bytes.substr(start, block - item) == bytes.substr(start + item, block - item);
        size = repeats ? 1 : size;
        block = item;
    }
    call.give(Shape(std::move(sizes)));
}

constexpr auto kTensorFields = std::to_array<Binding>({
    {"node", [](Method& call) { call.giveNode(call.id); }},
    {"index", [](Method& call) { call.give(call.self.port.index); }},
    {"name", [](Method& call) { call.give(fmt::format("{}:{}", call.node().name, call.self.port.index)); }},
    {"dtype", dtype},
    {"shape", [](Method& call) { giveKnownShape(call, factsOf(call).shape); }},
    {"rank", [](Method& call) { call.give(factsOf(call).shape.rank()); }},
    {"values", values},
    {"varying_shape", varyingShape},
    {"stored",
     [](Method& call) {
         if (const Tensor* constant = factsOf(call).constant)
             call.give(constant->storedCount());
     }},
    {"element_shape",
     [](Method& call) {
         if (const auto& contents = factsOf(call).contents)
             giveKnownShape(call, contents->elementShape());
     }},
    {"is_weight",
     [](Method& call) { call.give(!call.rewriter.varies(call.self.graph, call.self.port, Varying::AtAll)); }},
    {"depends_on_inputs",
     [](Method& call) { call.give(call.rewriter.varies(call.self.graph, call.self.port, Varying::WithInputValues)); }},
});

constexpr auto kTensorMethods = std::to_array<Binding>({
    {"uses", [](Method& call) { call.give(call.graph.uses(call.self.port)); }},
    {"replace_with", [](Method& call) { call.graph.redirect(call.self.port, call.tensorAt(1)); }},
});

/// The prelude builds the op that an operator stands for.
int applyOperator(lua_State* lua)
{
    callPrelude(lua, "apply_operator", lua_tostring(lua, lua_upvalueindex(1)), LuaValue(lua, 1), LuaValue(lua, 2));
    return 1;
}

} // namespace

void defineTensorType(lua_State* lua)
{
    const LuaValue metatable =
        defineType(lua, ObjectType::Tensor, {{MemberKind::Field, kTensorFields}, {MemberKind::Method, kTensorMethods}});
    for (const char* event :
         {"__add", "__sub", "__mul", "__div", "__idiv", "__mod", "__pow", "__unm", "__band", "__bor", "__bnot"})
        metatable.set(event, [&] { lua_pushcclosure(lua, guarded<applyOperator>, pushAll(lua, event)); });
}

} // namespace gm
