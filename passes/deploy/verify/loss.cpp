#include "deploy/verify/loss.h"

#include "base/text.h"
#include "deploy/verify/conversion_text.h"

#include <algorithm>
#include <cmath>

namespace gm {
namespace {

/// Over the elements that are finite in the original.
struct Moments {
    void add(double value, double original)
    {
        if (!std::isfinite(original))
            return;
        const double difference = std::isfinite(value) ? std::abs(value - original) : HUGE_VAL;
        ++count;
        sum += original;
        squares += original * original;
        ownSquares += value * value;
        products += value * original;
        errorSquares += difference * difference;
        largestDifference = std::max(largestDifference, difference);
        largest = std::max(largest, std::abs(original));
    }

    /// The standard deviation, so that an offset hides no error. An output that hardly varies is not held to its own
    /// last digits.
    double spread() const
    {
        constexpr double kLeastShareOfMean = 0.1;
        const double mean = sum / count;
        return std::max(std::sqrt(std::max((squares / count) - (mean * mean), 0.0)),
                        kLeastShareOfMean * std::abs(mean));
    }

    double count = 0;
    double sum = 0;
    double squares = 0;
    double ownSquares = 0;
    double products = 0;
    double errorSquares = 0;
    double largestDifference = 0;
    double largest = 0;
};

struct TopClasses {
    void add(const Tensor& value, const Tensor& original, double margin)
    {
        const Dim classes = original.shape.rank() > 0 ? original.shape.dim(-1) : 1;
        const std::vector<double> values = value.numbers();
        const std::vector<double> originals = original.numbers();
        for (Dim row = 0; classes > 1 && row < std::ssize(values); row += classes) {
            const auto own = std::max_element(values.begin() + row, values.begin() + row + classes) - values.begin();
            const double top = *std::max_element(originals.begin() + row, originals.begin() + row + classes);
            ++rows;
            changed += originals[own] < top ? 1 : 0;
            clearlyChanged += originals[own] + margin < top ? 1 : 0;
        }
    }

    std::size_t rows = 0;
    double changed = 0;
    double clearlyChanged = 0;
};

Agreement compareLossyFloats(const std::vector<Tensor>& values, const std::vector<Tensor>& originals,
                             const LossLimits& limits)
{
    Moments moments;
    for (std::size_t sample = 0; sample < values.size(); ++sample) {
        const std::vector<double> own = values[sample].numbers();
        const std::vector<double> expected = originals[sample].numbers();
        for (std::size_t at = 0; at < own.size(); ++at)
            moments.add(own[at], expected[at]);
    }
    if (moments.count == 0)
        return {Agreement::Kind::Unknown, std::nullopt, "it holds no finite value"};
    const double error = std::sqrt(moments.errorSquares / moments.count);
    const double loss = error == 0 ? 0 : error / moments.spread();
    Agreement agreement{.kind = Agreement::Kind::Agrees,
                        .largestDifference = moments.largestDifference,
                        .detail = std::isfinite(error) ? fmt::format("the error is {} of its spread", asPercent(loss))
                                                       : "it has NaN or infinity",
                        .scale = moments.largest,
                        .loss = loss,
                        .error = loss};
    if (const double cosine = moments.products / std::sqrt(moments.ownSquares * moments.squares); std::isfinite(cosine))
        agreement.cosine = std::clamp(cosine, -1.0, 1.0);
    if (loss > limits.error) {
        agreement.kind = Agreement::Kind::Differs;
        agreement.detail += fmt::format(", where {} is allowed", asPercent(limits.error));
    }
    agreement.detail += fmt::format("; the largest difference is {:.3g}, in values of up to {:.3g}",
                                    moments.largestDifference, moments.largest);
    TopClasses top;
    for (std::size_t sample = 0; sample < values.size(); ++sample)
        top.add(values[sample], originals[sample], limits.error * moments.spread());
    if (top.rows == 0)
        return agreement;
    const auto rows = static_cast<double>(top.rows);
    agreement.topClassShare = 1 - (top.changed / rows);
    agreement.isTopClassSame = top.changed == 0;
    agreement.detail += fmt::format("; the top class agrees in {} of {}", asPercent(*agreement.topClassShare),
                                    counted(top.rows, "row"));
    if (top.clearlyChanged > limits.changedClasses * rows) {
        agreement.kind = Agreement::Kind::Differs;
        agreement.detail += fmt::format(", where {} is needed", asPercent(1 - limits.changedClasses));
    }
    return agreement;
}

/// Classes, for the most part.
Agreement compareLossyChoices(const std::vector<Tensor>& values, const std::vector<Tensor>& originals,
                              const LossLimits& limits)
{
    std::size_t count = 0;
    std::size_t changed = 0;
    for (std::size_t sample = 0; sample < values.size(); ++sample) {
        count += originals[sample].shape.elementCount();
        changed += compareOutput(values[sample], originals[sample], {}).differing.size();
    }
    if (count == 0)
        return {Agreement::Kind::Unknown, std::nullopt, "it is empty"};
    const double share = static_cast<double>(changed) / static_cast<double>(count);
    const bool isRuined = share > limits.changedClasses;
    return {.kind = isRuined ? Agreement::Kind::Differs : Agreement::Kind::Agrees,
            .detail =
                fmt::format("{} of {} are equal{}", asPercent(1 - share), counted(count, "value"),
                            isRuined ? fmt::format(", where {} is needed", asPercent(1 - limits.changedClasses)) : ""),
            .topClassShare = 1 - share,
            .error = share};
}

} // namespace

LossLimits LossLimits::of(Precision precision, std::optional<double> tolerance)
{
    // They tell a ruined conversion from a working one. Whether that is good enough is for the user to say.
    const LossLimits usual = precision == Precision::Int8 ? LossLimits{0.25, 0.2} : LossLimits{0.05, 0.05};
    return tolerance ? LossLimits{*tolerance, std::clamp(*tolerance, usual.changedClasses, 1.0)} : usual;
}

Agreement compareLossy(const std::vector<Tensor>& values, const std::vector<Tensor>& originals,
                       const LossLimits& limits)
{
    if (values.empty())
        return {Agreement::Kind::Unknown, std::nullopt, "the model took none of the samples in float32"};
    for (std::size_t sample = 0; sample < values.size(); ++sample) {
        if (values[sample].shape != originals[sample].shape || values[sample].dtype == DType::Unknown)
            return compareOutput(values[sample], originals[sample], {});
    }
    return isFloat(originals.front().dtype) ? compareLossyFloats(values, originals, limits)
                                            : compareLossyChoices(values, originals, limits);
}

} // namespace gm
