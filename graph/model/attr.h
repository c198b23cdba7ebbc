#pragma once

#include "model/tensor.h"

#include <variant>

namespace gm {

struct Attribute;
struct AttrList;
struct FunctionRef;

/// Stands, inside a function, for an attribute of the call.
struct AttrPlaceholder {
    std::string name;
    friend bool operator==(const AttrPlaceholder&, const AttrPlaceholder&) = default;
};

/// The value of an attribute. The accessors give null for a value of another kind.
class Attr {
public:
    Attr() = default;
    static Attr ofString(std::string value) { return Attr(Value(std::move(value))); }
    static Attr ofInt(std::int64_t value) { return Attr(Value(value)); }
    static Attr ofFloat(float value) { return Attr(Value(value)); }
    static Attr ofBool(bool value) { return Attr(Value(value)); }
    static Attr ofType(DType value) { return Attr(Value(value)); }
    static Attr ofShape(Shape value) { return Attr(Value(std::move(value))); }
    static Attr ofPlaceholder(std::string name) { return Attr(Value(AttrPlaceholder{std::move(name)})); }
    static Attr ofTensor(Tensor value);
    static Attr ofFunction(FunctionRef value);
    static Attr ofList(std::vector<Attr> items);

    bool isSet() const { return m_value.index() != 0; }
    const std::string* string() const { return std::get_if<std::string>(&m_value); }
    const std::int64_t* integer() const { return std::get_if<std::int64_t>(&m_value); }
    const float* real() const { return std::get_if<float>(&m_value); }
    const bool* boolean() const { return std::get_if<bool>(&m_value); }
    const DType* type() const { return std::get_if<DType>(&m_value); }
    const Shape* shape() const { return std::get_if<Shape>(&m_value); }
    const AttrPlaceholder* placeholder() const { return std::get_if<AttrPlaceholder>(&m_value); }
    const Tensor* tensor() const { return pointee<Tensor>(); }
    const FunctionRef* function() const { return pointee<FunctionRef>(); }
    bool isList() const { return std::holds_alternative<std::shared_ptr<AttrList>>(m_value); }
    /// Empty for what is no list.
    std::span<const Attr> items() const;

    /// Returns the item that was there. It copies the list only if another value shares it.
    Attr exchangeItem(std::size_t position, Attr item);

    /// As op signatures name it: "int", "list(type)". An empty list is "list".
    std::string kind() const;

    friend bool operator==(const Attr& left, const Attr& right);

private:
    using Value =
        std::variant<std::monostate, std::string, std::int64_t, float, bool, DType, Shape, AttrPlaceholder,
                     std::shared_ptr<const Tensor>, std::shared_ptr<const FunctionRef>, std::shared_ptr<AttrList>>;

    explicit Attr(Value value) : m_value(std::move(value)) {}

    template <typename T>
    const T* pointee() const
    {
        const auto* pointer = std::get_if<std::shared_ptr<const T>>(&m_value);
        return pointer != nullptr ? pointer->get() : nullptr;
    }

    Value m_value;
};

struct Attribute {
    std::string name;
    Attr value;
    /// The entry as the file has it; empty once the value has been changed.
    Bytes source;

    friend bool operator==(const Attribute& left, const Attribute& right)
    {
        return left.name == right.name && left.value == right.value;
    }
};

/// Named values in the order of the file. Copies share them until one changes.
class Attributes {
public:
    Attributes() = default;
    Attributes(std::initializer_list<Attribute> entries) { own() = entries; }

    const Attr* find(std::string_view name) const;
    /// An unset value if there is none of that name.
    const Attr& operator[](std::string_view name) const;
    void set(std::string_view name, Attr value);
    void set(Attribute attribute);
    /// The list and the item must exist.
    Attr exchangeItem(std::string_view name, std::size_t position, Attr item);
    bool remove(std::string_view name);
    void reserve(std::size_t count) { own().reserve(count); }

    const Attribute* begin() const { return m_entries ? m_entries->data() : nullptr; }
    const Attribute* end() const { return begin() + size(); }
    std::size_t size() const { return m_entries ? m_entries->size() : 0; }

    /// Order does not count.
    friend bool operator==(const Attributes& left, const Attributes& right);

private:
    std::vector<Attribute>& own();

    std::shared_ptr<std::vector<Attribute>> m_entries;
};

struct AttrList {
    std::vector<Attr> items;
};

struct FunctionRef {
    std::string name;
    Attributes attrs;
    friend bool operator==(const FunctionRef&, const FunctionRef&) = default;
};

/// One line; long values are abridged.
std::string toString(const Attr& attr);

} // namespace gm
