#include "report/conversion_rows.h"

#include "base/text.h"
#include "deploy/verify/conversion_text.h"

namespace gm {

std::vector<std::vector<std::string>> conversionRows(const Verification& verification)
{
    const ConversionFacts& facts = verification.facts;
    if (facts.bytes == 0 || (facts.ops.empty() && !verification.conversion.isLossy()))
        return {};
    std::vector<std::vector<std::string>> rows{{"Property", "Value"}, {"Size", asFileSize(facts.bytes)}};
    if (verification.conversion.precision)
        rows.push_back({"Precision", toString(*verification.conversion.precision)});
    for (const auto& [tensor, dtype, shape, agreement] : verification.outputs) {
        const std::string name = nameForHost(tensor, verification.conversion);
        if (agreement.loss)
            rows.push_back({"Error of " + name, asPercent(*agreement.loss) + " of its spread"});
        if (agreement.topClassShare)
            rows.push_back({"Same top class in " + name, asPercent(*agreement.topClassShare)});
    }
    if (facts.hasFixedSizes)
        rows.push_back({"Every size is fixed", *facts.hasFixedSizes ? "Yes" : "No"});
    if (!facts.hostNeeds.empty())
        rows.push_back({"The host needs", join(facts.hostNeeds, "\n")});
    if (!facts.ops.empty())
        rows.push_back({"Ops", join(mapped(facts.ops, [](const auto& op) {
                            return fmt::format("{} × {}", op.first, op.second);
                        }))});
    return rows;
}

} // namespace gm
