#include "deploy/verify/input_sets.h"

#include "base/containers.h"
#include "deploy/verify/seeded_strings.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>

namespace gm {
namespace {

using RoleKind = InputRole::Kind;

constexpr Dim kMostElementsOfInput = Dim{1} << 26;
/// Of all sets together. A model with huge inputs gets only the first few.
constexpr Dim kMostElementsOfRuns = Dim{1} << 26;

Interval rangeOfType(DType type)
{
    const bool isSigned = type == DType::Int8 || type == DType::Int16 || type == DType::Int32 || type == DType::Int64;
    const double count = std::ldexp(1.0, std::min(8 * elementSize(type), 48));
    return isSigned ? Interval{1 - (count / 2), (count / 2) - 1} : Interval{0, count - 1};
}

/// What the user has vouched for, and `ranges.bound_inputs` has noted. Ids are bounded by their table instead.
std::optional<double> boundOf(const Pairing& pairing, const PairedInput& input)
{
    if (!input.own.exists() || input.role.kind == RoleKind::Ids)
        return std::nullopt;
    const auto largest = pairing.model.main().index[input.own.node].attrs["_largest_magnitude"].integer();
    return largest ? std::optional(std::abs(static_cast<double>(*largest))) : std::nullopt;
}

class InputMaker {
public:
    InputMaker(const Pairing& pairing, SizeGuess guess) : m_pairing(pairing), m_guess(guess) {}

    Result<std::vector<InputSet>> makeAll(const std::vector<InputPattern>& patterns, unsigned seed)
    {
        std::vector<InputSet> sets;
        m_random.seed(seed);
        for (const InputPattern& pattern : patterns) {
            if (sets.size() > 2 && m_elements > kMostElementsOfRuns && !pattern.feedsOptional)
                continue;
            InputSet& set = sets.emplace_back(InputSet{.title = pattern.title, .isTraining = pattern.isTraining});
            set.isExact = pattern.texture == Texture::Halves || pattern.texture == Texture::Thresholds;
            set.isOrdinary = !pattern.isExtreme && !pattern.isTraining;
            for (const PairedInput& input : m_pairing.inputs) {
                const bool isFed =
                    !input.isOptional || (input.inferenceValue ? pattern.isTraining : pattern.feedsOptional);
                set.values.push_back(input.fixed || !isFed ? input.fixed : make(input, pattern, sets.size() == 1));
                if (isFed && !set.values.back())
                    return lacksValue(input.name, {input.dtype, input.shape});
            }
        }
        return sets;
    }

private:
    std::optional<Tensor> make(const PairedInput& input, const InputPattern& pattern, bool isFirst)
    {
        const Shape shape = shapeInRun(m_pairing, input, pattern, m_guess);
        const Dim count = shape.elementCount();
        if (count < 0 || count > kMostElementsOfInput)
            return std::nullopt;
        m_elements += count;
        if (input.dtype == DType::String)
            return seededStrings(input.strings, shape, m_random);
        std::vector<double> numbers = sharesFor(shape, pattern);
        if (input.inferenceValue) {
            const double forTraining = input.dtype == DType::Bool ? 1 - *input.inferenceValue : 0.5;
            std::ranges::fill(numbers, pattern.isTraining ? forTraining : *input.inferenceValue);
        } else if (input.dtype == DType::Bool ||
                   (input.role.kind == RoleKind::Mask && pattern.texture != Texture::Halves)) {
            fillSwitches(numbers, isFirst && input.dtype != DType::Bool ? Switches::Mixed : pattern.switches);
        } else if (input.role.kind == RoleKind::Ids && pattern.texture == Texture::Sweep) {
            fillSweep(numbers, input.role, pattern.sweep);
        } else {
            fillNumbers(numbers, input, pattern, isFirst);
        }
        if (!input.inferenceValue)
            placeSpecialValues(numbers, input, pattern);
        if (pattern.texture == Texture::Padded && shape.rank() > 1 && shape.rank() < 4 && shape.dim(1) > 1) {
            const Dim step = shape.slice(2).elementCount();
            for (Dim at = 0; at < count; ++at)
                numbers[at] = at / step % shape.dim(1) > shape.dim(1) / 2 ? 0 : numbers[at];
        }
        if (const std::optional<double> largest = boundOf(m_pairing, input)) {
            for (double& number : numbers)
                number = std::clamp(number, -*largest, *largest);
        }
        return roundedTensor(input.dtype, shape, numbers);
    }

    /// Into a quarter of the places, and at least one.
    void scatter(std::vector<double>& numbers, const std::vector<double>& values)
    {
        constexpr std::size_t kOneIn = 4;
        for (std::size_t nth = 0; nth * kOneIn < numbers.size() && !values.empty(); ++nth)
            numbers[m_random() % numbers.size()] = values[m_nextSpecial++ % values.size()];
    }

    void placeSpecialValues(std::vector<double>& numbers, const PairedInput& input, const InputPattern& pattern)
    {
        const InputRole& role = input.role;
        const bool isMask = role.kind == RoleKind::Mask || (input.dtype == DType::Bool && input.shape.rank() > 0);
        if (role.kind == RoleKind::Ids)
            placeSpecialIds(numbers, input, pattern);
        else if (pattern.texture == Texture::Empty &&
                 (isMask || (role.kind == RoleKind::Number && !role.steersLoop && role.thresholds.contains(0))))
            std::ranges::fill(numbers, 0);
        else if (pattern.texture == Texture::NaNs && role.expectsNaN && !role.steersLoop)
            scatter(numbers, {std::nan("")});
        else if (pattern.texture == Texture::Infinities && role.expectsInfinity && !role.steersLoop)
            scatter(numbers, {HUGE_VAL, -HUGE_VAL});
    }

    void placeSpecialIds(std::vector<double>& numbers, const PairedInput& input, const InputPattern& pattern)
    {
        const InputRole& role = input.role;
        const auto lowest = static_cast<double>(role.lowest);
        const auto highest = static_cast<double>(role.highest);
        const Interval whole = isFloat(input.dtype) ? Interval{-HUGE_VAL, HUGE_VAL} : rangeOfType(input.dtype);
        std::vector<double> ids;
        if (pattern.texture == Texture::Empty) {
            std::ranges::fill(numbers, lowest);
        } else if (pattern.texture == Texture::Suspect && pattern.sweep < std::ssize(input.tables.suspects)) {
            // Two rows that were swapped would cancel in a sum.
            std::ranges::fill(numbers, static_cast<double>(input.tables.suspects[pattern.sweep]));
        } else if (pattern.texture == Texture::Thresholds) {
            for (const double threshold : role.thresholds)
                ids.push_back(std::clamp(std::floor(threshold), lowest, highest));
            for (std::size_t nth = 0; pattern.sweep > 1 && nth < ids.size(); ++nth)
                ids[nth] = std::clamp(ids[nth] + (pattern.sweep == 2 ? 1 : -1), lowest, highest);
        } else if (pattern.texture == Texture::BelowTable && role.isGuarded) {
            ids = {lowest - 1, lowest - 2};
        } else if (pattern.texture == Texture::AboveTable && role.isGuarded) {
            ids = {highest + 1, (2 * highest) + 3};
        }
        std::erase_if(ids, [&](double id) { return id < whole.low || id > whole.high; });
        scatter(numbers, ids);
    }

    /// From 0 to 1.
    std::vector<double> sharesFor(const Shape& shape, const InputPattern& pattern)
    {
        std::vector<double> shares(shape.elementCount());
        std::ranges::generate(shares, [&] { return shareFrom(m_random); });
        if (pattern.texture != Texture::Waves || shape.rank() < 2)
            return shares;
        constexpr double kTurn = 2 * std::numbers::pi;
        constexpr double kShareOfWave = 0.7;
        std::vector<double> slopes;
        for (const Dim size : shape.dims())
            slopes.push_back(kTurn * (shareFrom(m_random) - 0.5) * 3 / static_cast<double>(std::max<Dim>(size, 3)));
        const double start = kTurn * shareFrom(m_random);
        for (Dim at = 0; at < std::ssize(shares); ++at) {
            double phase = start;
            Dim rest = at;
            for (int axis = shape.rank() - 1; axis >= 0; rest /= shape.dim(axis--))
                phase += slopes[axis] * static_cast<double>(rest % shape.dim(axis));
            shares[at] = std::lerp(shares[at], (1 + std::sin(phase)) / 2, kShareOfWave);
        }
        return shares;
    }

    void fillSwitches(std::vector<double>& numbers, Switches switches)
    {
        for (double& number : numbers)
            number = switches == Switches::On || (switches == Switches::Mixed && shareFrom(m_random) < 0.5) ? 1 : 0;
    }

    /// Strides through the table, so that even a few runs see all parts of it.
    static void fillSweep(std::vector<double>& numbers, const InputRole& role, Dim sweep)
    {
        const Dim rows = std::min<Dim>(role.highest - role.lowest + 1, INT32_MAX);
        auto stride = static_cast<Dim>(static_cast<double>(rows) / std::numbers::phi);
        while (std::gcd(stride, rows) != 1)
            ++stride;
        Dim place = sweep * std::ssize(numbers);
        for (double& number : numbers)
            number = static_cast<double>(role.highest - (place++ % rows * stride % rows));
    }

    /// The steps of the sequences that a length may belong to.
    Dim longestSequence(const InputPattern& pattern) const
    {
        for (const PairedInput& input : m_pairing.inputs) {
            if (input.shape.rank() > 1 && input.role.kind != RoleKind::Count && input.shape.rank() < 4)
                return std::max<Dim>(shapeInRun(m_pairing, input, pattern, m_guess).dim(1), 1);
        }
        return 8;
    }

    Interval intervalFor(const PairedInput& input, const InputPattern& pattern, bool isFirst) const
    {
        const InputRole& role = input.role;
        if (role.kind == RoleKind::Ids)
            return {static_cast<double>(role.lowest),
                    static_cast<double>(isFirst ? std::min(role.lowest + 1, role.highest) : role.highest)};
        if (role.kind == RoleKind::Number && !role.steersLoop) {
            if (pattern.texture == Texture::FullScale && role.fullScale > 0 && elementSize(input.dtype) > 2)
                return {pattern.sweep == 0 ? -role.fullScale : 0, role.fullScale};
            if (pattern.texture == Texture::SmallScale && role.smallScale > 0)
                return {-role.smallScale, role.smallScale};
        }
        if (isFloat(input.dtype)) {
            // A scalar beside other inputs is usually a rate, and a run that is refused for it tests nothing.
            const bool isRate =
                input.shape.rank() == 0 && m_pairing.inputs.size() > 1 && pattern.texture != Texture::Noise;
            return isRate || (role.steersLoop && pattern.isExtreme) ? Interval{0.25, 1} : pattern.floats;
        }
        if (role.kind == RoleKind::Count) {
            const auto most = static_cast<double>(role.highest > 0 ? role.highest : longestSequence(pattern));
            if (pattern.count > 0 && role.highest == 0)
                return {static_cast<double>(pattern.count), static_cast<double>(pattern.count)};
            if (pattern.texture == Texture::Bits)
                return {0, 0};
            return isFirst ? Interval{1, 1} : Interval{pattern.switches == Switches::On ? most : 1, most};
        }
        const Interval whole = rangeOfType(input.dtype);
        if (elementSize(input.dtype) > 2 || role.kind == RoleKind::Mask)
            return {std::max(pattern.integers.low, whole.low),
                    std::clamp(pattern.integers.high, whole.low + 8, whole.high)};
        return {std::round(std::lerp(whole.low, whole.high, pattern.bytes.low)),
                std::round(std::lerp(whole.low, whole.high, pattern.bytes.high))};
    }

    void fillNumbers(std::vector<double>& numbers, const PairedInput& input, const InputPattern& pattern, bool isFirst)
    {
        const Interval interval = intervalFor(input, pattern, isFirst);
        const bool isWhole = !isFloat(input.dtype) || input.role.kind == RoleKind::Ids;
        const bool isNumber = input.role.kind == RoleKind::Number && !input.role.steersLoop;
        const std::vector<double> thresholds(input.role.thresholds.begin(), input.role.thresholds.end());
        for (double& number : numbers) {
            if (pattern.texture == Texture::Thresholds && isNumber && !thresholds.empty())
                number = thresholds[m_random() % thresholds.size()] + std::round((number * 2) - 1);
            else if (pattern.texture == Texture::Bits && isNumber)
                number = number < 0.5 ? interval.low : interval.high;
            else if (isWhole)
                number = std::floor(std::lerp(interval.low, interval.high + 1, number));
            else
                number = std::lerp(interval.low, interval.high, number);
            if (pattern.texture == Texture::Halves && isNumber)
                number = std::round(number * 2) / 2;
            if (!isFloat(input.dtype))
                number = std::clamp(std::floor(number), rangeOfType(input.dtype).low, rangeOfType(input.dtype).high);
        }
    }

    const Pairing& m_pairing;
    SizeGuess m_guess;
    std::mt19937 m_random{1}; // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
    Dim m_elements = 0;
    std::size_t m_nextSpecial = 0;
};

std::string describeIds(const PairedInput& input, std::size_t place, const std::vector<InputSet>& sets)
{
    const InputRole& role = input.role;
    std::set<double> fed;
    for (const InputSet& set : sets) {
        if (!set.values[place])
            continue;
        for (const double id : set.values[place]->numbers()) {
            if (id >= static_cast<double>(role.lowest) && id <= static_cast<double>(role.highest))
                fed.insert(id);
        }
    }
    const std::string range = fmt::format("ids from {} to {}", role.lowest, role.highest);
    if (std::ssize(fed) > role.highest - role.lowest)
        return fmt::format("{} as {}", input.name, range);
    return fmt::format("{} as {} of the {}{}", input.name, fed.size(), range,
                       input.tables.areEqual ? " (its table is the same in both)" : "");
}

/// Only inputs whose values are plain numbers change.
void changeNumbers(const Pairing& pairing, InputSet& set, const std::function<bool(const PairedInput&, DType)>& applies,
                   const std::function<double(double, DType)>& change)
{
    for (std::size_t nth = 0; nth < set.values.size(); ++nth) {
        const PairedInput& input = pairing.inputs[nth];
        std::optional<Tensor>& value = set.values[nth];
        if (value && input.role.kind == RoleKind::Number && !input.inferenceValue && applies(input, value->dtype))
            value =
                roundedTensor(value->dtype, value->shape,
                              mapped(value->numbers(), [&](double number) { return change(number, value->dtype); }));
    }
}

} // namespace

Result<std::vector<InputSet>> usualInputs(const Pairing& pairing, SizeGuess guess)
{
    return InputMaker(pairing, guess).makeAll(usualPatterns(pairing, guess), 1);
}

std::vector<InputSet> extraInputSets(const Pairing& pairing, SizeGuess guess)
{
    std::vector<InputPattern> patterns;
    for (const double contrast : {0.3, 0.05, 1.0}) {
        for (const double level : {0.0, 1.0, -1.0, 0.5, -0.5}) {
            const double middle = (1 + (level * (1 - contrast))) / 2;
            for (const double size : {1.0, 10.0, 1000.0}) {
                const Interval floats{size * (level - contrast), size * (level + contrast)};
                patterns.push_back({"values that reach a further branch",
                                    size == 10 ? Texture::Noise : Texture::Waves,
                                    floats,
                                    {std::floor(4 * floats.low), std::ceil(4 * floats.high)},
                                    {middle - (contrast / 2), middle + (contrast / 2)},
                                    Switches::Mixed,
                                    true});
            }
        }
    }
    return InputMaker(pairing, guess).makeAll(patterns, 2).value_or(std::vector<InputSet>());
}

std::vector<std::string> describeRoles(const Pairing& pairing, const std::vector<InputSet>& sets)
{
    std::vector<std::string> roles;
    for (std::size_t nth = 0; nth < pairing.inputs.size(); ++nth) {
        const PairedInput& input = pairing.inputs[nth];
        if (input.fixed || input.dtype == DType::Bool)
            continue;
        if (input.strings.kind != StringRole::Kind::Unknown)
            roles.push_back(input.name + " as " + describe(input.strings));
        else if (input.role.kind == RoleKind::Ids)
            roles.push_back(describeIds(input, nth, sets));
        else if (input.role.kind == RoleKind::Mask || input.role.kind == RoleKind::Count)
            roles.push_back(input.name + (input.role.kind == RoleKind::Mask ? " as a mask" : " as a length or count"));
        else if (const std::optional<double> largest = boundOf(pairing, input))
            roles.push_back(fmt::format("{} up to {} in magnitude", input.name, *largest));
    }
    return roles;
}

std::vector<InputSet> jittered(const Pairing& pairing, std::vector<InputSet> sets, Jitter jitter, unsigned seed)
{
    const double size = jitter == Jitter::Rounding ? 1e-6 : 1e-4;
    std::mt19937 random(seed);
    const auto applies = [&](const PairedInput& input, DType type) {
        return isFloat(type) || (isInteger(type) && (!input.role.isExact || jitter == Jitter::Tie));
    };
    const auto move = [&](double number, DType type) {
        const double share = (2 * shareFrom(random)) - 1;
        if (isFloat(type))
            return number * (1 + (size * share));
        if (jitter == Jitter::Rounding)
            return number - std::trunc(number * size * std::abs(share));
        return number + (number >= rangeOfType(type).high || (share < 0 && number > rangeOfType(type).low) ? -1 : 1);
    };
    for (InputSet& set : sets) {
        if (!set.isExact || jitter == Jitter::Tie)
            changeNumbers(pairing, set, applies, move);
    }
    return sets;
}

std::vector<InputSet> farInputSets(const Pairing& pairing, const InputSet& usual)
{
    const auto applies = [](const PairedInput& input, DType type) {
        return isFloat(type) && !input.fixed && !input.role.steersLoop;
    };
    std::vector<InputSet> sets;
    for (const double factor : {1e-8, 1e-4, 3e2, -3e2, 1e5, -1e5, 1e8}) {
        InputSet set{.title = "values that reach the bound of a clamp", .values = usual.values};
        changeNumbers(pairing, set, applies, [&](double number, DType) { return number * factor; });
        if (set.values != usual.values)
            sets.push_back(std::move(set));
    }
    return sets;
}

} // namespace gm
