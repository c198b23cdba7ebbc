#include "diagnosis/offers.h"

#include "diagnosis/rewrite_choice.h"
#include "script/library.h"

#include <algorithm>

namespace gm {
namespace {

std::vector<std::string> passesThatRepair(const std::string& kind, const Library& library)
{
    std::vector<std::string> names;
    for (const std::vector<Pass>* passes : {&library.userPasses().passes, &builtInPasses()}) {
        for (const Pass& pass : *passes) {
            if (std::ranges::count(pass.repairs, kind) > 0)
                names.push_back(pass.name);
        }
    }
    return names;
}

} // namespace

void offerRepairs(const std::shared_ptr<const Analysis>& analysis, const Library& library, Findings& findings)
{
    std::optional<RewriteChooser> chooser;
    std::map<std::pair<std::string_view, std::string_view>, std::vector<std::string>> byKind;
    for (Finding& finding : findings) {
        if (finding.isUnsupportedOp) {
            if (!chooser)
                chooser.emplace(analysis, library);
            if (const RewriteOffer offer = chooser->choose(finding.graph, finding.node); offer.pass != nullptr) {
                finding.repairs.push_back(offer.pass->name);
                finding.rule = offer.rule != nullptr ? std::optional(*offer.rule) : std::nullopt;
            }
        }
        for (const std::string_view kind : finding.kinds) {
            const auto [entry, isNew] = byKind.try_emplace({finding.check, kind});
            if (isNew)
                entry->second = passesThatRepair(fmt::format("{}/{}", finding.check, kind), library);
            finding.repairs.insert(finding.repairs.end(), entry->second.begin(), entry->second.end());
        }
        std::ranges::copy_if(analysis->target().automaticPasses, std::back_inserter(finding.wantedRepairs),
                             [&](const std::string& name) { return std::ranges::count(finding.repairs, name) > 0; });
    }
}

} // namespace gm
