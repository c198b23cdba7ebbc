#include "deploy/verify/input_patterns.h"

#include "deploy/verify/size_limits.h"

#include <algorithm>

namespace gm {
namespace {

constexpr Dim kLongSignal = 16000;
constexpr double kWide = 1LL << 40;
// Positive floats suit logarithms, and 0 and 1 are indices into any table.
constexpr InputPattern kFirstPattern{"small positive values", Texture::Noise, {0, 1}, {0, 1}, {0, 1}, Switches::Off};
constexpr auto kPatterns = std::to_array<InputPattern>({
    kFirstPattern,
    {"values of both signs", Texture::Noise, {-4, 4}, {-8, 8}, {0, 1}, Switches::On},
    {"smooth values", Texture::Waves, {-1, 1}, {0, 255}},
    {.title = "a second batch of values", .texture = Texture::Waves, .floats = {-2, 2}, .batch = 3},
    {"large positive values", Texture::Waves, {0, 255}, {0, INT32_MAX}, {0.5, 1}, Switches::Mixed, true},
    {"large values of both signs", Texture::Noise, {-32, 32}, {-kWide, kWide}, {0, 1}, Switches::Mixed, true},
    {"negative values", Texture::Waves, {-4, 0}, {-1000, -1}, {0, 0.5}},
    {"values near zero", Texture::Noise, {-0.05, 0.05}, {-1, 1}, {0, 0.1}, Switches::Mixed, true},
    {"whole and half numbers", Texture::Halves, {-4, 4}, {1, 4}, {0.4, 0.6}, Switches::Mixed, true},
    {"zeros and ones", Texture::Bits, {0, 1}, {0, 1}, {0, 1}, Switches::Mixed, true},
    {"values padded with zeros", Texture::Padded, {-1, 1}, {1, 100}, {0, 1}, Switches::On, true},
    {"strong smooth values", Texture::Waves, {-12, 12}, {0, 70000}, {0.2, 0.8}, Switches::Mixed, true},
});

bool hasOpenBatch(const PairedInput& input)
{
    return input.shape.rank() > 0 && input.shape.dim(0) < 0;
}

bool hasOpenInnerSize(const PairedInput& input)
{
    return input.shape.rank() > 1 && !input.shape.slice(1).isFullyKnown();
}

bool isIds(const PairedInput& input)
{
    return input.role.kind == InputRole::Kind::Ids;
}

Dim innerSizeOf(const PairedInput& input, SizeGuess guess)
{
    constexpr Dim kLargeImage = 224;
    if (guess != SizeGuess::Large)
        return kOpenSize;
    return input.shape.rank() > 2 ? kLargeImage : kLongSignal;
}

class RunPlanner {
public:
    RunPlanner(const Pairing& pairing, SizeGuess guess) : m_pairing(pairing), m_guess(guess) {}

    std::vector<InputPattern> plan()
    {
        if (!hasInput([](const PairedInput&) { return true; }))
            return {{"the first run"}, {"the second run"}};
        m_patterns.assign(kPatterns.begin(), kPatterns.end());
        addSpecialValues();
        addSpecialIds();
        addSweeps();
        if (hasInput(hasOpenInnerSize)) {
            m_patterns.push_back({.title = "larger sizes", .floats = {-1, 1}, .growth = {kOpenSize, 0}});
            m_patterns.push_back({.title = "odd sizes", .floats = {-1, 1}, .growth = {5, 9}});
        }
        for (const Dim limit : limitsToPass())
            addRunsBeyond(limit);
        addUnequalLengths();
        addSmallSizes();
        if (hasInput([](const PairedInput& input) { return input.isOptional && !input.inferenceValue; })) {
            for (const Switches switches : {Switches::Off, Switches::On, Switches::Mixed, Switches::Mixed})
                m_patterns.push_back({.title = "values in place of the defaults",
                                      .floats = {-1, 1},
                                      .switches = switches,
                                      .feedsOptional = true});
        }
        // It comes last, since it may update moving averages.
        if (hasInput([](const PairedInput& input) { return input.inferenceValue.has_value(); }))
            m_patterns.push_back({.title = "training switched on", .floats = {-1, 1}, .batch = 3, .isTraining = true});
        return std::move(m_patterns);
    }

private:
    /// About a tenth of a second.
    static constexpr double kCheapRun = 1 << 25;

    bool hasInput(const std::function<bool(const PairedInput&)>& test) const
    {
        return std::ranges::any_of(m_pairing.inputs, [&](const PairedInput& one) { return !one.fixed && test(one); });
    }

    void addIf(const std::function<bool(const PairedInput&)>& test, const char* title, Texture texture, Dim runs = 1)
    {
        InputPattern pattern{.title = title, .texture = texture, .isExtreme = true};
        pattern.floats = texture == Texture::Thresholds ? pattern.floats : Interval{-1, 1};
        // A mask would hide what the run is for.
        pattern.switches = texture == Texture::Thresholds && !hasInput(isIds) ? Switches::Mixed : Switches::On;
        for (; pattern.sweep < runs && hasInput(test); ++pattern.sweep)
            m_patterns.push_back(pattern);
    }

    void addSpecialValues()
    {
        using Input = const PairedInput&;
        addIf([](Input in) { return !in.role.thresholds.empty(); }, "values at thresholds", Texture::Thresholds, 4);
        addIf([](Input in) { return in.role.expectsNaN; }, "some NaNs", Texture::NaNs);
        addIf([](Input in) { return in.role.expectsInfinity; }, "some infinities", Texture::Infinities);
        addIf([](Input in) { return in.role.fullScale > 0; }, "values as large as their divisor", Texture::FullScale,
              2);
        addIf([](Input in) { return in.role.smallScale > 0; }, "very small values", Texture::SmallScale);
        addIf(
            [](Input in) {
                return isIds(in) || in.role.kind == InputRole::Kind::Mask || in.role.thresholds.contains(0) ||
                       (in.dtype == DType::Bool && in.shape.rank() > 0);
            },
            "nothing but padding", Texture::Empty);
    }

    void addSpecialIds()
    {
        const auto isGuarded = [](const PairedInput& input) { return input.role.isGuarded; };
        addIf(isGuarded, "ids below the table", Texture::BelowTable);
        addIf(isGuarded, "ids beyond the table", Texture::AboveTable);
        Dim suspects = 0;
        for (const PairedInput& input : m_pairing.inputs)
            suspects = std::max<Dim>(suspects, std::ssize(input.tables.suspects));
        addIf(isIds, "an id whose row of the table has changed", Texture::Suspect, suspects);
    }

    /// Each input in turn is longer and shorter than the others, as queries are than keys and values.
    void addUnequalLengths()
    {
        constexpr std::size_t kMostInputs = 6;
        // No size becomes 1, which would broadcast.
        constexpr Dim kBatch = 3;
        std::vector<const PairedInput*> open;
        for (const PairedInput& input : m_pairing.inputs) {
            if (!input.fixed && !input.isOptional && (hasOpenBatch(input) || hasOpenInnerSize(input)))
                open.push_back(&input);
        }
        if (open.size() < 2)
            return;
        open.resize(std::min(open.size(), kMostInputs));
        for (const PairedInput* input : open) {
            const bool isInner = hasOpenInnerSize(*input);
            for (const Dim sign : {1, -1})
                m_patterns.push_back({.title = "inputs of different lengths",
                                      .floats = {-1, 1},
                                      .switches = Switches::On,
                                      .batch = isInner ? 1 : kBatch,
                                      .outlier = input,
                                      .ownGrowth = sign * (isInner ? kOpenSize / 4 : 1)});
        }
    }

    /// Whether the original has no conflict at these sizes, and no tensor shrinks to nothing.
    bool suitsOriginal(const InputPattern& pattern) const
    {
        const Analysis& original = m_pairing.original;
        AnalysisOptions options = original.options();
        for (const PairedInput& input : m_pairing.inputs) {
            const Shape shape = shapeInRun(m_pairing, input, pattern, m_guess);
            if (input.original.exists() && !input.fixed && hasOpenInnerSize(input))
                options.inputShapes[original.main().index[input.original.node].name] =
                    m_pairing.inLayoutOfOriginal(shape);
        }
        const Analysis sized(original.snapshot(), std::move(options));
        return std::ranges::all_of(m_pairing.flow->nodes(), [&](const FlowNode& node) {
            const auto& [before, id] = node;
            const GraphAnalysis& after = sized.graph(before.id);
            return after.imported.problems.size() <= before.imported.problems.size() &&
                   after.deep.problems.size() <= before.deep.problems.size() &&
                   std::ranges::count(after.outputShape(id).dims(), 0) <=
                       std::ranges::count(before.outputShape(id).dims(), 0);
        });
    }

    /// Runtimes have other kernels for small images, and may keep what they worked out for the size before.
    void addSmallSizes()
    {
        constexpr Dim kSmall = 8;
        constexpr Dim kGrowth = kSmall - kOpenSize;
        if (m_guess != SizeGuess::Small || !hasInput(hasOpenInnerSize))
            return;
        const InputPattern odd{.title = "small odd sizes", .floats = {-1, 1}, .growth = {kGrowth - 1, kGrowth + 1}};
        if (!suitsOriginal(odd))
            return;
        m_patterns.push_back(odd);
        m_patterns.push_back({.title = "small sizes", .floats = {-1, 1}, .growth = {kGrowth, kGrowth}});
    }

    double costOf(const InputPattern& pattern) const
    {
        Dims sizes;
        double elements = 0;
        for (const PairedInput& input : m_pairing.inputs) {
            const Shape shape = shapeInRun(m_pairing, input, pattern, m_guess);
            Dims open;
            for (int axis = 0; axis < shape.rank(); ++axis) {
                if (input.shape.dim(axis) < 0)
                    open.push_back(shape.dim(axis));
            }
            sizes = open.size() > sizes.size() ? open : sizes;
            elements += static_cast<double>(shape.elementCount());
        }
        constexpr double kCostOfFeeding = 16;
        return (kCostOfFeeding * elements) + costOfRun(*m_pairing.flow, m_pairing.fetched, sizes);
    }

    Dim sweepsNeeded(const InputPattern& pattern) const
    {
        Dim sweeps = 0;
        for (const PairedInput& input : m_pairing.inputs) {
            const Dim count = std::max<Dim>(shapeInRun(m_pairing, input, pattern, m_guess).elementCount(), 1);
            if (isIds(input) && !input.fixed)
                sweeps = std::max(sweeps, ((input.role.highest - input.role.lowest) / count) + 1);
        }
        return sweeps;
    }

    /// As many as it takes to see every row of each table, within bounds.
    void addSweeps()
    {
        constexpr Dim kAtFirstSize = 12;
        constexpr Dim kUsualRuns = 48;
        constexpr Dim kMostRuns = 256;
        constexpr Dim kFewRuns = 4;
        constexpr Dim kLargestSize = 1 << 14;
        InputPattern pattern{"ids from all of the table", Texture::Sweep, {-1, 1}, {0, 1}, {0, 1}, Switches::On};
        for (const Dim end = std::min(sweepsNeeded(pattern), kAtFirstSize); pattern.sweep < end; ++pattern.sweep)
            m_patterns.push_back(pattern);
        if (pattern.sweep == sweepsNeeded(pattern))
            return;
        const bool growsBatch = hasInput([](const PairedInput& input) { return isIds(input) && hasOpenBatch(input); });
        if (growsBatch || hasInput([](const PairedInput& input) { return isIds(input) && hasOpenInnerSize(input); })) {
            Dim& size = growsBatch ? pattern.batch : pattern.growth[0];
            pattern.sweep = 0;
            pattern.batch = growsBatch ? 8 : 1;
            while (size < kLargestSize && sweepsNeeded(pattern) > kFewRuns && 4 * costOf(pattern) < kCheapRun)
                size = std::max(2 * size, kOpenSize / 2);
        }
        const bool isUnknown = hasInput([](const PairedInput& input) {
            return isIds(input) && !input.tables.areEqual && input.tables.suspects.empty();
        });
        const Dim affordable = toInteger(4 * kCheapRun / std::max(costOf(pattern), 1.0));
        const Dim most = pattern.batch > 8 || pattern.growth[0] > 0
                             ? std::clamp(affordable, kFewRuns, kUsualRuns)
                             : std::clamp(affordable, kUsualRuns, isUnknown ? kMostRuns : kUsualRuns);
        for (const Dim end = std::min(sweepsNeeded(pattern), most); pattern.sweep < end; ++pattern.sweep)
            m_patterns.push_back(pattern);
    }

    /// A run beyond the largest may be refused or cost too much, so also some others: first those of one model alone.
    std::set<Dim> limitsToPass() const
    {
        constexpr std::size_t kMost = 5;
        const std::set<Dim> original = sizeLimitsOf(*m_pairing.flow);
        std::vector<Dim> limits;
        std::ranges::set_symmetric_difference(original, sizeLimitsOf(m_pairing.ownFlow), std::back_inserter(limits));
        limits.resize(std::min(limits.size(), kMost - 2));
        limits.insert(limits.end(), original.rbegin(), original.rend());
        std::set<Dim> chosen;
        for (std::size_t nth = 0; nth < limits.size() && chosen.size() < kMost; ++nth)
            chosen.insert(limits[nth]);
        return chosen;
    }

    /// Nothing says which axis a limit is for, so each gets a run.
    void addRunsBeyond(Dim limit)
    {
        constexpr Dim kMostSteps = 2000;
        const Dim size = limit + 2;
        const InputPattern usual{
            .title = "sizes beyond a constant of the graph", .floats = {-1, 1}, .switches = Switches::On};
        const auto add = [&](const InputPattern& pattern, Dim repeats = 1) {
            if (costOf(pattern) * static_cast<double>(repeats) <= std::max(kCheapRun, 4 * costOf(usual)))
                m_patterns.push_back(pattern);
        };
        InputPattern pattern = usual;
        pattern.batch = size;
        if (hasInput(hasOpenBatch))
            add(pattern);
        pattern = usual;
        pattern.count = size;
        if (size <= kMostSteps && hasInput([](const PairedInput& input) {
                return input.role.kind == InputRole::Kind::Count && input.role.highest == 0;
            }))
            add(pattern, size);
        const auto input = std::ranges::find_if(m_pairing.inputs, hasOpenInnerSize);
        if (input == m_pairing.inputs.end())
            return;
        const auto open = std::ranges::count_if(input->shape.slice(1).dims(), [](Dim dim) { return dim < 0; });
        // Many models of images take only sizes that they can halve several times.
        const Dim inner = open > 1 ? (size + kOpenSize - 1) / kOpenSize * kOpenSize : size;
        for (int axis = 0; axis < std::min<Dim>(open, 2) && inner > innerSizeOf(*input, m_guess); ++axis) {
            pattern = usual;
            pattern.growth[axis] = inner - innerSizeOf(*input, m_guess);
            add(pattern);
        }
    }

    const Pairing& m_pairing;
    SizeGuess m_guess;
    std::vector<InputPattern> m_patterns;
};

} // namespace

std::vector<InputPattern> usualPatterns(const Pairing& pairing, SizeGuess guess)
{
    return RunPlanner(pairing, guess).plan();
}

Shape shapeInRun(const Pairing& pairing, const PairedInput& input, const InputPattern& pattern, SizeGuess guess)
{
    Shape shape = input.shape;
    const bool isSignal = guess == SizeGuess::LongFirstAxis && shape.rank() <= 2;
    for (int axis = 0, open = 0; axis < shape.rank(); ++axis) {
        if (shape.dim(axis) >= 0)
            continue;
        Dim size = axis == 0 ? pattern.batch * (isSignal ? kLongSignal : 1)
                             : innerSizeOf(input, guess) + pattern.growth[open++ > 0 ? 1 : 0];
        if (&input == pattern.outlier && (axis > 0 || !hasOpenInnerSize(input)))
            size += pattern.ownGrowth;
        if (input.own.exists())
            size = sizeWithinBounds(pairing.model.main().index[input.own.node], axis, size);
        shape = shape.withDim(axis, size);
    }
    return shape;
}

} // namespace gm
