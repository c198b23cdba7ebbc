#include "model/attr.h"

#include "base/containers.h"
#include "base/text.h"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace gm {

Attr Attr::ofTensor(Tensor value)
{
    return Attr(Value(std::make_shared<const Tensor>(std::move(value))));
}

Attr Attr::ofFunction(FunctionRef value)
{
    return Attr(Value(std::make_shared<const FunctionRef>(std::move(value))));
}

Attr Attr::ofList(std::vector<Attr> items)
{
    return Attr(Value(std::make_shared<AttrList>(AttrList{std::move(items)})));
}

std::span<const Attr> Attr::items() const
{
    const auto* list = std::get_if<std::shared_ptr<AttrList>>(&m_value);
    return list != nullptr ? std::span<const Attr>((*list)->items) : std::span<const Attr>();
}

Attr Attr::exchangeItem(std::size_t position, Attr item)
{
    auto& list = std::get<std::shared_ptr<AttrList>>(m_value);
    if (list.use_count() > 1)
        list = std::make_shared<AttrList>(*list);
    return std::exchange(list->items.at(position), std::move(item));
}

std::string Attr::kind() const
{
    static constexpr std::array<std::string_view, std::variant_size_v<Value>> kNames = {
        "nothing", "string", "int", "float", "bool", "type", "shape", "placeholder", "tensor", "func", "list"};
    return items().empty() ? std::string(kNames[m_value.index()]) : "list(" + items().front().kind() + ")";
}

bool operator==(const Attr& left, const Attr& right)
{
    if (left.m_value == right.m_value)
        return true;
    if (left.tensor() != nullptr && right.tensor() != nullptr)
        return *left.tensor() == *right.tensor();
    if (left.function() != nullptr && right.function() != nullptr)
        return *left.function() == *right.function();
    return left.isList() && right.isList() && std::ranges::equal(left.items(), right.items());
}

std::vector<Attribute>& Attributes::own()
{
    if (m_entries.use_count() != 1)
        m_entries = std::make_shared<std::vector<Attribute>>(begin(), end());
    return *m_entries;
}

const Attr* Attributes::find(std::string_view name) const
{
    const Attribute* entry = findBy(*this, name, &Attribute::name);
    return entry != nullptr ? &entry->value : nullptr;
}

const Attr& Attributes::operator[](std::string_view name) const
{
    static const Attr unset;
    const Attr* value = find(name);
    return value != nullptr ? *value : unset;
}

void Attributes::set(std::string_view name, Attr value)
{
    const Attr* present = find(name);
    if (present == nullptr || *present != value)
        set(Attribute{std::string(name), std::move(value)});
}

void Attributes::set(Attribute attribute)
{
    if (Attribute* present = findBy(own(), attribute.name, &Attribute::name))
        *present = std::move(attribute);
    else
        m_entries->push_back(std::move(attribute));
}

Attr Attributes::exchangeItem(std::string_view name, std::size_t position, Attr item)
{
    Attribute& entry = *findBy(own(), name, &Attribute::name);
    entry.source = {};
    return entry.value.exchangeItem(position, std::move(item));
}

bool Attributes::remove(std::string_view name)
{
    return find(name) != nullptr &&
           std::erase_if(own(), [&](const Attribute& entry) { return entry.name == name; }) > 0;
}

bool operator==(const Attributes& left, const Attributes& right)
{
    return left.size() == right.size() && std::ranges::all_of(left, [&](const Attribute& entry) {
               const Attr* other = right.find(entry.name);
               return other != nullptr && *other == entry.value;
           });
}

std::string toString(const Attr& attr)
{
    constexpr std::size_t kLongestString = 200;
    constexpr std::size_t kMostItems = 32;
    if (const std::string* text = attr.string())
        return "\"" + printable(text->substr(0, kLongestString)) + (text->size() > kLongestString ? "...\"" : "\"");
    if (const std::int64_t* integer = attr.integer())
        return std::to_string(*integer);
    if (const float* real = attr.real())
        return fmt::format("{}", *real);
    if (const bool* boolean = attr.boolean())
        return *boolean ? "true" : "false";
    if (const DType* type = attr.type())
        return toString(*type);
    if (const Shape* shape = attr.shape())
        return toString(*shape);
    if (const Tensor* tensor = attr.tensor())
        return toString(*tensor);
    if (const FunctionRef* function = attr.function())
        return "@" + function->name;
    if (const AttrPlaceholder* placeholder = attr.placeholder())
        return "$" + placeholder->name;
    if (!attr.isList())
        return "nothing";
    return "[" + joinFirst(mapped(attr.items(), [](const Attr& item) { return toString(item); }), kMostItems) + "]";
}

} // namespace gm
