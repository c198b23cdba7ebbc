#include "script/lua_attrs.h"

#include "model/layer.h"

#include <fmt/core.h>

#include <cmath>
#include <ranges>

namespace gm {
namespace {

constexpr Dim kMostValuesShown = 1 << 16;

/// The real parts of a complex tensor, or with an offset of 1 the imaginary ones.
std::vector<double> partsOf(const Tensor& tensor, int offset)
{
    const Tensor parts{.dtype = tensor.dtype == DType::Complex64 ? DType::Float32 : DType::Float64,
                       .data = tensor.data};
    const Dim stored = tensor.storedCount();
    std::vector<double> numbers(stored <= 1 ? 1 : tensor.shape.elementCount());
    for (Dim at = 0; stored > 0 && at < std::ssize(numbers); ++at)
        numbers[at] = parts.numberAt((2 * std::min(at, stored - 1)) + offset);
    return numbers;
}

void pushTensor(lua_State* lua, const Tensor& tensor)
{
    constexpr Dim kMostComplexValues = 1 << 23;
    const LuaValue table = LuaValue::newTable(lua).set("dtype", toString(tensor.dtype)).set("shape", tensor.shape);
    if (tensor.dtype == DType::Complex64 || tensor.dtype == DType::Complex128) {
        if (tensor.dataFitsShape() && tensor.shape.elementCount() <= kMostComplexValues)
            table.set("real", partsOf(tensor, 0)).set("imaginary", partsOf(tensor, 1));
        return;
    }
    const Dim count = tensor.shape.elementCount();
    const auto pushElement = [&](Dim at) {
        if (tensor.dtype != DType::String)
            pushNumber(lua, tensor.dtype, tensor.numberAt(at));
        else
            push(lua, tensor.strings.empty() ? "" : tensor.strings[std::min(at, tensor.storedCount() - 1)]);
    };
    if (tensor.dataFitsShape() && count <= kMostValuesShown)
        table.set("values",
                  [&] { pushList(lua, std::views::iota(0, static_cast<int>(std::max<Dim>(count, 0))), pushElement); });
}

void pushArgs(lua_State* lua, const std::vector<ArgSignature>& args)
{
    pushList(lua, args, [&](const ArgSignature& arg) {
        LuaValue::newTable(lua)
            .set("name", arg.name)
            .setUnlessEmpty("dtype", arg.type == DType::Unknown ? "" : toString(arg.type))
            .setUnlessEmpty("type_attr", arg.typeAttr)
            .setUnlessEmpty("number_attr", arg.numberAttr)
            .setUnlessEmpty("type_list_attr", arg.typeListAttr);
    });
}

Attr readItem(const LuaValue& value, std::string_view kind)
{
    if (kind == "type")
        return Attr::ofType(readType(value));
    if (kind == "shape")
        return Attr::ofShape(readShape(value));
    if (kind == "tensor")
        return Attr::ofTensor(readTensor(readType(value["dtype"]), value["shape"], value["values"]));
    if (kind == "func")
        return Attr::ofFunction({value.isTable() ? value["name"].string() : value.string()});
    if (kind == "int" || (kind.empty() && value.isInteger()))
        return Attr::ofInt(value.integer());
    if (kind == "float" || (kind.empty() && value.type() == LUA_TNUMBER))
        return Attr::ofFloat(static_cast<float>(value.number()));
    if (kind == "bool" && value.type() != LUA_TBOOLEAN)
        value.reject("true or false");
    return value.type() == LUA_TBOOLEAN && kind != "string" ? Attr::ofBool(value.isTrue())
                                                            : Attr::ofString(value.string());
}

} // namespace

void push(lua_State* lua, const Shape& shape)
{
    shape.hasRank() ? push(lua, shape.dims()) : push(lua, "?");
}

void pushNumber(lua_State* lua, DType type, double number)
{
    if (type == DType::Bool)
        push(lua, number != 0);
    else if (!isFloat(type) && std::abs(number) < 0x1p63)
        lua_pushinteger(lua, static_cast<lua_Integer>(number));
    else
        lua_pushnumber(lua, number);
}

void push(lua_State* lua, const Attr& attr)
{
    if (attr.isList())
        push(lua, attr.items());
    else if (const std::string* text = attr.string())
        push(lua, *text);
    else if (const std::int64_t* integer = attr.integer())
        push(lua, *integer);
    else if (const float* real = attr.real())
        push(lua, *real);
    else if (const DType* type = attr.type())
        push(lua, toString(*type));
    else if (const Shape* shape = attr.shape())
        push(lua, *shape);
    else if (const Tensor* tensor = attr.tensor())
        pushTensor(lua, *tensor);
    else if (const FunctionRef* function = attr.function())
        LuaValue::newTable(lua).set("name", function->name);
    else if (const AttrPlaceholder* open = attr.placeholder())
        push(lua, "$" + open->name);
    else
        push(lua, attr.boolean());
}

void push(lua_State* lua, const OpSignature& op)
{
    const LuaValue table = LuaValue::newTable(lua);
    table.set("inputs", [&] { pushArgs(lua, op.inputs); }).set("outputs", [&] { pushArgs(lua, op.outputs); });
    table.set("attrs", [&] {
        const LuaValue attrs = LuaValue::newTable(lua);
        for (const AttrSignature& attr : op.attrs)
            attrs.set(attr.name.c_str(),
                      [&] { LuaValue::newTable(lua).set("kind", attr.kind).set("default", attr.defaultValue); });
    });
}

Shape readShape(const LuaValue& value)
{
    if (value.isNil() || (value.type() == LUA_TSTRING && value.string() == "?"))
        return {};
    Dims dims;
    value.forEachItem([&](const LuaValue& size) { dims.push_back(std::max(size.integer(), kUnknownDim)); });
    return Shape(std::move(dims));
}

DType readType(const LuaValue& value)
{
    const std::optional<DType> type = parseDType(value.string());
    if (!type)
        throw ScriptError(fmt::format("\"{}\" is no dtype", value.string()));
    return *type;
}

Tensor readTensor(DType dtype, const LuaValue& shape, const LuaValue& values)
{
    Tensor tensor{.dtype = dtype, .shape = readShape(shape)};
    std::vector<double> numbers;
    const auto take = [&](const LuaValue& item) {
        if (tensor.dtype == DType::String)
            tensor.strings.push_back(item.string());
        else
            numbers.push_back(isFloat(tensor.dtype) || item.type() == LUA_TBOOLEAN
                                  ? item.number()
                                  : static_cast<double>(item.integer()));
    };
    if (values.isTable())
        values.forEachItem(take);
    else
        take(values);
    const auto given = static_cast<Dim>(numbers.size() + tensor.strings.size());
    if (!tensor.shape.isFullyKnown() || (given != 1 && given != tensor.shape.elementCount()))
        throw ScriptError(fmt::format("{} values do not fill the shape {}", given, toString(tensor.shape)));
    tensor.repeatsLast = given < tensor.shape.elementCount();
    if (tensor.dtype == DType::String)
        return tensor;
    std::optional<Tensor> rounded = roundedTensor(tensor.dtype, tensor.shape, numbers);
    if (!rounded)
        throw ScriptError(
            fmt::format("a script cannot write {} values; cast a float32 constant", toString(tensor.dtype)));
    return *std::move(rounded);
}

Attr readLayerAttr(const LuaValue& value, std::string_view name)
{
    if (name == "value")
        return readItem(value, "tensor");
    if (name == layer::kInputs.dims || name == layer::kOutputs.dims)
        return readAttr(value, nullptr, kShapeNotes);
    Attr attr = readAttr(value, nullptr, name);
    if (name.starts_with('_'))
        return attr;
    const std::string text = layer::textOf(attr);
    const std::optional<DType> type = name.ends_with("_type") ? parseDType(text) : std::nullopt;
    return Attr::ofString(type ? layer::elementTypeOf(*type) : text);
}

Attr readAttr(const LuaValue& value, const OpSignature* op, std::string_view name, const Attr& present)
{
    constexpr std::string_view kListOf = "list(";
    std::string kind = present.isSet() && present.placeholder() == nullptr ? present.kind() : "";
    if (const AttrSignature* declared = op != nullptr ? op->findAttr(name) : nullptr)
        kind = declared->kind;
    else if (name == kShapeNotes)
        kind = "list(shape)";
    if (!kind.starts_with("list") && !(kind.empty() && value.isTable()))
        return readItem(value, kind);
    const std::string itemKind =
        kind.starts_with(kListOf) ? kind.substr(kListOf.size(), kind.size() - kListOf.size() - 1) : "";
    std::vector<Attr> items;
    value.forEachItem([&](const LuaValue& item) { items.push_back(readItem(item, itemKind)); });
    return Attr::ofList(std::move(items));
}

} // namespace gm
