#include "ops/op_table.h"

#include "base/text.h"

#include <algorithm>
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
    const std::size_t arrow = text.find("->");
    return [inputs = Side(text.substr(0, arrow)), outputs = Side(text.substr(arrow + 2))](OpContext& context) {
        Bindings bindings;
        for (int slot = 0; slot < context.inputCount(); ++slot) {
            if (const std::string* symbols = inputs.at(slot))
                bindings.match(context, slot, *symbols);
        }
        for (int output = 0; output < context.outputCount(); ++output) {
            if (const std::string* symbols = outputs.at(output))
                context.setShape(output, bindings.build(*symbols));
        }
    };
}

} // namespace gm
