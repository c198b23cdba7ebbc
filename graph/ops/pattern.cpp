#include "ops/op_table.h"

#include "base/text.h"
#include "model/layer.h"

#include <array>

namespace gm {
namespace {

bool isRun(char symbol)
{
    return symbol >= 'A' && symbol <= 'Z';
}

bool isSize(char symbol)
{
    return symbol >= 'a' && symbol <= 'z';
}

/// A layer of IR has it as text.
Dim sizeIn(const Attr& attr)
{
    const Dims listed = attr.string() != nullptr ? layer::integersIn(attr) : Dims();
    return listed.empty() ? valueOr(attr.integer(), kUnknownDim) : std::clamp<Dim>(listed[0], kUnknownDim, INT32_MAX);
}

/// The shapes on one side of the arrow, each as one symbol per dimension.
struct Side {
    std::vector<std::optional<std::string>> shapes;
    bool repeatsLast = false;

    explicit Side(std::string_view text)
    {
        for (std::string word : split(trimmed(text), ' ')) {
            repeatsLast = word.ends_with('*');
            std::erase_if(word, [](char symbol) { return std::string_view("[],*").find(symbol) != std::string::npos; });
            shapes.push_back(word == "_" ? std::nullopt : std::optional(word));
        }
    }

    const std::string* at(std::size_t position) const
    {
        if (position >= shapes.size() && !repeatsLast)
            return nullptr;
        const std::optional<std::string>& symbols = shapes[std::min(position, shapes.size() - 1)];
        return symbols ? &*symbols : nullptr;
    }
};

class Bindings {
public:
    Bindings() { m_sizes.fill(kUnknownDim); }

    void match(const OpContext& context, int slot, std::string_view symbols)
    {
        const auto run = std::ranges::find_if(symbols, isRun);
        const auto count = static_cast<int>(symbols.size());
        const Shape shape =
            run == symbols.end() ? context.withRank(slot, count) : context.withRankAtLeast(slot, count - 1);
        if (!shape.hasRank())
            return;
        const Shape merged = context.withShape(slot, build(symbols));
        int axis = 0;
        for (const char symbol : symbols) {
            if (isRun(symbol)) {
                const int end = axis + merged.rank() - (count - 1);
                m_runs[symbol - 'A'] = merged.slice(axis, end);
                axis = end;
                continue;
            }
            const Dim size = OpContext::same(sizeOf(symbol), merged.dim(axis++));
            if (isSize(symbol))
                m_sizes[symbol - 'a'] = size;
        }
    }

    void define(const OpContext& context, std::string_view definition)
    {
        const std::string_view symbols = definition.substr(0, definition.find('='));
        const std::string_view source = definition.substr(symbols.size() + 1);
        const int slot = source.starts_with('#') ? source[1] - '0' : -1;
        if (isRun(symbols[0])) {
            m_runs[symbols[0] - 'A'] = slot < 0 ? context.shapeAttr(source) : context.valuesAsShape(slot);
        } else if (symbols.size() == 1) {
            m_sizes[symbols[0] - 'a'] = slot < 0 ? sizeIn(context.attr(source)) : context.size(slot);
        } else {
            for (int nth = 0; nth < std::ssize(symbols); ++nth)
                m_sizes[symbols[nth] - 'a'] = context.valuesAsShape(slot).dim(nth);
        }
    }

    Shape build(std::string_view symbols) const
    {
        Dims dims;
        for (const char symbol : symbols) {
            if (!isRun(symbol)) {
                dims.push_back(sizeOf(symbol));
                continue;
            }
            const Shape& run = m_runs[symbol - 'A'];
            if (!run.hasRank())
                return {};
            dims.insert(dims.end(), run.dims().begin(), run.dims().end());
        }
        return Shape(std::move(dims));
    }

private:
    static constexpr int kLetters = 26;

    Dim sizeOf(char symbol) const
    {
        if (isSize(symbol))
            return m_sizes[symbol - 'a'];
        return symbol == '?' ? kUnknownDim : symbol - '0';
    }

    std::array<Dim, kLetters> m_sizes{};
    std::array<Shape, kLetters> m_runs;
};

} // namespace

OpRule pattern(std::string_view text)
{
    const std::vector<std::string> parts = split(text, ';');
    const std::size_t arrow = parts[0].find("->");
    return [inputs = Side(parts[0].substr(0, arrow)), outputs = Side(parts[0].substr(arrow + 2)),
            definitions = split(parts.size() > 1 ? trimmed(parts[1]) : "", ' ')](OpContext& context) {
        Bindings bindings;
        for (int slot = 0; slot < context.inputCount(); ++slot) {
            if (const std::string* symbols = inputs.at(slot))
                bindings.match(context, slot, *symbols);
        }
        for (const std::string& definition : definitions)
            bindings.define(context, definition);
        for (int output = 0; output < context.outputCount(); ++output) {
            if (const std::string* symbols = outputs.at(output))
                context.setShape(output, bindings.build(*symbols));
        }
    };
}

} // namespace gm
