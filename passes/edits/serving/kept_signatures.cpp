#include "edits/serving/kept_signatures.h"

#include "analysis/interface.h"
#include "analysis/loading.h"
#include "analysis/reachability.h"
#include "objects/twin_signatures.h"

#include <algorithm>

namespace gm {

std::vector<Port> dropTwinSignatures(Rewriter& rewriter)
{
    rewriter.refresh();
    const std::vector<std::string> twins = twinSignatures(rewriter.analysis());
    if (twins.empty())
        return interfaceOf(rewriter.analysis()).outputs;
    const auto isTwin = [&](const std::string& name) { return std::ranges::count(twins, name) > 0; };
    rewriter.note(fmt::format("The signature {} computes the same as another, and goes.", join(twins)));
    rewriter.editMetadata([&](Metadata& metadata) {
        std::erase_if(metadata.signatures, [&](const ServingSignature& signature) { return isTwin(signature.name); });
        std::erase_if(metadata.roots,
                      [&](const Root& root) { return root.kind <= Root::Kind::Output && isTwin(root.owner); });
    });
    rewriter.refresh();
    return interfaceOf(rewriter.analysis()).outputs;
}

void requireCommonInputs(const Analysis& model)
{
    std::vector<std::string> names = callableSignatures(model.snapshot());
    // One that has been cut off is listed until the model is saved.
    std::erase_if(names, [&](const std::string& name) { return interfaceOf(model).outputsOf(name).empty(); });
    if (names.size() < 2 || !model.target().has(Trait::ReadsUnneededNodes))
        return;
    const std::vector<NodeId>& inputs = interfaceOf(model).inputs;
    const auto takesAllInputs = [&](const std::string& name) {
        const std::vector<bool> isNeeded = upstreamOf(model.main().index, nodesOf(interfaceOf(model).outputsOf(name)));
        return std::ranges::all_of(inputs, [&](NodeId id) { return isNeeded[id]; });
    };
    const bool hasDefault = std::ranges::count(names, kDefaultSignature) > 0;
    if (!takesAllInputs(hasDefault ? std::string(kDefaultSignature) : names.front()))
        decline("{} runs all of a frozen graph at once, and the signatures take different inputs. {}",
                model.target().title, howToChoose(names));
}

std::string howToChoose(const std::vector<std::string>& signatures)
{
    return fmt::format("Choose one of {} with --pass freeze:signature=NAME", join(signatures));
}

} // namespace gm
